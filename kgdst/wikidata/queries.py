"""What we ask Wikidata, in plain SPARQL 1.1, and how the answers are read."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct

from kgdst.wikidata.client import Rows

ROW_LIMIT = 40_000  # a reply this long may be incomplete, so its batch is asked again in halves
MAX_SENSES = 50
MAX_PER_PROPERTY = 20
MAX_STATEMENTS = 150
MAX_MEMBERS = 300

# What an item is, belongs to or comes from: the only edges followed past the first step.
UPWARD = ("P31", "P279", "P361", "P495", "P2012", "P17", "P30", "P131")
# Disambiguation pages, categories, lists, templates, portals, modules, and family and given names.
_NOT_THINGS = frozenset(
    "Q4167410 Q22808320 Q4167836 Q13406463 Q11266439 Q4663903 Q15184295 Q17442446 "
    "Q101352 Q202444 Q12308941 Q11879590 Q3409032".split()
)
_SMALL_WORDS = frozenset("a and au by de du in la of on the with".split())
_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX schema: <http://schema.org/>
"""
_ENTITY = re.compile(r"http://www\.wikidata\.org/entity/([PQ]\d+)")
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


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """One kind of look-up. A key's answer never depends on which keys share its batch."""

    kind: str
    answer: type[Answer]
    batch_size: int
    query: Callable[[Sequence[str]], str]
    parse: Callable[[Sequence[str], Rows], dict[str, tuple[Answer, ...]]]


def spellings(name: str) -> list[str]:
    """Matching is exact, so a lower-case name is sent in each case that Wikidata may hold it in.

    >>> spellings("gardens by the bay"), spellings("McDonald's")
    (['gardens by the bay', 'Gardens by the bay', 'Gardens by the Bay'], ["McDonald's"])
    """
    if name != name.lower():
        return [name]
    title = re.sub(
        r"[^\s-]+", lambda word: word[0] if word[0] in _SMALL_WORDS else word[0].capitalize(), name
    )
    return list(dict.fromkeys([name, name.capitalize(), title[:1].upper() + title[1:]]))


def _describe(variable: str) -> str:
    return "\n".join(
        f'  OPTIONAL {{ ?{variable} {predicate} ?{column} FILTER(LANG(?{column}) = "{language}") }}'
        for predicate, column, language in (
            ("rdfs:label", "en", "en"),
            ("rdfs:label", "mul", "mul"),
            ("schema:description", "description", "en"),
            ("wdt:P1549", "demonym", "en"),
        )
    )


def _entities(ids: Iterable[str]) -> str:
    return " ".join(f"wd:{qid}" for qid in ids if QID.fullmatch(qid))


def senses_query(names: Sequence[str]) -> str:
    literals = " ".join(
        f"{json.dumps(spelling, ensure_ascii=False)}@{language}"
        for spelling in dict.fromkeys(spelling for name in names for spelling in spellings(name))
        for language in ("en", "mul")
    )
    return f"""{_PREFIXES}SELECT ?name ?via ?item ?links ?class ?en ?mul ?description ?demonym WHERE {{
  VALUES ?name {{ {literals} }}
  {{ ?item rdfs:label ?name BIND("label" AS ?via) }}
  UNION {{ ?item skos:altLabel ?name BIND("alias" AS ?via) }}
  UNION {{ ?item wdt:P1549 ?name BIND("demonym" AS ?via) }}
  ?item wikibase:sitelinks ?links .
  OPTIONAL {{ ?item wdt:P31 ?class }}
{_describe("item")}
}} LIMIT {ROW_LIMIT}"""


def _parse_senses(names: Sequence[str], rows: Rows) -> dict[str, tuple[Sense, ...]]:
    by_spelling: dict[str, list[Sense]] = defaultdict(list)
    for (name, via, _), group in _grouped(rows, "name", "via", "item").items():
        item = _item(group, "item")
        classes = sorted({_id(row.get("class", "")) for row in group} - {""})
        if item and _NOT_THINGS.isdisjoint(classes):
            by_spelling[name].append(Sense(item, name, via, int(group[0]["links"]), tuple(classes)))
    return {
        name: tuple(
            sorted(
                (sense for spelling in spellings(name) for sense in by_spelling.get(spelling, ())),
                key=lambda sense: (-sense.sitelinks, int(sense.item.id[1:]), sense.name, sense.via),
            )[:MAX_SENSES]
        )
        for name in names
    }


