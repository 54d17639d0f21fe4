"""The model file: safetensors arrays under a JSON header, so opening one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors import numpy as tensors

from kgdst.corpora.ontology import ontology_document, parse_ontology
from kgdst.errors import InputError
from kgdst.files import read_bytes, replacing
from kgdst.trackers import TRAINABLE, tracker_module
from kgdst.trackers.base import Trained

FORMAT_VERSION = 1
SUFFIX = ".kgdst"
_HEADER, _CHECKSUM = "kgdst.header", "kgdst.sha256"


def check_destination(path: Path) -> None:
    """Refuse, before a long training, a place where its model could not be written."""
    if path.is_dir():
        raise InputError(
            f"{path}: this is a folder. Give the name of a file, such as {path / f'model{SUFFIX}'}."
        )
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: {folder} is not a folder that you can write to. Choose another place.")


def save_model(tracker: Trained, path: Path | str) -> None:
    config, arrays = tracker.dump()
    header = {
        "version": FORMAT_VERSION,
        "tracker": tracker.name,
        "ontology": ontology_document(tracker.ontology),
        "config": config,
    }
    parts = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    parts[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    parts[_CHECKSUM] = np.frombuffer(_digest(parts), np.uint8)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(tensors.save(parts))


def load_model(path: Path | str) -> Trained:
    return parse_model(read_bytes(Path(path)), str(path))


def parse_model(data: bytes, name: str) -> Trained:
    damaged = InputError(f"{name}: this model file is damaged. Copy it again, or train it again.")
    try:
        arrays = tensors.load(data)
        checksum = arrays.pop(_CHECKSUM).tobytes()
    except (SafetensorError, KeyError) as error:
        if _HEADER.encode() in data[:1_000_000]:
            raise damaged from error
        raise InputError(f"{name}: this is not a kgdst model. Make one with `kgdst train`.") from error
    if checksum != _digest(arrays):
        raise damaged
    try:
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if header["version"] > FORMAT_VERSION or header["tracker"] not in TRAINABLE:
            raise InputError(f"{name}: this model was made by a newer kgdst. Upgrade kgdst to open it.")
        ontology = parse_ontology(header["ontology"], name)
        tracker: Trained = tracker_module(header["tracker"]).restore(
            header["tracker"], ontology, header["config"], arrays
        )
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    return tracker


def _digest(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()
