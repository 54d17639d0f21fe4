"""Carrying the cache to another machine, without what people typed."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from kgdst.database import format_of, open_database, write_lock
from kgdst.errors import InputError
from kgdst.outputs import FileKind, writing
from kgdst.wikidata.cache import APPLICATION_ID, DECODERS, FORMATS, MISS, Cache, StoredAnswer, insert
from kgdst.wikidata.digests import Digest, digests_of
from kgdst.wikidata.queries import SENSES

if TYPE_CHECKING:
    from sqlite_utils import Database

_DAY = 86_400
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")


def export_cache(cache: Cache, path: Path, replace: bool = False) -> int:
    """Write Wikidata's answers to one file, and return how many. `replace` lets an earlier export shrink.

    Names that named nothing become digests. The rest are sorted and share one date, so that nothing tells
    which words came in one turn.
    """
    stored = cache.stored()
    day = max((row.fetched for row in stored), default=0) // _DAY * _DAY
    misses = {row.key for row in stored if _is_unnamed(row)}
    answers = sorted(
        row._replace(source=_CREDENTIALS.sub("", row.source), fetched=day)
        for row in stored
        if not _is_unnamed(row)
    )
    digests = cache.digests() | (digests_of(misses) if misses else set())
    with (
        writing(path, EXPORT, [cache.path], shrink=replace) as scratch,
        open_database(scratch, FORMATS) as db,
        write_lock(db),
    ):
        insert(db, answers, sorted(digests))
    return len(answers)


def import_cache(cache: Cache, path: Path) -> int:
    """Add all of an exported file or nothing, and return how many answers it has."""
    answers, digests = _read(path)
    cache.merge(answers, digests)
    return len(answers)


def _is_unnamed(row: StoredAnswer) -> bool:
    return row.kind == SENSES.kind and row.answer == MISS


def _read(path: Path) -> tuple[list[StoredAnswer], list[Digest]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Make one with `kgdst cache export`.")
    try:
        with _reading(path) as db:
            if format_of(db) > len(FORMATS):
                raise InputError(f"{path} was exported by a newer kgdst. Upgrade kgdst to import it.")
            answers = msgspec.convert(
                [tuple(row.values()) for row in db.table("answers").rows], list[StoredAnswer]
            )
            digests = msgspec.convert([tuple(row.values()) for row in db.table("digests").rows], list[Digest])
        for row in answers:
            DECODERS[row.kind].decode(row.answer)
    except (sqlite3.Error, msgspec.DecodeError, KeyError) as error:
        raise InputError(
            f"{path}: this is not a kgdst cache, or it is damaged. Make it again with `kgdst cache export`."
        ) from error
    return answers, digests


@contextmanager
def _reading(path: Path) -> Iterator[Database]:
    from sqlite_utils import Database

    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as connection:
        db = Database(connection, execute_plugins=False)
        if (
            db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID
            or not db.table("answers").exists()
        ):
            raise sqlite3.DatabaseError
        yield db


def _is_export(path: Path) -> bool:
    try:
        with _reading(path):
            return True
    except sqlite3.Error:
        return False


def _count_lost(old: Path, new: Path) -> int:
    before, after = ({row[:2] for row in _read(path)[0] if row.answer != MISS} for path in (old, new))
    return len(before - after)


EXPORT = FileKind("an exported cache", "classroom.sqlite", _is_export, _count_lost)
