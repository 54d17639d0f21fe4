"""The dialog state as a probability for each pair, and how a turn's scores change it.

In each slot the turn keeps what was there, writes a candidate, or clears the slot, with probabilities that
sum to 1. So a doubtful value stays in the running, and a later turn can confirm it. Where a slot holds
several values, each value is its own such group.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgdst.trackers.ranker.inventory import Inventory

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.intp]

_RECENCY_KEPT = 0.5
_NOISE = 1e-4  # a label less likely than this is probably wrong, so it pulls ever less on the weights


class Choice(NamedTuple):
    """One turn's probabilities, for each of some dialogs (lanes) that are tracked side by side."""

    lane: Ints  # by candidate
    pair: Ints
    group: Ints  # counted over all lanes
    actions: Floats  # (candidates, 2): write it, or clear its group
    keep: Floats  # (lanes, groups)


class Memory:
    def __init__(self, inventory: Inventory, lanes: int) -> None:
        self.inventory = inventory
        self.belief = np.zeros((lanes, len(inventory.values)), np.float32)
        self.recency = np.zeros((lanes, len(inventory.slots)), np.float32)  # how lately a slot was written

    def forget(self, lanes: NDArray[np.bool_]) -> None:
        self.belief[lanes] = self.recency[lanes] = 0

    def filled(self) -> Floats:
        """(lanes, slots)"""
        return np.minimum(np.add.reduceat(self.belief, self.inventory.starts, axis=1), 1)

    def choose(self, lane: Ints, pair: Ints, scores: Floats) -> Choice:
        """A softmax in each group, where keeping scores 0."""
        groups = self.inventory.groups
        group = lane * groups + self.inventory.group_of[pair]
        odds = np.exp(np.minimum(scores, 30))
        totals = np.bincount(group, odds.sum(axis=1), len(self.belief) * groups)
        keep: Floats = np.reciprocal(1 + totals, dtype=np.float32)
        return Choice(lane, pair, group, odds * keep[group, None], keep.reshape(-1, groups))

    def update(self, choice: Choice) -> None:
        written = choice.actions[:, 0]
        news = written * (1 - self.belief[choice.lane, choice.pair])
        self.belief *= choice.keep[:, self.inventory.group_of]
        np.add.at(self.belief, (choice.lane, choice.pair), written)
        self.recency *= _RECENCY_KEPT
        np.maximum.at(self.recency, (choice.lane, self.inventory.slot_of[choice.pair]), news)

    def loss(self, choice: Choice, gold: Sequence[Sequence[int] | None]) -> tuple[float, Floats]:
        """-log P(each group is right after the update), summed, and its gradient in the scores."""
        inventory, size = self.inventory, choice.keep.size
        lanes = np.array([lane for lane, pairs in enumerate(gold) for _ in pairs or ()], np.intp)
        pairs = np.array([pair for pairs in gold for pair in pairs or ()], np.intp)
        groups = lanes * inventory.groups + inventory.group_of[pairs]
        is_gold = np.zeros(self.belief.shape, bool)
        is_gold[lanes, pairs] = True
        empty = np.bincount(groups, minlength=size) == 0
        held = self.belief if inventory.ontology.several else self.filled()
        right_before = np.where(empty, 1 - held.ravel(), np.bincount(groups, self.belief[lanes, pairs], size))
        right = choice.actions * np.stack([is_gold[choice.lane, choice.pair], empty[choice.group]], axis=1)
        likelihood = choice.keep.ravel() * right_before + np.bincount(choice.group, right.sum(axis=1), size)
        labelled = np.array([pairs is not None for pairs in gold])[choice.lane]
        chance = likelihood[choice.group, None].astype(np.float32)
        gradient = (choice.actions * chance - right) / (chance + _NOISE) * labelled[:, None]
        counted = likelihood[np.unique(choice.group[labelled])]
        return float(-np.log((counted + _NOISE) / (1 + _NOISE)).sum()), gradient

    def leaders(self) -> tuple[Ints, Ints]:
        """The (lane, pair) of each value that may be in the frame: any, or a slot's best if it beats none."""
        lane, pair = np.nonzero(self.belief > 0.05)
        if self.inventory.ontology.several:
            return lane, pair
        slot, belief = self.inventory.slot_of[pair], self.belief[lane, pair]
        order = np.argsort(-belief, kind="stable")
        best = order[np.unique((lane * self.inventory.groups + slot)[order], return_index=True)[1]]
        best = best[belief[best] > 1 - self.filled()[lane[best], slot[best]]]
        return lane[best], pair[best]
