"""Which dialogs a training learns from, and which it makes its choices on."""

import hashlib
from typing import NamedTuple

from kgdst.corpora.assembly import HELD_OUT_SHARE
from kgdst.dialog import Corpus, Dialog
from kgdst.errors import InputError


class Splits(NamedTuple):
    train: tuple[Dialog, ...]
    dev: tuple[Dialog, ...]


def training_splits(corpus: Corpus, *, spare_dev: bool = True, share: float = HELD_OUT_SHARE) -> Splits:
    """The labelled dialogs of train and dev. With none in dev, a part of train stands in for it.

    It does so too if there is no test split, unless `spare_dev` is off: dev is then what gets reported.
    """
    train, dev = _labelled(corpus.split("train")), _labelled(corpus.splits.get("dev", ()))
    if len(train) < (1 if dev else 2):
        raise InputError(
            f"{corpus.name}: training needs a labelled dialog in train, and another in train or dev "
            "to make its choices on. Add labelled dialogs."
        )
    if dev and (corpus.splits.get("test") or not spare_dev or len(train) == 1):
        return Splits(train, dev)
    ranked = sorted(train, key=lambda dialog: hashlib.sha256(f"held out {dialog.id}".encode()).digest())
    held = {dialog.id for dialog in ranked[: max(1, round(share * len(train)))]}
    return Splits(tuple(d for d in train if d.id not in held), tuple(d for d in train if d.id in held))


def _labelled(dialogs: tuple[Dialog, ...]) -> tuple[Dialog, ...]:
    return tuple(dialog for dialog in dialogs if any(label is not None for label in dialog.labels))
