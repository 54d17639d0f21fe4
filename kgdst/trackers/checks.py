"""Refusing a training that could not succeed, before any long work."""

from typing import Any

from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.trackers import UNTRAINED, tracker_module
from kgdst.trackers.splits import training_splits


def check_training(name: str, corpus: Corpus | None, **options: Any) -> None:
    """Check a tracker's options and, if there is one, that it can learn from the corpus. It links nothing."""
    if name in UNTRAINED:
        raise InputError(f'"{name}" needs no training. Use `kgdst evaluate --tracker {name}`.')
    tracker_module(name).check(name, corpus, **options)
    if corpus is not None:
        training_splits(corpus)
