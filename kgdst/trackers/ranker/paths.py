"""Spreading a score from a mention's words to the ontology's values, along every short path between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from kgdst.graph.graph import Edge, Graph
from kgdst.linking.base_graph import BaseGraph
from kgdst.trackers.ranker.inventory import value_key

SYNONYMS = frozenset({"name", "alias", "same name", "demonym", "short for", "misspelling of"})
_SYNONYM_SHARE, _FORWARD_SHARE, _BACKWARD_SHARE = 0.9, 0.8, 0.4  # of a score that crosses an edge of weight 1
_FAINT = 0.04
_LONGEST = 6
_MOST_VALUES = 3


class Link(NamedTuple):
    """An edge in the direction in which it is walked."""

    source: str
    relation: str
    target: str
    share: float
    backward: bool


class Route(NamedTuple):
    """How a mention reaches one value."""

    key: str
    strength: float  # of the best path
    total: float  # of all paths
    links: tuple[Link, ...]  # the best path
    is_direct: bool  # the words are a name of the value, and do not merely imply it


class Atlas:
    """The routes through one base graph. Cutting an edge makes another graph, and so another atlas."""

    def __init__(self, base: BaseGraph, graph: Graph) -> None:
        self._keys = {node: value_key(value) for value, node in base.value_nodes.items()}
        self._links = _links(graph.edges, backward=True)
        self.routes = lru_cache(maxsize=20_000)(self._routes)

    def _routes(self, word: str, patch: tuple[Edge, ...]) -> tuple[Route, ...]:
        """The values that a word node reaches, strongest first, given the edges that it brings."""
        near = _links(patch, backward=False)
        best: dict[str, tuple[float, tuple[Link, ...]]] = {}
        totals: dict[str, float] = defaultdict(float)
        stack: list[tuple[float, tuple[str, ...], tuple[Link, ...]]] = [(1.0, (word,), ())]
        while stack:
            strength, visited, path = stack.pop()
            if (key := self._keys.get(visited[-1])) is not None:
                totals[key] += strength
                best[key] = max(best.get(key, (0.0, ())), (strength, path))
            for links in (near, self._links) if len(path) < _LONGEST else ():
                for link in links.get(visited[-1], ()):
                    if strength * link.share < _FAINT:
                        break
                    if link.target not in visited:
                        stack.append((strength * link.share, (*visited, link.target), (*path, link)))
        routes = [
            Route(key, strength, totals[key], path, all(link.relation in SYNONYMS for link in path))
            for key, (strength, path) in best.items()
        ]
        routes.sort(key=lambda route: (-route.strength, -route.total))
        return tuple(routes[:_MOST_VALUES])


atlas = lru_cache(maxsize=16)(Atlas)


def _links(edges: Iterable[Edge], backward: bool) -> Mapping[str, list[Link]]:
    """Each node's ways out, widest first. Sushi implies Japan, but Japan is split among all that imply it."""
    edges = list(edges)
    arriving = Counter((edge.target, edge.relation) for edge in edges) if backward else Counter()
    links = defaultdict(list)
    for source, relation, target, weight, _ in edges:
        synonym, weight = relation in SYNONYMS, min(weight, 1.0)
        forward = weight * (_SYNONYM_SHARE if synonym else _FORWARD_SHARE)
        links[source].append(Link(source, relation, target, forward, False))
        if backward:
            share = forward if synonym else weight * _BACKWARD_SHARE / arriving[target, relation]
            links[target].append(Link(target, relation, source, share, True))
    for listed in links.values():
        listed.sort(key=lambda link: -link.share)
    return links
