"""Feeding paper.py's network, and choosing its epoch and τ on dev. Only training needs torch."""

from collections.abc import Callable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import torch
from scipy import linalg, sparse
from torch.utils.data import TensorDataset

from kgdst.dialog import Progress, Report, silent
from kgdst.linking.presets import Edits
from kgdst.metrics import Counts, Metrics
from kgdst.trackers.network import paper
from kgdst.trackers.network.dataset import Dataset, Split
from kgdst.trackers.network.features import Features, GraphFeatures
from kgdst.trackers.network.options import THRESHOLDS, Options
from kgdst.trackers.network.outputs import Indices, Matrix, Targets

_HELD_WHOLE = 200_000_000  # numbers; a larger split's are worked out a batch at a time
_ROWS_AT_ONCE = 1024
_TERMS_AT_ONCE = 32
_ROUNDING = 1e-5  # at a large λ, two words' f can be equal to within float32's precision


def make_inputs(dataset: Dataset, features: Features, report: Report) -> tuple[list[Matrix], list[Matrix]]:
    """The fast path: for each channel, (terms, inputs) coordinates and their (width, inputs) basis.

    A training turn's features are a sum of its words', so the first layer needs no weight outside their span.
    An orthonormal basis of it keeps lengths and angles, with an input a word in place of one a node.
    """
    terms, table = dataset.terms, np.zeros((len(dataset.terms), features.width), np.float32)
    for start in range(0, len(terms), _TERMS_AT_ONCE):
        end = min(start + _TERMS_AT_ONCE, len(terms))
        table[start:end] = _flush(features.describe(terms[start:end], Edits()))
        report(Progress("Computing features", end, len(terms)))
    column_of, bases = {key: column for column, key in enumerate(features.vocabulary)}, []
    for observed in dataset.train.observed:
        # A word that this speaker never said in training could get no weight.
        said = np.unique(observed.indices).tolist()
        rows = dict(sorted((column_of[terms[i].key], i) for i in said if terms[i].key in column_of))
        columns = [*rows, *range(len(column_of), features.width)]
        basis = sparse.eye_array(features.width, dtype=np.float32, format="csc")[:, columns]
        if isinstance(features, GraphFeatures) and rows:
            basis = basis @ _orthonormal(table[np.ix_([*rows.values()], columns)], features.options.scaled)
        bases.append(basis)
    return [_flush(table @ basis) for basis in bases], bases


def _orthonormal(products: Matrix, scaled: bool) -> Matrix:
    """Gram-Schmidt on the words, commonest first: the inverse of a Cholesky factor of their dot products."""
    # A row's word was brought to length 1 and a column's was not, so the diagonal holds the lengths.
    lengths = products.diagonal().astype(float) if scaled else np.ones(len(products))
    gram = products / lengths
    gram[np.diag_indices_from(gram)] *= 1 + _ROUNDING
    inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(gram, lower=True, overwrite_a=True), lower=True)
    return _flush((inverse / lengths).T)


def _flush(matrix: Matrix) -> Matrix:
    """Zero the numbers whose products would be subnormal, which many processors are slow at."""
    return np.ascontiguousarray(matrix * (np.abs(matrix) > 1e-15), np.float32)


class Batches(TensorDataset):
    """A split's scored turns. Any rows give their inputs, their targets, and the outputs of their topics."""

    def __init__(self, inputs: Callable[[Indices], Matrix], targets: Targets) -> None:
        self.inputs, self.targets, self.tensors = inputs, targets, ()
        self.width = inputs(np.arange(1)).shape[1]
        if len(self) * (self.width + 2 * len(targets.outputs.triples)) <= _HELD_WHOLE:
            self.tensors = self[np.arange(len(self))]

    def __len__(self) -> int:
        return len(self.targets.topics)

    def __getitem__(self, rows: Indices) -> tuple[torch.Tensor, ...]:
        if self.tensors:
            return tuple(part.index_select(0, paper.tensor(rows, dtype=torch.long)) for part in self.tensors)
        on_topic = self.targets.outputs.on_topic(self.targets.topics[rows])
        return tuple(map(paper.tensor, (self.inputs(rows), self.targets.taught[rows].toarray(), on_topic)))


