"""Writing a file that the user named, without harming what is there."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kgdst.errors import InputError
from kgdst.files import replacing


@dataclass(frozen=True)
class FileKind:
    """A kind of file that we write. One may replace only another of its kind."""

    name: str  # such as "a model"
    example: str  # a file name to suggest
    recognise: Callable[[Path], bool]
    count_lost: Callable[[Path, Path], int] | None = None  # the entries of an old file that a new one lacks


def check_output(path: Path, kind: FileKind, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place where the file could not or should not be written. Call it before any long work."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists():
            _check_replaceable(path, target, kind, inputs)
        folder = next(parent for parent in target.parents if parent.exists())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another name.") from error
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: {folder} is not a folder that you can write to. Choose another place.")


@contextmanager
def writing(path: Path, kind: FileKind, inputs: Iterable[Path] = (), shrink: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds and nothing would be lost."""
    inputs = tuple(inputs)
    check_output(path, kind, inputs)
    target = Path(os.path.realpath(path))
    with replacing(target) as scratch:
        yield scratch
        check_output(path, kind, inputs)  # the work may have taken hours
        guarded = not shrink and target.exists() and target.stat().st_size
        if guarded and kind.count_lost and (lost := kind.count_lost(target, scratch)):
            raise InputError(
                f"{path} holds {lost:,} entries that the new file would not, so it was kept. "
                "Choose another name, or add --replace."
            )


def is_json_with(path: Path, *keys: str) -> bool:
    """Whether a file is a JSON object that has these keys."""
    import msgspec

    try:
        data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        return msgspec.json.decode(data, type=dict[str, msgspec.Raw]).keys() >= set(keys)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False


def _check_replaceable(name: Path, path: Path, kind: FileKind, inputs: Iterable[Path]) -> None:
    if not path.is_file():
        raise InputError(f"{name}: this is a folder or a device. Name a file, such as {kind.example}.")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{name}: this file is an input, so it was kept. Choose another name.")
    if path.stat().st_size and not kind.recognise(path):
        raise InputError(f"{name}: this file is not {kind.name}, so it was kept. Choose another name.")
    if not os.access(path, os.W_OK):
        raise InputError(f"{name}: this file is read-only, so it was kept. Choose another name.")
