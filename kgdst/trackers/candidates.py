"""From words to values: the ontology's values that each mention's propagated score flows into.

f is linear in y, so each mention is solved as a column of its own. Trackers differ in what they then decide.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kgdst.graph.graph import SAME, Edge, Graph
from kgdst.graph.propagation import Vector
from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.dialog_graph import DialogGraph, NodeScores
from kgdst.linking.linker import Linker, Mention, Patch, Reading
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.trackers.base import Hop
from kgdst.trackers.implied import implied_values, is_stated

ROOT = 4  # a score falls by a factor at every edge; this root spreads what is left over 0 to 1
SYNONYMS = frozenset({"name", "alias", "same name", "demonym", "short for", "form of", "misspelling of"})
_FAINT = 0.15
_IMPLYING_WEIGHT = 0.5  # a lighter edge relates two things, but one does not imply the other
_AGAINST_THE_EDGE = 0.4
_SHORTLIST = 4


class Candidate(NamedTuple):
    slot: str
    value: str
    mention: Mention  # the words behind it
    score: float  # from 0 to 1
    path: tuple[Hop, ...]  # the main way by which the score came
    stated: bool = False  # the user's own facts imply it, beside whatever else the words give

    @property
    def is_named(self) -> bool:
        """Whether the words are a name of the value, and do not merely imply it."""
        return not self.stated and all(hop.relation in SYNONYMS for hop in self.path)


def closeness(scores: NodeScores, nodes: Sequence[int]) -> Vector:
    """(nodes, mentions), from 0 to 1: how much of each last mention's score flows into each node.

    A node passes score on to its neighbours, so f alone would mark down the well-connected ones.
    The scale makes 1 of what a node that was named outright gets.
    """
    sources = [scores.graph.index[node] for node in scores.observed[-1]]
    own = scores.latest[sources, np.arange(len(sources))] * max(scores.tuning.smoothing, 1e-9)
    return np.asarray((scores.inflow[nodes] / own).clip(max=1) ** (1 / ROOT))


def find_candidates(graph: DialogGraph, ontology: Ontology, topic: str | None = None) -> list[Candidate]:
    """The last turn's, on the graph that the page draws. Each mention's come together, the best first."""
    mentions = graph.reading().mentions
    return _read_off(graph.scores, mentions, graph.linker.base, ontology, topic) if mentions else []


def cached_candidates(
    reading: Reading, linker: Linker, ontology: Ontology, smoothing: float = Tuning.smoothing
) -> list[Candidate]:
    """The same for text in bulk. A mention is solved once, on the graph that it would have if said alone."""
    solve = _solver(linker.graph, linker.base, ontology, smoothing)
    linked = (mention for mention in reading.mentions if mention.patch.edges)
    return [found._replace(mention=mention) for mention in linked for found in solve(mention.patch)]


@lru_cache(maxsize=16)
def _solver(
    start: Graph, base: BaseGraph, ontology: Ontology, smoothing: float
) -> Callable[[Patch], list[Candidate]]:
    def solve(patch: Patch) -> list[Candidate]:
        graph, mention = start.copy(), Mention("", 0, 0, (), (), patch)
        graph.add(*patch)
        scores = NodeScores(graph, graph.adjacency(damp_hubs=True), [[mention.node]], Tuning(smoothing))
        return _read_off(scores, [mention], base, ontology, None)

    return lru_cache(maxsize=50_000)(solve)


def _read_off(
    scores: NodeScores, mentions: Sequence[Mention], base: BaseGraph, ontology: Ontology, topic: str | None
) -> list[Candidate]:
    values = _values_by_node(base, ontology, topic)
    nodes, candidates = list(values), []
    for number, (mention, column) in enumerate(zip(mentions, closeness(scores, nodes).T, strict=True)):
        found = []
        for place in np.argsort(-column, kind="stable")[: min(_SHORTLIST, (column > _FAINT).sum())]:
            steps = scores.path(number, scores.graph.nodes[nodes[place]].id)
            if is_stated([edge for edge, _ in steps]):
                continue
            score = float(column[place]) * min((_implication(*step) for step in steps), default=1.0)
            path = tuple(_hop(scores.graph, *step) for step in steps)
            found += [Candidate(*pair, mention, score, path) for pair in values[nodes[place]].items()]
        found = _with_implied(found, mention, scores, values, ontology, topic)
        found.sort(key=lambda candidate: (-round(candidate.score, 6), len(candidate.path)))
        candidates += [candidate for candidate in found if candidate.score > _FAINT]
    return candidates


def _with_implied(
    found: list[Candidate],
    mention: Mention,
    scores: NodeScores,
    values: dict[int, dict[str, str]],
    ontology: Ontology,
    topic: str | None,
) -> list[Candidate]:
    """In a slot, what is named comes before what the user's facts imply, and that before any other guess."""
    smoothing, named = scores.tuning.smoothing, {candidate.slot for candidate in found if candidate.is_named}
    step = (smoothing / (1 + smoothing)) ** (1 / ROOT)  # what a node gets from its only neighbour
    stated = [
        Candidate(slot, value, mention, score, tuple(_hop(scores.graph, e, False) for e in path), stated=True)
        for slot, value, score, path in implied_values(
            mention.patch, scores.graph, values, ontology, topic, step
        )
        if slot not in named
    ]
    settled = {candidate.slot for candidate in stated}
    return [candidate for candidate in found if candidate.slot not in settled] + stated


def _implication(edge: Edge, backward: bool) -> float:
    """Scores spread both ways, but meaning does not: a steakhouse is a restaurant, and not the reverse."""
    if backward and edge.weight < SAME and edge.direction != "mutual":
        return _AGAINST_THE_EDGE if edge.direction == "loose" else 0.0
    return min(1.0, edge.weight / _IMPLYING_WEIGHT)


def _hop(graph: Graph, edge: Edge, backward: bool) -> Hop:
    source, target = (edge.target, edge.source) if backward else (edge.source, edge.target)
    return Hop(source, edge.relation, target, graph[target].label, backward)


@lru_cache(maxsize=128)
def _values_by_node(base: BaseGraph, ontology: Ontology, topic: str | None) -> dict[int, dict[str, str]]:
    """A node's number -> slot -> the value as that slot spells it. With no topic, those of every topic."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for slots in [ontology.topics[topic]] if topic else ontology.topics.values():
        for slot, values in slots.items():
            for value in filter(base.value_nodes.__contains__, values):
                found[base.graph.index[base.value_nodes[value]]].setdefault(slot, value)
    return found
