"""Reading values off propagated scores: each mention votes for the value that it reaches best."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kgdst.graph.graph import SAME, Edge, Graph
from kgdst.graph.propagation import Vector
from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.ontology import Ontology
from kgdst.trackers.base import Hop

ROOT = 4  # a score falls by a factor at every edge; this root spreads what is left over 0 to 1
_TIE = 0.98  # with a runner-up this close, a mention has no opinion
_FAINT = 0.2
_IMPLYING_WEIGHT = 0.5  # a lighter edge relates two things, but one does not imply the other
_AGAINST_THE_EDGE = 0.4
_SHORTLIST = 4
SUBJECT_SLOT = "INFO"  # DSTC4's slot for what is being asked about, such as the fee


class Vote(NamedTuple):
    mention: int  # its place in the turn
    node: str
    confidence: float
    path: tuple[Hop, ...]


def closeness(graph: DialogGraph, nodes: Sequence[int] | np.ndarray) -> Vector:
    """(nodes, mentions), from 0 to 1: how much of each mention's score flows into each node.

    A node passes score on to its neighbours, so f alone would mark down the well-connected ones.
    The scale makes 1 of what a node that was named outright gets.
    """
    scores, smoothing = graph.scores, max(graph.tuning.smoothing, 1e-9)
    sources = [scores.graph.index[node] for node in scores.observed[-1]]
    own = scores.latest[sources, np.arange(len(sources))]
    return np.asarray((scores.inflow[nodes] / (smoothing * own)).clip(max=1) ** (1 / ROOT))


def votes(graph: DialogGraph, ontology: Ontology, topic: str) -> list[Vote]:
    """At most one for each mention of the last turn, so "National Museum" does not also vote for Museum."""
    scores, nodes, cast = graph.scores, _value_numbers(graph.linker.base, ontology, topic), []
    for mention, column in enumerate(closeness(graph, nodes).T):
        options: list[Vote] = []
        for place in np.argsort(-column)[:_SHORTLIST]:
            if column[place] > max([_FAINT, *(_TIE * option.confidence for option in options)]):
                node = scores.graph.nodes[nodes[place]].id
                steps = scores.path(mention, node)
                implied = min((_implication(*step) for step in steps), default=1.0)
                path = tuple(_hop(scores.graph, *step) for step in steps)
                options.append(Vote(mention, node, float(column[place] * implied), path))
        options.sort(key=lambda vote: (-round(vote.confidence, 6), len(vote.path)))
        if options and not (options[1:] and _tied(options[0], options[1])):
            cast.append(options[0])
    return cast


def _implication(edge: Edge, backward: bool) -> float:
    """Scores spread both ways, but meaning does not: a steakhouse is a restaurant, and not the reverse."""
    if backward and edge.weight < SAME and edge.relation != "country of origin":
        return _AGAINST_THE_EDGE
    return min(1.0, edge.weight / _IMPLYING_WEIGHT)


def _hop(graph: Graph, edge: Edge, backward: bool) -> Hop:
    source, target = (edge.target, edge.source) if backward else (edge.source, edge.target)
    return Hop(source, edge.relation, target, graph[target].label, backward)


def _tied(best: Vote, second: Vote) -> bool:
    return len(best.path) == len(second.path) > 1 and second.confidence > _TIE * best.confidence


@lru_cache(maxsize=128)
def _value_numbers(base: BaseGraph, ontology: Ontology, topic: str) -> np.ndarray:
    values = (value for values in ontology.topics[topic].values() for value in values)
    return np.unique([base.graph.index[base.value_nodes[v]] for v in values if v in base.value_nodes]).astype(
        int
    )
