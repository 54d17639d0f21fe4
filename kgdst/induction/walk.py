"""The random walks of Chen, Wang and Rudnicky (2015), and nothing else.

With slots s and words w, the two-layer walk repeats

    r_s <- (1 - α)·r_s0 + α·L_ss·L_sw·r_w
    r_w <- (1 - α)·r_w0 + α·L_ww·L_ws·r_s

Each L is a weight matrix whose columns are scaled to sum to one: a node hands its score to its neighbours.
A node with no edge has nobody to hand it to, so that score starts afresh, in proportion to r_0, as in
PageRank. Each layer's scores therefore always sum to one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from kgdst.errors import InputError

Vector: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = Any  # a dense or sparse matrix; entry (i, j) weighs the edge from j to i

ALPHA = 0.9
MAX_ALPHA = 0.99
TOLERANCE = 1e-10


@dataclass(frozen=True)
class Walk:
    """The scores at each iteration. Row 0 is the start and the last row is the answer."""

    slots: NDArray[np.float64]  # (iterations + 1, slots)
    words: NDArray[np.float64]  # (iterations + 1, words); no columns after a one-layer walk


def one_layer(slot_slot: Weights, slot_prior: ArrayLike, alpha: float = ALPHA) -> Walk:
    """Walk the slot graph alone: r_s <- (1 - α)·r_s0 + α·L_ss·r_s.

    >>> star = [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    >>> one_layer(star, [1, 1, 1], alpha=0.5).slots[-1].round(3)
    array([0.444, 0.278, 0.278])
    """
    slots = _distribution(slot_prior)
    among_slots = _hand_over(slot_slot, slots)
    return _iterate(lambda r_s, r_w: (among_slots(r_s), r_w), slots, np.empty(0), alpha)


def two_layers(
    slot_slot: Weights,
    slot_word: Weights,
    word_word: Weights,
    slot_prior: ArrayLike,
    word_prior: ArrayLike,
    alpha: float = ALPHA,
) -> Walk:
    """Let slots and words reinforce each other. `slot_word` is (slots, words) and serves both ways.

    >>> linked = [[0, 1], [1, 0]]
    >>> two_layers(linked, np.eye(2), linked, [1, 1], [3, 1], alpha=0.5).slots[-1].round(3)
    array([0.417, 0.583])
    """
    slots, words = _distribution(slot_prior), _distribution(word_prior)
    if not (slots.size and words.size):  # an empty layer has nothing to give, so the other keeps its prior
        return Walk(slots[np.newaxis], words[np.newaxis])
    between = sparse.csr_array(slot_word, dtype=float)
    among_slots, to_slots = _hand_over(slot_slot, slots), _hand_over(between, slots)
    among_words, to_words = _hand_over(word_word, words), _hand_over(between.T, words)
    return _iterate(
        lambda r_s, r_w: (among_slots(to_slots(r_w)), among_words(to_words(r_s))), slots, words, alpha
    )


def _iterate(
    step: Callable[[Vector, Vector], tuple[Vector, Vector]], slots: Vector, words: Vector, alpha: float
) -> Walk:
    if not 0 <= alpha <= MAX_ALPHA:
        raise InputError(f"α is {alpha}. Give a number from 0 to {MAX_ALPHA}.")
    history = [(slots, words)]
    change = np.inf
    while change > TOLERANCE:  # each round shrinks the change by α at least
        r_s, r_w = history[-1]
        walked_s, walked_w = step(r_s, r_w)
        next_s, next_w = (1 - alpha) * slots + alpha * walked_s, (1 - alpha) * words + alpha * walked_w
        change = np.abs(next_s - r_s).sum() + np.abs(next_w - r_w).sum()
        history.append((next_s, next_w))
    return Walk(np.array([r_s for r_s, _ in history]), np.array([r_w for _, r_w in history]))


def _hand_over(weights: Weights, restart: Vector) -> Callable[[Vector], Vector]:
    """Multiplication by L, whose empty columns stand for `restart`."""
    if not restart.size:
        return lambda scores: restart
    matrix = sparse.csr_array(weights, dtype=float)
    _check(matrix.data)
    totals = matrix.sum(axis=0)
    isolated = totals == 0
    totals[isolated] = 1
    return lambda scores: matrix @ (scores / totals) + scores[isolated].sum() * restart


def _distribution(prior: ArrayLike) -> Vector:
    scores = np.asarray(prior, dtype=np.float64)
    _check(scores)
    if not scores.any():
        scores = np.ones_like(scores)
    return scores / max(float(scores.sum()), np.finfo(float).tiny)


def _check(numbers: Vector) -> None:
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise InputError("A weight or starting score is negative or not a number. Give numbers from 0 up.")
