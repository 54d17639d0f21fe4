"""Writing a file that the user named, without harming what is there."""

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
        if path.exists():
            _check_replaceable(path, kind, inputs)
        folder = next(parent for parent in path.resolve().parents if parent.exists())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another name.") from error
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: {folder} is not a folder that you can write to. Choose another place.")


@contextmanager
def writing(path: Path, kind: FileKind, inputs: Iterable[Path] = (), shrink: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds and nothing would be lost."""
    check_output(path, kind, inputs)
    with replacing(path.resolve() if path.is_symlink() else path) as scratch:
        yield scratch
        guarded = not shrink and path.exists() and path.stat().st_size
        if guarded and kind.count_lost and (lost := kind.count_lost(path, scratch)):
            raise InputError(
                f"{path} holds {lost:,} entries that the new file would not, so it was kept. "
                "Choose another name, or add --replace."
            )


def _check_replaceable(path: Path, kind: FileKind, inputs: Iterable[Path]) -> None:
    if not path.is_file():
        raise InputError(f"{path}: this is a folder or a device. Name a file, such as {kind.example}.")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: this file is an input, so it was kept. Choose another name.")
    if path.stat().st_size and not kind.recognise(path):
        raise InputError(f"{path}: this file is not {kind.name}, so it was kept. Choose another name.")
