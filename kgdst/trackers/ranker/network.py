"""The scorer. A bag of features is the sum of their vectors, and one hidden layer scores each proposal."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgdst.trackers.ranker.batching import Batch
from kgdst.trackers.ranker.state import Floats


class RankerNetwork(nn.Module):
    def __init__(self, features: int, slots: int, random: np.random.Generator, width: int = 64) -> None:
        def parameter(rows: int, columns: int, scale: float) -> nn.Parameter:
            return nn.Parameter(torch.tensor(scale * random.standard_normal((rows, columns), np.float32)))

        super().__init__()
        self.features, self.state = parameter(features, width, 0.01), parameter(2 * slots, width, 0.01)
        self.features.data[0] = 0  # an unknown feature says nothing
        self.hidden = parameter(width, width, width**-0.5)
        self.output, self.shortcut = parameter(width, 2, width**-0.5), parameter(width, 2, width**-0.5)
        self.bias = nn.Parameter(torch.tensor([-3.0, -6.0]))  # writing is rare, and clearing rarer

    def forward(self, batch: Batch) -> Tensor:
        """(proposals, 2): the log odds of writing each, and of clearing its slot, against keeping it."""
        features, weights, sizes, picks, state, row = map(torch.from_numpy, (*batch.bags, *batch[1:4]))
        used, numbers = features.unique(return_inverse=True)  # so that only their rows get a gradient
        vectors = functional.embedding(used, self.features, padding_idx=0, sparse=True)
        starts = sizes.cumsum(0) - sizes
        bags = functional.embedding_bag(numbers, vectors, starts, mode="sum", per_sample_weights=weights)
        turn, context, own, turn_gate, context_gate, *about = functional.embedding(picks, bags)
        turn = turn + (state @ self.state)[row]
        # The gates depend on the slot and the reason, so each slot listens for its own words.
        x = turn * (1 + turn_gate + own) + context * (1 + context_gate) + own + sum(about)
        return torch.clamp((x @ self.hidden).relu() @ self.output + x @ self.shortcut + self.bias, max=30)


@torch.inference_mode()
def predict(ensemble: Iterable[nn.Module], batch: Batch) -> Floats:
    """The odds by the mean score of networks that were trained apart, which is steadier than any one's."""
    return torch.stack([network(batch) for network in ensemble]).mean(0).exp().numpy()
