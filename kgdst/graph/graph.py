"""An undirected, weighted graph whose nodes and edges know where they came from."""

from array import array
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

Origin: TypeAlias = Literal["dialog", "wikidata", "ontology", "starter", "file"]
Direction: TypeAlias = Literal["loose", "strict", "mutual"]
"""A source implies its target. The reverse holds a little (loose), never (strict) or fully (mutual)."""
Cut: TypeAlias = frozenset[str]  # the ids of two nodes whose edges are removed

WORD = "word:"  # the prefix of an observed word's id
SAME = 3.0  # the weight between two nodes that are one thing under two names; never damped
HUB_DEGREE = 4.0  # a node whose edges weigh more than this in all is a hub


class Node(NamedTuple):
    id: str
    label: str
    origins: tuple[Origin, ...]
    description: str = ""

    @property
    def is_word(self) -> bool:
        return self.id.startswith(WORD)


class Edge(NamedTuple):
    source: str
    relation: str
    target: str
    weight: float
    origin: Origin
    direction: Direction = "loose"  # for trackers; scores spread both ways alike


class Graph:
    """Grows, and never renumbers its nodes. Parallel edges add their weights."""

    def __init__(
        self, nodes: Iterable[Node] = (), edges: Iterable[Edge] = (), cuts: Collection[Cut] = ()
    ) -> None:
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.index: dict[str, int] = {}
        self._cuts = cuts
        self._known: set[Edge] = set()
        self._ends = array("i")  # two node numbers an edge
        self._weights = array("d")
        self._words = array("b")
        self.add(nodes, edges)

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, node_id: str) -> Node:
        return self.nodes[self.index[node_id]]

    def add(self, nodes: Iterable[Node] = (), edges: Iterable[Edge] = ()) -> None:
        for node in nodes:
            number = self.index.setdefault(node.id, len(self.nodes))
            if number == len(self.nodes):
                self.nodes.append(node)
                self._words.append(node.is_word)
            elif (old := self.nodes[number]) != node:
                origins = tuple(dict.fromkeys(old.origins + node.origins))
                self.nodes[number] = Node(old.id, old.label, origins, old.description or node.description)
        for edge in edges:
            if edge in self._known or edge.source == edge.target:
                continue
            if not self._cuts or frozenset((edge.source, edge.target)) not in self._cuts:
                self._known.add(edge)
                self.edges.append(edge)
                self._ends.extend((self.index[edge.source], self.index[edge.target]))
                self._weights.append(edge.weight)

    def copy(self) -> "Graph":
        other = Graph(cuts=self._cuts)
        other.nodes, other.edges, other.index = self.nodes[:], self.edges[:], self.index.copy()
        other._known, other._ends = self._known.copy(), self._ends[:]
        other._weights, other._words = self._weights[:], self._words[:]
        return other

    def ends(self) -> np.ndarray:
        """(edges, 2) node numbers."""
        return np.array(self._ends).reshape(-1, 2)

    def words(self) -> np.ndarray:
        """(nodes,) whether each is an observed word."""
        return np.array(self._words, dtype=bool)

    def adjacency(self, *, weighted: bool = True, damp_hubs: bool = False) -> sparse.csr_array:
        """The symmetric (n, n) matrix W."""
        size, ends, weights = len(self), self.ends(), np.array(self._weights)
        if damp_hubs:
            weights *= self._damping(ends, weights)
        matrix = sparse.csr_array(
            (weights.repeat(2), (ends.ravel(), ends[:, ::-1].ravel())), shape=(size, size)
        )
        if not weighted:
            matrix.data[:] = 1
        return matrix

    def _damping(self, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A factor for each edge, which brings a hub's total weight down to HUB_DEGREE.

        Undamped, a hub would spread whatever reaches it over a crowd of unrelated nodes. It still listens in
        full to the words, and to the things that they name.
        """
        spoken = np.logical_or(*self.words()[ends].T)
        named = np.zeros(len(self), dtype=bool)
        named[ends[spoken]] = True
        damped = ~spoken & (weights < SAME)
        degree = np.bincount(ends[damped].ravel(), weights[damped].repeat(2), len(self))
        by_end = (HUB_DEGREE / degree.clip(min=HUB_DEGREE))[ends]
        return np.where(weights >= SAME, 1, np.minimum(*np.where(named[ends[:, ::-1]], 1, by_end).T))
