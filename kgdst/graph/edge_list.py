"""A user's own graph: two labels a line, with an optional weight."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from kgdst.errors import InputError
from kgdst.graph.graph import Edge, Graph, Node

MAX_EDGES = 1_000_000
MAX_WEIGHT = 1e6
_QUOTED = re.compile(r'"[^"]*"')
_HEADERS = {("source", "target"), ("from", "to")}


def parse_edge_list(text: str, name: str, max_edges: int = MAX_EDGES) -> Graph:
    """Labels that differ only in letter case are one node, whose id is its first spelling.

    An edge that is listed twice, as when both directions are given, counts once.
    """
    if text.count("\n") > 2 * max_edges:
        raise InputError(
            f"{name} has more than {max_edges:,} edges, which is the limit. Use a smaller graph."
        )
    labels: dict[str, str] = {}
    edges: dict[frozenset[str], Edge] = {}
    for place, cells in _edge_rows(unicodedata.normalize("NFC", text), name):
        if len(cells) not in (2, 3) or not all(cells[:2]):
            raise InputError(f"{place}: expected two labels and perhaps a weight. Put one tab between them.")
        source, target = (labels.setdefault(label.casefold(), label) for label in cells[:2])
        edge = Edge(source, "", target, _weight(cells[2], place) if cells[2:] else 1.0, "file")
        if edges.setdefault(frozenset((source, target)), edge).weight != edge.weight:
            raise InputError(f"{place}: this edge was already given another weight. Keep one of the two.")
        if len(edges) > max_edges:
            raise InputError(
                f"{name} has more than {max_edges:,} edges, which is the limit. Use a smaller graph."
            )
    if not edges:
        raise InputError(f"{name} has no edges. Write two labels a line, with a tab between them.")
    return Graph((Node(label, label, ("file",)) for label in labels.values()), edges.values())


def _edge_rows(text: str, name: str) -> Iterator[tuple[str, list[str]]]:
    """The rows, less a header and any title above it. Only the first row of several cells can be a header."""
    rows, opening = _rows(text, name), []
    for place, cells in rows:
        opening.append((place, cells))
        if len(cells) > 1:
            if tuple(cell.casefold() for cell in cells[:2]) in _HEADERS:
                opening = []
            break
    return chain(opening, rows)


def _rows(text: str, name: str) -> Iterator[tuple[str, list[str]]]:
    unquoted = _QUOTED.sub("", text[:100_000])
    separator = next((mark for mark in "\t;," if mark in unquoted), "\t")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield f"{name}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. Check its quotation marks.") from error


def _weight(cell: str, place: str) -> float:
    try:
        weight = float(cell)
    except ValueError:
        weight = -1
    if not 0 <= weight <= MAX_WEIGHT:
        raise InputError(f'{place}: "{cell}" is not a weight from 0 to {MAX_WEIGHT:,.0f}. Write it as 0.5.')
    return weight
