"""The method's features: f on the nodes of the training subgraph.

Every training example's features are a sum of its words', so the first layer needs no weight outside their
span. A term is therefore described by the dot products of its features with those of the vocabulary.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.graph.fixed_graph import FixedGraph
from kgdst.graph.graph import Graph
from kgdst.graph.propagation import Vector, propagate
from kgdst.linking.presets import Edits, find_preset
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.terms import Matrix, Term

FAINTEST = 0.3  # a new word whose features are shorter than this is weakly linked, and stays weak
_AT_ONCE = 32  # columns in one solve


def training_graph(base: Graph, terms: Iterable[Term], preset: str) -> tuple[list[str], sparse.csr_array]:
    """The node ids and the adjacency of the base graph with the patch of every training term."""
    graph = base.copy()
    for term in terms:
        graph.add(*term.patch or ())
    return list(graph.index), graph.adjacency(weighted=find_preset(preset).weighted)


class GraphFeatures:
    """A term is solved on the training subgraph and its own patch, so no other word can change its f."""

    def __init__(
        self, vocabulary: Sequence[str], nodes: Sequence[str], adjacency: sparse.csr_array, options: Options
    ) -> None:
        self.vocabulary, self.width = vocabulary, len(vocabulary)
        self.nodes, self.adjacency, self.options = nodes, adjacency, options
        self._index = {node: number for number, node in enumerate(nodes)}
        self._basis = np.array([self._index[word] for word in vocabulary], dtype=int)
        self._scale = 1 + options.scaled * options.smoothing * adjacency.sum(axis=1)[:, None]

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], options: Options
    ) -> "GraphFeatures":
        size, (rows, columns), weights = len(config["nodes"]), arrays["edge_ends"], arrays["edge_weights"]
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("An edge's weight cannot be negative.")
        upper = sparse.csr_array((weights, (rows, columns)), shape=(size, size))
        return cls(config["vocabulary"], config["nodes"], sparse.csr_array(upper + upper.T), options)

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        upper = sparse.triu(self.adjacency, format="coo")
        arrays = {"edge_ends": np.array([upper.row, upper.col], np.int32), "edge_weights": upper.data}
        return {"vocabulary": list(self.vocabulary), "nodes": list(self.nodes)}, arrays

    @cached_property
    def graph(self) -> FixedGraph:
        return FixedGraph(self.adjacency, self.options.smoothing)

    def scores(self, term: Term, edits: Edits) -> Vector:
        """The term's f on the training nodes."""
        node, pairs = self._place(term)
        if edits.graph:
            return self.graph.column_after(node, self._changes(term, node, pairs, edits))[: len(self.nodes)]
        # With the graph off there is only the patch, which ties the words to the ontology's names.
        size = max([len(self.nodes) - 1, node, *map(max, pairs)]) + 1
        ends = np.array(list(pairs), dtype=int).reshape(-1, 2).T
        upper = sparse.csr_array((np.array(list(pairs.values())), tuple(ends)), shape=(size, size))
        f = propagate(upper + upper.T, np.eye(1, size, node)[0], self.options.smoothing)
        return f[: len(self.nodes)]

    def describe(self, term: Term, edits: Edits) -> Matrix:
        return np.asarray(self._products(self.scores(term, edits)[:, None])[0])

    def describe_all(self, terms: Sequence[Term]) -> Matrix:
        table, unedited, stored = np.zeros((len(terms), self.width), np.float32), Edits(), {}
        for row, term in enumerate(terms):
            node, pairs = self._place(term)
            if node < len(self.nodes) and not self._changes(term, node, pairs, unedited):
                stored[row] = node
            else:
                table[row] = self.describe(term, unedited)
        rows = list(stored)
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            table[some] = self._products(self.graph.columns([stored[row] for row in some]))
        return table

    def node_features(self, f: Vector) -> Vector:
        """(nodes, k): what the network sees of each column of f.

        Plain f is almost all on a word's own nodes, so the network would learn little about those that words
        share, which are all that a new word reaches. Scaled, it counts all that flows through a node.
        """
        features: Vector = f * self._scale
        if self.options.scaled:
            features /= np.linalg.norm(features, axis=0).clip(min=FAINTEST)
        return features

    def _products(self, f: Vector) -> Matrix:
        """(k, width). The inverse is symmetric, so one more solve multiplies with every node's column."""
        return np.asarray(self.graph.solve(self.node_features(f) * self._scale)[self._basis].T, np.float32)

    def _place(self, term: Term) -> tuple[int, dict[tuple[int, int], float]]:
        """The term's node and its patch's edges, by number. Nodes that training never met come last."""
        new: dict[str, int] = {}

        def number(node: str) -> int:
            known = self._index.get(node)
            return len(self.nodes) + new.setdefault(node, len(new)) if known is None else known

        pairs: dict[tuple[int, int], float] = {}
        weighted = find_preset(self.options.preset).weighted
        for edge in term.patch.edges if term.patch else ():
            low, high = sorted((number(edge.source), number(edge.target)))
            if low != high:
                pairs[low, high] = pairs.get((low, high), 0.0) + edge.weight if weighted else 1.0
        return number(term.key), pairs

    def _changes(
        self, term: Term, node: int, pairs: Mapping[tuple[int, int], float], edits: Edits
    ) -> dict[tuple[int, int], float]:
        """The patch's edges that the training subgraph lacks, less the stored edges that the user undid."""
        stored = self._stored
        changes = {pair: weight for pair, weight in pairs.items() if pair not in stored}
        if term.text in edits.senses and node < len(self.nodes):
            for other in self.adjacency[[node]].indices.tolist():
                pair = min(node, other), max(node, other)
                changes[pair] = pairs.get(pair, 0.0) - stored[pair]
        for cut in sorted(sorted(self._index.get(end, -1) for end in cut) for cut in edits.cuts):
            if (pair := (cut[0], cut[-1])) in stored:
                changes[pair] = -stored[pair]
        return changes

    @cached_property
    def _stored(self) -> dict[tuple[int, int], float]:
        upper = sparse.triu(self.adjacency, format="coo")
        ends = zip(upper.row.tolist(), upper.col.tolist(), strict=True)
        return dict(zip(ends, upper.data.tolist(), strict=True))
