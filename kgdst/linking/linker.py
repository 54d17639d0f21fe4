"""Text to mentions, each with the piece of graph that it brings."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgdst.dialog import Report, silent
from kgdst.graph.graph import WORD, Edge, Graph, Node
from kgdst.linking.base_graph import BaseGraph, base_graph, facts_alone
from kgdst.linking.classes import Member, MemberFinder, Said, class_slots
from kgdst.linking.homonyms import homonyms
from kgdst.linking.kinds import kind_of
from kgdst.linking.lexicon import Name
from kgdst.linking.mentions import NamedSpan, Phrases
from kgdst.linking.presets import PRESETS, Edits, Preset
from kgdst.linking.relations import PROPERTIES, find_relation
from kgdst.linking.senses import RankedSense
from kgdst.linking.text import Token
from kgdst.ontology import Ontology
from kgdst.wikidata.knowledge import Knowledge, Lookup
from kgdst.wikidata.queries import (
    PARENTS,
    QID,
    SENSES,
    STATEMENTS,
    UPWARD,
    Item,
    Question,
    Sense,
    Statement,
)

SECOND_OPINION = 0.3  # the weight of Wikidata's sense of a word that the ontology or starter graph knows too


class Patch(NamedTuple):
    """What a mention adds to the base graph. The first node is the words' own."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Mention:
    text: str  # as typed
    start: int  # in tokens
    end: int
    senses: tuple[RankedSense, ...]  # every item of that name, likeliest first
    items: tuple[str, ...]  # the QIDs that it was linked to
    patch: Patch
    members: tuple[Member, ...] = ()  # what it names or implies for slots that take a Wikidata class

    @property
    def positions(self) -> range:
        return range(self.start, self.end)

    @property
    def node(self) -> str:
        return self.patch.nodes[0].id


@dataclass(frozen=True)
class Reading:
    """One turn, linked."""

    tokens: tuple[Token, ...]
    mentions: tuple[Mention, ...]
    unresolved: tuple[str, ...] = ()  # words that neither the cache nor the service could answer for
    fetched: bool = False  # the service was asked, and answered
    problem: str | None = None


