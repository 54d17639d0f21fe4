"""The edges that a user states. Like Wikidata's, they join a dialog's graph when a mention leads to them.

So a turn costs the same on a catalogue of ten things as on one of ten thousand.
"""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import count

from kgdst.graph.graph import Edge, Node

MOST_STEPS = 8
MOST_EDGES = 200  # that one mention brings
WIDEST = 12  # a relation with more targets than this lists them, and implies none in particular


class Facts:
    """Each node's ways out: along a strict edge from its source, and along a mutual one from either end."""

    def __init__(
        self, nodes: Mapping[str, Node] | None = None, edges: Iterable[Edge] = (), wanted: Container[str] = ()
    ) -> None:
        """Of ways that are equally strong, those to the `wanted` nodes come first."""
        self.nodes, self._wanted = nodes or {}, wanted
        self._edges: dict[str, list[Edge]] = defaultdict(list)
        self._ways: dict[str, list[tuple[float, str, Edge]]] = {}
        for edge in {edge[:3]: edge for edge in edges}.values():  # the later weight holds
            if edge.weight > 0 and edge.source != edge.target:
                for end in (edge.source, edge.target) if edge.direction == "mutual" else (edge.source,):
                    self._edges[end].append(edge)

    def leaves(self, node: str) -> bool:
        """Whether any way leads out of a node."""
        return node in self._edges

    def nodes_of(self, ids: Iterable[str]) -> list[Node]:
        """Those of some nodes that a user's file names."""
        return [self.nodes[node] for node in dict.fromkeys(ids) if node in self.nodes]

    def around(self, nodes: Iterable[str]) -> list[Edge]:
        """The edges that lead on from some nodes, the nearest and strongest first."""
        order, found, left = count(), dict[Edge, None](), set[str]()
        waiting: list[tuple[float, int, int, str, Edge | None]]
        waiting = [(-1.0, 0, next(order), node, None) for node in nodes if self.leaves(node)]
        while waiting and len(found) < MOST_EDGES:
            cost, steps, _, node, edge = heapq.heappop(waiting)
            if edge:
                found[edge] = None
            if steps < MOST_STEPS and node not in left and self.leaves(node):
                left.add(node)
                for share, there, way in self._ways_out(node):
                    heapq.heappush(waiting, (cost * share, steps + 1, next(order), there, way))
        return list(found)

    def _ways_out(self, node: str) -> list[tuple[float, str, Edge]]:
        if node not in self._ways:
            ways = sorted(self._weighed(node), key=lambda way: (-way[0], way[1] not in self._wanted))
            self._ways[node] = ways[:MOST_EDGES]
        return self._ways[node]

    def _weighed(self, node: str) -> Iterator[tuple[float, str, Edge]]:
        """Weights are brought within 1: they may be counts, and heavier edges join names of one thing."""
        by_relation = defaultdict(list)
        for edge in self._edges[node]:
            by_relation[edge.relation].append(edge)
        for edges in by_relation.values():
            scale = max(1.0, *(edge.weight for edge in edges)) * (len(edges) if len(edges) > WIDEST else 1)
            for edge in edges:
                if edge.direction == "mutual":  # it must weigh the same from both ends
                    weight, there = min(edge.weight, 1.0), edge.source if edge.target == node else edge.target
                    yield weight / len(edges), there, edge._replace(weight=weight)
                else:
                    yield edge.weight / scale, edge.target, edge._replace(weight=edge.weight / scale)
