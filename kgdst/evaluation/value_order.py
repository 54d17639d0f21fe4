"""The order in which a corpus's gold files list a slot's values. The official scorer asks for it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import repeat
from typing import Any, TypeAlias

from kgdst.dialog import Corpus, Dialog, Frame, sub_dialogs
from kgdst.evaluation.metrics import Predictions
from kgdst.ontology import ONLY_TOPIC, Ontology, value_key

_Order: TypeAlias = Callable[[str, str, str, str], Any]
"""The sort key of a value, given its topic, its slot, the text of its sub-dialog and itself."""


def in_gold_order(predictions: Predictions, corpus: Corpus, split: str) -> Predictions:
    """Sort values by the rule that best fits the labels of train and dev, but never those of `split`."""
    examples = [
        (topic, text, label.frame)
        for name in {"train", "dev"} - {split}
        for dialog in corpus.splits.get(name, ())
        for (topic, text), label in zip(_contexts(dialog), dialog.labels, strict=True)
        if label and not label.alternatives and any(len(values) > 1 for values in label.frame.values())
    ]
    order = max(
        _orders(corpus.ontology),
        key=lambda order: sum(_sorted(frame, order, topic, text) == frame for topic, text, frame in examples),
    )
    return [
        [_sorted(frame, order, *context) for frame, context in zip(frames, _contexts(dialog), strict=True)]
        for dialog, frames in zip(corpus.split(split), predictions, strict=True)
    ]


def _orders(ontology: Ontology) -> list[_Order]:
    """The first wins a tie, as when there are no labels to go by."""

    @cache
    def places(topic: str, slot: str) -> Mapping[str, int]:
        return {value: place for place, value in enumerate(ontology.topics.get(topic, {}).get(slot, ()))}

    def by_code_point(topic: str, slot: str, text: str, value: str) -> str:
        return value

    def by_alphabet(topic: str, slot: str, text: str, value: str) -> str:
        return value_key(value)

    def as_listed(topic: str, slot: str, text: str, value: str) -> tuple[float, str]:
        return places(topic, slot).get(value, float("inf")), value

    def as_said(topic: str, slot: str, text: str, value: str) -> tuple[bool, int, str]:
        place = text.find(value.casefold())
        return place < 0, place, value

    return [by_code_point, by_alphabet, as_listed, as_said]


def _sorted(frame: Frame, order: _Order, topic: str, text: str) -> Frame:
    return {
        slot: tuple(sorted(values, key=partial(order, topic, slot, text))) for slot, values in frame.items()
    }


def _contexts(dialog: Dialog) -> Iterator[tuple[str, str]]:
    """Each turn's topic, and the text of its sub-dialog."""
    for topic, positions in sub_dialogs(dialog.turns):
        text = " ".join(dialog.turns[position].text for position in positions)
        yield from repeat((topic or ONLY_TOPIC, text.casefold()), len(positions))
