"""What the network sees of each term. Features are linear in y, so a turn's are the sum of its terms'."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.graph.fixed_graph import FixedGraph
from kgdst.graph.graph import Cut
from kgdst.graph.propagation import Vector
from kgdst.linking.presets import Edits
from kgdst.linking.terms import Term, plain_terms
from kgdst.linking.word_vectors import read_vectors, train_vectors, vector_table
from kgdst.trackers.network.dataset import Dataset
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Matrix

FAINTEST = 0.3  # a new word whose features are shorter than this is weakly linked, and stays weak


class GraphFeatures:
    """A term is solved on the training subgraph and its own patch, so no other word can change its f."""

    def __init__(self, vocabulary: Sequence[str], graph: FixedGraph, options: Options) -> None:
        self.vocabulary, self.graph, self.options = vocabulary, graph, options
        self.width = len(vocabulary) or graph.size
        self._words = [graph.index[word] for word in vocabulary]
        self._scale = 1 + options.scaled * options.smoothing * graph.adjacency.sum(axis=1)[:, None]

    def describe(self, terms: Sequence[Term], edits: Edits) -> Matrix:
        """(terms, width): dot products with the features of the vocabulary's words; with none, f itself."""
        features = self.on_nodes(terms, edits)
        if self._words:  # I + λL is symmetric, so one more solve multiplies with every word's f
            features = self.graph.solve(features * self._scale)[self._words]
        return features.T.astype(np.float32)

    def on_nodes(self, terms: Sequence[Term], edits: Edits) -> Vector:
        """(nodes, terms). Plain f is almost all on a word's own nodes. Scaled, it counts all that passes."""
        graph = self.graph.without_edges if self.options.graph and not edits.graph else self.graph
        f = graph.solve_each([(term.key, self._changes(term, edits, graph.weights)) for term in terms])
        if self.options.scaled:
            f *= self._scale
            f /= np.linalg.norm(f, axis=0).clip(min=FAINTEST)
        return f

    def _changes(self, term: Term, edits: Edits, stored: Mapping[Cut, float]) -> dict[Cut, float]:
        """The patch's edges that the training subgraph lacks, less the stored edges that the user undid."""
        patch: dict[Cut, float] = {}
        for edge in term.patch.edges:
            pair = frozenset((edge.source, edge.target))
            patch[pair] = patch.get(pair, 0.0) + edge.weight if self.options.weighted else 1.0
        changes = {pair: weight for pair, weight in patch.items() if pair not in stored and len(pair) == 2}
        if term.text in edits.senses:
            changes |= {pair: patch.get(pair, 0.0) - stored[pair] for pair in stored if term.key in pair}
        return changes | {pair: -stored[pair] for pair in edits.cuts if pair in stored}

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        upper = sparse.triu(self.graph.adjacency, format="coo")
        arrays = {"edge_ends": np.array(upper.coords, np.int32), "edge_weights": upper.data}
        return {"vocabulary": self.vocabulary, "nodes": self.graph.nodes}, arrays


class WordFeatures:
    """The baselines': a bag of words, and then the vector of each word that is `embedded`."""

    def __init__(self, vocabulary: Sequence[str], embedded: Sequence[str], vectors: NDArray[Any]) -> None:
        self.vocabulary, self._vectors = vocabulary, vectors
        self.width = len(vocabulary) + vectors.shape[1]
        self._columns = {key: column for column, key in enumerate(vocabulary)}
        self._vector_of = dict(zip(embedded, vectors, strict=True))

    def describe(self, terms: Sequence[Term], edits: Edits) -> Matrix:
        table = np.zeros((len(terms), self.width), np.float32)
        for row, term in zip(table, terms, strict=True):
            if term.key in self._columns:
                row[self._columns[term.key]] = 1
            row[len(self.vocabulary) :] = self._vector_of.get(term.key, 0)
        return table

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        return {"vocabulary": self.vocabulary, "embedded": list(self._vector_of)}, {"vectors": self._vectors}


Features = GraphFeatures | WordFeatures


def make_features(name: str, dataset: Dataset, options: Options, seed: int, vectors: Any = None) -> Features:
    if name == "paper":
        adjacency = dataset.graph.adjacency(weighted=options.weighted)
        graph = FixedGraph(list(dataset.graph.index), adjacency, options.smoothing)
        return GraphFeatures([] if options.literal else dataset.vocabulary, graph, options)
    if name == "bow":
        return WordFeatures(dataset.vocabulary, (), np.zeros((0, 0), np.float16))
    if vectors is None:
        vectors = train_vectors(([term.text for term in plain_terms(text)] for text in dataset.texts), seed)
    elif isinstance(vectors, Path | str):
        vectors = read_vectors(Path(vectors))
    return WordFeatures(dataset.vocabulary, *vector_table(vectors, set(dataset.vocabulary)))


def restore_features(config: Mapping[str, Any], arrays: Mapping[str, Any], options: Options) -> Features:
    if "embedded" in config:
        return WordFeatures(config["vocabulary"], config["embedded"], arrays["vectors"])
    nodes, weights = config["nodes"], arrays["edge_weights"]
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("An edge's weight cannot be negative.")
    upper = sparse.csr_array((weights, tuple(arrays["edge_ends"])), shape=(len(nodes), len(nodes)))
    return GraphFeatures(config["vocabulary"], FixedGraph(nodes, upper + upper.T, options.smoothing), options)
