"""What we ask Wikidata, in plain SPARQL 1.1, and how the answers are read.

Valid SPARQL is not enough for Wikidata's engines. Three rules make each plan start from our names or ids:

1. Each branch of a UNION has its own VALUES, and all that follows a UNION is OPTIONAL. Blazegraph runs plain
   triples first, and would scan every item.
2. A LIMIT comes with an ORDER BY. Without one, Blazegraph repeats rows.
3. Labels are asked only of the items that we keep, as finding one label means reading it in every language.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeAlias, TypeVar

from msgspec import Struct

from kgdst.wikidata.client import Rows
from kgdst.wikidata.spelling import spellings

ROW_LIMIT = 40_000  # a reply this long may be incomplete, so its batch is asked again in halves
MAX_SENSES = 50
MAX_PER_PROPERTY = 10
MAX_STATEMENTS = 40
MAX_MEMBERS = 300

# What an item is, belongs to or comes from: the only edges followed past the first step.
UPWARD = ("P31", "P279", "P361", "P495", "P2012", "P17", "P30", "P131")
# Disambiguation pages, categories, lists, templates, portals, modules, and family and given names.
_NOT_THINGS = frozenset(
    "Q4167410 Q22808320 Q4167836 Q13406463 Q11266439 Q4663903 Q15184295 Q17442446 "
    "Q101352 Q202444 Q12308941 Q11879590 Q3409032".split()
)
_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX schema: <http://schema.org/>
"""
_ENTITY = re.compile(r"http://www\.wikidata\.org/entity/([PQ]\d+)")
_CLAIM = re.compile(r"http://www\.wikidata\.org/prop/direct/(P\d+)")
# Blazegraph takes two texts that differ only in such marks for one, and answers with either.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_TEXTS = (  # a column, its predicate and its language
    ("en", "rdfs:label", "en"),
    ("mul", "rdfs:label", "mul"),
    ("description", "schema:description", "en"),
    ("demonym", "wdt:P1549", "en"),
)
QID = re.compile(r"Q[0-9]+")


class Item(Struct, frozen=True, array_like=True, gc=False):
    id: str
    label: str
    description: str = ""
    demonyms: tuple[str, ...] = ()


class Sense(Struct, frozen=True, array_like=True, gc=False):
    """An item that bears a name."""

    item: Item
    name: str  # in Wikidata's own letter case
    via: str  # label, alias or demonym
    sitelinks: int
    classes: tuple[str, ...]


class Statement(Struct, frozen=True, array_like=True, gc=False):
    property: str  # such as P31; empty on the entry that describes the item itself
    relation: str  # the property's label
    target: Item


Answer = TypeVar("Answer")
Describe: TypeAlias = Callable[[set[str]], Mapping[str, tuple[Item, ...]]]


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """One kind of look-up. A key's answer never depends on which keys share its batch."""

    kind: str
    answer: type[Answer]
    batch_size: int
    query: Callable[[Sequence[str]], str]
    parse: Callable[[Sequence[str], Rows], dict[str, tuple[Answer, ...]]]
    # For answers that come as bare ids: fills in their labels, given a way to look ITEMS up.
    complete: Callable[[dict[str, tuple[Answer, ...]], Describe], dict[str, tuple[Answer, ...]]] | None = None


def _text_pattern(column: str, predicate: str, language: str) -> str:
    return f'?item {predicate} ?{column} FILTER(LANG(?{column}) = "{language}")'


_OPTIONAL_TEXTS = "\n".join(f"  OPTIONAL {{ {_text_pattern(*text)} }}" for text in _TEXTS)


def _entities(ids: Iterable[str]) -> str:
    return " ".join(f"wd:{name}" for name in ids if re.fullmatch("[PQ][0-9]+", name))


