"""Accuracy, precision, recall and F, from counts. Training loops and the scorer both count here.

Accuracy is the share of turns whose whole frame is right. The other three count (slot, value) pairs.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts: TypeAlias = NDArray[np.int64]
"""(..., 5): turns, wholly right turns, and right, predicted and gold pairs. Counts of batches add up."""

METRICS = ("accuracy", "precision", "recall", "f1")


def count(right: ArrayLike, predicted: ArrayLike, gold: ArrayLike) -> Counts:
    """Add up each turn's numbers of pairs. Turns are on the last axis; any others, such as τ, are kept.

    >>> count(right=[2, 1], predicted=[2, 1], gold=[2, 2])
    array([2, 1, 3, 3, 4])
    """
    right, predicted, gold = np.broadcast_arrays(right, predicted, gold)
    columns = (np.ones_like(gold), (right == predicted) & (right == gold), right, predicted, gold)
    return np.stack([column.sum(axis=-1, dtype=np.int64) for column in columns], axis=-1)


@dataclass(frozen=True)
class Metrics:
    """Fractions, each 0 where there is nothing to divide by, over `n` turns."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    n: int

    @classmethod
    def of(cls, counts: ArrayLike) -> "Metrics":
        """
        >>> Metrics.of(count(right=[2, 1], predicted=[2, 1], gold=[2, 3]))
        Metrics(accuracy=0.5, precision=1.0, recall=0.6, f1=0.75, n=2)
        """
        turns, exact, right, predicted, gold = np.asarray(counts).tolist()
        return cls(
            accuracy=exact / max(turns, 1),
            precision=right / max(predicted, 1),
            recall=right / max(gold, 1),
            f1=2 * right / max(predicted + gold, 1),
            n=turns,
        )
