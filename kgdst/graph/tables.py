"""Graphs as CSV or TSV: an edge list has an edge a row, and a catalogue a thing a row."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from kgdst.errors import InputError
from kgdst.files import read_record
from kgdst.graph.reading import UNNAMED, PlacedFact, attribute_facts, column_key, number, read_weight
from kgdst.ontology import Fact

_QUOTED = re.compile(r'"[^"]*"')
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
_RELATIONS = ("relation", "relationship", "predicate", "property", "rel", "label")
_NOT_WEIGHTS = {"", "id", "key", "type", *_RELATIONS}  # Gephi, networkx and pandas add the first four
_THINGS = ("title", "item", "product", "label")  # like "name", but only in the first column
_ADD_A_HEADER = (
    " With more columns, add a header that names source and target, as source,relation,target does, "
    "or call the first column of a catalogue name, as name,colour,size does."
)


class _Line(NamedTuple):
    place: str
    cells: list[str]
    commented: bool  # it starts with #, but no space follows

    def padded(self, width: int) -> list[str]:
        if self.commented:
            raise InputError(
                f"{self.place}: this could be an edge or a comment. Put a space after the # of a comment, "
                "or double quotes around a label that starts with #."
            )
        return self.cells + [""] * (width - len(self.cells))


class _EdgeList(NamedTuple):
    """The number of each column."""

    source: int = 0
    target: int = 1
    weight: int | None = 2
    relation: int | None = None
    type: int | None = None  # Gephi's Directed or Undirected, or else the relation
    width: int = 3

    def facts(self, line: _Line) -> list[Fact]:
        cells = line.padded(self.width)
        source, target, weight, relation, kind = ("" if at is None else cells[at] for at in self[:5])
        if len(cells) > self.width or not (source and target):
            raise InputError(
                f"{line.place}: expected two labels and perhaps a weight. Put one tab between them."
                + _ADD_A_HEADER
            )
        by_type = {"undirected": "", "directed": relation or UNNAMED}
        relation = by_type.get(kind.casefold(), relation or kind)
        advice = _ADD_A_HEADER if self == _EdgeList() and number(weight) is None else ""
        return [Fact(source, relation, target, read_weight(weight, line.place, advice))]


class _Catalogue(NamedTuple):
    header: list[str]
    name: int  # the column that names each row's thing

    def facts(self, line: _Line) -> list[Fact]:
        cells = line.padded(len(self.header))
        if len(cells) > len(self.header):
            raise InputError(
                f"{line.place}: it has more cells than the header. Name every column, put | between "
                "several values, and put double quotes around a cell that holds the separator."
            )
        if not (thing := cells[self.name]):
            raise InputError(f'{line.place}: its "{self.header[self.name][:80]}" is empty. Fill it in.')
        return [
            fact
            for at, (column, cell) in enumerate(zip(self.header, cells, strict=True))
            if at != self.name and column_key(column) not in ("", "id")
            for fact in attribute_facts(thing, column, cell)
        ]


def read_table(text: str, name: str) -> Iterator[PlacedFact]:
    layout, lines = _find_layout(_lines(text, name))
    return (PlacedFact(line.place, fact) for line in lines for fact in layout.facts(line))


def _find_layout(lines: Iterator[_Line]) -> tuple[_EdgeList | _Catalogue, Iterator[_Line]]:
    """Take off a header and any title above it. Only the first line of several cells can be a header."""
    opening = []
    for line in lines:
        opening.append(line)
        if len(line.cells) > 1:
            below = list(islice(lines, 1))
            if layout := _catalogue(line.cells) or _edge_list(line, below[0].cells if below else []):
                return layout, chain(below, lines)
            opening += below
            break
    return _EdgeList(), chain(opening, lines)


def _catalogue(header: list[str]) -> _Catalogue | None:
    """Flights have a `from` and a `to` as edges do, but their name comes first."""
    names = list(map(column_key, header))
    first = next((at for at, name in enumerate(names) if name not in ("", "id")), 0)
    found = [at for at, name in enumerate(names) if name == "name"] or [
        at for at, cell in enumerate(header) if re.search(r"(?i:[ _]name)$|[a-z]Name$", cell)
    ]
    if _ends(names):
        return _Catalogue(header, first) if found == [first] and "weight" not in names else None
    if len(found) == 1:
        return _Catalogue(header, found[0])
    # No list of edges has a column of aliases, nor four columns of words.
    wordy = len(names) - first > 3 and "weight" not in names and all(number(name) is None for name in names)
    titled = names[first] in _THINGS and names[first + 2 :] != ["weight"]
    return _Catalogue(header, first) if titled or wordy or "aliases" in names[first + 1 :] else None


def _edge_list(line: _Line, below: list[str]) -> _EdgeList | None:
    names = list(map(column_key, line.cells))
    numeric = [at for at, cell in enumerate(below[: len(names)]) if number(cell) is not None]
    first = int(len(names) > 2 and not names[0] and any(below[:1]))  # pandas puts an unnamed index first
    titled_weights = len(names) == 3 and 2 in numeric and names[2].isalpha() and number(names[2]) is None
    if names[1:] == ["weight"] and numeric == [1]:
        raise InputError(f"{line.place}: the header has one column of labels. Give both ends of each edge.")
    if not (_ends(names) or first or titled_weights or "weight" in names[2:]):
        return None
    source, target = _ends(names) or (first, first + 1)
    if len(names) == 2:
        return _EdgeList(source, target)
    rest = {name: at for at, name in enumerate(names) if at not in (source, target)}
    others = [at for name, at in rest.items() if name not in _NOT_WEIGHTS]
    weight = rest.get("weight", others[0] if len(others) == 1 and others[0] in numeric else None)
    between = source + 1 if target == source + 2 and source + 1 not in numeric else None
    relation = next(
        (rest[name] for name in _RELATIONS if name in rest), between if between in others else None
    )
    return _EdgeList(source, target, weight, relation, rest.get("type"), len(names))


def _ends(names: list[str]) -> tuple[int, int] | None:
    return next(((names.index(a), names.index(b)) for a, b in _ENDS if a in names and b in names), None)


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
