"""The model file: safetensors arrays under a JSON header, so opening one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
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
_INDEX_BYTES = 1_000_000  # a model names its arrays well within this many


def check_destination(path: Path) -> None:
    """Refuse, before a long training, a place where its model could not or should not be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is a folder or a device. Name a file, such as model{SUFFIX}.")
    with suppress(OSError), path.open("rb") as old:
        if (start := old.read(_INDEX_BYTES)) and _HEADER.encode() not in start:
            raise InputError(f"{path}: this file is not a model, so it was kept. Choose another name.")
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
        if _HEADER.encode() in data[:_INDEX_BYTES]:
            raise damaged from error
        raise InputError(f"{name}: this is not a kgdst model. Make one with `kgdst train`.") from error
    if checksum != _digest(arrays) or any(np.isnan(array).any() for array in arrays.values()):
        raise damaged
    try:
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if header["version"] <= FORMAT_VERSION and (kind := header["tracker"]) in TRAINABLE:
            ontology = parse_ontology(header["ontology"], name)
            tracker: Trained = tracker_module(kind).restore(kind, ontology, header["config"], arrays)
            return tracker
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise damaged from error
    raise InputError(f"{name}: this model was made by a newer kgdst. Upgrade kgdst to open it.")


def _digest(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()