class Linker:
    """A reading depends on the text and on the knowledge for its words, never on what was read before."""

    def __init__(
        self,
        knowledge: Knowledge,
        ontology: Ontology | None = None,
        preset: Preset = PRESETS["default"],
        edits: Edits | None = None,
    ) -> None:
        self.knowledge, self.preset, self.edits = knowledge, preset, edits or Edits()
        build = base_graph if preset.local else facts_alone
        self.base = build(ontology, self.edits.graph) if ontology else BaseGraph()
        graph = self.base.graph
        self.graph = Graph(graph.nodes, graph.edges, self.edits.cuts) if self.edits.cuts else graph
        """The base graph less the user's cuts. Copy it before adding to it."""
        self._ontology = ontology if preset.local else None
        self._class_slots = class_slots(self._ontology)

    def read(self, text: str) -> Reading:
        return self.read_many([text])[0]

    def read_many(self, texts: Sequence[str], report: Report = silent) -> list[Reading]:
        """Batched look-ups, however many texts: senses, their statements, and those items' parents."""
        lookups: list[Lookup[Any]] = []

        def look_up(question: Question[Any], keys: Iterable[str]) -> Lookup[Any]:
            lookups.append(self.knowledge.look_up(question, keys, report) if self.edits.graph else Lookup())
            return lookups[-1]

        phrases = {text: Phrases(text, self.preset) for text in dict.fromkeys(texts)}
        senses = look_up(SENSES, (key for p in phrases.values() for keys in p.keys.values() for key in keys))
        spans = {text: p.named_spans(senses.found, self.base.lexicon) for text, p in phrases.items()}
        finder = MemberFinder(self._class_slots, look_up, self.edits.cuts)
        links = {
            (text, span.start, span.end): self._links(phrases[text].words((span.start, span.end)), span)
            for text, listed in spans.items()
            for span in listed
        }
        for key, members in self._members(phrases, spans, finder):  # a slot's class settles the sense
            meant = tuple(dict.fromkeys(member.sense for member in members))
            links[key] = links[key]._replace(senses=meant, members=members)
        statements = look_up(STATEMENTS, (qid for link in links.values() for qid in link.items))
        above = {
            qid: _upward(found) if self.preset.depth > 1 else [] for qid, found in statements.found.items()
        }
        parents = look_up(PARENTS, (qid for listed in above.values() for qid in listed))
        whole = {
            qid for qid, listed in above.items() if statements.settles([qid]) and parents.settles(listed)
        }
        met = (s.target for found in (statements, parents) for listed in found.found.values() for s in listed)
        unlike = homonyms(met, self._ontology, look_up) if self._ontology else set()
        patches = {
            link: self._patch(link, statements.found, above, parents.found, unlike)
            for link in dict.fromkeys(links.values())
        }

        fetched = any(lookup.fetched for lookup in lookups)
        problem = next((lookup.problem for lookup in lookups if lookup.problem), None)
        readings = {}
        for text, turn in phrases.items():
            mentions, unresolved = [], []
            for start, end, _, ranked in spans[text]:
                link = links[text, start, end]
                mentions.append(
                    Mention(
                        turn.typed((start, end)), start, end, ranked, link.items, patches[link], link.members
                    )
                )
                keys = [key for span, keys in turn.keys.items() if start <= span[0] < end for key in keys]
                settled = whole.issuperset(link.items) and senses.settles(keys)
                if self.edits.graph and (not settled or (ranked and finder.unsettled)):
                    unresolved.append(mentions[-1].text)
            readings[text] = Reading(
                turn.tokens, tuple(mentions), tuple(dict.fromkeys(unresolved)), fetched, problem
            )
        return [readings[text] for text in texts]

    def _members(
        self, phrases: Mapping[str, Phrases], spans: Mapping[str, Sequence[NamedSpan]], finder: MemberFinder
    ) -> list[tuple[tuple[str, int, int], tuple[Member, ...]]]:
        """What each span names or implies for the slots that take a class. One inside another has no say."""
        if not self._class_slots:
            return []
        said = {}
        for text, turn in phrases.items():
            for start, end, _, senses in spans[text]:
                if (chosen := self.edits.senses.get(turn.words((start, end)))) is not None:
                    senses = tuple(r._replace(score=1) for r in senses if r.sense.item.id == chosen)
                if senses and sum(other.start <= start and end <= other.end for other in spans[text]) == 1:
                    said[text, start, end] = Said(senses, turn.context(start, end))
        found = finder.find(said.values()) if said else {}
        return [(key, found[mention]) for key, mention in said.items() if found[mention]]

    def _links(self, words: str, span: NamedSpan) -> "_Links":
        names, ranked = span.names, span.senses
        if words in self.edits.senses:
            chosen = self.edits.senses[words]
            names = tuple(name for name in names if name.node == chosen)
            return _Links(
                words, names, tuple(r.sense for r in ranked if r.sense.item.id == chosen and not names)
            )
        if not self.preset.one_sense:
            return _Links(words, names, tuple(entry.sense for entry in ranked))
        # A concept of ours that names its item settles the sense.
        settled = any(QID.fullmatch(name.node) for name in names)
        return _Links(words, names, tuple(r.sense for r in ranked[:1] if r.score > 0 and not settled))

    def _patch(
        self,
        link: "_Links",
        statements: Mapping[str, Sequence[Statement]],
        above: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[Statement]],
        unlike: Container[str],
    ) -> Patch:
        word = Node(WORD + link.words, link.words, ("dialog",))
        ranked = sorted(link.names, key=lambda name: (name.weight, name.relation == "name"))
        strongest = {name.node: name for name in ranked}
        edges = [
            Edge(word.id, name.relation, node, name.weight, name.origin) for node, name in strongest.items()
        ]
        items: dict[str, Item] = {}
        for sense in link.senses:
            items[sense.item.id] = sense.item
            relation = "name" if sense.via == "label" else sense.via
            edges.append(
                Edge(word.id, relation, sense.item.id, SECOND_OPINION if link.names else 1.0, "wikidata")
            )
        for qid in link.items:
            expanded = [
                (qid, statements.get(qid, ())),
                *((up, parents.get(up, ())) for up in above.get(qid, ())),
            ]
            for subject, listed in expanded:
                items.update((statement.target.id, statement.target) for statement in listed)
                edges += _statement_edges(subject, listed)
        for item in items.values():
            title = not item.label.islower() and kind_of(item.description).work  # Chinatown is not the film
            if not (title or item.id in unlike):
                edges += self.base.bridges(item.id, item.label, item.demonyms)
        edges += (edge for member in link.members for edge in member.edges)
        edges += self.base.facts.around(dict.fromkeys(edge.target for edge in edges))
        if self.edits.cuts:
            edges = [edge for edge in edges if frozenset((edge.source, edge.target)) not in self.edits.cuts]
        nodes = (Node(item.id, item.label, ("wikidata",), item.description) for item in items.values())
        own = self.base.facts.nodes_of(end for edge in edges for end in (edge.source, edge.target))
        passed = (node for member in link.members for node in member.nodes)
        return Patch((word, *nodes, *passed, *own), tuple(dict.fromkeys(edges)))


class _Links(NamedTuple):
    """What some words were tied to."""

    words: str
    names: tuple[Name, ...]
    senses: tuple[Sense, ...]
    members: tuple[Member, ...] = ()

    @property
    def items(self) -> tuple[str, ...]:
        ids = [name.node for name in self.names if QID.fullmatch(name.node)] + [
            s.item.id for s in self.senses
        ]
        return tuple(dict.fromkeys(ids))


def _upward(statements: Sequence[Statement]) -> list[str]:
    return [statement.target.id for statement in statements if statement.property in UPWARD]


def _statement_edges(subject: str, statements: Sequence[Statement]) -> Iterator[Edge]:
    """A property's weight is thinned when it has many values."""
    fan = Counter(statement.property for statement in statements)
    for statement in statements:
        if statement.property:
            weight, direction = find_relation(PROPERTIES, statement.property)
            weight /= fan[statement.property] ** 0.5
            yield Edge(subject, statement.relation, statement.target.id, weight, "wikidata", direction)
