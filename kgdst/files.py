"""Reading users' files with clear errors, and writing ours whole or not at all."""

import json
import os
import sqlite3
import uuid
from collections.abc import Iterator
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
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def parse_json(data: bytes, name: str) -> Any:
    try:
        return json.loads(decode(data, name))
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
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise KgdstError(
            f"{path} could not be written: {error.strerror}. Free some space or choose another folder."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()
