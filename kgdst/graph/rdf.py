"""Graphs as RDF, read by rdflib. An IRI is only a name here: nothing is fetched."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

import rdflib
from rdflib.namespace import DC, DCTERMS, FOAF, OWL, RDF, RDFS, SKOS
from rdflib.term import BNode, Literal, Node, URIRef

from kgdst.errors import InputError
from kgdst.graph.reading import ALIAS, LONGEST_ATTRIBUTE, PlacedFact
from kgdst.ontology import Fact

_SCHEMA_ORG = ("https://schema.org/", "http://schema.org/")
_LABELS = (
    SKOS.prefLabel,
    RDFS.label,
    FOAF.name,
    DCTERMS.title,
    DC.title,
    *(URIRef(f"{base}name") for base in _SCHEMA_ORG),
)
_ALIASES = (SKOS.altLabel, SKOS.hiddenLabel, *(URIRef(f"{base}alternateName") for base in _SCHEMA_ORG))
_RANKS: dict[Node, int] = {predicate: rank for rank, predicate in enumerate((*_LABELS, *_ALIASES))}
_RENAMED: dict[Node, str] = {RDF.type: "instance of", RDFS.subClassOf: "subclass of"}
_INVERSES: dict[Node, Node] = {SKOS.narrower: SKOS.broader, SKOS.narrowerTransitive: SKOS.broaderTransitive}
_BOTH_WAYS = (OWL.sameAs, OWL.equivalentClass, SKOS.exactMatch)
_KEPT = {*_RENAMED, *_BOTH_WAYS, SKOS.broader, SKOS.broaderTransitive, SKOS.broadMatch}
_VOCABULARIES = tuple(map(str, (RDF, RDFS, OWL, SKOS)))  # their other terms describe the file itself

logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it logs a traceback for each odd date or number


def read_rdf(data: str | bytes, syntax: str, name: str) -> Iterator[PlacedFact]:
    graph = rdflib.Graph()
    try:
        graph.parse(data=data, format=syntax, publicID="https://graph.invalid/")
    except Exception as error:  # each of rdflib's parsers has errors of its own, and lets others through
        where = f", line {error.lines + 1}" if hasattr(error, "lines") else ""
        why = getattr(error, "_why", None) or str(error).partition("\n")[0]
        raise InputError(f"{name}{where}: this is not valid RDF ({why[:200]}). Mend it.") from error
    return (PlacedFact(name, fact) for fact in sorted(_facts(graph)))  # a store keeps no order


def _facts(graph: rdflib.Graph) -> Iterator[Fact]:
    names = _names(graph)

    @cache
    def label(node: Node) -> str:
        if node in names:
            return names[node][0]
        return _words(node) if isinstance(node, URIRef) else "" if isinstance(node, BNode) else str(node)

    properties = set(graph.predicates())
    for node in names.keys() - properties:
        yield from (Fact(label(node), ALIAS, alias) for alias in names[node][1:])
    for subject, predicate, target in graph:
        if predicate in _INVERSES:
            subject, predicate, target = target, _INVERSES[predicate], subject
        if predicate in _RANKS or subject in properties or not _is_about_things(predicate, target):
            continue
        relation = _RENAMED.get(predicate) or label(predicate).lower()
        # A nameless node, such as a shop's address, stands for the things that have it.
        for source in map(label, [subject] if label(subject) else graph.subjects(None, subject)):
            yield Fact(source, relation, label(target))
            if predicate in _BOTH_WAYS:
                yield Fact(label(target), relation, source)


def _names(graph: rdflib.Graph) -> dict[Node, list[str]]:
    """Each resource's label, then its aliases. Other languages count only where there is no English."""
    found = defaultdict(list)
    for predicate, rank in _RANKS.items():
        for node, text in graph.subject_objects(predicate):
            if isinstance(text, Literal) and text.strip():
                found[node].append((_is_foreign(text), rank, str(text)))
    names = {}
    for node, listed in found.items():
        foreign, rank, _ = min(listed)
        own = [_words(node)] if rank >= len(_LABELS) and isinstance(node, URIRef) else []
        names[node] = own + [text for other, _, text in sorted(listed) if other == foreign]
    return names


def _is_about_things(predicate: Node, target: Node) -> bool:
    if str(predicate).startswith(_VOCABULARIES) and predicate not in _KEPT:
        return False
    if isinstance(target, Literal):
        return len(target) <= LONGEST_ATTRIBUTE and not _is_foreign(target)
    return not str(target).startswith(_VOCABULARIES)


def _is_foreign(text: Literal) -> bool:
    return (text.language or "en").lower().partition("-")[0] not in ("en", "mul")


def _words(iri: Node) -> str:
    """The end of an IRI, as words.

    >>> _words(URIRef("http://example.org/menu#GoldenMile")), _words(URIRef("urn:dish:pad_thai"))
    ('Golden Mile', 'pad thai')
    """
    end = unquote(re.split("[#/:]", str(iri).rstrip("/#"))[-1])
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", end).replace("_", " ")
