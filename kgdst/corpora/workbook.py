"""The sheets of an .xlsx file, with each cell as the text that was typed into it."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kgdst.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 20_000_000  # empty ones too

_Grid = list[list[str | None]]  # None is a formula whose result is not known


def read_sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """Each visible sheet's rows, by its title. A formula gives its stored result."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name}: the workbook unpacks to over {MAX_UNPACKED_BYTES / 1e6:,.0f} MB, the limit. "
                    "Save the table as CSV UTF-8."
                )
        sheets = dict(_grids(data, name, results=False))
        # openpyxl gives either the formulas or their results, and most workbooks have neither.
        has_formulas = any(None in row for rows in sheets.values() for row in rows)
        results = dict(_grids(data, name, results=True)) if has_formulas else sheets
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes it raise
        raise InputError(
            f"{name}: this workbook cannot be read ({type(error).__name__}). Save it again, as .xlsx or CSV."
        ) from error
    return {
        title: [
            [_shown(typed, result) for typed, result in zip(*rows, strict=True)]
            for rows in zip(sheets[title], results[title], strict=True)
        ]
        for title in sheets
    }


def _shown(typed: str | None, result: str | None) -> str:
    # A script that writes text with a leading = makes a formula that no spreadsheet has worked out.
    return typed if typed is not None else result if result is not None else "#NAME?"


def _grids(data: bytes, name: str, results: bool) -> Iterator[tuple[str, _Grid]]:
    import openpyxl

    cells = 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
        with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)) as book:
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs state them wrongly
                grid = []
                for row in sheet.iter_rows():
                    if (cells := cells + len(row) + 1) > MAX_CELLS:
                        raise InputError(
                            f"{name}: the workbook has more than {MAX_CELLS:,} cells, the limit. "
                            "Copy the table into a new one."
                        )
                    grid.append([_text(cell, results) for cell in row])
                yield sheet.title, grid


def _text(cell: Any, results: bool) -> str | None:
    from openpyxl.utils.escape import unescape

    match cell.value:
        case _ if cell.data_type == "f":
            return None
        case None:
            return None if results and cell.data_type == "n" else ""
        case str(text):
            return str(unescape(text))
        case bool(flag):
            return str(flag).upper()
        case int(number) | float(number):
            return f"{100 * number:.15g}%" if "%" in cell.number_format else f"{number:.15g}"
        case datetime.datetime() as moment:
            return moment.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
        case datetime.time() as time:
            return time.isoformat("seconds").removesuffix(":00")
        case other:
            return str(other)
