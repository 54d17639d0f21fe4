"""The dialog state as a probability for each pair, and how a turn's scores change it.

In each group of pairs the turn keeps what was there, writes a proposal, or clears the group, with
probabilities that sum to 1. So a doubtful value stays in the running, and a later turn can confirm it.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgdst.trackers.ranker.inventory import Inventory

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.intp]

_RECENCY_KEPT = 0.5
_NOISE = 1e-4  # a label less likely than this is probably wrong, so it pulls ever less on the weights


class BeliefState:
    """Of some dialogs that are tracked side by side, a row each.

    Its methods take each proposal's `row` and `pair`, and its two `odds` against keeping: write, and clear.
    """

    def __init__(self, inventory: Inventory, rows: int) -> None:
        self.inventory, self._groups = inventory, inventory.group_of[-1] + 1
        self.belief = np.zeros((rows, len(inventory.values)), np.float32)
        self.recency = np.zeros((rows, len(inventory.slots)), np.float32)  # how lately a slot was written

    def filled(self) -> Floats:
        """(rows, slots)"""
        return np.minimum(np.add.reduceat(self.belief, self.inventory.starts, axis=1), 1)

    def update(self, row: Ints, pair: Ints, odds: Floats) -> tuple[Floats, Floats]:
        """A softmax in each group. Returns each proposal's probability: that was kept, and that it wrote."""
        group_of, before = self.inventory.group_of, self.belief[row, pair]
        total = np.ones((len(self.belief), self._groups), np.float32)
        np.add.at(total, (row, group_of[pair]), odds.sum(axis=1))
        self.belief /= total[:, group_of]
        kept, written = self.belief[row, pair], odds[:, 0] / total[row, group_of[pair]]
        np.add.at(self.belief, (row, pair), written)
        self.recency *= _RECENCY_KEPT
        np.maximum.at(self.recency, (row, self.inventory.slot_of[pair]), written * (1 - before))
        return kept, written

    def loss(self, row: Ints, pair: Ints, odds: Tensor, gold: Sequence[list[int] | None]) -> Tensor:
        """-log P(each group is right after the update), summed over the labelled rows."""
        inventory, is_gold = self.inventory, np.zeros(self.belief.shape, bool)
        for number, pairs in enumerate(gold):
            is_gold[number, pairs or []] = True
        firsts = np.unique(inventory.group_of, return_index=True)[1]
        places, group = np.unique(row * self._groups + inventory.group_of[pair], return_inverse=True)
        held, held_right, wanted = (
            np.add.reduceat(part, firsts, axis=1).ravel()[places]
            for part in (self.belief, self.belief * is_gold, is_gold)
        )
        right_if_kept = torch.tensor(np.where(wanted, held_right, (1 - held).clip(min=0)))
        right = torch.tensor(np.stack([is_gold[row, pair], wanted[group] == 0], axis=1))
        good = right_if_kept.index_add(0, torch.tensor(group), (odds * right).sum(1))
        total = torch.ones_like(good).index_add(0, torch.tensor(group), odds.sum(1))
        labelled = torch.tensor([pairs is not None for pairs in gold])[places // self._groups]
        return -((good / total + _NOISE) / (1 + _NOISE)).log()[labelled].sum()

    def leaders(self) -> tuple[Ints, Ints]:
        """The (row, pair) of what may be in the frame: any of several, or a slot's best if it beats none."""
        row, pair = np.nonzero(self.belief > 0.05)
        belief, inventory = self.belief[row, pair], self.inventory
        order = np.argsort(-belief, kind="stable")
        best = order[np.unique((row * self._groups + inventory.group_of[pair])[order], return_index=True)[1]]
        able = inventory.several[pair] | (belief > 1 - self.filled()[row, inventory.slot_of[pair]])
        return row[best[able[best]]], pair[best[able[best]]]
