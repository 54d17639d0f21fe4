"""The best tracker: it scores each candidate (slot, value) with weights that all values share.

A turn goes through `utterance`, `features`, `batching`, `network` and `state`, which `tracker` calls in turn.
`joining` adds the part for values that no list has.
"""

from collections.abc import Mapping
from typing import Any

from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.ontology import Ontology
from kgdst.trackers.base import Trained
from kgdst.wikidata.knowledge import Knowledge

_OPTIONS = ("epochs", "graph", "augmentation")


def check(name: str, corpus: Corpus | None, **options: Any) -> None:
    for option in options.keys() - _OPTIONS:
        raise InputError(f'"{name}" has no option "{option}". Its options are: {", ".join(_OPTIONS)}.')
    if (epochs := options.get("epochs")) is not None and epochs < 1:
        raise InputError(f"The number of epochs is {epochs}. Give 1 or more.")


def train(name: str, corpus: Corpus, knowledge: Knowledge, **options: Any) -> Trained:
    from kgdst.trackers.ranker.joining import train_joined  # loads torch

    return train_joined(corpus, knowledge, **options)


def restore(name: str, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, Any]) -> Trained:
    from kgdst.trackers.ranker.joining import restore_joined

    return restore_joined(ontology, config, arrays)
