"""What visitors may store and run on a shared server. A private server has none of these limits."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kgdst.errors import KgdstError
from kgdst.jobs.run import Run
from kgdst.jobs.store import RunStore, folder_size

UPLOAD_MB = 10
UNPACKED_MB = 50
UPLOADS = 5  # a visitor
RUNS = 10  # a visitor
VISITOR_MB = 500  # of results and models; a run may start while its visitor has less
RUN_MB = 500
RUN_MINUTES = 30
RUN_MEMORY_MB = 4000
QUEUE = 50
SERVER_MB = 10_000  # all visitors' uploads and runs
FREE_MB = 1000  # always left on the disk

SUMMARY = (
    f"Only this browser sees your uploads, runs and models. You may keep {UPLOADS} uploads of {UPLOAD_MB} MB "
    f"({UNPACKED_MB} MB unzipped) and {RUNS} runs, up to {VISITOR_MB} MB of results and models. "
    f"Runs take turns, each for at most {RUN_MINUTES} minutes and {RUN_MEMORY_MB:,} MB of memory."
)


@dataclass(frozen=True)
class RunLimits:
    """What one run may use. Its worker is handed these, and stops itself."""

    minutes: float
    memory_mb: float
    disk_mb: float

    def exceeded(self, seconds: float, memory_bytes: int, disk_bytes: int) -> str | None:
        """
        >>> RunLimits(30, 4000, 500).exceeded(seconds=1801, memory_bytes=0, disk_bytes=0)
        '30 minutes a run'
        """
        if seconds > self.minutes * 60:
            return f"{self.minutes:g} minutes a run"
        if memory_bytes > self.memory_mb * 1e6:
            return f"{self.memory_mb:,g} MB of memory"
        if disk_bytes > self.disk_mb * 1e6:
            return f"{self.disk_mb:,g} MB of models a run"
        return None


def for_one_run() -> RunLimits:
    return RunLimits(RUN_MINUTES, RUN_MEMORY_MB, RUN_MB)


def admit_run(store: RunStore, owner: str, active: Sequence[Run]) -> None:
    """Refuse a new run that would pass a limit."""
    if any(run.owner == owner for run in active):
        raise KgdstError("You have a run under way. Wait for it, or cancel it.")
    if len(active) >= QUEUE:
        raise KgdstError(f"{len(active)} runs are waiting, which is this server's limit. Try again later.")
    if len(store.owned_by(owner)) >= RUNS:
        raise KgdstError(f"You have {RUNS} runs, which is this server's limit. Delete one.")
    if store.size(owner) >= VISITOR_MB * 1e6:
        raise KgdstError(f"Your runs fill your {VISITOR_MB} MB on this server. Delete one.")
    check_room(store.home)


def check_room(home: Path) -> None:
    """A new cookie makes a new visitor, so the server as a whole needs a limit too."""
    used = folder_size(home / "uploads") + folder_size(home / "runs")
    disk = next(folder for folder in (home, *home.absolute().parents) if folder.exists())
    if used >= SERVER_MB * 1e6 or shutil.disk_usage(disk).free < FREE_MB * 1e6:
        raise KgdstError(
            "This server has no room for more uploads or runs. Delete some of yours, or tell its owner."
        )
