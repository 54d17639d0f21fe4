"""Reading users' files with clear errors, and writing ours whole or not at all."""

import csv
import json
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgdst.errors import InputError, KgdstError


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
