"""Wikidata's answers in SQLite, each with its source and time.

A connection is opened for each operation, which makes it safe across threads and processes. The journal is
SQLite's default, so the one file is always whole and can be read from a read-only folder.
"""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from kgdst.database import open_database, write_lock
from kgdst.errors import KgdstError
from kgdst.wikidata.digests import Digest
from kgdst.wikidata.queries import QUESTIONS

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = 0x4B474443  # "KGDC"
DECODERS = {q.kind: msgspec.json.Decoder(tuple[q.answer, ...]) for q in QUESTIONS}  # type: ignore[name-defined]
MISS = "[]"


def _format_1(db: Database) -> None:
    columns = {"kind": str, "key": str, "source": str, "answer": str, "fetched": float}
    db.table("answers").create(columns, pk=("kind", "key", "source"), not_null=columns)
    db.table("pauses").create({"source": str, "until": float, "reason": str}, pk="source")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _format_2(db: Database) -> None:
    db.table("digests").create({"bits": int, "value": int}, pk=("bits", "value"))


FORMATS = (_format_1, _format_2)


class CacheError(KgdstError):
    """The cache file cannot be used."""


class CachedAnswer(NamedTuple):
    key: str
    source: str
    answer: tuple[Any, ...]  # empty when the source has no such thing
    fetched: float


class StoredAnswer(NamedTuple):
    """An entry as the file holds it."""

    kind: str
    key: str
    source: str
    answer: str  # JSON
    fetched: float


class Cache:
    def __init__(self, home: Path) -> None:
        self.path = home / "wikidata.sqlite"

    def read(self, kind: str, keys: Sequence[str]) -> list[CachedAnswer]:
        where = "kind = ? AND key IN (SELECT value FROM json_each(?))"
        rows = self._rows("answers", where, [kind, json.dumps(keys, ensure_ascii=False)])
        with self._explaining():
            return [
                CachedAnswer(r["key"], r["source"], DECODERS[kind].decode(r["answer"]), r["fetched"])
                for r in rows
            ]

    def write(self, kind: str, source: str, answers: Mapping[str, tuple[Any, ...]]) -> None:
        now, encode = time.time(), msgspec.json.encode
        rows = (
            StoredAnswer(kind, key, source, encode(found).decode(), now) for key, found in answers.items()
        )
        with self._open() as db, write_lock(db):
            insert(db, rows)

    def stored(self) -> list[StoredAnswer]:
        return [StoredAnswer(**row) for row in self._rows("answers")]

    def digests(self) -> set[Digest]:
        return {Digest(**row) for row in self._rows("digests")}

    def merge(self, answers: Iterable[StoredAnswer], digests: Iterable[Digest]) -> None:
        """Add all or none. Of two answers from one source a hit stays, or else the newer."""
        with self._open() as db, write_lock(db):
            held = {row[:3]: _worth(row) for row in (StoredAnswer(**r) for r in db.table("answers").rows)}
            insert(
                db, (row for row in answers if row[:3] not in held or _worth(row) > held[row[:3]]), digests
            )

    def pause(self, source: str, until: float, reason: str) -> None:
        """Tell every process that shares this cache to leave a source alone."""
        with self._open() as db, write_lock(db):
            db.table("pauses").insert({"source": source, "until": until, "reason": reason}, replace=True)

    def paused(self, source: str) -> tuple[float, str]:
        rows = self._rows("pauses", "source = ?", [source])
        return (rows[0]["until"], rows[0]["reason"]) if rows else (0.0, "")

    def statistics(self) -> dict[str, Any]:
        columns = (
            f"source, kind, count(*) AS keys, sum(answer != '{MISS}') AS found, "
            "datetime(min(fetched), 'unixepoch') AS oldest, datetime(max(fetched), 'unixepoch') AS newest"
        )
        rows = self._rows("answers", "true GROUP BY source, kind", select=columns)
        return {
            "file": str(self.path),
            "bytes": self.path.stat().st_size if self.path.exists() else 0,
            "entries": sum(row["keys"] for row in rows),
            "sources": rows,
        }

    def clear(self) -> Path | None:
        """Forget every answer. A damaged file is set aside instead, and its new path returned."""
        try:
            with self._open() as db:
                with write_lock(db):
                    db.table("answers").delete_where()
                    db.table("digests").delete_where()
                db.vacuum()
        except CacheError as error:
            if not _is_damage(error.__cause__):
                raise
            return self.path.replace(self.path.with_suffix(f".damaged-{int(time.time())}"))
        return None

    def _rows(
        self, table: str, where: str | None = None, values: Sequence[Any] = (), select: str = "*"
    ) -> list[dict[str, Any]]:
        """None from a table that is not there, as format 1 has no digests."""
        with self._explaining():
            if not self.path.exists():
                return []
        with self._open(enough=1) as db:
            return list(db.table(table).rows_where(where, values, select=select))

    @contextmanager
    def _open(self, enough: int | None = None) -> Iterator[Database]:
        with self._explaining(), open_database(self.path, FORMATS, CacheError, enough) as db:
            yield db

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            if _is_damage(error):
                mend = "is damaged. Run `kgdst cache clear`, which sets it aside and starts a new one."
            else:
                mend = f"cannot be used ({error}). Free some space, or set KGDST_HOME to a writable folder."
            raise CacheError(f"The cache {self.path} {mend}") from error


def _is_damage(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.OperationalError):  # a full disk, a lock, no permission, or text that is not
        return "decode" in str(error) or "no such" in str(error)
    return isinstance(error, sqlite3.DatabaseError | msgspec.DecodeError)


def insert(db: Database, answers: Iterable[StoredAnswer], digests: Iterable[Digest] = ()) -> None:
    db.table("answers").insert_all((row._asdict() for row in answers), replace=True)
    db.table("digests").insert_all((digest._asdict() for digest in digests), replace=True)


def _worth(row: StoredAnswer) -> tuple[bool, float]:
    return row.answer != MISS, row.fetched
