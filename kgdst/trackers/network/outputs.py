"""The network's outputs, one for each (topic, slot, value), and the gold frames in their terms."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.dialog import ScoredTurn, frame_keys
from kgdst.metrics import Counts, count
from kgdst.ontology import Ontology, value_key

Matrix: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]
Output: TypeAlias = tuple[str, str, str]


class Outputs:
    def __init__(self, triples: Iterable[Sequence[str]], ontology: Ontology) -> None:
        self.triples = [(topic, slot, value) for topic, slot, value in triples]
        self.topics = {topic: number for number, topic in enumerate(ontology.topics)}
        self._topic_of = np.array([self.topics[topic] for topic, _, _ in self.triples])
        self._rivals: dict[tuple[str, str], list[int]] = {}  # the outputs of each slot that holds one value
        for number, (topic, slot, _) in enumerate(self.triples):
            if slot not in ontology.several:
                self._rivals.setdefault((topic, slot), []).append(number)

    def on_topic(self, topics: Indices) -> NDArray[np.bool_]:
        """(turns, outputs): which outputs belong to each turn's topic."""
        return np.asarray(topics[:, None] == self._topic_of)

    def candidates(self, probabilities: Matrix, topics: Indices) -> Matrix:
        """Zero what cannot be in the frame: other topics, and all but the best of a one-value slot."""
        kept = probabilities * self.on_topic(topics)
        for rivals in self._rivals.values():
            kept[:, rivals] *= kept[:, rivals].argmax(axis=1)[:, None] == np.arange(len(rivals))
        return np.asarray(kept)


def seen_outputs(ontology: Ontology, turns: Iterable[ScoredTurn]) -> Outputs:
    """The ontology's values that training has an example of. Any other would only learn to stay off."""
    seen = {(turn.topic, *pair) for turn in turns for pair in frame_keys(turn.label.frame)}
    triples: dict[Output, Output] = {}
    for topic, slots in ontology.topics.items():
        for slot, values in slots.items():
            for value in values:
                if (key := (topic, slot, value_key(value))) in seen:
                    triples.setdefault(key, (topic, slot, value))
    return Outputs(triples.values(), ontology)


class Targets:
    """Gold frames as arrays, a row a scored turn, so that every τ can be scored after every epoch."""

    def __init__(self, outputs: Outputs, turns: Sequence[ScoredTurn]) -> None:
        index = {(topic, slot, value_key(v)): i for i, (topic, slot, v) in enumerate(outputs.triples)}
        taught, accepted = (sparse.lil_array((len(turns), len(index)), dtype=bool) for _ in range(2))
        for row, (_, topic, label, _) in enumerate(turns):
            for slot, values in label.frame.items():
                known = [index[key] for v in values if (key := (topic, slot, value_key(v))) in index]
                for place, output in enumerate(known):
                    accepted[row, output] = True
                    taught[row, output] |= place == 0 or not label.alternatives  # one spelling of each value
        self.outputs, self.taught, self.accepted = outputs, taught.tocsr(), accepted.tocsr()
        self.topics = np.array([outputs.topics.get(turn.topic, -1) for turn in turns])
        self.sizes = np.array([turn.label.size for turn in turns])  # with the pairs that have no output
        self.last = np.array([turn.last for turn in turns])

    def log_odds(self) -> NDArray[np.float64]:
        """Of each output, among the turns on its topic."""
        topics, turns = np.unique(self.topics, return_counts=True)
        chances, positives = turns @ self.outputs.on_topic(topics), self.taught.sum(axis=0)
        return np.asarray(np.log((positives + 0.5) / (chances - positives + 0.5)))

    def counts(self, probabilities: Matrix, rows: Indices, thresholds: Sequence[float]) -> Counts:
        """(thresholds, 2 schedules, 5)."""
        kept = self.outputs.candidates(probabilities, self.topics[rows])
        chosen = np.array([kept > threshold for threshold in thresholds])
        right = (chosen & self.accepted[rows].toarray()).sum(axis=2)
        predicted, gold, last = chosen.sum(axis=2), self.sizes[rows], self.last[rows]
        second = count(right[:, last], predicted[:, last], gold[last])
        return np.stack([count(right, predicted, gold), second], axis=1)
