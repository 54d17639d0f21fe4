"""Visitors' work on the Dialog page, kept in SQLite so that a reload finds it.

Each browser session writes a row of its own, so two tabs never overwrite each other. Steps and ontologies are
stored once a visitor, under their digests, so a turn writes only what is new.
"""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from kgdst.corpora.ontology import default_ontology, ontology_document, parse_ontology
from kgdst.database import open_database, write_lock
from kgdst.errors import KgdstError
from kgdst.ontology import Ontology
from kgdst.ui.dialog.history import History, Step
from kgdst.ui.dialog.saved import SavedDialog, from_work, to_work

if TYPE_CHECKING:
    from sqlite_utils import Database

SESSIONS = 20  # a visitor; as many again are kept of those that a later session went on from
# These three hold on a shared server only.
DAYS = 30
VISITOR_MB = 5
SERVER_MB = 500

_DROP_OLDEST = f"""DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM (
    SELECT rowid, row_number() OVER (PARTITION BY continued ORDER BY used DESC) AS place
    FROM sessions WHERE visitor = ?) WHERE place > {SESSIONS})"""
_DROP_UNDO_STEPS = """DELETE FROM steps WHERE visitor = ?
    AND position != (SELECT position FROM sessions WHERE visitor = steps.visitor AND id = steps.session)"""
_DROP_UNUSED = """DELETE FROM documents WHERE visitor = :visitor AND digest NOT IN (
    SELECT step FROM steps WHERE visitor = :visitor
    UNION SELECT ontology FROM steps WHERE visitor = :visitor AND ontology IS NOT NULL)"""
_BYTES_IN_USE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_ADVICE = 'A reload would lose your latest changes, so use "Save dialog".'


class _StoredStep(msgspec.Struct, frozen=True):
    dialog: SavedDialog  # without its ontology
    replaces: bool
    preview: bool
    new_sub_dialog: bool


class _Document(NamedTuple):
    digest: str
    body: bytes


