"""The rows of a CSV or TSV file, as people and spreadsheets save one."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from kgdst.errors import InputError
from kgdst.files import decode, spreadsheet_text

MAX_ROWS = 1_000_000
_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50  # lines; a title or notes may stand above the header
_SYNONYMS = {"dialogue": "dialog", "dialog id": "dialog", "dialogue id": "dialog", "utterance": "text"}


def read_rows(
    data: bytes, name: str, required: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its number in a spreadsheet and its cells by column."""
    text = unicodedata.normalize("NFC", decode(data, name))
    if "\0" in text:
        raise InputError(f"{name}: this is not UTF-8 text. Save the table as CSV UTF-8.")
    lines = io.StringIO(text, newline=None)
    number, separator, header = _find_header(lines, name, required)
    columns = {column: header.index(column) for column in (*required, *optional) if column in header}
    if twice := [column for column in columns if header.count(column) > 1]:
        raise InputError(f'{name}, row {number}: two columns are named "{twice[0]}". Rename or remove one.')
    width = max(index for index, column in enumerate(header) if column) + 1
    try:
        for cells in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True):
            number += 1
            if number > MAX_ROWS:
                raise InputError(f"{name}: the table has more than {MAX_ROWS:,} rows. Use part of it.")
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{name}, row {number}: it has more cells than the header. "
                    f"Put double quotes around a cell that holds {separator!r}, or name every column."
                )
            row = {column: _text(cells[at]) if at < len(cells) else "" for column, at in columns.items()}
            repeats_header = all(_column(row[column]) == column for column in required)
            if any(row.values()) and not repeats_header:
                yield number, row
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a double quote is not closed, or text follows it. "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from error


def write_rows(rows: Sequence[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([spreadsheet_text(cell.strip()) for cell in row] for row in rows)
    return text.getvalue()


def _find_header(lines: Iterator[str], name: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that names the required columns gives the separator too, so nothing is guessed."""
    closest, missing = 0, list(required)
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True), [])
            header = [_column(cell) for cell in cells]
            absent = [column for column in required if column not in header]
            if not absent:
                return number, separator, header
            if len(absent) < len(missing):
                closest, missing = number, absent
    columns = ", ".join(required)
    if len(missing) <= len(required) / 2:
        raise InputError(
            f'{name}, row {closest}: there is no "{missing[0]}" column. Name the columns {columns}.'
        )
    raise InputError(
        f"{name}: no row names the columns {columns}. Add that header, with commas or tabs between them."
    )


def _column(cell: str) -> str:
    name = " ".join(cell.lower().replace("_", " ").replace("\ufeff", "").split())
    return _SYNONYMS.get(name, name)


def _text(cell: str) -> str:
    """Undo `spreadsheet_text`."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and spreadsheet_text(cell[1:]) == cell else cell
