"""The SLU model: it says which induced slots a turn mentions, and learns that from no label.

The frames found in each turn's text are the training targets. The features are the word n-grams of all the
recogniser's hypotheses, each weighed by its probability. There is one least-squares linear classifier a slot.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from kgdst.dialog import Turn
from kgdst.induction.embeddings import count_matrix
from kgdst.induction.parsing import tidy
from kgdst.induction.pipeline import Analysis

LONGEST_GRAM = 3
MAX_FEATURES = 3000
RIDGE = 0.5


@dataclass(frozen=True)
class SluModel:
    frames: tuple[str, ...]
    features: dict[str, int]
    weights: NDArray[np.float64]  # (features, frames)

    def predict(self, turns: Sequence[Turn]) -> list[set[str]]:
        """The frames of each turn. The classifiers are independent, so keep the top k for that model."""
        scores = _matrix([_grams(turn) for turn in turns], self.features) @ self.weights
        return [{self.frames[column] for column in np.flatnonzero(row >= 0.5)} for row in scores]


def train_slu(turns: Sequence[Turn], analysis: Analysis) -> SluModel:
    """Learn from the turns that `analysis` was made of."""
    evoked = {
        parse.text: {analysis.senses[w.lemma].frame: 1 for w in parse.words if w.lemma in analysis.senses}
        for parse in analysis.parses
    }
    targets, frames = count_matrix([evoked.get(tidy(turn.text), {}) for turn in turns])
    grams = [_grams(turn) for turn in turns]
    totals: Counter[str] = Counter()
    for present in grams:
        totals.update(present)
    features = {gram: column for column, (gram, _) in enumerate(totals.most_common(MAX_FEATURES))}
    x = _matrix(grams, features)
    normal = (x.T @ x).toarray() + RIDGE * np.eye(len(features))
    return SluModel(tuple(frames), features, linalg.solve(normal, (x.T @ targets).toarray(), assume_a="pos"))


def _grams(turn: Turn) -> dict[str, float]:
    """The probability that each n-gram was said."""
    found: dict[str, float] = defaultdict(float)
    for text, probability in turn.hypotheses or ((turn.text, 1.0),):
        words = [word.strip(".,;:!?") for word in tidy(text).lower().split()]
        spans = (
            (start, start + n) for n in range(1, LONGEST_GRAM + 1) for start in range(len(words) - n + 1)
        )
        for gram in dict.fromkeys(" ".join(words[start:stop]) for start, stop in spans):
            found[gram] += probability
    return found


def _matrix(grams: Sequence[dict[str, float]], features: dict[str, int]) -> sparse.csr_array:
    cells = [
        (row, features[g], p) for row, said in enumerate(grams) for g, p in said.items() if g in features
    ]
    rows, columns, values = np.array(cells).reshape(-1, 3).T
    return sparse.csr_array((values, (rows.astype(int), columns.astype(int))), (len(grams), len(features)))
