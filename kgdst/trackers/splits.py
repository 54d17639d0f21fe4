"""Which dialogs a training learns from, and which it makes its choices on."""

import hashlib
from dataclasses import replace

from kgdst.corpora.assembly import HELD_OUT_SHARE
from kgdst.dialog import Corpus, Dialog
from kgdst.errors import InputError


def training_splits(corpus: Corpus) -> tuple[tuple[Dialog, ...], tuple[Dialog, ...]]:
    """The labelled dialogs of train and dev. With none in dev, a part of train stands in for it."""
    train, dev = _labelled(corpus.split("train")), _labelled(corpus.splits.get("dev", ()))
    if len(train) < (1 if dev else 2):
        raise InputError(
            f"{corpus.name}: training needs a labelled dialog in train, and another in train or dev "
            "to make its choices on. Add labelled dialogs."
        )
    if dev:
        return train, dev
    ranked = sorted(train, key=lambda dialog: hashlib.sha256(f"held out {dialog.id}".encode()).digest())
    held = {dialog.id for dialog in ranked[: max(1, round(HELD_OUT_SHARE * len(train)))]}
    return tuple(d for d in train if d.id not in held), tuple(d for d in train if d.id in held)


def spare_dev(corpus: Corpus) -> Corpus:
    """The corpus with a part of train as its dev split, for when the real one is to be reported on."""
    train, dev = training_splits(replace(corpus, splits={"train": corpus.split("train")}))
    return replace(corpus, splits={"train": train, "dev": dev})


def _labelled(dialogs: tuple[Dialog, ...]) -> tuple[Dialog, ...]:
    return tuple(dialog for dialog in dialogs if any(label is not None for label in dialog.labels))