def statements_query(ids: Sequence[str], properties: Sequence[str] = ()) -> str:
    """Outgoing edges only: a hub's incoming ones run to millions."""
    only = f"FILTER(?claim IN ({', '.join(f'wdt:{name}' for name in properties)}))" if properties else ""
    return f"""{_PREFIXES}SELECT ?item ?property ?relation ?target ?en ?mul ?description ?demonym WHERE {{
  {{ VALUES ?item {{ {_entities(ids)} }}
    ?item ?claim ?target . {only}
    FILTER(STRSTARTS(STR(?target), "http://www.wikidata.org/entity/Q"))
    ?property wikibase:directClaim ?claim .
    OPTIONAL {{ ?property rdfs:label ?relation FILTER(LANG(?relation) = "en") }}
  }} UNION {{ VALUES ?target {{ {_entities(ids)} }} ?target wikibase:sitelinks ?links }}
{_describe("target")}
}} LIMIT {ROW_LIMIT}"""


def _parse_statements(ids: Sequence[str], rows: Rows) -> dict[str, tuple[Statement, ...]]:
    found: dict[str, dict[str, list[Statement]]] = defaultdict(lambda: defaultdict(list))
    for (subject, claim, _), group in _grouped(rows, "item", "property", "target").items():
        if target := _item(group, "target"):
            name = _id(claim)
            found[_id(subject) or target.id][name].append(
                Statement(name, group[0].get("relation", name), target)
            )
    return {qid: _capped(found[qid]) for qid in ids}


def _capped(by_property: dict[str, list[Statement]]) -> tuple[Statement, ...]:
    """Keep a hub's most telling edges: upward ones, then rare properties, then the oldest items."""
    names = sorted(
        by_property, key=lambda name: (name != "", name not in UPWARD, len(by_property[name]), name)
    )
    return tuple(
        statement
        for name in names
        for statement in sorted(by_property[name], key=lambda s: int(s.target.id[1:]))[:MAX_PER_PROPERTY]
    )[:MAX_STATEMENTS]


def _members_query(ids: Sequence[str]) -> str:
    """Incoming edges, so only for fixed properties, with a limit and no ordering."""
    return f"""{_PREFIXES}SELECT ?item ?links ?en ?mul ?description ?demonym WHERE {{
  {{ SELECT ?item WHERE {{
    {{ ?item wdt:P31 {_entities(ids)} }} UNION {{ ?item wdt:P279 {_entities(ids)} }}
  }} LIMIT {MAX_MEMBERS} }}
  OPTIONAL {{ ?item wikibase:sitelinks ?links }}
{_describe("item")}
}}"""


def _parse_members(ids: Sequence[str], rows: Rows) -> dict[str, tuple[Item, ...]]:
    groups = sorted(_grouped(rows, "item").values(), key=lambda g: (-int(g[0].get("links", 0)), g[0]["item"]))
    items = (_item(group, "item") for group in groups)
    return {ids[0]: tuple(item for item in items if item and item.label != item.id)}


def _grouped(rows: Rows, *columns: str) -> dict[tuple[str, ...], Rows]:
    groups: dict[tuple[str, ...], Rows] = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(column, "") for column in columns)].append(row)
    return groups


def _id(iri: str) -> str:
    """An entity's id, or nothing for an "unknown value" and other IRIs."""
    match = _ENTITY.fullmatch(iri)
    return match[1] if match else ""


def _item(rows: Rows, column: str) -> Item | None:
    first = rows[0]
    qid = _id(first[column])
    if not qid.startswith("Q"):
        return None
    demonyms = tuple(sorted({row["demonym"] for row in rows if "demonym" in row}))
    return Item(qid, first.get("en") or first.get("mul") or qid, first.get("description", ""), demonyms)


SENSES = Question("senses", Sense, 600, senses_query, _parse_senses)
STATEMENTS = Question("statements", Statement, 150, statements_query, _parse_statements)
PARENTS = Question("parents", Statement, 400, lambda ids: statements_query(ids, UPWARD), _parse_statements)
MEMBERS = Question("members", Item, 1, _members_query, _parse_members)
ANSWER_TYPES: dict[str, type] = {q.kind: q.answer for q in (SENSES, STATEMENTS, PARENTS, MEMBERS)}
