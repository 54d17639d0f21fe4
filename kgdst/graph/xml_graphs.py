"""Graphs as XML: GraphML, read by networkx, and RDF/XML."""

import io
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from defusedxml import DefusedXmlException, ElementTree

from kgdst.errors import InputError
from kgdst.graph.reading import UNNAMED, PlacedFact, attribute_facts, column_key, read_weight
from kgdst.ontology import Fact

_LABELS = ("label", "name", "title")
_RELATIONS = ("relation", "relationship", "predicate", "label", "name", "type", "interaction")
# What Gephi, yEd and the Dialog page's export say about a node's drawing and score.
_NOT_FACTS = frozenset("id x y z r g b f size color shapetype origin description".split())


def read_xml(data: bytes, name: str) -> Iterator[PlacedFact]:
    try:  # entities are declared before the root, and the libraries would expand them
        _, root = next(ElementTree.iterparse(io.BytesIO(data), events=("start",)))
    except DefusedXmlException as error:
        raise InputError(
            f"{name}: this XML declares entities, which are not expanded. "
            "Save it without them, or save RDF as Turtle."
        ) from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name}: this is not valid XML ({error}). Mend it or save it again.") from error
    kind = root.tag.rpartition("}")[2]
    if kind == "RDF":
        from kgdst.graph.rdf import read_rdf

        return read_rdf(data, "xml", name)
    if kind != "graphml":
        raise InputError(f"{name}: this XML is <{kind[:80]}>. Save the graph as GraphML or RDF/XML.")
    return _read_graphml(data, name)


def _read_graphml(data: bytes, name: str) -> Iterator[PlacedFact]:
    import networkx

    try:
        with warnings.catch_warnings(action="ignore"):  # about ports, and keys with no type
            graph = networkx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except Exception as error:  # networkx lets through whatever a damaged part makes it raise
        raise InputError(
            f"{name}: this GraphML cannot be read ({str(error)[:200]}). Mend it or save it again."
        ) from error
    labels = {}
    for node, attributes in graph.nodes(data=True):
        attributes = graph.graph["node_default"] | attributes
        label = labels[node] = _first(attributes, _LABELS) or node
        for key, value in attributes.items():
            if column_key(key) not in _NOT_FACTS and str(value) != label:
                yield from (PlacedFact(name, fact) for fact in attribute_facts(label, key, str(value)))
    for source, target, attributes in graph.edges(data=True):
        attributes = graph.graph["edge_default"] | attributes
        place = f'{name}, the edge from "{labels[source][:80]}" to "{labels[target][:80]}"'
        relation = (_first(attributes, _RELATIONS) or UNNAMED) if graph.is_directed() else ""
        weight = read_weight(_first(attributes, ("weight",)), place)
        yield PlacedFact(place, Fact(labels[source], relation, labels[target], weight))


def _first(attributes: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    texts = {column_key(key): str(value).strip() for key, value in attributes.items() if value is not None}
    return next(filter(None, map(texts.get, keys)), "")
