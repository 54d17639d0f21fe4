"""Runs, their progress and their results, in one SQLite file that the app and its workers share.

A run's own files, such as models, lie in its folder. Every change is one transaction.
"""

from __future__ import annotations

import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from kgdst.database import open_database, write_lock
from kgdst.errors import KgdstError
from kgdst.jobs import schema
from kgdst.jobs.run import FinalState, Run, RunKind, RunStatus, Shape

if TYPE_CHECKING:
    from filelock import BaseFileLock
    from sqlite_utils import Database

_ACTIVE = "state IN ('waiting', 'running')"


@dataclass(frozen=True)
class RunStore:
    home: Path

    @property
    def path(self) -> Path:
        return self.home / "runs" / "runs.sqlite"

    def folder_of(self, owner: str) -> Path:
        return self.path.parent / owner

    def folder(self, run: Run) -> Path:
        return self.folder_of(run.owner) / f"{run.number}-{run.id}"

    def lock(self, run: Run) -> BaseFileLock:
        """Held by the run's worker. The system frees it however the worker dies."""
        from filelock import FileLock

        return FileLock(self.folder(run) / "worker.lock")

    def is_locked(self, run: Run) -> bool:
        from filelock import Timeout

        with self._explaining():
            try:
                with self.lock(run).acquire(blocking=False):
                    return False
            except Timeout:
                return True

    def add(self, owner: str, kind: RunKind, title: str, request: object) -> Run:
        """Put a run at the end of the queue, under a number that its owner has never had."""
        with self._transaction() as db:
            owners = db.table("owners")
            number = 1 + sum(row["last_number"] for row in owners.rows_where("owner = ?", [owner]))
            owners.insert({"owner": owner, "last_number": number}, replace=True)
            key = secrets.token_hex(6)
            run = Run(key, owner, number, kind, title, to_json(request), "waiting", created=time.time())
            db.table("runs").insert(asdict(run))
        return run

    def get(self, key: str) -> Run | None:
        return next(iter(self._runs("id = ?", [key])), None)

    def owned_by(self, owner: str) -> list[Run]:
        """Newest first."""
        return self._runs("owner = ?", [owner])[::-1]

    def active(self) -> list[Run]:
        """The running run, then those that wait, in turn."""
        return self._runs(_ACTIVE)

    def claim(self, run: Run) -> bool:
        """Mark a waiting run as running, unless some run already is."""
        with self._transaction() as db:
            if db.table("runs").count_where("state = 'running'"):
                return False
            return _update_if_active(db, run, state="running", started=time.time())

    def set_status(self, run: Run, status: RunStatus) -> None:
        with self._transaction() as db:
            _update_if_active(db, run, status=to_json(status))

    def end(self, run: Run, state: FinalState, message: str = "") -> None:
        """The first ending stands. A worker stops when it sees that its run has ended."""
        with self._transaction() as db:
            _update_if_active(db, run, state=state, message=message, ended=time.time())

    def delete(self, run: Run) -> None:
        # The folder goes first: the list of models is read from folders, and no row would be left to delete.
        shutil.rmtree(self.folder(run), ignore_errors=True)
        with self._transaction() as db:
            db.table("results").delete_where("run = ?", [run.id])
            db.table("runs").delete_where("id = ?", [run.id])

    def tidy(self, run: Run) -> None:
        """Remove what a stopped worker left half-written, or all that it wrote for a deleted run."""
        if self.get(run.id) is None:
            shutil.rmtree(self.folder(run), ignore_errors=True)
        with self._explaining():
            for scratch in self.folder(run).glob(".*.part"):
                scratch.unlink(missing_ok=True)

    def save(self, run: Run, part: str, name: str, document: object) -> None:
        text = to_json(document)
        with self._transaction() as db:
            _put_result(db, run, part, name, text)

    def amend(
        self, run: Run, part: str, name: str, default: Shape, change: Callable[[Shape], Shape]
    ) -> Shape:
        """Change a result as it now stands, or else `default`, with no other writer in between."""
        with self._transaction() as db:
            rows = list(
                db.table("results").rows_where("run = ? AND part = ? AND name = ?", [run.id, part, name])
            )
            changed = change(
                msgspec.json.decode(rows[0]["document"], type=type(default)) if rows else default
            )
            _put_result(db, run, part, name, to_json(changed))
        return changed

    def load(self, run: Run, part: str, shape: type[Shape]) -> dict[str, Shape]:
        """One part of the results, by name, in the order they were first saved."""
        rows = self._rows("results", "run = ? AND part = ?", [run.id, part])
        with self._explaining():
            return {row["name"]: msgspec.json.decode(row["document"], type=shape) for row in rows}

    def saved(self, run: Run) -> list[tuple[str, str]]:
        """The (part, name) of each result so far."""
        return [
            (row["part"], row["name"]) for row in self._rows("results", "run = ?", [run.id], "part, name")
        ]

    def size(self, owner: str) -> int:
        """The bytes that an owner's results and files take."""
        theirs = "run IN (SELECT id FROM runs WHERE owner = ?)"
        rows = self._rows("results", theirs, [owner], "length(CAST(document AS BLOB)) AS size")
        return sum(int(row["size"]) for row in rows) + folder_size(self.folder_of(owner))

    def _runs(self, where: str, parameters: Sequence[Any] = ()) -> list[Run]:
        rows = self._rows("runs", where, parameters)
        with self._explaining():
            return [
                msgspec.convert(row | {"status": msgspec.json.decode(row["status"] or "null")}, Run)
                for row in rows
            ]

    def _rows(
        self, table: str, where: str, parameters: Sequence[Any], select: str = "*"
    ) -> list[dict[str, Any]]:
        with self._explaining():
            if not self.path.exists():  # only looking leaves nothing behind
                return []
        with self._open() as db:
            return list(db.table(table).rows_where(where, parameters, "rowid", select))

    @contextmanager
    def _transaction(self) -> Iterator[Database]:
        with self._open() as db, write_lock(db):
            yield db

    @contextmanager
    def _open(self) -> Iterator[Database]:
        with self._explaining(), open_database(self.path, schema.MIGRATIONS) as db:
            yield db

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise KgdstError(
                f"{self.path} cannot be used ({error}). "
                "Free some space, or set KGDST_HOME to a folder you can write to."
            ) from error
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise KgdstError(
                f"{self.path} is damaged. Move it elsewhere to start a new list of runs; the models stay."
            ) from error


def folder_size(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # someone deleted a run meanwhile
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size if path.is_file() else 0
    return total


def to_json(document: object) -> str:
    return msgspec.json.encode(document).decode()


def _update_if_active(db: Database, run: Run, **changes: object) -> bool:
    active = db.table("runs").count_where(f"id = ? AND {_ACTIVE}", [run.id])
    if active:
        db.table("runs").update(run.id, changes)
    return bool(active)


def _put_result(db: Database, run: Run, part: str, name: str, document: str) -> None:
    if db.table("runs").count_where("id = ?", [run.id]):  # a deleted run takes no late result
        db.table("results").upsert({"run": run.id, "part": part, "name": name, "document": document})
