"""A user's own graph, from a file of any format that is read. The format is told by the content."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from kgdst.errors import InputError
from kgdst.files import plain_text, read_bytes
from kgdst.graph.graph import Edge, Graph, Node
from kgdst.graph.reading import PlacedFact, is_alias
from kgdst.graph.tables import read_table
from kgdst.ontology import Fact, value_key
from kgdst.settings import alias_lists

MAX_EDGES = 1_000_000
MAX_BYTES = 200_000_000

_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|!--|graphml\b|rdf:RDF\b)")
_TURTLE = re.compile(
    r"@(prefix|base)\s|(?i:prefix\s+[\w-]*:|base)\s*<|(<[^<>\s]+>|_:\S+)\s+(<[^<>\s]*:[^<>\s]*>|a\s)"
)
_FIRST_LINE = re.compile(r"^[ \t]*([^#\s].*)", re.MULTILINE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def load_graph(path: Path | str) -> tuple[Fact, ...]:
    """The facts in an edge list, a catalogue, GraphML or RDF, or in the built-in aliases of that name."""
    file = Path(path) if Path(path).exists() else alias_lists().get(str(path), Path(path))
    return parse_graph(read_bytes(file), str(path))


def parse_graph(data: bytes, name: str, max_edges: int = MAX_EDGES) -> tuple[Fact, ...]:
    """Labels that differ only in letter case or spacing take their first spelling. No edge is kept twice.

    >>> parse_graph(b"source,relation,target\\nlaksa,is a,soup\\nLaksa,is a,soup", "dishes.csv")
    (Fact(source='laksa', relation='is a', target='soup', weight=1.0),)
    """
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB, which is the limit. Use a smaller graph.")
    labels: dict[str, str] = {}
    facts: dict[tuple[str, ...], Fact] = {}
    for place, fact in _read(data, name, max_edges):
        source, relation, target = map(_clean, fact[:3])
        if not (source and target):
            continue
        source, target = (labels.setdefault(value_key(label), label) for label in (source, target))
        key = (source, relation, target) if relation else tuple(sorted((source, target)))
        if facts.setdefault(key, Fact(source, relation, target, fact.weight)).weight != fact.weight:
            raise InputError(f"{place}: this edge was already given another weight. Keep one of the two.")
        if len(facts) > max_edges:
            raise _too_many(name, max_edges)
    if not facts:
        raise InputError(f"{name} has no edges. Write two labels a line, with a tab between them.")
    return tuple(facts.values())


def plain_graph(facts: Iterable[Fact]) -> Graph:
    """The graph alone, for label propagation. A node's id is its label, and no edges are parallel."""
    labels: dict[str, None] = {}
    edges: dict[frozenset[str], Edge] = {}
    for fact in facts:
        labels[fact.source] = None
        if not is_alias(fact):
            labels[fact.target] = None
            ends, edge = frozenset((fact.source, fact.target)), Edge(*fact, "file")
            edges[ends] = max(edges.get(ends, edge), edge, key=lambda edge: edge.weight)
    return Graph((Node(label, label, ("file",)) for label in labels), edges.values())


def _read(data: bytes, name: str, max_edges: int) -> Iterator[PlacedFact]:
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(f"{name}: this is a workbook or an archive. Save it as CSV UTF-8, or unpack it.")
    if _XML.match(data):
        from kgdst.graph.xml_graphs import read_xml

        return read_xml(data, name)
    text = plain_text(data, name)
    first = _FIRST_LINE.search(text)
    if (first and _TURTLE.match(first[1])) or name.lower().endswith((".ttl", ".nt")):
        from kgdst.graph.rdf import read_rdf

        return read_rdf(text, "turtle", name)  # N-Triples is a part of Turtle
    if first and re.match(r'[{\[]\s*($|["{\[])', first[1]):
        raise InputError(f"{name}: this is JSON. Save the graph as CSV, GraphML or Turtle.")
    if text.count("\n") > 2 * max_edges:
        raise _too_many(name, max_edges)
    return read_table(text, name)


def _clean(text: str) -> str:
    return _UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)).strip()


def _too_many(name: str, max_edges: int) -> InputError:
    return InputError(f"{name} has more than {max_edges:,} edges, which is the limit. Use a smaller graph.")
