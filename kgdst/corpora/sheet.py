"""The rows of a CSV, TSV or .xlsx file, as people and spreadsheets save one."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from kgdst.corpora.workbook import read_sheets
from kgdst.errors import InputError
from kgdst.files import plain_text, read_record, spreadsheet_text

MAX_LINES = 2_000_000  # empty ones too
_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50  # lines; a title or notes may stand above the header
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_FAULTS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
_SYNONYMS = {"dialogue": "dialog", "dialog id": "dialog", "dialogue id": "dialog", "utterance": "text"}


class Sheet(NamedTuple):
    title: str  # empty unless the file has several
    place: str  # what messages call it
    rows: Iterator[tuple[int, dict[str, str]]]  # those not empty: a spreadsheet's number, and cells by column


def open_sheets(data: bytes, name: str, required: Sequence[str], optional: Sequence[str]) -> list[Sheet]:
    """The tables in a file: one in a text file, and in a workbook one for each sheet that has the header."""
    if data.startswith(_OLD_WORKBOOK):
        raise InputError(f"{name}: this is an .xls workbook, or has a password. Save it as plain .xlsx.")
    if data.startswith(b"PK\x03\x04"):
        sheets = _workbook_sheets(read_sheets(data, name), name, required, optional)
    else:
        sheets = _text_sheets(plain_text(data, name), name, required, optional)
    if not sheets:
        raise InputError(
            f"{name}: no row names the columns {', '.join(required)}. "
            "Add that header, with commas or tabs between them."
        )
    return sheets


def write_rows(rows: Sequence[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_protected(cell.strip()) for cell in row] for row in rows)
    return text.getvalue()


def _workbook_sheets(
    grids: dict[str, list[list[str]]], name: str, required: Sequence[str], optional: Sequence[str]
) -> list[Sheet]:
    sheets = []
    for title, grid in grids.items():
        title, place = (title, f"{name}, sheet {title}") if len(grids) > 1 else ("", name)
        if found := _find_header(
            ((n, "", row) for n, row in enumerate(grid[:_HEADER_WITHIN], 1)), place, required
        ):
            number, _, header = found
            sheets.append(
                Sheet(title, place, _rows(grid[number:], number, header, place, required, optional))
            )
    return sheets


def _text_sheets(text: str, name: str, required: Sequence[str], optional: Sequence[str]) -> list[Sheet]:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{name}: the table has more than {MAX_LINES:,} lines, the limit. Use part of it.")
    lines = io.StringIO(text.replace("\N{NO-BREAK SPACE}", " ")).readlines()
    # The first line that names the required columns gives the separator too, so nothing is guessed.
    readings = (
        (number, mark, next(csv.reader([line[:50_000]], delimiter=mark, skipinitialspace=True), []))
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for mark in _SEPARATORS
    )
    if not (found := _find_header(readings, name, required)):
        return []
    number, separator, header = found
    records = _records(lines, number, separator, header, name)
    return [Sheet("", name, _rows(records, number, header, name, required, optional))]


def _find_header(
    readings: Iterable[tuple[int, str, list[str]]], name: str, required: Sequence[str]
) -> tuple[int, str, list[str]] | None:
    """The first (row number, separator, cells) that names the required columns. A near miss is an error."""
    closest, missing = 0, list(required)
    for number, separator, cells in readings:
        header = [_column(cell) for cell in cells]
        absent = [column for column in required if column not in header]
        if not absent:
            return number, separator, header
        if len(absent) < len(missing):
            closest, missing = number, absent
    if len(missing) <= len(required) / 2:
        raise InputError(
            f'{name}, row {closest}: there is no "{missing[0]}" column. '
            f"Name the columns {', '.join(required)}."
        )
    return None


def _records(
    lines: list[str], start: int, separator: str, header: list[str], name: str
) -> Iterator[list[str]]:
    width, numbers = max(index for index, column in enumerate(header) if column) + 1, count(start + 1)
    while start < len(lines):
        number = next(numbers)
        try:
            cells, start = read_record(lines, start, separator)
        except csv.Error as error:
            raise InputError(
                f"{name}, row {number}: a double quote is not closed, or text follows it. "
                'Put quotes around the whole cell, and write a quote inside it as "".'
            ) from error
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{name}, row {number}: it has more cells than the header. "
                f"Put double quotes around a cell that holds {separator!r}, or name every column."
            )
        yield cells


def _rows(
    records: Iterable[list[str]],
    header_number: int,
    header: list[str],
    name: str,
    required: Sequence[str],
    optional: Sequence[str],
) -> Iterator[tuple[int, dict[str, str]]]:
    columns = {column: header.index(column) for column in (*required, *optional) if column in header}
    if twice := [column for column in columns if header.count(column) > 1]:
        raise InputError(
            f'{name}, row {header_number}: two columns are named "{twice[0]}". Rename or remove one.'
        )
    for number, cells in enumerate(records, header_number + 1):
        row = {column: _clean(cells[at]) if at < len(cells) else "" for column, at in columns.items()}
        if faults := _FAULTS.intersection(row.values()):
            raise InputError(
                f"{name}, row {number}: a cell says {min(faults)}, so it was taken for a formula. "
                "Type it again, with ' in front."
            )
        repeats_header = all(_column(row[column]) == column for column in required)
        if any(row.values()) and not repeats_header:
            yield number, {column: _unprotected(cell) for column, cell in row.items()}


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def _column(cell: str) -> str:
    name = " ".join(cell.lower().replace("_", " ").replace("\ufeff", "").split())
    return _SYNONYMS.get(name, name)


def _protected(text: str) -> str:
    return f"'{text}" if text.lstrip("'") in _FAULTS else spreadsheet_text(text)


def _unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _protected(cell[1:]) == cell else cell
