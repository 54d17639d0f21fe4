"""Text to mentions, each with the piece of graph that it brings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgdst.dialog import Report, silent
from kgdst.graph.graph import WORD, Edge, Graph, Node
from kgdst.linking.base_graph import BaseGraph, base_graph, facts_alone
from kgdst.linking.kinds import kind_of
from kgdst.linking.lexicon import Name
from kgdst.linking.mentions import NamedSpan, Phrases
from kgdst.linking.presets import PRESETS, Edits, Preset
from kgdst.linking.relations import find_relation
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

    def read(self, text: str) -> Reading:
        return self.read_many([text])[0]

    def read_many(self, texts: Sequence[str], report: Report = silent) -> list[Reading]:
        """Batched look-ups, however many texts: senses, their statements, and those items' parents."""
        phrases = {text: Phrases(text, self.preset) for text in dict.fromkeys(texts)}
        senses = self._look_up(
            SENSES, (k for p in phrases.values() for keys in p.keys.values() for k in keys), report
        )
        spans = {text: p.named_spans(senses.found, self.base.lexicon) for text, p in phrases.items()}
        links = {
            (text, c.start, c.end): self._links(phrases[text].words((c.start, c.end)), c)
            for text, listed in spans.items()
            for c in listed
        }
        statements = self._look_up(STATEMENTS, (qid for link in links.values() for qid in link.items), report)
        above = {
            qid: _upward(found) if self.preset.depth > 1 else [] for qid, found in statements.found.items()
        }
        parents = self._look_up(PARENTS, (qid for listed in above.values() for qid in listed), report)
        whole = {
            qid for qid, listed in above.items() if statements.settles([qid]) and parents.settles(listed)
        }
        patches = {
            link: self._patch(link, statements.found, above, parents.found)
            for link in dict.fromkeys(links.values())
        }

        lookups = (senses, statements, parents)
        fetched = any(lookup.fetched for lookup in lookups)
        problem = next((lookup.problem for lookup in lookups if lookup.problem), None)
        readings = {}
        for text, turn in phrases.items():
            mentions, unresolved = [], []
            for start, end, _, ranked in spans[text]:
                link = links[text, start, end]
                mentions.append(
                    Mention(turn.typed((start, end)), start, end, ranked, link.items, patches[link])
                )
                keys = [key for span, keys in turn.keys.items() if start <= span[0] < end for key in keys]
                if self.edits.graph and not (whole.issuperset(link.items) and senses.settles(keys)):
                    unresolved.append(mentions[-1].text)
            readings[text] = Reading(
                turn.tokens, tuple(mentions), tuple(dict.fromkeys(unresolved)), fetched, problem
            )
        return [readings[text] for text in texts]

    def _look_up(self, question: Question[Any], keys: Iterable[str], report: Report) -> Lookup[Any]:
        return self.knowledge.look_up(question, keys, report) if self.edits.graph else Lookup()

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
            if item.label.islower() or not kind_of(item.description).work:  # Chinatown is not the film
                edges += self.base.bridges(item.id, item.label, item.demonyms)
        edges += self.base.facts.around(dict.fromkeys(edge.target for edge in edges))
        if self.edits.cuts:
            edges = [edge for edge in edges if frozenset((edge.source, edge.target)) not in self.edits.cuts]
        nodes = (Node(item.id, item.label, ("wikidata",), item.description) for item in items.values())
        own = self.base.facts.nodes_of(end for edge in edges for end in (edge.source, edge.target))
        return Patch((word, *nodes, *own), tuple(dict.fromkeys(edges)))


class _Links(NamedTuple):
    """What some words were tied to."""

    words: str
    names: tuple[Name, ...]
    senses: tuple[Sense, ...]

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
            weight, direction = find_relation("properties.toml", statement.property)
            weight /= fan[statement.property] ** 0.5
            yield Edge(subject, statement.relation, statement.target.id, weight, "wikidata", direction)
