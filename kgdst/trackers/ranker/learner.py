"""Gradient descent on dialogs that the model tracks itself, so that it learns to mend its own mistakes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.trackers.ranker.examples import Examples
from kgdst.trackers.ranker.memory import Floats, Ints, Memory
from kgdst.trackers.ranker.network import Batch, Committee, Layout, Pass, initial_weights

_WIDTH = 64
_DROPOUT = 0.2  # of features
_BLANKING = 0.1  # of whole bags
_FEATURE_RATE, _DENSE_RATE = 0.03, 0.05
_CAUTION = 0.3  # Adagrad's starting sum: the larger, the less a rare feature moves


class Outcome(NamedTuple):
    """The values that a model put forward on labelled steps."""

    step: Ints  # by value, as are the next two
    belief: Floats
    right: NDArray[np.bool_]
    gold_sizes: dict[int, int]  # by step

    def scores(self, chosen: NDArray[np.bool_]) -> tuple[float, float]:
        """Accuracy and F of the frames made of some of the values."""
        steps, gold = np.array(list(self.gold_sizes.items())).T
        predicted, right = (
            np.bincount(self.step[mask], minlength=steps.max() + 1)[steps]
            for mask in (chosen, chosen & self.right)
        )
        exact = (predicted == right) & (right == gold)
        return float(exact.mean()), float(2 * right.sum() / max(predicted.sum() + gold.sum(), 1))


class Learner:
    def __init__(
        self, layout: Layout, standing: sparse.csr_array, examples: Examples, seed: Sequence[int]
    ) -> None:
        self._layout, self._standing, self._examples = layout, standing, examples
        self._random = np.random.default_rng(seed)
        self.weights = initial_weights(standing.shape[1], len(layout.inventory.slots), _WIDTH, self._random)
        self._squares = {
            name: np.full(len(array), _CAUTION, np.float32) for name, array in self.weights.items()
        }
        self._lanes = int(np.clip(len(examples.gold) // 100, 8, 96))
        self.average = dict(self.weights)

    def run_epoch(self, averaged: int) -> float:
        """Returns a turn's mean loss. `average` becomes the mean weights of the last `averaged` epochs."""
        examples, total = self._examples, 0.0
        episodes = [examples.episodes[i] for i in self._random.permutation(len(examples.episodes))]
        for steps, memory in _side_by_side(episodes, self._layout, self._lanes):
            total += self._learn(examples.batch(steps), memory, [examples.gold[step] for step in steps])
        self.average = {
            name: old + (self.weights[name] - old) / averaged for name, old in self.average.items()
        }
        return total / sum(pairs is not None for pairs in examples.gold)

    def _learn(self, batch: Batch, memory: Memory, gold: Sequence[Sequence[int] | None]) -> float:
        inputs, table = self._layout.join(batch, memory), self.weights["features"]
        batch.bags.data *= (self._random.random(batch.bags.nnz, np.float32) > _DROPOUT) / np.float32(
            1 - _DROPOUT
        )
        # Now and then a candidate has to do without the words, as it must when they are all new.
        blanked = np.concatenate([batch.turn, batch.context])
        kept = np.ones(batch.bags.shape[0], np.float32)
        kept[blanked] = self._random.random(len(blanked)) > _BLANKING
        batch.bags.data *= np.repeat(kept, np.diff(batch.bags.indptr))
        used, picks = np.unique(inputs.standing, return_inverse=True)
        bags = sparse.vstack([batch.bags, self._standing[used]], format="csr")
        vectors, split = bags @ table, batch.bags.shape[0]
        inputs = inputs._replace(standing=picks.reshape(inputs.standing.shape))
        forward = Pass(self.weights, inputs, vectors[:split], vectors[split:])
        choice = memory.choose(inputs.lane, inputs.pair, forward.scores)
        loss, gradient = memory.loss(choice, gold)
        memory.update(choice)

        dense, *by_bag = forward.backward(gradient)
        for name, slope in dense.items():
            self._descend(name, slice(None), slope, _DENSE_RATE)
        # Only the features that occur have a gradient, so only their rows are touched.
        present = np.bincount(bags.indices, minlength=len(table)) > 0
        columns = (np.cumsum(present, dtype=np.int32) - 1)[bags.indices]
        narrow = sparse.csc_array((bags.data, columns, bags.indptr), (int(present.sum()), bags.shape[0]))
        self._descend("features", np.flatnonzero(present), narrow @ np.vstack(by_bag), _FEATURE_RATE)
        return loss

    def _descend(self, name: str, rows: Ints | slice, slope: Floats, rate: float) -> None:
        """Adagrad, with one step size a row."""
        flat = slope.reshape(len(slope), -1)
        self._squares[name][rows] += np.einsum("ij,ij->i", flat, flat) / flat.shape[1]
        flat *= (rate / np.sqrt(self._squares[name][rows]))[:, None]
        self.weights[name][rows] -= flat.reshape(slope.shape)


def rehearse(layout: Layout, committee: Committee, examples: Examples) -> Outcome:
    """Track described dialogs, many at once."""
    found = []
    for steps, memory in _side_by_side(examples.episodes, layout, 128):
        batch = examples.batch(steps)
        inputs = layout.join(batch, memory)
        memory.update(memory.choose(inputs.lane, inputs.pair, committee.scores(batch, inputs)))
        for lane, pair in zip(*memory.leaders(), strict=True):
            if (gold := examples.gold[steps[lane]]) is not None:
                found.append((steps[lane], memory.belief[lane, pair], pair in gold))
    step, belief, right = np.array(found).reshape(-1, 3).T
    sizes = {
        number: len(label.frame) if label.alternatives else sum(map(len, label.frame.values()))
        for number, label in enumerate(examples.labels)
        if label
    }
    return Outcome(step.astype(np.intp), belief.astype(np.float32), right.astype(bool), sizes)


def _side_by_side(
    episodes: Sequence[range], layout: Layout, lanes: int
) -> Iterator[tuple[list[int], Memory]]:
    """The next step of each lane, and the lanes' states. A lane whose episode ends takes up the next one."""
    waiting = iter(episodes)
    running = [episode for _, episode in zip(range(lanes), waiting, strict=False)]
    memory = Memory(layout.inventory, len(running))
    while running:
        yield [steps[0] for steps in running], memory
        memory.forget(np.array([len(steps) == 1 for steps in running]))
        running = [steps[1:] or next(waiting, range(0)) for steps in running]
        if not all(running):
            alive = [lane for lane, steps in enumerate(running) if steps]
            memory.belief, memory.recency = memory.belief[alive], memory.recency[alive]
            running = [running[lane] for lane in alive]
