"""What visitors may store and run on a shared server. A private server has none of these limits."""

import shutil
from pathlib import Path

from kgdst.errors import KgdstError
from kgdst.jobs.runs import folder_size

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


def check_room(home: Path) -> None:
    """A new cookie makes a new visitor, so the server as a whole needs a limit too."""
    used = folder_size(home / "uploads") + folder_size(home / "runs")
    disk = next(folder for folder in (home, *home.absolute().parents) if folder.exists())
    if used >= SERVER_MB * 1e6 or shutil.disk_usage(disk).free < FREE_MB * 1e6:
        raise KgdstError(
            "This server has no room for more uploads or runs. Delete some of yours, or tell its owner."
        )
