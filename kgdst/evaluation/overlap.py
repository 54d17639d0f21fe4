"""Scores that forgive where a free value starts and ends: "4" will do for "4 people"."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kgdst.dialog import Dialog, Frame, ScoredTurn, scored_turns
from kgdst.evaluation.metrics import Metrics, Predictions, score
from kgdst.ontology import DONTCARE, Ontology, value_key

_WORD = re.compile(r"\w+(?:[^\w\s]\w+)*")  # 7:30 and O'Neil are one word each


def has_text_slots(ontology: Ontology) -> bool:
    return any(spec.type == "text" for specs in ontology.specs.values() for spec in specs.values())


def overlap_scores(dialogs: Sequence[Dialog], predictions: Predictions, ontology: Ontology) -> Metrics:
    """Schedule 1, with a value right if it `overlaps` the gold. A `choice` must still be the gold itself."""
    forgiven = [list(frames) for frames in predictions]
    for dialog, frames in zip(dialogs, forgiven, strict=True):
        for turn in scored_turns(dialog):
            frames[turn.position] = _forgive(frames[turn.position], turn, ontology)
    return score(dialogs, forgiven).schedule1


def overlaps(gold: str, predicted: str) -> bool:
    """Whether the words of one hold all the other's.

    >>> overlaps("4 people", "4"), overlaps("Friday", "this friday"), overlaps("7:30", "7")
    (True, True, False)
    """
    ours, theirs = _words(predicted), _words(gold)
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


@lru_cache(maxsize=100_000)
def _words(value: str) -> frozenset[str]:
    return frozenset(_WORD.findall(value_key(value)))


def _forgive(predicted: Frame, turn: ScoredTurn, ontology: Ontology) -> Frame:
    """Put each gold value in the place of at most one predicted value that overlaps it."""
    frame = dict(predicted)
    for slot, values in predicted.items():
        if ontology.spec(slot, turn.topic).type == "choice":
            continue
        unmatched = [gold for gold in turn.label.frame.get(slot, ()) if gold not in (*values, DONTCARE)]
        mended = list(values)
        for place, value in enumerate(values):
            wrong = value not in turn.label.frame.get(slot, ())
            if wrong and (gold := next((gold for gold in unmatched if overlaps(gold, value)), None)):
                mended[place] = gold
                unmatched.remove(gold)
        frame[slot] = tuple(mended)
    return frame
