"""Opening our SQLite files, and bringing one of an earlier format up to date."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kgdst.errors import KgdstError

if TYPE_CHECKING:
    from sqlite_utils import Database


@contextmanager
def open_database(
    path: Path,
    formats: Sequence[Callable[[Database], None]],
    error: type[KgdstError] = KgdstError,
    enough: int | None = None,
) -> Iterator[Database]:
    """`formats[n]` turns format n into n + 1, where 0 is a new file. A later format raises `error`.

    A file whose format is `enough` is left as it is, so that it can be read from a read-only folder.
    """
    from sqlite_utils import Database  # it loads pandas, which a first launch has no use for

    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        db = Database(connection, execute_plugins=False)
        version = format_of(db)
        if version > len(formats):
            raise error(f"{path} was written by a newer kgdst. Upgrade kgdst to use it.")
        if version < (enough or len(formats)):
            db.execute("PRAGMA auto_vacuum = FULL")  # so that deleted words leave the disk
            with write_lock(db):
                for step in formats[format_of(db) :]:  # another process may have been first
                    step(db)
                db.execute(f"PRAGMA user_version = {len(formats)}")
        yield db


def format_of(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def write_lock(db: Database) -> Iterator[None]:
    """`db.atomic()` locks at the first write, and fails if another process wrote since the first read."""
    with db.conn:
        db.execute("BEGIN IMMEDIATE")
        yield
