"""Long work for any page: a queue of runs, each done by a low-priority process of its own.

`start("package.module:function", title, request)` has that function called with a `worker.Job`. The page
then shows `progress(run)` while the run is active, `ending(run)` after, and reads `store().load(run, ...)`.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec
import streamlit as st

from kgdst.errors import KgdstError
from kgdst.jobs.runs import INTERRUPTED, Run, Runs, Status
from kgdst.jobs.worker import Limits
from kgdst.settings import Settings
from kgdst.ui import quotas, shell
from kgdst.ui.access import is_shared, visitor

_admitting = threading.RLock()
_dispatching: set[Runs] = set()


def store() -> Runs:
    return Runs(Settings.from_env().home)


def my_runs(work: str) -> list[Run]:
    """This visitor's runs of one kind, newest first."""
    _tend(store())
    return [run for run in store().owned_by(visitor()) if run.work == work]


def start(work: str, title: str, request: object) -> Run:
    """Queue a run for this visitor. `request` is plain data or dataclasses."""
    runs, owner = store(), visitor()
    with _admitting:
        if is_shared():
            _admit(runs, owner)
        run = runs.add(owner, work, title, request)
    _tend(runs)
    return run


def cancel(run: Run) -> None:
    store().end(_own(run), "cancelled", "What it had finished is kept.")


def delete(run: Run) -> None:
    store().delete(_own(run))


@st.fragment(run_every=1)
def progress(run: Run, live: Callable[[Run], None] | None = None) -> None:
    """Progress, time left and Cancel, with whatever `live` draws. Reruns the page when the run ends."""
    with shell.explaining():
        queue = _tend(store())
        ahead = next((place for place, other in enumerate(queue) if other.id == run.id), None)
        if ahead is None:
            st.rerun()
        run, status = queue[ahead], queue[ahead].status or Status()
        with st.container(horizontal=True, vertical_alignment="center"):
            text = f"Waiting for its turn: {ahead} ahead of it." if ahead else _describe(run, status)
            st.progress(min(1.0, status.done / max(status.total, 1)), text)
            if st.button("Cancel", key=f"cancel-{run.id}"):
                cancel(run)
                st.rerun()
        if live:
            live(run)


def ending(run: Run) -> None:
    """Say why a run did not finish."""
    if run.state == "cancelled":
        st.info(f"Run {run.number} was cancelled. {run.message}")
    elif run.state in {"failed", "interrupted"}:
        what = "failed" if run.state == "failed" else "was interrupted"
        message = run.message.replace(str(store().home), "KGDST_HOME") if is_shared() else run.message
        shell.problem(f"Run {run.number} {what}. {message}")


def duration(seconds: float) -> str:
    """
    >>> duration(7.6), duration(200)
    ('8 s', '3 min 20 s')
    """
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _describe(run: Run, status: Status) -> str:
    parts = [status.step, f"{status.stage} {status.done:,}/{status.total:,}" if status.total else ""]
    if status.seconds_left is not None:
        parts.append(f"up to {duration(status.seconds_left + 0.5)} left in this stage")
    return " · ".join(
        [*(filter(None, parts) if any(parts) else ["Starting"]), f"{duration(run.seconds)} so far"]
    )


def _own(run: Run) -> Run:
    if run.owner != visitor():
        raise KgdstError("That run is another visitor's. Choose one of your own.")
    return run


def _admit(runs: Runs, owner: str) -> None:
    queue = runs.queue()
    if any(run.owner == owner for run in queue):
        raise KgdstError("You have a run under way. Wait for it, or cancel it.")
    if len(queue) >= quotas.QUEUE:
        raise KgdstError(f"{len(queue)} runs are waiting, which is this server's limit. Try again later.")
    if len(runs.owned_by(owner)) >= quotas.RUNS:
        raise KgdstError(f"You have {quotas.RUNS} runs, which is this server's limit. Delete one.")
    if runs.size(owner) >= quotas.VISITOR_MB * 1e6:
        raise KgdstError(f"Your runs fill your {quotas.VISITOR_MB} MB on this server. Delete one.")
    quotas.check_room(runs.home)


def _tend(runs: Runs) -> list[Run]:
    """The queue, with a thread working through it. A restarted server picks the queue up here."""
    queue = runs.queue()
    with _admitting:
        if any(run.state == "waiting" for run in queue) and runs not in _dispatching:
            _dispatching.add(runs)
            limits = Limits(quotas.RUN_MINUTES, quotas.RUN_MEMORY_MB, quotas.RUN_MB) if is_shared() else None
            threading.Thread(target=_dispatch, args=(runs, limits, _environment()), daemon=True).start()
    return queue


def _environment() -> dict[str, str]:
    threads = str(max(1, (os.cpu_count() or 1) - 1))  # a core is left for the pages
    spare = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), threads)
    return {**spare, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


def _dispatch(runs: Runs, limits: Limits | None, environment: Mapping[str, str]) -> None:
    try:
        with suppress(KgdstError):  # the pages report a store that cannot be used
            while waiting := [run for run in runs.queue() if run.state == "waiting"]:
                if runs.claim(waiting[0]):
                    _work(runs, waiting[0], limits, environment)
                else:
                    time.sleep(1)  # another server on this folder has a run going
    finally:
        _dispatching.discard(runs)


def _work(runs: Runs, run: Run, limits: Limits | None, environment: Mapping[str, str]) -> None:
    command = [sys.executable, "-P", "-m", "kgdst.jobs.worker", run.id]
    try:
        subprocess.run(
            [*command, msgspec.json.encode(limits).decode()], stdin=subprocess.DEVNULL, env=environment
        )
    finally:
        runs.end(run, "interrupted", INTERRUPTED)  # unless it has ended in some better way
        runs.tidy(run)
