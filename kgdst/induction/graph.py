"""The two-layer graph: slot candidates, words, and the dependencies within each layer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kgdst.induction.embeddings import Dependencies, embed
from kgdst.induction.frames import Evocation
from kgdst.induction.parsing import Parse
from kgdst.induction.usage import Usage


@dataclass(frozen=True)
class Layer:
    names: tuple[str, ...]
    dependencies: Dependencies

    def by_counts(self) -> sparse.csr_array:
        """Symmetric weights: how often two nodes are joined by a dependency."""
        size = len(self.names)
        rows = np.array([(*pair, count) for (*pair, _), count in self.dependencies.items()], dtype=int)
        heads, dependents, counts = rows.reshape(-1, 3).T
        directed = sparse.csr_array((counts.astype(float), (heads, dependents)), (size, size))
        return sparse.csr_array(directed + directed.T)

    def by_embeddings(self) -> sparse.csr_array:
        """The same edges, weighed by their ends' cosine similarity, moved from -1...1 to 0...1."""
        edges, vectors = self.by_counts().tocoo(), embed(self.dependencies, len(self.names))
        cosines = np.einsum("ij,ij->i", vectors[edges.row], vectors[edges.col])
        return sparse.csr_array(((1 + cosines.clip(-1, 1)) / 2, edges.coords), edges.shape)


@dataclass(frozen=True)
class TwoLayerGraph:
    slots: Layer
    words: Layer
    evocations: sparse.csr_array  # (slots, words): how often the word evoked the slot


def build_graph(
    parses: Sequence[Parse], usages: Mapping[str, Usage], senses: Mapping[str, Evocation]
) -> TwoLayerGraph:
    words = {lemma: index for index, lemma in enumerate(filter(senses.__contains__, usages))}
    slots = {frame: index for index, frame in enumerate(sorted({sense.frame for sense in senses.values()}))}
    slot_of = [slots[senses[lemma].frame] for lemma in words]

    among_words: Dependencies = Counter()
    for parse in parses:
        for link in parse.links:
            head, dependent = parse.words[link.head].lemma, parse.words[link.dependent].lemma
            if head != dependent and head in words and dependent in words:
                among_words[words[head], words[dependent], link.relation] += parse.count
    among_slots: Dependencies = Counter()
    for (one, other, relation), count in among_words.items():
        if slot_of[one] != slot_of[other]:
            among_slots[slot_of[one], slot_of[other], relation] += count

    counts = np.array([usages[lemma].count for lemma in words], dtype=float)
    at = (np.array(slot_of, dtype=int), np.arange(len(words)))
    evocations = sparse.csr_array((counts, at), (len(slots), len(words)))
    return TwoLayerGraph(Layer(tuple(slots), among_slots), Layer(tuple(words), among_words), evocations)
