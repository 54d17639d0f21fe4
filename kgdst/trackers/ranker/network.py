"""The scorer, in numpy: it is small enough that a turn costs less than one call into a larger library.

A bag of features is the sum of their vectors. A candidate's vector is

    x = turn * (1 + turn gate + own) + context * (1 + context gate) + own + what the state says of it

where `own` is how it was mentioned. The gates depend on its slot and source, so each slot listens for its own
words. One hidden layer then gives two scores: for writing the candidate, and for clearing its slot.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from kgdst.trackers.ranker.features import EMPTY_BAG, Source
from kgdst.trackers.ranker.inventory import Inventory, Slot
from kgdst.trackers.ranker.memory import Floats, Ints, Memory
from kgdst.trackers.ranker.wording import Bag

Weights: TypeAlias = dict[str, Floats]

_LEVELS = np.array([0.03, 0.2, 0.5, 0.85], np.float32)  # a probability is told by how many of these it passes
_BANDS = len(_LEVELS) + 1
_HELD = 0.3


class Batch(NamedTuple):
    """One turn of each lane."""

    bags: sparse.csr_array  # (bags, features)
    turn: Ints  # by lane: its turn's bag
    lane: Ints  # by candidate, as are the rest
    pair: Ints
    source: Ints
    context: Ints
    own: Ints


class Inputs(NamedTuple):
    """A batch, joined with the state."""

    lane: Ints
    pair: Ints
    carried_from: Ints  # the held pair behind each of the last candidates
    turn: Ints
    state: Floats  # (lanes, 2 * slots)
    worded: Ints  # (2, candidates): the batch's bags
    standing: Ints  # (5, candidates): the layout's bags


class Layout:
    """The bags that no words make: those of each slot and source, and of what the state can say."""

    def __init__(self, inventory: Inventory, carries: Sequence[Sequence[int]]) -> None:
        """`carries` lists the (from, to) slots between which training saw a value carried over."""
        self.inventory, self.carries = inventory, carries
        slots, sources = inventory.slots, [source.name for source in Source]
        roles = [_role(slot, source) for slot, source in product(slots, sources)]
        bands = range(_BANDS)
        blocks = [
            *([[f"{use} {name}" for name in role] for role in roles] for use in ("hears", "reads", "is")),
            [_stand(*stand) for stand in product(sources, bands, bands, bands)],
            [[], *([f"carry {a} {b}", f"carry {slots[a].head} {slots[b].head}"] for a, b in carries)],
        ]
        self.bags: list[Bag] = [dict.fromkeys(names, 0.5) for block in blocks for names in block]
        self._offsets = np.cumsum([0, *map(len, blocks[:-1])])[:, None]
        numbers = {(a, b): number for number, (a, b) in enumerate(carries, 1)}
        self._twins = [
            [
                (twin, numbers[slot, other])
                for other, twin in inventory.takers(slots[slot].topic, key, value.lower())
                if (slot, other) in numbers
            ]
            for slot, key, value in zip(
                inventory.slot_of.tolist(), inventory.keys, inventory.values, strict=True
            )
        ]

    def join(self, batch: Batch, memory: Memory) -> Inputs:
        """Add the candidates that the state offers, and tell each candidate how it stands."""
        lanes, pairs = np.nonzero(memory.belief > _HELD)
        carried = [
            (lane, held, *twin)
            for lane, held in zip(lanes.tolist(), pairs.tolist(), strict=True)
            for twin in self._twins[held]
        ]
        more_lanes, held, more_pairs, links = np.array(carried, np.intp).reshape(-1, 4).T
        lane, pair = np.concatenate([batch.lane, more_lanes]), np.concatenate([batch.pair, more_pairs])
        source = np.concatenate([batch.source, np.full(len(held), Source.CARRIED)])
        blank = batch.turn[more_lanes] + EMPTY_BAG
        worded = np.array([np.concatenate([bags, blank]) for bags in (batch.context, batch.own)])

        slot, filled = self.inventory.slot_of[pair], memory.filled()
        belief = memory.belief[lane, pair]
        own, rival, recent = _LEVELS.searchsorted(
            [belief, filled[lane, slot] - belief, memory.recency[lane, slot]]
        )
        role = slot * len(Source) + source
        stands = ((source * _BANDS + own) * _BANDS + rival) * _BANDS + recent
        link = np.concatenate([np.zeros(len(batch.lane), np.intp), links])
        standing = np.array([role, role, role, stands, link]) + self._offsets
        return Inputs(lane, pair, held, batch.turn, np.hstack([filled, memory.recency]), worded, standing)


def _role(slot: Slot, source: str) -> list[str]:
    """Slots that share a part of their names share weights."""
    parts = [slot.head, f"{slot.qualifier}-"]
    return [source, *parts, *(f"{source} {part}" for part in parts), f"{source} {slot.topic} {slot.name}"]


def _stand(source: str, own: int, rival: int, recent: int) -> list[str]:
    """The bands are of belief in the candidate, belief in its slot's other values, and the slot's recency."""
    return [
        f"{source} own {own} rival {rival} recent {recent}",
        f"{source} recent {recent}",
        *(f"{source} own over {band}" for band in range(own)),
        *(f"{source} rival over {band}" for band in range(rival)),
    ]


def bag_matrix(bags: Iterable[Bag], vocabulary: Mapping[str, int]) -> sparse.csr_array:
    """(bags, features). Feature 0 stands for every unknown one, and its vector is zero."""
    columns: list[int] = []
    weights: list[float] = []
    ends, number = [0], vocabulary.get
    for bag in bags:
        columns += [number(name, 0) for name in bag]
        weights += bag.values()
        ends.append(len(columns))
    arrays = np.array(weights, np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
    return sparse.csr_array(arrays, shape=(len(ends) - 1, len(vocabulary)))


def weight_shapes(features: int, slots: int, width: int) -> dict[str, tuple[int, ...]]:
    return {
        "features": (features, width),
        "state": (2 * slots, width),
        "hidden": (width, width),
        "output": (width, 2),
        "shortcut": (width, 2),
        "bias": (2,),
    }


def initial_weights(features: int, slots: int, width: int, random: np.random.Generator) -> Weights:
    weights = {
        name: (0.01 if name in {"features", "state"} else width**-0.5)
        * random.standard_normal(shape, np.float32)
        for name, shape in weight_shapes(features, slots, width).items()
    }
    weights["features"][0] = 0
    weights["bias"][:] = -3, -6  # most candidates are not written, and a slot is seldom cleared
    return weights


class Pass:
    """The scores of a batch's candidates, with what is needed to work back from them."""

    def __init__(self, weights: Weights, inputs: Inputs, worded: Floats, standing: Floats) -> None:
        """`worded` and `standing` are the vectors of the batch's bags and of the layout's."""
        self._weights, self._inputs, self._sizes = weights, inputs, (len(worded), len(standing))
        self._turn = (worded[inputs.turn] + inputs.state @ weights["state"])[inputs.lane]
        self._context, own = worded[inputs.worded]
        hears, reads, role, stands, link = standing[inputs.standing]
        self._hears, self._reads = 1 + hears + own, 1 + reads
        self._x = self._turn * self._hears + self._context * self._reads + own + role + stands + link
        self._hidden = np.maximum(self._x @ weights["hidden"], 0)
        self.scores: Floats = (
            self._hidden @ weights["output"] + self._x @ weights["shortcut"] + weights["bias"]
        )

    def backward(self, gradient: Floats) -> tuple[Weights, Floats, Floats]:
        """From the loss's gradient in the scores to those in the dense weights, `worded` and `standing`."""
        weights, inputs = self._weights, self._inputs
        hidden = (gradient @ weights["output"].T) * (self._hidden > 0)
        x = hidden @ weights["hidden"].T + gradient @ weights["shortcut"].T
        turn = _gather_back(x * self._hears, inputs.lane[None], len(inputs.turn))
        worded = _gather_back(x * self._reads, inputs.worded[:1], self._sizes[0])
        worded += _gather_back(x * (1 + self._turn), inputs.worded[1:], self._sizes[0])
        worded[inputs.turn] += turn
        standing = _gather_back(x * self._turn, inputs.standing[:1], self._sizes[1])
        standing += _gather_back(x * self._context, inputs.standing[1:2], self._sizes[1])
        standing += _gather_back(x, inputs.standing[2:], self._sizes[1])
        dense = {
            "state": inputs.state.T @ turn,
            "hidden": self._x.T @ hidden,
            "output": self._hidden.T @ gradient,
            "shortcut": self._x.T @ gradient,
            "bias": gradient.sum(axis=0),
        }
        return dense, worded, standing


class Committee:
    """Networks that were trained apart. Their mean score is steadier than any one's."""

    def __init__(self, members: Sequence[Weights], standing: sparse.csr_array) -> None:
        self.members = members
        self._standing = [standing @ weights["features"] for weights in members]

    def scores(self, batch: Batch, inputs: Inputs) -> Floats:
        passes = (
            Pass(weights, inputs, batch.bags @ weights["features"], standing)
            for weights, standing in zip(self.members, self._standing, strict=True)
        )
        mean: Floats = np.mean([forward.scores for forward in passes], axis=0)
        return mean


def _gather_back(gradient: Floats, picked: Ints, size: int) -> Floats:
    """Sum each candidate's gradient into the rows that it picked. `picked` is (rows each, candidates)."""
    ends = np.arange(0, picked.size + 1, len(picked))
    spread = sparse.csc_array(
        (np.ones(picked.size, np.float32), picked.T.ravel(), ends), (size, len(gradient))
    )
    summed: Floats = spread @ gradient
    return summed
