"""The rows of a CSV or TSV file, as people and spreadsheets save one."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from kgdst.corpora.text import plain_text
from kgdst.errors import InputError
from kgdst.files import spreadsheet_text

MAX_LINES = 2_000_000  # empty ones too
_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50  # lines; a title or notes may stand above the header
_FAULTS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
_SYNONYMS = {"dialogue": "dialog", "dialog id": "dialog", "dialogue id": "dialog", "utterance": "text"}


def read_rows(
    data: bytes, name: str, required: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its number in a spreadsheet and its cells by column."""
    if data.count(b"\n") > MAX_LINES:
        raise InputError(f"{name}: the table has more than {MAX_LINES:,} lines, the limit. Use part of it.")
    text = unicodedata.normalize("NFC", plain_text(data, name)).replace("\N{NO-BREAK SPACE}", " ")
    lines = io.StringIO(text, newline=None)
    number, separator, header = _find_header(lines, name, required)
    columns = {column: header.index(column) for column in (*required, *optional) if column in header}
    if twice := [column for column in columns if header.count(column) > 1]:
        raise InputError(f'{name}, row {number}: two columns are named "{twice[0]}". Rename or remove one.')
    width = max(index for index, column in enumerate(header) if column) + 1
    try:
        for cells in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True):
            number += 1
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{name}, row {number}: it has more cells than the header. "
                    f"Put double quotes around a cell that holds {separator!r}, or name every column."
                )
            row = {column: cells[at].strip() if at < len(cells) else "" for column, at in columns.items()}
            if faults := _FAULTS.intersection(row.values()):
                raise InputError(
                    f"{name}, row {number}: a cell says {min(faults)}, so it was taken for a formula. "
                    "Type it again, with ' in front."
                )
            repeats_header = all(_column(row[column]) == column for column in required)
            if any(row.values()) and not repeats_header:
                yield number, {column: _unprotected(cell) for column, cell in row.items()}
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a double quote is not closed, or text follows it. "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from error


def write_rows(rows: Sequence[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_protected(cell.strip()) for cell in row] for row in rows)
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


def _protected(text: str) -> str:
    return f"'{text}" if text.lstrip("'") in _FAULTS else spreadsheet_text(text)


def _unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _protected(cell[1:]) == cell else cell
