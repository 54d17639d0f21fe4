"""A user's own graph: two labels a line with an optional weight, or a table whose header names them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from kgdst.errors import InputError
from kgdst.files import read_record
from kgdst.graph.graph import Edge, Graph, Node
from kgdst.ontology import value_key

MAX_EDGES = 1_000_000
MAX_WEIGHT = 1e6

_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")  # 1,500 could be either of two numbers
_ENDS = (
    ("source", "target"),
    ("source", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("head", "tail"),
    ("subject", "object"),
)
_NOT_WEIGHTS = {"", "id", "key", "label", "type"}  # of the columns that Gephi, networkx and pandas add


class _Line(NamedTuple):
    place: str
    cells: list[str]
    commented: bool  # it starts with #, but no space follows


class _Columns(NamedTuple):
    source: int = 0
    target: int = 1
    weight: int | None = 2
    width: int = 3


def parse_edge_list(text: str, name: str, max_edges: int = MAX_EDGES) -> Graph:
    """Labels that differ only in letter case or spacing are one node, whose id is its first spelling.

    An edge that is listed twice, as when both directions are given, counts once.
    """
    too_many = InputError(
        f"{name} has more than {max_edges:,} edges, which is the limit. Use a smaller graph."
    )
    if max(text.count("\n"), text.count("\r")) > 2 * max_edges:
        raise too_many
    labels: dict[str, str] = {}
    edges: dict[frozenset[str], Edge] = {}
    columns, lines = _find_columns(_lines(unicodedata.normalize("NFC", text), name))
    for line in lines:
        *ends, weight = _read_edge(line, columns)
        source, target = (labels.setdefault(value_key(label), label) for label in ends)
        edge = Edge(source, "", target, _weight(weight, line.place), "file")
        if edges.setdefault(frozenset((source, target)), edge).weight != edge.weight:
            raise InputError(
                f"{line.place}: this edge was already given another weight. Keep one of the two."
            )
        if len(edges) > max_edges:
            raise too_many
    if not edges:
        raise InputError(f"{name} has no edges. Write two labels a line, with a tab between them.")
    return Graph((Node(label, label, ("file",)) for label in labels.values()), edges.values())


def _read_edge(line: _Line, columns: _Columns) -> tuple[str, str, str]:
    if line.commented:
        raise InputError(
            f"{line.place}: this could be an edge or a comment. Put a space after the # of a comment, "
            "or double quotes around a label that starts with #."
        )
    cells = line.cells + [""] * (columns.width - len(line.cells))
    if len(cells) > columns.width or not (cells[columns.source] and cells[columns.target]):
        raise InputError(
            f"{line.place}: expected two labels and perhaps a weight. Put one tab between them. "
            "With more columns, add a header that names source and target."
        )
    return (
        cells[columns.source],
        cells[columns.target],
        "" if columns.weight is None else cells[columns.weight],
    )


def _find_columns(lines: Iterator[_Line]) -> tuple[_Columns, Iterator[_Line]]:
    """Take off a header and any title above it. Only the first line of several cells can be a header."""
    opening = []
    for line in lines:
        opening.append(line)
        if len(line.cells) > 1:
            below = list(islice(lines, 1))
            if columns := _header(line, below[0].cells if below else []):
                return columns, chain(below, lines)
            opening += below
            break
    return _Columns(), chain(opening, lines)


def _header(line: _Line, below: list[str]) -> _Columns | None:
    cells = line.cells
    names = [re.sub(r"[\s_#]", "", cell.casefold()) for cell in cells]
    numeric = [at for at, cell in enumerate(below[: len(names)]) if _number(cell) is not None]
    first = int(len(names) > 2 and not names[0] and any(below[:1]))  # pandas puts an unnamed index first
    named = [(names.index(one), names.index(other)) for one, other in _ENDS if {one, other} <= set(names)]
    titled_weights = len(names) == 3 and 2 in numeric and names[2].isalpha() and _number(cells[2]) is None
    if names[1:] == ["weight"] and numeric == [1]:
        raise InputError(f"{line.place}: the header has one column of labels. Give both ends of each edge.")
    if not (named or first or titled_weights or "weight" in names[2:]):
        return None
    source, target = named[0] if named else (first, first + 1)
    others = [at for at, name in enumerate(names) if at not in (source, target) and name not in _NOT_WEIGHTS]
    weights = [at for at in others if names[at] == "weight"]
    if len(names) == 2:
        return _Columns(source, target)
    weights += [at for at in others if len(others) == 1 and at in numeric]
    return _Columns(source, target, next(iter(weights), None), len(names))


def _lines(text: str, name: str) -> Iterator[_Line]:
    lines = io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()
    sample = [_QUOTED.sub("", line) for line in lines[:1000] if not line.startswith("#")]
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in sample))
    position = 0
    while position < len(lines):
        line, place = lines[position].lstrip(" "), f"{name}, line {position + 1}"
        commented = line.startswith("#")
        if commented and (line[1:2] in "# \t\n" or separator not in line):
            position += 1
            continue
        try:
            record, position = read_record(lines, position, separator)
        except csv.Error as error:
            raise InputError(f"{place}: {error}. Check its quotation marks.") from error
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield _Line(place, cells, commented)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return None


def _weight(cell: str, place: str) -> float:
    weight = _number(cell) if cell else 1.0
    if weight is None or not 0 <= weight <= MAX_WEIGHT:
        raise InputError(f'{place}: "{cell}" is not a weight from 0 to {MAX_WEIGHT:,.0f}. Write it as 0.5.')
    return weight
