"""The process that does one run: `python -m kgdst.jobs.worker RUN_ID [LIMITS_JSON]`."""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import psutil

from kgdst.dialog import Progress
from kgdst.errors import KgdstError
from kgdst.jobs.limits import RunLimits
from kgdst.jobs.run import Run, RunKind, RunStatus
from kgdst.jobs.store import RunStore, folder_size
from kgdst.settings import Settings

_HEARTBEAT = 0.25  # seconds between looks at the run, and between progress notes
_NICENESS = 10


# Each is called with a Job, and imported only by the worker that needs it.
WORK: dict[RunKind, str] = {
    "train": "kgdst.jobs.experiment:run_experiment",
    "induce": "kgdst.jobs.induction:run_induction",
    "download": "kgdst.jobs.induction:download",
}


class Job:
    """What a run's function is handed. Its request is `job.run.request_as(Shape)`."""

    def __init__(self, store: RunStore, run: Run) -> None:
        self.store, self.run = store, run
        self._step = ""
        self._first = Progress("", 0, 0), 0.0  # the current stage's first report, and its time
        self._noted = 0.0

    @property
    def folder(self) -> Path:
        return self.store.folder(self.run)

    def begin(self, step: str) -> None:
        self._step, self._first = step, (Progress("", 0, 0), 0.0)
        self.store.set_status(self.run, RunStatus(step))

    def report(self, progress: Progress) -> None:
        now = time.monotonic()
        first, since = self._first
        if progress.stage != first.stage or progress.done < first.done:
            first, since = self._first = progress, now
        if now - self._noted >= _HEARTBEAT:
            self._noted, made = now, progress.done - first.done
            left = (now - since) / made * (progress.total - progress.done) if made else None
            self.store.set_status(
                self.run, RunStatus(self._step, progress.stage, progress.done, progress.total, left)
            )

    def save(self, part: str, document: object, name: str = "") -> None:
        self.store.save(self.run, part, name, document)


def execute(store: RunStore, run: Run) -> None:
    """Do a claimed run, and record how it ended."""
    with store.lock(run):
        store.set_status(run, RunStatus())
        try:
            resolve_name(WORK[run.kind])(Job(store, run))
        except KgdstError as error:
            store.end(run, "failed", str(error))
        except MemoryError:
            store.end(run, "failed", "It ran out of memory. Close other programs, or use a smaller corpus.")
        except Exception as error:
            traceback.print_exc()
            store.end(run, "failed", f"kgdst met a {type(error).__name__}. The server's log has the details.")
        else:
            store.end(run, "done")
    store.tidy(run)  # it may have been deleted meanwhile


def _watch(store: RunStore, run: Run, limits: RunLimits | None) -> None:
    """End the process once the run is cancelled, deleted or over a limit, even if it reports nothing."""
    while True:
        time.sleep(_HEARTBEAT)
        with suppress(KgdstError):  # the work itself reports a store that cannot be used
            now = store.get(run.id)
            if now is None or not now.active:
                store.tidy(run)
                os._exit(0)
            memory = psutil.Process().memory_info().rss
            if limits and (limit := limits.exceeded(now.seconds, memory, folder_size(store.folder(run)))):
                mend = "Use a smaller corpus or fewer trackers, or run kgdst on your own machine."
                store.end(run, "failed", f"It went over this server's limit of {limit}. {mend}")


def main(key: str, limits: str = "null") -> None:
    process = psutil.Process()
    process.nice(psutil.IDLE_PRIORITY_CLASS if psutil.WINDOWS else max(_NICENESS, process.nice()))
    store = RunStore(Settings.from_env().home)
    if run := store.get(key):
        allowed = msgspec.json.decode(limits, type=RunLimits | None)
        threading.Thread(target=_watch, args=(store, run, allowed), daemon=True).start()
        execute(store, run)


if __name__ == "__main__":
    main(*sys.argv[1:])
