"""The process that does one run: `python -m kgdst.jobs.worker RUN_ID [LIMITS_JSON]`."""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import psutil

from kgdst.dialog import Progress
from kgdst.errors import KgdstError
from kgdst.jobs.runs import Run, Runs, Status, folder_size
from kgdst.settings import Settings

_HEARTBEAT = 0.25  # seconds between looks at the run, and between progress notes
_NICENESS = 10


@dataclass(frozen=True)
class Limits:
    """What one run may use on a shared server."""

    minutes: float
    memory_mb: float
    disk_mb: float


class Job:
    """What a run's function is handed. Its request is `job.run.asked(Shape)`."""

    def __init__(self, runs: Runs, run: Run) -> None:
        self.runs, self.run = runs, run
        self._step = ""
        self._first = Progress("", 0, 0), 0.0  # the current stage's first report, and its time
        self._noted = 0.0

    @property
    def folder(self) -> Path:
        return self.runs.folder(self.run)

    def begin(self, step: str) -> None:
        self._step, self._first = step, (Progress("", 0, 0), 0.0)
        self.runs.advance(self.run, Status(step))

    def report(self, progress: Progress) -> None:
        now = time.monotonic()
        first, since = self._first
        if progress.stage != first.stage or progress.done < first.done:
            first, since = self._first = progress, now
        if now - self._noted >= _HEARTBEAT:
            self._noted, made = now, progress.done - first.done
            left = (now - since) / made * (progress.total - progress.done) if made else None
            self.runs.advance(
                self.run, Status(self._step, progress.stage, progress.done, progress.total, left)
            )

    def save(self, part: str, document: object, name: str = "") -> None:
        self.runs.save(self.run, part, name, document)


def perform(runs: Runs, run: Run) -> None:
    """Do a claimed run, and record how it ended."""
    with runs.lock(run):
        runs.advance(run, Status())
        try:
            resolve_name(run.work)(Job(runs, run))
        except KgdstError as error:
            runs.end(run, "failed", str(error))
        except MemoryError:
            runs.end(run, "failed", "It ran out of memory. Close other programs, or use a smaller corpus.")
        except Exception as error:
            traceback.print_exc()
            runs.end(run, "failed", f"kgdst met a {type(error).__name__}. The server's log has the details.")
        else:
            runs.end(run, "done")


def _watch(runs: Runs, run: Run, limits: Limits | None) -> None:
    """End the process once the run is cancelled, deleted or over a limit, even if it reports nothing."""
    while True:
        time.sleep(_HEARTBEAT)
        with suppress(KgdstError):  # the work itself reports a store that cannot be used
            now = runs.get(run.id)
            if now is None or not now.active:
                os._exit(0)
            if limits and (excess := _excess(runs, now, limits)):
                mend = "Use a smaller corpus or fewer trackers, or run kgdst on your own machine."
                runs.end(run, "failed", f"It went over this server's limit of {excess}. {mend}")


def _excess(runs: Runs, run: Run, limits: Limits) -> str | None:
    if run.seconds > limits.minutes * 60:
        return f"{limits.minutes:g} minutes a run"
    if psutil.Process().memory_info().rss > limits.memory_mb * 1e6:
        return f"{limits.memory_mb:,g} MB of memory"
    if folder_size(runs.folder(run)) > limits.disk_mb * 1e6:
        return f"{limits.disk_mb:,g} MB of models a run"
    return None


def main(key: str, limits: str = "null") -> None:
    process = psutil.Process()
    process.nice(psutil.IDLE_PRIORITY_CLASS if psutil.WINDOWS else max(_NICENESS, process.nice()))
    runs = Runs(Settings.from_env().home)
    if run := runs.get(key):
        allowed = msgspec.json.decode(limits, type=Limits | None)
        threading.Thread(target=_watch, args=(runs, run, allowed), daemon=True).start()
        perform(runs, run)


if __name__ == "__main__":
    main(*sys.argv[1:])
