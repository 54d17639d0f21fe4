"""DSTC4's metrics, for every corpus. A slot's values are a set.

Schedule 1 counts every scored turn, and schedule 2 the last of each sub-dialog. Accuracy is the share
of those turns whose whole frame is right. Precision, recall and F count (slot, value) pairs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, TypeAlias

from kgdst.dialog import Dialog, Frame, Label, frame_pairs
from kgdst.errors import InputError
from kgdst.ontology import ONLY_TOPIC

Predictions: TypeAlias = Sequence[Sequence[Frame]]
"""For each dialog, one frame a turn, for both speakers. Those of unscored turns are not read."""

Counts: TypeAlias = tuple[int, int, int, int, int]
"""Turns, turns that are wholly right, pairs that are right, pairs predicted, and gold pairs."""

Intervals: TypeAlias = dict[str, dict[str, tuple[float, float]]]

ALL = "all"
METRICS = ("accuracy", "precision", "recall", "f1")


@dataclass(frozen=True)
class Metrics:
    """Fractions, each 0 where there is nothing to divide by, over `n` turns."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    n: int

    @classmethod
    def of(cls, counts: Sequence[int]) -> "Metrics":
        turns, exact, right, predicted, gold = counts
        return cls(
            accuracy=exact / max(turns, 1),
            precision=right / max(predicted, 1),
            recall=right / max(gold, 1),
            f1=2 * right / max(predicted + gold, 1),
            n=turns,
        )


@dataclass(frozen=True)
class Scores:
    schedule1: Metrics
    schedule2: Metrics

    def as_dict(self) -> dict[str, dict[str, float]]:
        return asdict(self)


class ScoredTurn(NamedTuple):
    position: int  # in the dialog
    topic: str
    label: Label
    last: bool  # of its sub-dialog, so it counts on schedule 2 as well


def is_labelled(dialog: Dialog) -> bool:
    return all(
        label is not None for label, scored in zip(dialog.labels, dialog.scored, strict=True) if scored
    )


def scored_turns(dialog: Dialog) -> list[ScoredTurn]:
    if not is_labelled(dialog):
        raise InputError(
            f"Dialog {dialog.id} has no labels, so it can be tracked but not scored. Add its labels, "
            "or choose another split."
        )
    found, last = [], True
    for position in reversed(range(len(dialog.turns))):
        turn, label = dialog.turns[position], dialog.labels[position]
        if label is not None:
            found.append(ScoredTurn(position, turn.topic or ONLY_TOPIC, label, last))
            last = False
        last |= turn.begins
    return found[::-1]


class Scorer:
    """Scores predictions on fixed dialogs. Keep one to score many times, as the gold is prepared once."""

    def __init__(self, dialogs: Sequence[Dialog]) -> None:
        self._lengths = [len(dialog.turns) for dialog in dialogs]
        self._gold = [[(turn, frame_pairs(turn.label.frame)) for turn in scored_turns(d)] for d in dialogs]

    def score(self, predictions: Predictions) -> Scores:
        return Scores(*(Metrics.of(_total(counts)) for counts in self._counts(predictions)))

    def breakdown(self, predictions: Predictions) -> dict[tuple[str, str], Scores]:
        """Scores by (topic, slot), with `ALL` for a topic's whole frame.

        As in the official scorer, a slot counts on the turns where the gold or the prediction fills it.
        """
        groups: dict[tuple[str, str], tuple[list[Counts], list[Counts]]] = defaultdict(lambda: ([], []))
        for turns in self._compare(predictions):
            for turn, predicted, gold in turns:
                parts = {ALL: _count(predicted, gold)}
                for slot in {slot for slot, _ in predicted | gold}:
                    parts[slot] = _count(*({p for p in pairs if p[0] == slot} for pairs in (predicted, gold)))
                for slot, counts in parts.items():
                    for schedule in groups[turn.topic, slot][: 1 + turn.last]:
                        schedule.append(counts)
        return {
            key: Scores(*(Metrics.of(_total(counts)) for counts in groups[key]))
            for key in sorted(groups, key=lambda key: (key[0], key[1] == ALL, key[1]))
        }

    def intervals(self, predictions: Predictions, *, seed: int = 0, resamples: int = 1000) -> Intervals:
        """95% bootstrap intervals. Whole dialogs are drawn, since a dialog's turns are not independent."""
        import numpy as np

        found = {}
        for name, counts in zip(("schedule1", "schedule2"), self._counts(predictions), strict=True):
            table, random = np.array(counts).reshape(-1, 5), np.random.default_rng(seed)
            draws = [
                Metrics.of(table[random.integers(len(table), size=len(table))].sum(axis=0).tolist())
                for _ in range(resamples)
            ]
            values = [[getattr(draw, metric) for draw in draws] for metric in METRICS]
            lows, highs = np.percentile(values, [2.5, 97.5], axis=1).tolist()
            found[name] = dict(zip(METRICS, zip(lows, highs, strict=True), strict=True))
        return found

    def _compare(self, predictions: Predictions) -> Iterator[list[tuple[ScoredTurn, "_Pairs", "_Pairs"]]]:
        if [len(frames) for frames in predictions] != self._lengths:
            raise ValueError("Predictions need one frame for each turn of each dialog.")
        for frames, turns in zip(predictions, self._gold, strict=True):
            compared = []
            for turn, gold in turns:
                frame = frames[turn.position]
                if turn.label.alternatives:
                    gold = frame_pairs(turn.label.against(frame))
                compared.append((turn, frame_pairs(frame), gold))
            yield compared

    def _counts(self, predictions: Predictions) -> tuple[list[Counts], list[Counts]]:
        """Each dialog's counts, on each schedule."""
        first, second = [], []
        for turns in self._compare(predictions):
            counts = [_count(predicted, gold) for _, predicted, gold in turns]
            first.append(_total(counts))
            second.append(_total([c for c, (turn, _, _) in zip(counts, turns, strict=True) if turn.last]))
        return first, second


def score(dialogs: Sequence[Dialog], predictions: Predictions) -> Scores:
    return Scorer(dialogs).score(predictions)


_Pairs: TypeAlias = set[tuple[str, str]]


def _count(predicted: _Pairs, gold: _Pairs) -> Counts:
    return 1, predicted == gold, len(predicted & gold), len(predicted), len(gold)


def _total(counts: Sequence[Counts]) -> Counts:
    turns, exact, right, predicted, gold = map(sum, zip((0, 0, 0, 0, 0), *counts, strict=True))
    return turns, exact, right, predicted, gold
