"""The subgraph of one sub-dialog, and the scores on it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from kgdst.graph.graph import Edge, Graph, Node
from kgdst.graph.propagation import Vector, remember, solve, system_matrix
from kgdst.linking.linker import Linker, Reading
from kgdst.linking.presets import Tuning


class NodeScores:
    """Algorithm 1 and Equation 4 on a graph, after some turns. Each part is worked out on demand."""

    def __init__(
        self, graph: Graph, adjacency: sparse.csr_array, observed: list[list[str]], tuning: Tuning
    ) -> None:
        self.graph, self.adjacency, self.tuning = graph, adjacency, tuning
        self.observed = observed  # node ids, a list a turn
        self._paths: dict[tuple[int, str], list[tuple[Edge, bool]]] = {}

    @cached_property
    def system(self) -> sparse.csr_array:
        return system_matrix(self.adjacency, self.tuning.smoothing)

    @cached_property
    def y(self) -> Vector:
        y = np.zeros(len(self.graph))
        for said in self.observed:
            y = remember(y, self._indicator(said), self.tuning.discount)
        return y

    @cached_property
    def f(self) -> Vector:
        return solve(self.system, self.y)

    @cached_property
    def latest(self) -> Vector:
        """(nodes, k): the f that each of the last turn's k observations would give alone."""
        said = self.observed[-1]
        units = np.zeros((len(self.graph), len(said)))
        units[[self.graph.index[node] for node in said], np.arange(len(said))] = 1
        return solve(self.system, units)

    @cached_property
    def inflow(self) -> Vector:
        """`latest` times the diagonal of I + λL: what flows into each node, before it passes any on."""
        inflow: Vector = self.latest * self.system.diagonal()[:, None]
        return inflow

    @cached_property
    def _pairs(self) -> np.ndarray:
        """A number for each edge, which those between the same two nodes share."""
        first, second = self.graph.ends().astype(np.int64).T
        return np.asarray(np.minimum(first, second) * len(self.graph) + np.maximum(first, second))

    def ranking(self, top: int | None = None) -> list[tuple[Node, float, float]]:
        """Nodes with their y and f, highest f first."""
        order = np.argsort(-self.f, kind="stable")[:top]
        return [(self.graph.nodes[i], float(self.y[i]), float(self.f[i])) for i in order]

    def feeders(self, node: str) -> list[tuple[str, float]]:
        """Each observed node's share of this node's f, largest first. I + λL is symmetric: one solve does."""
        shares = solve(self.system, self._indicator([node])) * self.y
        return [(self.graph.nodes[i].id, float(shares[i])) for i in np.argsort(-shares) if shares[i] > 1e-9]

    def path(self, observation: int, node: str) -> list[tuple[Edge, bool]]:
        """The main way by which one of the last turn's observations reaches a node, in walking order.

        Each edge comes with whether it is walked backward, from its target to its source.
        """
        if (observation, node) not in self._paths:  # finding a topic asks once for each topic
            self._paths[observation, node] = self._climb(observation, node)
        return self._paths[observation, node]

    def _climb(self, observation: int, node: str) -> list[tuple[Edge, bool]]:
        f, matrix = self.latest[:, observation], self.adjacency
        here, edges = self.graph.index[node], list[tuple[Edge, bool]]()
        while True:
            row = slice(matrix.indptr[here], matrix.indptr[here + 1])
            neighbours = matrix.indices[row]
            inflow = matrix.data[row] * (f[neighbours] - f[here])
            if inflow.max(initial=0) <= 0:  # nothing is higher, so this is the source
                return edges[::-1]
            there = int(neighbours[inflow.argmax()])
            between = np.flatnonzero(self._pairs == min(here, there) * len(self.graph) + max(here, there))
            edge = max((self.graph.edges[i] for i in between), key=lambda edge: edge.weight)
            edges.append((edge, edge.source == self.graph.nodes[here].id))
            here = there

    def _indicator(self, nodes: list[str]) -> Vector:
        vector = np.zeros(len(self.graph))
        vector[[self.graph.index[node] for node in nodes]] = 1
        return vector


class DialogGraph:
    """The base graph and what each turn has added. A turn costs nothing until something is asked for."""

    def __init__(self, linker: Linker, tuning: Tuning, turns: Sequence[Reading | str] = ()) -> None:
        self.linker, self.tuning = linker, tuning
        self._turns = list(turns)  # a text until its reading is needed
        self._scores: NodeScores | None = None

    def hear(self, text: str) -> None:
        self._turns.append(text)

    def restarted(self) -> "DialogGraph":
        """A new sub-dialog's graph, which has heard only the last turn."""
        return DialogGraph(self.linker, self.tuning, self._turns[-1:])

    def reading(self, index: int = -1) -> Reading:
        turn = self._turns[index]
        if isinstance(turn, str):
            turn = self._turns[index] = self.linker.read(turn)
        return turn

    @property
    def scores(self) -> NodeScores:
        """As of the last turn heard. Later turns leave the returned object as it is."""
        before = self._scores
        if before is None or len(before.observed) < len(self._turns):
            graph = (before.graph if before else self.linker.graph).copy()
            observed = before.observed[:] if before else []
            for reading in map(self.reading, range(len(observed), len(self._turns))):
                for mention in reading.mentions:
                    graph.add(*mention.patch)
                observed.append([mention.node for mention in reading.mentions])
            weighted = self.linker.preset.weighted
            before = self._scores = NodeScores(
                graph, graph.adjacency(weighted=weighted, damp_hubs=weighted), observed, self.tuning
            )
        return before
