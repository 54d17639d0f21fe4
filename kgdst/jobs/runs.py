"""Runs, their progress and their results, in one SQLite file that the app and its workers share.

A run's own files, such as models, lie in its folder. Every change is one transaction.
"""

from __future__ import annotations

import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import msgspec

from kgdst.errors import KgdstError
from kgdst.files import database

if TYPE_CHECKING:
    from filelock import BaseFileLock
    from sqlite_utils import Database

FORMAT_VERSION = 1
SECONDS_TO_START = 60  # a worker that has not taken its lock by then never will
INTERRUPTED = (
    "Its process ended before it was done: it was killed, or ran out of memory or disk space. "
    "What it had finished is kept. Start it again."
)
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, owner TEXT NOT NULL, number INTEGER NOT NULL, work TEXT NOT NULL,
    title TEXT NOT NULL, request TEXT NOT NULL, state TEXT NOT NULL, message TEXT NOT NULL,
    created REAL NOT NULL, started REAL, ended REAL, status TEXT
);
CREATE TABLE IF NOT EXISTS results (
    run TEXT NOT NULL REFERENCES runs (id), part TEXT NOT NULL, name TEXT NOT NULL, document TEXT NOT NULL,
    PRIMARY KEY (run, part, name)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_ACTIVE = "state IN ('waiting', 'running')"

Ending: TypeAlias = Literal["done", "failed", "cancelled", "interrupted"]
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Status:
    """How far a running run has come."""

    step: str = ""  # such as "paper (3 of 5)"
    stage: str = "Starting"  # within the step
    done: int = 0
    total: int = 0
    seconds_left: float | None = None  # in this stage


@dataclass(frozen=True)
class Run:
    id: str
    owner: str
    number: int  # among its owner's runs
    work: str  # "module:function", which the worker calls with a Job
    title: str
    request: str  # JSON
    state: Literal["waiting", "running"] | Ending
    message: str  # why it did not finish
    created: float
    started: float | None
    ended: float | None
    status: Status | None  # None until the worker is up

    @property
    def active(self) -> bool:
        return self.state in {"waiting", "running"}

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started if self.started else 0.0

    def asked(self, shape: type[Shape]) -> Shape:
        return msgspec.json.decode(self.request, type=shape)


@dataclass(frozen=True)
class Runs:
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

    def add(self, owner: str, work: str, title: str, request: object) -> Run:
        """Put a run at the end of the queue."""
        key = secrets.token_hex(6)
        with self._open() as db:
            db.execute(
                "INSERT INTO runs SELECT ?, ?, coalesce(max(number), 0) + 1, ?, ?, ?, 'waiting', '', ?, "
                "NULL, NULL, NULL FROM runs WHERE owner = ?",
                [key, owner, work, title, _json(request), time.time(), owner],
            )
        return self._runs("id = ?", [key])[0]

    def get(self, key: str) -> Run | None:
        return next(iter(self._runs("id = ?", [key])), None)

    def owned_by(self, owner: str) -> list[Run]:
        """Newest first."""
        return self._runs("owner = ?", [owner])[::-1]

    def queue(self) -> list[Run]:
        """The running run, then those that wait, in turn. One whose worker has died is marked so here."""
        for run in self._runs("state = 'running'"):
            if not self._is_alive(run):
                self.end(run, "interrupted", INTERRUPTED)
                self.tidy(run)
        return self._runs(_ACTIVE)

    def claim(self, run: Run) -> bool:
        """Mark a waiting run as running, unless some run already is."""
        return self._change(
            "UPDATE runs SET state = 'running', started = ? WHERE id = ? AND state = 'waiting' "
            "AND NOT EXISTS (SELECT 1 FROM runs WHERE state = 'running')",
            [time.time(), run.id],
        )

    def advance(self, run: Run, status: Status) -> None:
        self._change("UPDATE runs SET status = ? WHERE id = ?", [_json(status), run.id])

    def end(self, run: Run, state: Ending, message: str = "") -> None:
        """The first ending stands. A worker stops when it sees that its run has ended."""
        self._change(
            f"UPDATE runs SET state = ?, message = ?, ended = ? WHERE id = ? AND {_ACTIVE}",
            [state, message, time.time(), run.id],
        )

    def delete(self, run: Run) -> None:
        with self._open() as db, db.atomic():
            db.table("results").delete_where("run = ?", [run.id])
            db.table("runs").delete_where("id = ?", [run.id])
        self.tidy(run)

    def tidy(self, run: Run) -> None:
        """Remove what a stopped worker left half-written, or the whole folder of a deleted run."""
        if self.get(run.id) is None:
            shutil.rmtree(self.folder(run), ignore_errors=True)
        with self._explaining():
            for scratch in self.folder(run).glob(".*.part"):
                scratch.unlink(missing_ok=True)

    def save(self, run: Run, part: str, name: str, document: object) -> None:
        self._change(
            "INSERT INTO results SELECT id, ?, ?, ? FROM runs WHERE id = ? "
            "ON CONFLICT DO UPDATE SET document = excluded.document",
            [part, name, _json(document), run.id],
        )

    def load(self, run: Run, part: str, shape: type[Shape]) -> dict[str, Shape]:
        """One part of the results, by name, in the order they were first saved."""
        rows = self._select(
            "SELECT name, document FROM results WHERE run = ? AND part = ? ORDER BY rowid", [run.id, part]
        )
        with self._explaining():
            return {row["name"]: msgspec.json.decode(row["document"], type=shape) for row in rows}

    def saved(self, run: Run) -> list[tuple[str, str]]:
        """The (part, name) of each result so far."""
        rows = self._select("SELECT part, name FROM results WHERE run = ? ORDER BY rowid", [run.id])
        return [(row["part"], row["name"]) for row in rows]

    def size(self, owner: str) -> int:
        """The bytes that an owner's results and files take."""
        rows = self._select(
            "SELECT sum(length(CAST(document AS BLOB))) AS size FROM results "
            "WHERE run IN (SELECT id FROM runs WHERE owner = ?)",
            [owner],
        )
        return sum(row["size"] or 0 for row in rows) + folder_size(self.folder_of(owner))

    def _is_alive(self, run: Run) -> bool:
        from filelock import Timeout

        if run.status is None:
            return run.seconds < SECONDS_TO_START
        with self._explaining():
            try:
                with self.lock(run).acquire(blocking=False):
                    return False
            except Timeout:
                return True

    def _runs(self, where: str, parameters: Sequence[Any] = ()) -> list[Run]:
        rows = self._select(f"SELECT * FROM runs WHERE {where} ORDER BY rowid", parameters)
        with self._explaining():
            return [
                msgspec.convert(row | {"status": msgspec.json.decode(row["status"] or "null")}, Run)
                for row in rows
            ]

    def _select(self, sql: str, parameters: Sequence[Any]) -> list[dict[str, Any]]:
        with self._explaining():
            if not self.path.exists():
                return []
        with self._open() as db:
            return list(db.query(sql, parameters))

    def _change(self, sql: str, parameters: Sequence[Any]) -> bool:
        with self._open() as db:
            return bool(db.execute(sql, parameters).rowcount)

    @contextmanager
    def _open(self) -> Iterator[Database]:
        with self._explaining(), database(self.path, _SCHEMA, FORMAT_VERSION, KgdstError) as db:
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


def _json(document: object) -> str:
    return msgspec.json.encode(document).decode()
