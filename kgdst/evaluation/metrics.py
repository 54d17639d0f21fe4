"""Scoring frames by DSTC4's rules, for every corpus. A slot's values are a set.

Schedule 1 counts every labelled turn, and schedule 2 the last of each sub-dialog.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TypeAlias

import numpy as np

from kgdst.dialog import Dialog, Frame, ScoredTurn, frame_keys, scored_turns
from kgdst.errors import InputError
from kgdst.metrics import METRICS, Counts, Metrics, count

__all__ = ["ALL", "METRICS", "Metrics", "Scorer", "Scores", "has_labels", "require_labels", "score"]

Predictions: TypeAlias = Sequence[Sequence[Frame]]
"""For each dialog, one frame a turn, for both speakers. Those of unscored turns are not read."""

Intervals: TypeAlias = dict[str, dict[str, tuple[float, float]]]

_Pairs: TypeAlias = set[tuple[str, str]]
_Comparison: TypeAlias = tuple[ScoredTurn, _Pairs, _Pairs]  # the predicted pairs, then the gold ones

ALL = "all"


@dataclass(frozen=True)
class Scores:
    schedule1: Metrics
    schedule2: Metrics

    def as_dict(self) -> dict[str, dict[str, float]]:
        return asdict(self)


def has_labels(dialogs: Sequence[Dialog]) -> bool:
    """Whether there is anything to score. Turns without a label are left out of a score."""
    return any(any(dialog.labels) for dialog in dialogs)


def require_labels(dialogs: Sequence[Dialog]) -> None:
    if not has_labels(dialogs):
        raise InputError(
            "This split has no labels, so it can be tracked but not scored. Add its labels, "
            "or choose another split."
        )


class Scorer:
    """Scores predictions on fixed dialogs. Keep one to score many times, as the gold is prepared once."""

    def __init__(self, dialogs: Sequence[Dialog]) -> None:
        require_labels(dialogs)
        self._lengths = [len(dialog.turns) for dialog in dialogs]
        self._gold = [[(turn, frame_keys(turn.label.frame)) for turn in scored_turns(d)] for d in dialogs]

    def score(self, predictions: Predictions) -> Scores:
        return _scores([turn for turns in self._compare(predictions) for turn in turns])

    def breakdown(self, predictions: Predictions) -> dict[tuple[str, str], Scores]:
        """Scores by (topic, slot), with `ALL` for a topic's whole frame.

        As in the official scorer, a slot counts on the turns where the gold or the prediction fills it.
        """
        groups: dict[tuple[str, str], list[_Comparison]] = defaultdict(list)
        for turns in self._compare(predictions):
            for turn, predicted, gold in turns:
                groups[turn.topic, ALL].append((turn, predicted, gold))
                for slot in {slot for slot, _ in predicted | gold}:
                    own = {pair for pair in predicted | gold if pair[0] == slot}
                    groups[turn.topic, slot].append((turn, predicted & own, gold & own))
        order = sorted(groups, key=lambda key: (key[0], key[1] == ALL, key[1]))
        return {key: _scores(groups[key]) for key in order}

    def intervals(self, predictions: Predictions, *, seed: int = 0, resamples: int = 1000) -> Intervals:
        """95% bootstrap intervals. Whole dialogs are drawn, since a dialog's turns are not independent."""
        by_dialog = np.array([_counts(turns) for turns in self._compare(predictions) if turns])
        found = {}
        for schedule, name in enumerate(("schedule1", "schedule2")):
            table, random = by_dialog[:, schedule], np.random.default_rng(seed)
            draws = [
                Metrics.of(table[random.integers(len(table), size=len(table))].sum(axis=0))
                for _ in range(resamples)
            ]
            values = [[getattr(draw, metric) for draw in draws] for metric in METRICS]
            lows, highs = np.percentile(values, [2.5, 97.5], axis=1).tolist()
            found[name] = dict(zip(METRICS, zip(lows, highs, strict=True), strict=True))
        return found

    def _compare(self, predictions: Predictions) -> Iterator[list[_Comparison]]:
        if [len(frames) for frames in predictions] != self._lengths:
            raise ValueError("Predictions need one frame for each turn of each dialog.")
        for frames, turns in zip(predictions, self._gold, strict=True):
            compared = []
            for turn, gold in turns:
                frame = frames[turn.position]
                if turn.label.alternatives:
                    gold = frame_keys(turn.label.against(frame))
                compared.append((turn, frame_keys(frame), gold))
            yield compared


def score(dialogs: Sequence[Dialog], predictions: Predictions) -> Scores:
    return Scorer(dialogs).score(predictions)


def _counts(turns: Sequence[_Comparison]) -> tuple[Counts, Counts]:
    """On each schedule."""
    sizes = np.array([(len(p & gold), len(p), len(gold)) for _, p, gold in turns], int).reshape(-1, 3)
    last = np.array([turn.last for turn, _, _ in turns], bool)
    return count(*sizes.T), count(*sizes[last].T)


def _scores(turns: Sequence[_Comparison]) -> Scores:
    return Scores(*map(Metrics.of, _counts(turns)))