def senses_query(names: Sequence[str]) -> str:
    """Every item that has one of the names as its label, alias or demonym."""
    texts = [json.dumps(text, ensure_ascii=False) for text in dict.fromkeys(chain(*map(spellings, names)))]
    english = " ".join(f"{text}@en" for text in texts)
    both = " ".join([english, *(f"{text}@mul" for text in texts)])
    return f"""{_PREFIXES}SELECT ?name ?via ?item ?links ?class ?en ?mul ?description ?demonym WHERE {{
  {{ VALUES ?name {{ {both} }} ?item rdfs:label ?name BIND("label" AS ?via) }}
  UNION {{ VALUES ?name {{ {both} }} ?item skos:altLabel ?name BIND("alias" AS ?via) }}
  UNION {{ VALUES ?name {{ {english} }} ?item wdt:P1549 ?name BIND("demonym" AS ?via) }}
  OPTIONAL {{ ?item wikibase:sitelinks ?links }}
{_OPTIONAL_TEXTS}
  OPTIONAL {{ ?item wdt:P31 ?class }}
}} ORDER BY ?item LIMIT {ROW_LIMIT}"""


def _parse_senses(names: Sequence[str], rows: Rows) -> dict[str, tuple[Sense, ...]]:
    by_spelling: dict[str, list[Sense]] = defaultdict(list)
    for (name, via, _), group in _grouped(rows, "name", "via", "item").items():
        item = _item(group)
        classes = sorted({_id(row.get("class", "")) for row in group} - {""})
        if QID.fullmatch(item.id) and "links" in group[0] and _NOT_THINGS.isdisjoint(classes):
            by_spelling[name].append(Sense(item, name, via, int(group[0]["links"]), tuple(classes)))
    return {
        name: tuple(
            sorted(
                (sense for spelling in spellings(name) for sense in by_spelling.get(spelling, ())),
                key=lambda sense: (-sense.sitelinks, _number(sense.item.id), sense.name, sense.via),
            )[:MAX_SENSES]
        )
        for name in names
    }


def _items_query(ids: Sequence[str]) -> str:
    branches = (f"{{ VALUES ?item {{ {_entities(ids)} }} {_text_pattern(*text)} }}" for text in _TEXTS)
    union = "\n  UNION ".join(branches)
    return f"{_PREFIXES}SELECT ?item ?en ?mul ?description ?demonym WHERE {{\n  {union}\n}}"


def _parse_items(ids: Sequence[str], rows: Rows) -> dict[str, tuple[Item, ...]]:
    found = {item.id: (item,) for item in map(_item, _grouped(rows, "item").values())}
    return {name: found.get(name, ()) for name in ids}


def _edges_query(ids: Sequence[str], properties: Sequence[str] = ()) -> str:
    """Outgoing edges only: a hub's incoming ones run to millions."""
    if properties:
        return _steps_query([f"{qid} {name}" for name in properties for qid in ids])
    return _edge_rows(f"VALUES ?item {{ {_entities(ids)} }} ?item ?claim ?target FILTER(isIRI(?target))")


def _steps_query(steps: Sequence[str]) -> str:
    """A step is an item and a property, as in "Q243 P131"."""
    items = defaultdict(list)
    for qid, name in map(str.split, steps):
        items[name].append(qid)
    return _edge_rows(
        "\n  UNION ".join(
            f"{{ VALUES ?item {{ {_entities(ids)} }} ?item wdt:{name} ?target BIND(wdt:{name} AS ?claim) }}"
            for name, ids in items.items()
            if re.fullmatch("P[0-9]+", name)
        )
    )


def _edge_rows(pattern: str) -> str:
    return (
        f"{_PREFIXES}SELECT ?item ?claim ?target WHERE {{\n  {pattern}\n}} ORDER BY ?item LIMIT {ROW_LIMIT}"
    )


def _targets(rows: Rows) -> dict[str, dict[str, set[str]]]:
    """By item and by property."""
    targets: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        if (claim := _CLAIM.fullmatch(row["claim"])) and QID.fullmatch(target := _id(row["target"])):
            targets[_id(row["item"])][claim[1]].add(target)
    return targets


def _parse_steps(steps: Sequence[str], rows: Rows) -> dict[str, tuple[str, ...]]:
    targets = _targets(rows)
    return {
        f"{qid} {name}": tuple(sorted(targets[qid][name], key=_number)[:MAX_STATEMENTS])
        for qid, name in map(str.split, steps)
    }


