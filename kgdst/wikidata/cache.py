"""Wikidata's answers in SQLite, each with its source and time.

A connection is opened for each operation, which makes it safe across threads and processes. The journal is
SQLite's default, so the one file is always whole and can be read from a read-only folder.
"""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from kgdst.errors import InputError, KgdstError
from kgdst.files import database, replacing
from kgdst.wikidata.queries import ANSWER_TYPES

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT_VERSION = 1
_APPLICATION_ID = 0x4B474443  # "KGDC"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS answers (
    kind TEXT NOT NULL, key TEXT NOT NULL, source TEXT NOT NULL, answer TEXT NOT NULL, fetched REAL NOT NULL,
    PRIMARY KEY (kind, key, source)
);
CREATE TABLE IF NOT EXISTS pauses (source TEXT PRIMARY KEY, until REAL NOT NULL, reason TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_KEEP_NEWEST = """INSERT INTO answers VALUES (?, ?, ?, ?, ?) ON CONFLICT (kind, key, source)
DO UPDATE SET answer = excluded.answer, fetched = excluded.fetched WHERE excluded.fetched > fetched"""
_DECODERS = {kind: msgspec.json.Decoder(tuple[answer, ...]) for kind, answer in ANSWER_TYPES.items()}  # type: ignore[valid-type]


class CacheError(KgdstError):
    """The cache file cannot be used."""


class Entry(NamedTuple):
    key: str
    source: str
    answer: tuple[Any, ...]  # empty when the source has no such thing
    fetched: float


class Cache:
    def __init__(self, home: Path) -> None:
        self.path = home / "wikidata.sqlite"

    def read(self, kind: str, keys: Sequence[str]) -> list[Entry]:
        rows = self._select(
            "SELECT key, source, answer, fetched FROM answers "
            "WHERE kind = ? AND key IN (SELECT value FROM json_each(?))",
            [kind, json.dumps(keys, ensure_ascii=False)],
        )
        with self._explaining():
            return [
                Entry(key, source, _DECODERS[kind].decode(text), when) for key, source, text, when in rows
            ]

    def write(self, kind: str, source: str, answers: Mapping[str, tuple[Any, ...]]) -> None:
        now = time.time()
        rows = [
            (kind, key, source, msgspec.json.encode(answer).decode(), now) for key, answer in answers.items()
        ]
        with self._open() as db, db.atomic():
            db.conn.executemany(_KEEP_NEWEST, rows)

    def pause(self, source: str, until: float, reason: str) -> None:
        """Tell every process that shares this cache to leave a source alone."""
        with self._open() as db:
            db.table("pauses").upsert({"source": source, "until": until, "reason": reason}, pk="source")

    def paused(self, source: str) -> tuple[float, str]:
        rows = self._select("SELECT until, reason FROM pauses WHERE source = ?", [source])
        return rows[0] if rows else (0.0, "")

    def statistics(self) -> dict[str, Any]:
        columns = ("source", "kind", "keys", "found", "oldest", "newest")
        rows = self._select(
            "SELECT source, kind, count(*), sum(answer != '[]'), datetime(min(fetched), 'unixepoch'), "
            "datetime(max(fetched), 'unixepoch') FROM answers GROUP BY source, kind"
        )
        return {
            "file": str(self.path),
            "bytes": self.path.stat().st_size if self.path.exists() else 0,
            "entries": sum(row[2] for row in rows),
            "sources": [dict(zip(columns, row, strict=True)) for row in rows],
        }

    def export(self, path: Path) -> int:
        """Copy the answers to one file, for `merge` on another machine. Returns how many."""
        if path.resolve() == self.path.resolve():
            raise InputError(f"{path} is the cache itself. Export to another file.")
        with replacing(path) as scratch, self._open() as db, closing(sqlite3.connect(scratch)) as copy:
            db.conn.backup(copy)
            with copy:
                copy.execute("DELETE FROM pauses")  # they were meant for this machine's address
            return int(copy.execute("SELECT count(*) FROM answers").fetchone()[0])

    def merge(self, path: Path) -> int:
        """Add an exported file's answers, all or none. Of two from one source, the newer stays."""
        count = 0
        with self._open() as db, db.atomic():
            for row in _exported_rows(path):
                db.conn.execute(_KEEP_NEWEST, row)
                count += 1
        return count

    def clear(self) -> Path | None:
        """Forget every answer. A damaged file is set aside instead, and its new path returned."""
        try:
            with self._open() as db:
                db.execute("DELETE FROM answers")
                db.vacuum()
        except CacheError as error:
            if not _is_damage(error.__cause__):
                raise
            return self.path.replace(self.path.with_suffix(f".damaged-{int(time.time())}"))
        return None

    def _select(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._explaining():
            if not self.path.exists():
                return []
        with self._open() as db:
            return db.execute(sql, parameters).fetchall()

    @contextmanager
    def _open(self) -> Iterator["Database"]:
        with self._explaining(), database(self.path, _SCHEMA, FORMAT_VERSION, CacheError) as db:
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


def _exported_rows(path: Path) -> Iterator[tuple[str, str, str, str, float]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Make one with `kgdst cache export`.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as other:
            if other.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise sqlite3.DatabaseError
            if other.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{path} was exported by a newer kgdst. Upgrade kgdst to import it.")
            for row in other.execute("SELECT kind, key, source, answer, fetched FROM answers"):
                checked = msgspec.convert(row, tuple[str, str, str, str, float])
                _DECODERS[checked[0]].decode(checked[3])
                yield checked
    except (sqlite3.Error, msgspec.DecodeError, KeyError) as error:
        raise InputError(
            f"{path}: this is not a kgdst cache, or it is damaged. Make it again with `kgdst cache export`."
        ) from error
