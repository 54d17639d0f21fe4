"""Schema-Guided Dialogue's official scores (Rastogi et al. 2020), and the file that its scorer reads.

Its unit is not the turn but the service frame: one service's slots at a user turn that concerns it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from math import prod
from statistics import fmean
from typing import Any

from kgdst.dialog import Corpus, Dialog, Frame, ServiceSchema, scored_turns
from kgdst.evaluation.metrics import Predictions


@dataclass(frozen=True)
class GoalAccuracy:
    """Over `frames` service frames."""

    joint: float  # the mean of each frame's product of slot scores
    average: float | None  # the mean of each frame's mean over its gold slots; None if no frame has one
    frames: int


@dataclass(frozen=True)
class ServiceScores:
    """A part is None if it has no frames, or if there is no train schema to tell what was seen."""

    all: GoalAccuracy | None
    seen: GoalAccuracy | None
    unseen: GoalAccuracy | None
    services: Mapping[str, GoalAccuracy]

    def parts(self) -> dict[str, GoalAccuracy]:
        named = {"all": self.all, "seen": self.seen, "unseen": self.unseen}
        return {name: part for name, part in named.items() if part}


def is_sgd(corpus: Corpus) -> bool:
    return corpus.format == "sgd" and bool(corpus.services)


def service_scores(
    dialogs: Sequence[Dialog], predictions: Predictions, services: Mapping[str, ServiceSchema]
) -> ServiceScores:
    scores: dict[str, list[tuple[float, float | None]]] = defaultdict(list)
    for dialog, frames in zip(dialogs, predictions, strict=True):
        for position, _, label, _ in scored_turns(dialog):
            for name in label.services:
                scores[name].append(_frame_score(label.as_written, frames[position], services[name]))

    def pooled(*names: str) -> GoalAccuracy:
        joint, average = zip(*(score for name in names for score in scores[name]), strict=True)
        filled = [score for score in average if score is not None]
        return GoalAccuracy(fmean(joint), fmean(filled) if filled else None, len(joint))

    seen, unseen = ([name for name in scores if services[name].seen is kind] for kind in (True, False))
    everything, known, new = (pooled(*names) if names else None for names in (list(scores), seen, unseen))
    return ServiceScores(everything, known, new, {name: pooled(name) for name in sorted(scores)})


def _frame_score(gold: Frame, predicted: Frame, service: ServiceSchema) -> tuple[float, float | None]:
    """Joint and average goal accuracy. Only the first value of a predicted slot is read."""

    def score(slot: str) -> float:
        if not predicted.get(slot):
            return 0.0
        if slot in service.categorical:
            return float(gold[slot][0] == predicted[slot][0])
        return max(likeness(spelling, predicted[slot][0]) for spelling in gold[slot])

    filled = [score(slot) for slot in service.slots if slot in gold]
    invented = any(predicted.get(slot) for slot in service.slots if slot not in gold)
    return 0.0 if invented else prod(filled), fmean(filled) if filled else None


@lru_cache(maxsize=100_000)
def likeness(gold: str, predicted: str) -> float:
    """The part marks for a free value: how alike the two are once their words are sorted, to two places.

    It is fuzzywuzzy's `token_sort_ratio` on difflib. RapidFuzz's aligns differently, and can score higher.

    >>> likeness("6 pm", "PM 6"), likeness("6 pm", "6:30 pm"), likeness("Café Rouge", "Cafe Rouge")
    (1.0, 0.73, 0.95)
    """
    return round(100 * SequenceMatcher(None, _sorted_words(gold), _sorted_words(predicted)).ratio()) / 100


def _sorted_words(value: str) -> str:
    kept = re.sub("[\x80-\xff]", "", value)  # the official scorer drops Latin-1's letters, and no others
    return " ".join(sorted(re.sub(r"\W", " ", kept).lower().split()))


def prediction_document(
    dialogs: Sequence[Dialog], predictions: Predictions, services: Mapping[str, ServiceSchema]
) -> list[dict[str, Any]]:
    """The dialogs in SGD's format, with each user turn's predicted state for each of their services."""
    return [
        {
            "dialogue_id": dialog.id,
            "predicted_by": "kgdst",
            "services": dialog.turns[0].domains,
            "turns": list(_turns(dialog, frames, services)),
        }
        for dialog, frames in zip(dialogs, predictions, strict=True)
    ]


def _turns(
    dialog: Dialog, frames: Sequence[Frame], services: Mapping[str, ServiceSchema]
) -> Iterator[dict[str, Any]]:
    for turn, frame, label in zip(dialog.turns, frames, dialog.labels, strict=True):
        names = turn.domains if label else ()
        yield {
            "speaker": turn.speaker.upper(),
            "utterance": turn.text,
            "frames": [{"service": name, "state": _state(frame, services[name])} for name in names],
        }


def _state(frame: Frame, service: ServiceSchema) -> dict[str, Any]:
    values = {written: frame[slot] for slot, written in service.slots.items() if frame.get(slot)}
    # The scorer asks for intents and requests too, which we do not track.
    return {"active_intent": "NONE", "requested_slots": [], "slot_values": values}