def fast_batches(split: Split, coordinates: Sequence[Matrix], options: Options) -> Batches:
    factors = list(zip(split.y(options.discount), coordinates, strict=True))
    return Batches(lambda rows: np.hstack([y[rows] @ table for y, table in factors]), split.targets)


def literal_batches(dataset: Dataset, options: Options, report: Report) -> Iterator[Batches]:
    for split, said in zip((dataset.train, dataset.dev), dataset.said, strict=True):
        with TemporaryFile() as file:  # every turn's f may not fit in memory
            f = np.memmap(file, np.float32, "w+", shape=(len(split.spans), len(dataset.graph)))
        for row, (start, end) in enumerate(split.spans):
            f[row] = paper.features(dataset.graph, said[start:end], options)
            report(Progress("Computing features", row + 1, len(f)))
        yield Batches(f.__getitem__, split.targets)


class Fit(NamedTuple):
    """The network at its best epoch."""

    layers: list[Matrix]  # the first layer's weights and bias, then the second's
    epoch: int
    threshold: float
    counts: Counts  # on dev, at each of THRESHOLDS and on each schedule


def learn(dataset: Dataset, features: Features, options: Options, seed: int, report: Report) -> Fit:
    """The first layer comes back as (channels, width of the features, hidden)."""
    if options.literal:
        bases, (train, dev) = [sparse.eye_array(features.width)], literal_batches(dataset, options, report)
    else:
        coordinates, bases = make_inputs(dataset, features, report)
        train, dev = (fast_batches(split, coordinates, options) for split in (dataset.train, dataset.dev))
    best = fit(train, dev, options, seed, report)
    parts = np.split(best.layers[0], np.cumsum([basis.shape[1] for basis in bases])[:-1])
    best.layers[0] = np.array([basis @ part for basis, part in zip(bases, parts, strict=True)], np.float32)
    return best


def fit(train: Batches, dev: Batches, options: Options, seed: int, report: Report = silent) -> Fit:
    network = paper.Network(train.width, train.targets.log_odds(), options, np.random.default_rng(seed))
    thresholds = THRESHOLDS if options.threshold is None else (*THRESHOLDS, options.threshold)
    best_f, least_loss, improved = 0.0, np.inf, 0
    for epoch, loss in enumerate(paper.train(network, train, options), 1):
        dev_loss, counts = _score(network, dev, thresholds)
        scores = [Metrics.of(schedules[0]) for schedules in counts]
        choice = int(np.argmax([score.f1 for score in scores])) if options.threshold is None else -1
        accuracy, f1 = scores[choice].accuracy, scores[choice].f1
        if f1 > best_f or dev_loss < least_loss:
            improved, least_loss = epoch, min(least_loss, dev_loss)
        if f1 > best_f or not best_f:  # until something is right, later is better
            layers = [layer.numpy(force=True).copy() for layer in network.parameters()]
            best, best_f = Fit(layers, epoch, thresholds[choice], counts[: len(THRESHOLDS)]), f1
        figures = {"loss": loss, "dev accuracy": accuracy, "dev F": f1}
        report(Progress("Training", epoch, options.epochs, figures))
        if epoch - improved >= options.patience:
            break
    return best


@torch.no_grad()
def _score(network: paper.Network, dev: Batches, thresholds: Sequence[float]) -> tuple[float, Counts]:
    loss, counts = 0.0, []
    for rows in np.split(np.arange(len(dev)), range(_ROWS_AT_ONCE, len(dev), _ROWS_AT_ONCE)):
        inputs, targets, on_topic = dev[rows]
        logits = network(inputs)
        loss += paper.loss(logits, targets, on_topic).item()
        counts.append(dev.targets.counts(logits.sigmoid().numpy(force=True), rows, thresholds))
    return loss, np.sum(counts, axis=0)
