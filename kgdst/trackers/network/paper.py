"""The paper on a page (Murase et al.): words -> y -> f -> a network -> a sigmoid -> τ.

`--recipe paper` trains with just this. The other recipes train the same network on the same f, but written
in fewer coordinates (training.py), and the tracker works a word at a time. Both are tested against this file.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from kgdst.graph.graph import Graph
from kgdst.graph.propagation import Vector, propagate, remember
from kgdst.linking.terms import Term, with_patches
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Output

FEWEST_STEPS = 16  # an epoch, or a small corpus would run out of patience before it had learned

tensor = partial(torch.as_tensor, dtype=torch.float32, device="cuda" if torch.cuda.is_available() else "cpu")


def features(graph: Graph, turns: Sequence[Mapping[Term, float]], options: Options) -> Vector:
    """f on the training subgraph, after the turns of a sub-dialog. Each turn's words come with their weight.

    A word that training never met brings its own piece of Wikidata, and reaches the known nodes through it.
    """
    grown = with_patches(graph, turns)
    y = np.zeros(len(grown))
    for turn in turns:
        observed = np.zeros(len(grown))
        for word, weight in turn.items():
            observed[grown.index[word.key]] += weight
        y = remember(y, observed, options.discount)  # Algorithm 1
    f = propagate(grown.adjacency(weighted=options.weighted), y, options.smoothing)  # Equation 4
    return f[: len(graph)]


class Network(nn.Module):
    """One hidden layer, and a logit for each (topic, slot, value).

    It draws from its own generator, as torch's is shared between threads.
    """

    def __init__(self, inputs: int, log_odds: Vector, options: Options, random: Generator) -> None:
        super().__init__()
        hidden, outputs = options.hidden, len(log_odds)
        self.first = nn.Parameter(tensor(random.normal(0, 0.02, (inputs, hidden))))
        self.first_bias = nn.Parameter(tensor(np.zeros(hidden)))
        self.second = nn.Parameter(tensor(random.uniform(-1, 1, (hidden, outputs)) / hidden**0.5))
        self.second_bias = nn.Parameter(tensor(log_odds))  # each value starts at its frequency
        self.dropout, self.random = options.dropout, random

    def forward(self, f: Tensor) -> Tensor:
        hidden = torch.relu(f @ self.first + self.first_bias)
        if self.training:
            kept = self.random.random(hidden.shape, np.float32) >= self.dropout
            hidden = hidden * tensor(kept / (1 - self.dropout))
        return hidden @ self.second + self.second_bias


def loss(logits: Tensor, targets: Tensor, on_topic: Tensor) -> Tensor:
    """Cross-entropy, summed over the outputs of each turn's topic."""
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, weight=on_topic, reduction="sum")


def train(network: Network, turns: TensorDataset, options: Options) -> Iterator[float]:
    """Adam on (f, targets, on_topic) rows. It yields each epoch's loss, so that the caller may stop early."""
    optimiser = torch.optim.Adam(network.parameters(), lr=options.rate, fused=True)
    steps = max(int(np.ceil(len(turns) / options.batch)), min(FEWEST_STEPS, len(turns)))
    for _ in range(options.epochs):
        network.train()
        total = 0.0
        for rows in np.array_split(network.random.permutation(len(turns)), steps):
            f, targets, on_topic = turns[rows]
            cost = loss(network(f), targets, on_topic)
            optimiser.zero_grad()
            (cost / len(rows)).backward()
            optimiser.step()
            total += cost.item()
        network.eval()
        yield total / len(turns)


def predict(network: Network, f: Vector, outputs: Sequence[Output], threshold: float) -> dict[Output, float]:
    """Each (topic, slot, value) whose sigmoid is above τ. Those of the turn's topic are its frame."""
    probabilities = torch.sigmoid(network(tensor(f))).tolist()
    return {output: p for output, p in zip(outputs, probabilities, strict=True) if p > threshold}