@dataclass
class WorkStore:
    """One visitor's part of the store."""

    home: Path
    visitor: str
    shared: bool

    def __post_init__(self) -> None:
        self._path = self.home / "dialogs.sqlite"
        self._encoded: dict[int, tuple[Step, _Document]] = {}  # by the step's id(), from the last save

    def recent(self) -> dict[str, str]:
        """Session -> its dialog's title, the last used first."""
        if not self._path.exists():
            return {}
        with self._open() as db:
            rows = db.table("sessions").rows_where(
                "visitor = ? AND NOT continued", [self.visitor], "used DESC"
            )
            return {row["id"]: row["title"] for row in rows}

    def load(self, session: str) -> History | None:
        if not self._path.exists():
            return None
        key = [self.visitor, session]
        with self._open() as db:
            found = next(db.table("sessions").rows_where("visitor = ? AND id = ?", key), None)
            if found is None:
                return None
            db.table("sessions").update(key, {"used": time.time()})

            def read(digest: str) -> bytes:
                return zlib.decompress(db.table("documents").get((self.visitor, digest))["body"])

            @cache
            def ontology(digest: str | None) -> Ontology:
                if digest is None:
                    return default_ontology()
                return parse_ontology(msgspec.json.decode(read(digest)), "Your ontology")

            rows = list(db.table("steps").rows_where("visitor = ? AND session = ?", key, "position"))
            steps = tuple(_decode(read(row["step"]), ontology(row["ontology"])) for row in rows)
        return History(steps, [row["position"] for row in rows].index(found["position"]))

    def save(self, session: str, history: History, continues: str | None = None) -> None:
        """Keep a session's history, whole or not at all. `continues` is the one that it was loaded from."""
        self._encoded = {id(s): self._encoded.get(id(s)) or (s, _encode(s)) for s in history.steps}
        steps = [(self._encoded[id(s)][1], _encode_ontology(s.work.ontology)) for s in history.steps]
        documents = {document for pair in steps for document in pair if document}
        turns, visitor = history.work.turns, self.visitor
        title = f"{turns[0].text[:60]} ({len(turns)} turn{'s' * (len(turns) > 1)})" if turns else "No turns"
        with self._open() as db:
            db.execute("UPDATE sessions SET continued = 1 WHERE visitor = ? AND id = ?", [visitor, continues])
            db.table("sessions").delete_where("visitor = ? AND id = ?", [visitor, session])
            db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?, 0, ?)",
                [visitor, session, title, time.time(), history.position],
            )
            db.conn.executemany(
                "INSERT INTO steps VALUES (?, ?, ?, ?, ?)",
                [(visitor, session, i, step.digest, o and o.digest) for i, (step, o) in enumerate(steps)],
            )
            db.conn.executemany(
                "INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", [(visitor, *d) for d in documents]
            )
            db.execute(_DROP_OLDEST, [visitor])
            db.execute(_DROP_UNUSED, {"visitor": visitor})
            if self.shared:
                self._keep_within_quotas(db)

    def forget(self) -> None:
        """Delete all of this visitor's work."""
        with self._open() as db:
            for table in ("sessions", "documents"):
                db.table(table).delete_where("visitor = ?", [self.visitor])

    def _keep_within_quotas(self, db: "Database") -> None:
        """Nothing of another visitor's goes to make room, except what has expired."""
        expired = "DELETE FROM sessions WHERE used < ? RETURNING visitor"
        for (visitor,) in set(db.execute(expired, [time.time() - DAYS * 24 * 3600]).fetchall()):
            db.execute(_DROP_UNUSED, {"visitor": visitor})

        def over_quota() -> bool:
            size = db.execute("SELECT total(length(body)) FROM documents WHERE visitor = ?", [self.visitor])
            return bool(size.fetchone()[0] > VISITOR_MB * 1e6)

        if over_quota():
            db.execute(_DROP_UNDO_STEPS, [self.visitor])
            db.execute(_DROP_UNUSED, {"visitor": self.visitor})
        if over_quota():
            raise KgdstError(
                f"This server keeps {VISITOR_MB} MB of dialogs and ontologies for you. {_ADVICE}"
            )
        if db.execute(_BYTES_IN_USE).fetchone()[0] > SERVER_MB * 1e6:
            raise KgdstError(f"This server has no room for more dialogs. {_ADVICE}")

    @contextmanager
    def _open(self) -> Iterator["Database"]:
        """One transaction, which holds the write lock from its start."""
        try:
            with open_database(self._path, [_format_1]) as db, write_lock(db):
                db.execute("PRAGMA secure_delete = ON")
                yield db
        except (sqlite3.Error, OSError, zlib.error, msgspec.DecodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise KgdstError(
                f"The server's {self._path.name} cannot be used ({reason}). {_ADVICE}"
            ) from error


def _format_1(db: "Database") -> None:
    session = {"visitor": str, "id": str, "title": str, "used": float, "continued": bool, "position": int}
    db.table("sessions").create(session, pk=("visitor", "id"))
    step = {"visitor": str, "session": str, "position": int, "step": str, "ontology": str}
    db.table("steps").create(step, pk=("visitor", "session", "position"))
    db.table("documents").create({"visitor": str, "digest": str, "body": bytes}, pk=("visitor", "digest"))
    db.execute(
        """CREATE TRIGGER steps_go_too AFTER DELETE ON sessions
        BEGIN DELETE FROM steps WHERE visitor = old.visitor AND session = old.id; END"""
    )


def _document(content: object) -> _Document:
    data = msgspec.json.encode(content)
    return _Document(hashlib.sha256(data).hexdigest()[:32], zlib.compress(data, 1))


def _encode(step: Step) -> _Document:
    work = step.work
    return _document(_StoredStep(from_work(work), step.replaces, work.preview, work.new_sub_dialog))


def _decode(data: bytes, ontology: Ontology) -> Step:
    stored = msgspec.json.decode(data, type=_StoredStep)
    work = to_work(stored.dialog, ontology)
    return Step(replace(work, preview=stored.preview, new_sub_dialog=stored.new_sub_dialog), stored.replaces)


@lru_cache(maxsize=32)
def _encode_ontology(ontology: Ontology) -> _Document | None:
    return None if ontology is default_ontology() else _document(ontology_document(ontology))
