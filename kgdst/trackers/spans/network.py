"""The scorer. Slots ask and proposals answer: a pair's score is the product of their vectors."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad

from kgdst.trackers.spans.features import CLEAR, KEEP, Described
from kgdst.trackers.spans.wording import Bearing

_WIDTH, _HIDDEN = 48, 128
_RIVALRY = 8  # a scale, so that this one weight learns fast enough
_NEVER = -1e4  # the score of a value that a slot cannot take
_AGAINST = {Bearing.INSIDE, Bearing.OTHER_WAY, Bearing.SAME_DOMAIN, Bearing.OUTDONE, Bearing.STALE}


class Example(NamedTuple):
    """A described turn in numbers. Its bags of features are the turn's, each slot's and each proposal's."""

    features: NDArray[np.int32]
    sizes: NDArray[np.int32]  # of the bags
    allowed: NDArray[np.bool_]  # (slots, proposals)
    links: NDArray[np.int16]  # (n, 3): slot, proposal, bearing
    strengths: NDArray[np.float32]


def to_example(described: Described, types: Mapping[str, str], number: Callable[[str], int]) -> Example:
    turn, slots, proposals = described
    bags = [turn, *slots.values(), *(proposal.features for proposal in proposals)]
    rows = {slot: row for row, slot in enumerate(slots)}
    takes = {kind: [bool(p.span.by_type.get(kind)) for p in proposals] for kind in set(types.values())}
    allowed = np.array([takes[types[slot]] for slot in slots])
    allowed[:, [KEEP, CLEAR]] = True
    for column, proposal in enumerate(proposals):
        for slot in proposal.span.by_slot.keys() & rows.keys():
            allowed[rows[slot], column] = True
    links = [(rows[s], i, r, w) for i, p in enumerate(proposals) for s, r, w in p.links if w and s in rows]
    table = np.array(links, np.float32).reshape(-1, 4)
    table = table[allowed[table[:, 0].astype(int), table[:, 1].astype(int)]]
    features = np.array([number(feature) for bag in bags for feature in bag], np.int32)
    sizes = np.array(list(map(len, bags)), np.int32)
    return Example(features, sizes, allowed, table[:, :3].astype(np.int16), table[:, 3].copy())


class Pointer(nn.Module):
    def __init__(self, features: int) -> None:
        def layers(inputs: int) -> nn.Module:
            last = nn.Linear(_HIDDEN, _WIDTH + len(Bearing))
            return nn.Sequential(nn.Linear(inputs * _WIDTH, _HIDDEN), nn.ReLU(), last)

        super().__init__()
        self.features = nn.Parameter(0.05 * torch.randn(features, _WIDTH))
        self.ask, self.answer = layers(3), layers(2)
        self.prior = nn.Parameter(torch.tensor([-1.0 if bearing in _AGAINST else 1.0 for bearing in Bearing]))
        self.rivalry = nn.Parameter(torch.tensor(0.5))

    def forward(self, examples: Sequence[Example], dropout: Tensor | None = None) -> Tensor:
        """(turns, slots, proposals), padded: log probabilities. `dropout` is each feature's chance of it."""
        features, sizes, allowed, links, strengths = zip(*examples, strict=True)
        shapes = torch.tensor([mask.shape for mask in allowed])  # each turn's slots and proposals
        asks, answers = self._vectors(self._bags(_joined(features), _joined(sizes), dropout), shapes)
        scores = asks[..., :_WIDTH] @ answers[..., :_WIDTH].mT

        # The rest of each vector says what each kind of link is worth to that slot, or that proposal.
        turn = torch.arange(len(examples)).repeat_interleave(torch.tensor(list(map(len, links))))
        slot, proposal, bearing = _joined(links).T
        column = _WIDTH + bearing
        worth = self.prior[bearing] + asks[turn, slot, column] + answers[turn, proposal, column]
        worth = worth * torch.from_numpy(np.concatenate(strengths))
        scores = scores.index_put((turn, slot, proposal), worth, accumulate=True)

        barred = torch.ones(scores.shape, dtype=torch.bool)
        barred[:, :, KEEP] = False
        for number, mask in enumerate(allowed):
            barred[number, : len(mask), : mask.shape[1]] = torch.from_numpy(~mask)
        # Words seldom fill two slots, so a slot yields those that another wants.
        chances = scores.masked_fill(barred, _NEVER).softmax(2) * (torch.arange(scores.shape[2]) != KEEP)
        rivals = (chances.sum(1, keepdim=True) - chances).clamp(max=1)
        return (scores - _RIVALRY * self.rivalry * rivals).masked_fill(barred, _NEVER).log_softmax(2)

    def _bags(self, features: Tensor, sizes: Tensor, dropout: Tensor | None) -> Tensor:
        """The sum of each bag's vectors, scaled down in a large one. Feature 0 is any unknown one."""
        known = features > 0 if dropout is None else torch.rand(len(features)) >= dropout[features]
        weights = known * (sizes.clamp(min=16) / 16).rsqrt().repeat_interleave(sizes)
        starts = sizes.cumsum(0) - sizes
        return embedding_bag(features, self.features, starts, mode="sum", per_sample_weights=weights)

    def _vectors(self, bags: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """Those of the slots and of the proposals, each in the light of its turn."""
        counts = pad(shapes, (1, 0), value=1).flatten()
        roles = torch.arange(3).repeat(len(shapes)).repeat_interleave(counts)
        turns, slots, proposals = (bags[roles == role] for role in range(3))
        by_slot, by_proposal = (turns.repeat_interleave(count, dim=0) for count in shapes.T)
        asks = self.ask(torch.cat([slots, by_slot, slots * by_slot], 1)) + pad(slots, (0, len(Bearing)))
        answers = self.answer(torch.cat([proposals, by_proposal], 1)) + pad(proposals, (0, len(Bearing)))
        return _padded(asks, shapes[:, 0]), _padded(answers, shapes[:, 1])


def _joined(arrays: Sequence[NDArray[np.integer]]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays)).long()


def _padded(rows: Tensor, counts: Tensor) -> Tensor:
    present = torch.arange(int(counts.max())) < counts[:, None]
    return rows.new_zeros(*present.shape, rows.shape[1]).index_put((present,), rows)
