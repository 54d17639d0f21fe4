"""MultiWOZ's usual joint goal accuracy, and the file that MultiWOZ_Evaluation reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kgdst.dialog import Corpus, Dialog, Frame, scored_turns
from kgdst.evaluation.metrics import Predictions
from kgdst.ontology import DONTCARE

# Papers since TRADE (Wu et al. 2019) leave out hospital, police and bus, which hardly occur outside train.
DOMAINS = ("attraction", "hotel", "restaurant", "taxi", "train")


@dataclass(frozen=True)
class FiveDomains:
    joint: float  # the share of turns with every slot of the five domains right
    turns: int


def is_multiwoz(corpus: Corpus) -> bool:
    """In its own format or in ConvLab's, and not another corpus that only borrows one of them."""
    domains = {_domain(slot) for slot in (*corpus.ontology.slots, *_schema_slots(corpus))}
    return corpus.format in ("multiwoz", "convlab") and domains.issuperset(DOMAINS)


def five_domains(dialogs: Sequence[Dialog], predictions: Predictions) -> FiveDomains:
    """A value must be one of the gold spellings in all but letter case. `dontcare` is a value."""
    right = [
        _is_right(_counted(turn.label.as_written), _counted(frames[turn.position]))
        for dialog, frames in zip(dialogs, predictions, strict=True)
        for turn in scored_turns(dialog)
    ]
    return FiveDomains(sum(right) / len(right), len(right))


def prediction_document(dialogs: Sequence[Dialog], predictions: Predictions) -> dict[str, Any]:
    """Each dialog's states by domain. That scorer's gold has no `dontcare`, and it asks for a response."""
    return {
        dialog.id.partition(".")[0].lower(): [
            {"response": "", "state": _by_domain(frame)}
            for frame, scored in zip(frames, dialog.scored, strict=True)
            if scored
        ]
        for dialog, frames in zip(dialogs, predictions, strict=True)
    }


def _is_right(gold: Frame, predicted: Frame) -> bool:
    return gold.keys() == predicted.keys() and all(
        predicted[slot][0].lower() in map(str.lower, spellings) for slot, spellings in gold.items()
    )


def _counted(frame: Frame) -> Frame:
    return {slot: values for slot, values in frame.items() if values and _domain(slot) in DOMAINS}


def _by_domain(frame: Frame) -> dict[str, dict[str, str]]:
    state: dict[str, dict[str, str]] = {}
    for slot, values in frame.items():
        if values and values[0] != DONTCARE:
            domain, _, name = slot.partition("-")
            state.setdefault(domain, {})[name] = values[0].lower()
    return state


def _schema_slots(corpus: Corpus) -> list[str]:
    return [slot for service in corpus.services.values() for slot in service.slots]


def _domain(slot: str) -> str:
    return slot.partition("-")[0]
