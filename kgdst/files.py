"""Reading users' files with clear errors, and writing ours whole or not at all."""

import csv
import json
import os
import shutil
import sqlite3
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgdst.errors import InputError, KgdstError

if TYPE_CHECKING:
    from sqlite_utils import Database


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from error


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise InputError(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def plain_text(data: bytes, name: str) -> str:
    """Text whose lines all end in LF."""
    text = decode(data, name).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {line}: a NUL byte shows that this is not UTF-8 text. Save it as UTF-8."
        )
    return text


def read_record(lines: Sequence[str], start: int, separator: str) -> tuple[list[str], int]:
    """The cells of the CSV or TSV record that starts at a line, and the line after it. Raises csv.Error.

    Spreadsheets quote a TSV file's cells, but scripts mostly do not. There, a quote that cannot be
    enclosing a cell is part of the text.

    >>> read_record(['"Thai", I said\\tfood=thai'], 0, "\\t")
    (['"Thai", I said', 'food=thai'], 1)
    """
    rest = map(lines.__getitem__, range(start, len(lines)))
    reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
        if separator != "\t" or not any("\t" in cell and "\n" in cell for cell in cells):
            return cells, start + reader.line_num
    except csv.Error:
        if separator != "\t":
            raise
    return lines[start].removesuffix("\n").split("\t"), start + 1


def parse_json(data: bytes, name: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f'{name}: "{key[:80]}" is listed twice in one object. Merge the two entries.')
        return found

    try:
        return json.loads(decode(data, name), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Mend it or get a fresh copy."
        ) from error
    except RecursionError as error:
        raise InputError(
            f"{name}: this JSON is nested too deeply. Check that it is the right file."
        ) from error
    except InputError:
        raise
    except ValueError as error:  # Python refuses a number of thousands of digits
        raise InputError(f"{name}: a number in it is too long. Check that it is the right file.") from error


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a cell as a formula.

    >>> spreadsheet_text("=1+1"), spreadsheet_text("thai")
    ("'=1+1", 'thai')
    """
    return f"'{text}" if text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")) else text


@contextmanager
def database(path: Path, schema: str, version: int, error: type[KgdstError]) -> Iterator["Database"]:
    """Open one of our SQLite files. A new one gets `schema`, and one of a later version raises `error`."""
    from sqlite_utils import Database  # it loads pandas, which a first launch has no use for

    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        db = Database(connection, execute_plugins=False)
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found == 0:
            connection.executescript(schema)
        elif found > version:
            raise error(f"{path} was written by a newer kgdst. Upgrade kgdst to use it.")
        yield db


@contextmanager
def open_database(
    path: Path, migrations: Sequence[Callable[["Database"], object]], error: type[KgdstError]
) -> Iterator["Database"]:
    """Open one of our SQLite files, and give it the migrations that it lacks. Their number is its version."""
    from sqlite_utils import Database  # it loads pandas, which a first launch has no use for

    def version() -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > len(migrations):
            raise error(f"{path} was written by a newer kgdst. Upgrade kgdst to use it.")
        return found

    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        db = Database(connection, execute_plugins=False)
        if version() < len(migrations):
            db.execute("PRAGMA auto_vacuum = FULL")  # a new file will shrink when rows are deleted
            db.execute("BEGIN IMMEDIATE")
            for migrate in migrations[version() :]:  # another process may have had the lock first
                migrate(db)
            db.execute(f"PRAGMA user_version = {len(migrations)}")
            db.commit()
        yield db


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    scratch = path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if path.is_file():
            shutil.copymode(path, scratch)  # a private file stays private
        scratch.replace(path)
    except OSError as error:
        raise KgdstError(
            f"{path} could not be written: {error.strerror}. Free some space or choose another folder."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()
