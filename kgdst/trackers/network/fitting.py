"""Training the feed-forward network with torch. Tracking needs only numpy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from kgdst.dialog import Progress, Report, silent
from kgdst.trackers.network.examples import Split
from kgdst.trackers.network.options import THRESHOLDS, Options
from kgdst.trackers.network.terms import Matrix

_HELD_WHOLE = 200_000_000  # numbers; a larger split's inputs are worked out a batch at a time
_ROWS_AT_ONCE = 1024
_FEWEST_STEPS = 16  # an epoch, or a small corpus would run out of patience before it had learned


class Fit(NamedTuple):
    """The network at its best epoch."""

    layers: list[Matrix]  # the first layer's weights and bias, then the second's
    epoch: int
    threshold: float
    counts: NDArray[np.int64]  # on dev at each of THRESHOLDS, as `Answers.counts` gives them


class _Batches:
    def __init__(self, split: Split, coordinates: Sequence[Matrix], discount: float, device: str) -> None:
        self.answers, self._device = split.answers, device
        self._factors = list(zip(split.y(discount), coordinates, strict=True))
        self.size, self.width = len(split.spans), sum(table.shape[1] for table in coordinates)
        self._masks = torch.as_tensor(self.answers.outputs.masks, device=device).float()
        self._whole = None
        if self.size * (self.width + self._masks.shape[1]) <= _HELD_WHOLE:
            self._whole = self._work_out(np.arange(self.size))

    def __getitem__(self, rows: NDArray[np.intp]) -> list[torch.Tensor]:
        """Inputs, targets, and which outputs belong to each turn's topic."""
        index = torch.as_tensor(rows, device=self._device)
        parts = [part.index_select(0, index) for part in self._whole] if self._whole else self._work_out(rows)
        return [*parts, self._masks[self.answers.topic_rows[rows]]]

    def _work_out(self, rows: NDArray[np.intp]) -> list[torch.Tensor]:
        inputs = np.hstack([y[rows] @ table for y, table in self._factors])
        targets = self.answers.targets[rows].toarray()
        return [torch.as_tensor(part, device=self._device) for part in (inputs, targets)]


def fit(
    train: Split,
    dev: Split,
    coordinates: Sequence[Matrix],
    options: Options,
    seed: int,
    report: Report = silent,
) -> Fit:
    """`coordinates` has a (terms, inputs) table for each channel. The epoch and τ are chosen by F on dev."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    random = np.random.default_rng(seed)  # torch's global generator would be shared with other threads
    lessons, checks = (_Batches(split, coordinates, options.discount, device) for split in (train, dev))
    layers = [
        torch.tensor(start, device=device, requires_grad=True) for start in _start(lessons, options, random)
    ]
    optimiser = torch.optim.Adam(layers, lr=options.rate, fused=True)
    thresholds = THRESHOLDS if options.threshold is None else (*THRESHOLDS, options.threshold)
    steps = max(math.ceil(lessons.size / options.batch), min(_FEWEST_STEPS, lessons.size))
    best, best_f, least_loss, improved = None, -1.0, np.inf, 0
    for epoch in range(1, options.epochs + 1):
        total = torch.zeros((), device=device)
        for rows in np.array_split(random.permutation(lessons.size), steps):
            inputs, targets, mask = lessons[rows]
            kept = random.random((len(rows), options.hidden), np.float32) >= options.dropout
            dropout = torch.as_tensor(kept / np.float32(1 - options.dropout), device=device)
            loss = _loss(_logits(layers, inputs, dropout), targets, mask)
            optimiser.zero_grad()
            (loss / len(rows)).backward()
            optimiser.step()
            total += loss.detach()
        dev_loss, counts = _check(layers, checks, thresholds)
        turns, exact, right, predicted, gold = counts[:, 0].T
        f1 = 2 * right / (predicted + gold).clip(min=1)
        choice = int(f1.argmax()) if options.threshold is None else -1
        if f1[choice] > best_f or dev_loss < least_loss:
            improved, least_loss = epoch, min(least_loss, dev_loss)
        if f1[choice] > best_f or not best_f:  # until something is right, later is better
            copies = [layer.detach().cpu().numpy().copy() for layer in layers]
            best, best_f = Fit(copies, epoch, thresholds[choice], counts[: len(THRESHOLDS)]), f1[choice]
        figures = {
            "loss": total.item() / lessons.size,
            "dev accuracy": float(exact[choice] / turns[choice]),
            "dev F": float(f1[choice]),
        }
        report(Progress("Training", epoch, options.epochs, figures))
        if epoch - improved >= options.patience:
            break
    assert best is not None
    return best


def _start(lessons: _Batches, options: Options, random: np.random.Generator) -> list[Matrix]:
    """Small random weights. Each output starts at its value's frequency, which spares the first epochs."""
    answers, hidden = lessons.answers, options.hidden
    masks = answers.outputs.masks
    chances = np.bincount(answers.topic_rows, minlength=len(masks)) @ masks
    positives = answers.targets.sum(axis=0)
    layers = [
        random.normal(0, 0.02, (lessons.width, hidden)),
        np.zeros(hidden),
        random.uniform(-1, 1, (hidden, masks.shape[1])) / hidden**0.5,
        np.log((positives + 0.5) / (chances - positives + 0.5)),
    ]
    return [layer.astype(np.float32) for layer in layers]


def _logits(
    layers: Sequence[torch.Tensor], inputs: torch.Tensor, dropout: torch.Tensor | None
) -> torch.Tensor:
    hidden = torch.addmm(layers[1], inputs, layers[0]).relu()
    return torch.addmm(layers[3], hidden if dropout is None else hidden * dropout, layers[2])


def _loss(logits: torch.Tensor, targets: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, weight=mask, reduction="sum")


@torch.no_grad()
def _check(
    layers: Sequence[torch.Tensor], checks: _Batches, thresholds: Sequence[float]
) -> tuple[float, NDArray[np.int64]]:
    loss, counts = 0.0, np.zeros((len(thresholds), 2, 5), np.int64)
    for start in range(0, checks.size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        inputs, targets, mask = checks[np.arange(checks.size)[rows]]
        logits = _logits(layers, inputs, None)
        loss += _loss(logits, targets, mask).item()
        counts += checks.answers.counts(logits.sigmoid().cpu().numpy(), rows, thresholds)
    return loss, counts
