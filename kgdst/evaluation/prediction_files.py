"""Writing a tracker's frames for SGD's or MultiWOZ's own scorer to read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.evaluation import multiwoz, sgd
from kgdst.evaluation.metrics import Predictions
from kgdst.outputs import FileKind, check_output, writing


class _SgdPrediction(msgspec.Struct):
    predicted_by: Literal["kgdst"]  # all that tells it from a file of the corpus itself


class _MultiwozPrediction(msgspec.Struct):
    response: Literal[""]
    state: msgspec.Raw


def _is_ours(path: Path) -> bool:
    try:
        found = msgspec.json.decode(
            path.read_bytes(), type=list[_SgdPrediction] | dict[str, list[_MultiwozPrediction]]
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False
    return bool(found)


PREDICTION_FILE = FileKind("a file of kgdst's predictions", "predictions/dev.json", _is_ours)


def check_predictions(path: Path, corpus: Corpus, inputs: Iterable[Path] = ()) -> None:
    if corpus.format != "multiwoz" and not sgd.is_sgd(corpus):
        raise InputError(
            f"{corpus.name} is neither MultiWOZ 2.2 nor SGD with its schema.json, so it has no format of "
            "its own for predictions. Write a track file in their place."
        )
    check_output(path, PREDICTION_FILE, inputs)


def write_predictions(
    path: Path, corpus: Corpus, split: str, predictions: Predictions, inputs: Iterable[Path] = ()
) -> None:
    inputs, dialogs = (*corpus.files, *inputs), corpus.split(split)
    check_predictions(path, corpus, inputs)
    document = (
        sgd.prediction_document(dialogs, predictions, corpus.services)
        if sgd.is_sgd(corpus)
        else multiwoz.prediction_document(dialogs, predictions)
    )
    with writing(path, PREDICTION_FILE, inputs) as scratch:
        scratch.write_text(json.dumps(document) + "\n", encoding="utf-8")
