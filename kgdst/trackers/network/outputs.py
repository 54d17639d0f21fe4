"""The network's outputs, one for each (topic, slot, value), and how they are read and scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.dialog import Label
from kgdst.ontology import Ontology
from kgdst.trackers.network.terms import Matrix


class Gold(NamedTuple):
    """A scored turn's answer."""

    topic: str | None
    label: Label
    last: bool  # of its sub-dialog


class Outputs:
    """Those of a topic lie together, and within it those of a slot."""

    def __init__(self, triples: Iterable[Sequence[str]], several_values: bool) -> None:
        self.triples = [(topic, slot, value) for topic, slot, value in triples]
        self.topics = {topic: row for row, topic in enumerate(dict.fromkeys(t[0] for t in self.triples))}
        self.masks = np.array([[t[0] == topic for t in self.triples] for topic in (*self.topics, None)])
        """(topics + 1, outputs). The last row is for a topic with no outputs."""
        sizes = [len(list(slot)) for _, slot in groupby(self.triples, key=lambda triple: triple[:2])]
        self._rivals = [] if several_values else list(zip(np.cumsum([0, *sizes]), sizes, strict=False))

    @classmethod
    def seen(cls, ontology: Ontology, golds: Iterable[Gold]) -> "Outputs":
        """The ontology's values that training has an example of. Any other would only learn to stay off."""
        seen = {(g.topic, slot, v) for g in golds for slot, values in g.label.frame.items() for v in values}
        listed = (
            (topic, slot, value)
            for topic, slots in ontology.topics.items()
            for slot, values in slots.items()
            for value in values
        )
        return cls((triple for triple in dict.fromkeys(listed) if triple in seen), bool(ontology.several))

    def topic_row(self, topic: str | None) -> int:
        return self.topics.get(topic or "", len(self.topics))

    def candidates(self, probabilities: Matrix, topic_rows: NDArray[np.intp]) -> Matrix:
        """Zero what cannot be in the frame: other topics, and all but the best of a one-value slot."""
        kept = probabilities * self.masks[topic_rows]
        rows = np.arange(len(kept))
        for start, size in self._rivals:
            rivals = kept[:, start : start + size]
            best = rivals.argmax(axis=1)
            highest = rivals[rows, best]
            rivals[:] = 0
            rivals[rows, best] = highest
        return np.asarray(kept)


@dataclass(frozen=True)
class Answers:
    """Gold frames as arrays, so that every τ can be scored after every epoch. One row a scored turn."""

    outputs: Outputs
    targets: sparse.csr_array  # what to learn: one spelling of each value
    accepted: sparse.csr_array  # what counts as right
    sizes: NDArray[np.intp]  # gold pairs, with those that have no output
    topic_rows: NDArray[np.intp]
    last: NDArray[np.bool_]

    @classmethod
    def of(cls, outputs: Outputs, golds: Sequence[Gold]) -> "Answers":
        index: dict[tuple[str | None, str, str], int] = {t: i for i, t in enumerate(outputs.triples)}
        targets, accepted, sizes = [], [], []
        for row, (topic, label, _) in enumerate(golds):
            sizes.append(sum(1 if label.alternatives else len(set(v)) for v in label.frame.values()))
            for slot, values in label.frame.items():
                known = [
                    (row, index[topic, slot, v]) for v in dict.fromkeys(values) if (topic, slot, v) in index
                ]
                accepted += known
                targets += known[:1] if label.alternatives else known

        def matrix(cells: list[tuple[int, int]]) -> sparse.csr_array:
            places = tuple(np.array(cells, dtype=int).reshape(-1, 2).T)
            return sparse.csr_array((np.ones(len(cells), np.float32), places), (len(golds), len(index)))

        topic_rows = np.array([outputs.topic_row(gold.topic) for gold in golds])
        last = np.array([gold.last for gold in golds])
        return cls(outputs, matrix(targets), matrix(accepted), np.array(sizes), topic_rows, last)

    def counts(self, probabilities: Matrix, rows: slice, thresholds: Sequence[float]) -> NDArray[np.int64]:
        """(thresholds, 2 schedules, 5): turns, wholly right turns, and right, predicted and gold pairs."""
        kept = self.outputs.candidates(probabilities, self.topic_rows[rows])
        turn, output = np.nonzero(kept > min(thresholds))
        confidence, correct = kept[turn, output], self.accepted[rows].toarray()[turn, output] > 0
        gold, counts = self.sizes[rows], []
        for threshold in thresholds:
            predicted = np.bincount(turn[confidence > threshold], minlength=len(kept))
            right = np.bincount(turn[(confidence > threshold) & correct], minlength=len(kept))
            table = np.array(
                [np.ones_like(gold), (right == gold) & (right == predicted), right, predicted, gold]
            )
            counts.append([table.sum(axis=1), table[:, self.last[rows]].sum(axis=1)])
        return np.array(counts, dtype=np.int64)
