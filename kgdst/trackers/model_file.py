"""The model file: safetensors arrays under a JSON header, so opening one runs no code."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors import numpy as tensors

from kgdst.corpora.ontology import ontology_document, parse_ontology
from kgdst.errors import InputError
from kgdst.files import read_bytes
from kgdst.outputs import FileKind, check_output, writing
from kgdst.trackers import TRAINABLE, tracker_module
from kgdst.trackers.base import Model, Trained

FORMAT_VERSION = 2
SUFFIX = ".kgdst"
_HEADER, _CHECKSUM = "kgdst.header", "kgdst.sha256"
_INDEX_BYTES = 1_000_000  # a model names its arrays well within this many


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return _HEADER.encode() in file.read(_INDEX_BYTES)


_MODEL = FileKind("a model", f"model{SUFFIX}", _is_model)


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before a long training, a place where its model could not or should not be written."""
    check_output(path, _MODEL, inputs)


def save_model(tracker: Trained, path: Path | str, inputs: Iterable[Path] = ()) -> None:
    """It may replace a model, but none of `inputs` and no file of another kind."""
    model = tracker if isinstance(tracker, Model) else Model(tracker)
    config, arrays = tracker.dump()
    header = {
        "version": FORMAT_VERSION,
        "tracker": tracker.name,
        "ontology": ontology_document(tracker.ontology),
        "config": config,
        "graph": model.graph,
        "topic_words": model.topic_words,
    }
    parts = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    parts[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    parts[_CHECKSUM] = np.frombuffer(_digest(parts), np.uint8)
    with writing(Path(path), _MODEL, inputs) as scratch:
        scratch.write_bytes(tensors.save(parts))


def load_model(path: Path | str) -> Model:
    return parse_model(read_bytes(Path(path)), str(path))


def parse_model(data: bytes, name: str) -> Model:
    damaged = InputError(f"{name}: this model file is damaged. Copy it again, or train it again.")
    try:
        arrays = tensors.load(data)
        checksum = arrays.pop(_CHECKSUM).tobytes()
    except (SafetensorError, KeyError) as error:
        if _HEADER.encode() in data[:_INDEX_BYTES]:
            raise damaged from error
        raise InputError(f"{name}: this is not a kgdst model. Make one with `kgdst train`.") from error
    if checksum != _digest(arrays) or any(np.isnan(array).any() for array in arrays.values()):
        raise damaged
    try:
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if header["version"] <= FORMAT_VERSION and (kind := header["tracker"]) in TRAINABLE:
            ontology = parse_ontology(header["ontology"], name)
            tracker = tracker_module(kind).restore(kind, ontology, header["config"], arrays)
            words = header.get("topic_words", {})  # format 1 has neither these nor "graph"
            if not np.isfinite(np.array([[0] * len(ontology.topics), *words.values()], float)).all():
                raise ValueError("the topics' words do not fit")
            return Model(tracker, bool(header.get("graph", True)), words)
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise damaged from error
    raise InputError(f"{name}: this model was made by a newer kgdst. Upgrade kgdst to open it.")


def _digest(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()
