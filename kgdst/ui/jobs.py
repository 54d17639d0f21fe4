"""Drawing the job queue: a run's progress while it is active, and why it did not finish."""

from collections.abc import Callable

import streamlit as st

from kgdst.jobs.queue import JobQueue
from kgdst.jobs.run import Run, RunStatus
from kgdst.jobs.store import RunStore
from kgdst.settings import Settings
from kgdst.ui import shell
from kgdst.ui.access import is_shared, visitor
from kgdst.ui.actions import confirmed


def store() -> RunStore:
    return RunStore(Settings.from_env().home)


def queue() -> JobQueue:
    """The queue, for this visitor."""
    return JobQueue(store(), visitor(), is_shared())


def title(run: Run) -> str:
    """It may hold a user's text."""
    return f"Run {run.number} · {run.title}"


@st.fragment(run_every=1)
def progress(run: Run, live: Callable[[Run], None] | None = None) -> None:
    """Progress, time left and Cancel, with whatever `live` draws. Reruns the page when the run ends."""
    with shell.explaining():
        active = queue().poll()
        ahead = next((place for place, other in enumerate(active) if other.id == run.id), None)
        if ahead is None:
            st.rerun()
        run, status = active[ahead], active[ahead].status or RunStatus()
        with st.container(horizontal=True, vertical_alignment="center", key=f"progress-{run.id}"):
            with st.container(gap=None):
                st.text(title(run))
                text = f"Waiting for its turn: {ahead} ahead of it." if ahead else _describe(run, status)
                st.progress(min(1.0, status.done / max(status.total, 1)), text)
            if confirmed("Cancel", f"Stop run {run.number}", key=f"cancel-{run.id}"):
                queue().cancel(run)
                st.rerun()
        if live:
            live(run)


def ending(run: Run) -> None:
    """Say why a run did not finish."""
    if run.state == "cancelled":
        st.info(f"Run {run.number} was cancelled. {run.message}")
    elif run.state in {"failed", "interrupted"}:
        what = "failed" if run.state == "failed" else "was interrupted"
        shell.problem(f"Run {run.number} {what}. {run.message}")


def duration(seconds: float) -> str:
    """
    >>> duration(7.6), duration(200)
    ('8 s', '3 min 20 s')
    """
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _describe(run: Run, status: RunStatus) -> str:
    parts = [status.step, f"{status.stage} {status.done:,}/{status.total:,}" if status.total else ""]
    if status.seconds_left is not None:
        parts.append(f"up to {duration(status.seconds_left + 0.5)} left in this stage")
    return " · ".join(
        [*(filter(None, parts) if any(parts) else ["Starting"]), f"{duration(run.seconds)} so far"]
    )