def _parse_edges(ids: Sequence[str], rows: Rows) -> dict[str, tuple[Statement, ...]]:
    targets = _targets(rows)
    return {qid: _capped(targets[qid]) for qid in ids}


def _capped(targets: Mapping[str, set[str]]) -> tuple[Statement, ...]:
    """Keep a hub's most telling edges: upward ones, then the oldest properties and items, which are basic."""
    return tuple(
        Statement(name, name, Item(target, target))
        for name in sorted(targets, key=lambda name: (name not in UPWARD, _number(name)))
        for target in sorted(targets[name], key=_number)[:MAX_PER_PROPERTY]
    )[:MAX_STATEMENTS]


def _describe_edges(
    edges: dict[str, tuple[Statement, ...]], describe: Describe
) -> dict[str, tuple[Statement, ...]]:
    named = {name for listed in edges.values() for edge in listed for name in (edge.property, edge.target.id)}
    items = {name: found[0] for name, found in describe({*edges, *named}).items() if found}

    def item(name: str) -> Item:
        return items.get(name) or Item(name, name)

    return {
        qid: (
            *([Statement("", "", items[qid])] if qid in items else []),
            *(Statement(edge.property, item(edge.property).label, item(edge.target.id)) for edge in listed),
        )
        for qid, listed in edges.items()
    }


def _members_query(ids: Sequence[str]) -> str:
    """Incoming edges, so only for fixed properties. Unsorted, as sorting would read them all."""
    return f"""{_PREFIXES}SELECT ?item ?links ?en ?mul ?description ?demonym WHERE {{
  {{ SELECT ?item WHERE {{
    {{ ?item wdt:P31 {_entities(ids)} }} UNION {{ ?item wdt:P279 {_entities(ids)} }}
  }} LIMIT {MAX_MEMBERS} }}
  OPTIONAL {{ ?item wikibase:sitelinks ?links }}
{_OPTIONAL_TEXTS}
}}"""


def _parse_members(ids: Sequence[str], rows: Rows) -> dict[str, tuple[Item, ...]]:
    groups = sorted(_grouped(rows, "item").values(), key=lambda g: (-int(g[0].get("links", 0)), g[0]["item"]))
    return {ids[0]: tuple(item for item in map(_item, groups) if item.id and item.label != item.id)}


def _grouped(rows: Rows, *columns: str) -> dict[tuple[str, ...], Rows]:
    groups: dict[tuple[str, ...], Rows] = defaultdict(list)
    for given in rows:
        row = {column: _INVISIBLE.sub("", text) for column, text in given.items()}
        groups[tuple(row.get(column, "") for column in columns)].append(row)
    return groups


def _id(iri: str) -> str:
    """An entity's id, or nothing for an "unknown value" and other IRIs."""
    match = _ENTITY.fullmatch(iri)
    return match[1] if match else ""


def _number(entity: str) -> int:
    return int(entity[1:])


def _item(rows: Rows) -> Item:
    """From all the rows about one entity."""
    name, texts = _id(rows[0]["item"]), {column: text for row in rows for column, text in row.items()}
    demonyms = tuple(sorted({row["demonym"] for row in rows if "demonym" in row}))
    return Item(name, texts.get("en") or texts.get("mul") or name, texts.get("description", ""), demonyms)


SENSES = Question("senses", Sense, 300, senses_query, _parse_senses)
ITEMS = Question("items", Item, 600, _items_query, _parse_items)
STATEMENTS = Question("statements", Statement, 100, _edges_query, _parse_edges, _describe_edges)
PARENTS = Question(
    "parents", Statement, 400, lambda ids: _edges_query(ids, UPWARD), _parse_edges, _describe_edges
)
STEPS = Question("steps", str, 2000, _steps_query, _parse_steps)
MEMBERS = Question("members", Item, 1, _members_query, _parse_members)
QUESTIONS: tuple[Question[Any], ...] = (SENSES, ITEMS, STATEMENTS, PARENTS, STEPS, MEMBERS)

# Any copy of Wikidata has one of these: instance of, subclass of, human, country.
KNOWN_QUERY = _items_query(["P31", "P279", "Q5", "Q6256"])
