"""A folder, a zip or one file, seen as a list of named files.

Readers can open only what is on the list, so nothing in a corpus can point them outside it.
"""

import hashlib
import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

import msgspec

from kgdst.corpora.json_list import list_items
from kgdst.corpora.ontology import SUFFIXES
from kgdst.errors import InputError
from kgdst.files import decode, parse_json

MAX_FILES = 100_000
MAX_FILE_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
WORKBOOK_PART = "xl/workbook.xml"  # an .xlsx file is a zip that holds this

# zipfile lets each decompressor's own error through.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError)

Shape = TypeVar("Shape")


@dataclass(frozen=True)
class CorpusFiles:
    name: str  # what messages call it
    files: tuple[str, ...]  # sorted paths inside it, with forward slashes
    peek: Callable[[str], bytes]  # a file's content, to see whether it is part of the corpus
    single: bool = False  # one file, not a folder or a zip
    beside: "CorpusFiles | None" = None  # the JSON and YAML files in that one file's folder
    used: set[str] = field(default_factory=set)  # the files that were read as part of the corpus
    notes: list[str] = field(default_factory=list)  # what the reader had to assume
    opener: Callable[[str], AbstractContextManager[IO[bytes]]] | None = None  # for a file too large to read

    def read(self, file: str) -> bytes:
        self.used.add(file)
        return self.peek(file)

    def place(self, file: str) -> str:
        return self.name if self.single else posixpath.join(self.name, file)

    def named(self, *patterns: str) -> list[str]:
        """The files whose name fits one of the patterns, in any letter case."""
        return [
            file
            for file in self.files
            if any(fnmatchcase(file.rpartition("/")[2].lower(), pattern) for pattern in patterns)
        ]

    def load(self, file: str, shape: type[Shape]) -> Shape:
        return parse_as(self.read(file), shape, self.place(file))

    def head(self, file: str) -> bytes:
        """Enough of a file's start to tell its format."""
        with self._open(file) as opened:
            return opened.read(1 << 20)

    def stream(self, file: str, shape: type[Shape]) -> Iterator[Shape]:
        """The items of a JSON list, with only one in memory at a time."""
        self.used.add(file)
        with self._open(file) as opened:
            yield from list_items(opened, shape, self.place(file))

    def _open(self, file: str) -> AbstractContextManager[IO[bytes]]:
        return self.opener(file) if self.opener else nullcontext(io.BytesIO(self.peek(file)))


def parse_as(data: bytes, shape: type[Shape], name: str) -> Shape:
    """Read JSON straight into `shape`, skipping the fields that it does not name."""
    try:
        try:
            return msgspec.json.decode(decode(data, name), type=shape)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, RecursionError):
            # The standard parser names the faulty line, and lets through the NaN that Python writes.
            return msgspec.json.decode(msgspec.json.encode(parse_json(data, name)), type=shape)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name}: {error}. Mend the file or get a fresh copy.") from error


def nearest(files: list[str], to: str) -> str:
    """The file that shares the most folders with `to`, and of those the least deep.

    >>> nearest(["a/config/x.json", "b/config/x.json"], to="b/data/log.json")
    'b/config/x.json'
    """
    return max(files, key=lambda file: (len(posixpath.commonpath([file, to])), -file.count("/")))


@contextmanager
def open_source(path: Path, name: str) -> Iterator[CorpusFiles]:
    with _unreadable(name):
        if path.is_dir():
            yield _folder_source(path, name, _walk(path, name))
            return
        if _is_zip(path):
            with _zip_errors(name):
                archive = zipfile.ZipFile(path)
            with archive:
                if WORKBOOK_PART not in archive.namelist():
                    yield _zip_source(archive, name)
                    return
        data = read_limited(path, name)
        beside = _folder_source(path.parent, posixpath.dirname(name), _ontologies_beside(path))
        yield CorpusFiles(name, (PurePosixPath(name).name,), lambda _: data, single=True, beside=beside)


def used_paths(source: CorpusFiles, path: Path) -> list[Path]:
    """The files on disk that were read as part of the corpus at `path`."""
    if source.beside:
        return [path, *used_paths(source.beside, path.parent)]
    return [path / file for file in sorted(source.used)] if path.is_dir() else [path]


def fingerprint(path: Path) -> str:
    """Changes when a file that the corpus at `path` may read is changed, added or removed."""
    digest = hashlib.sha256()
    with _unreadable(str(path)):
        folder = path if path.is_dir() else path.parent
        files = _walk(path, str(path)) if path.is_dir() else (path.name, *_ontologies_beside(path))
        for file in sorted(files):
            with suppress(FileNotFoundError):  # the reader reports it, if it matters
                found = (folder / file).stat()
                digest.update(repr((file, found.st_size, found.st_mtime_ns, found.st_ctime_ns)).encode())
    return digest.hexdigest()


def read_limited(path: Path, name: str) -> bytes:
    with _unreadable(name), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        _check_size(size, name)
        data = file.read(size or MAX_FILE_BYTES + 1)  # a pipe gives no size
    _check_size(len(data), name)
    return data


@contextmanager
def _unreadable(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Give the path of a readable file or folder.") from error


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name}: the file is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB. Split it up."
        )


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(
            f"{name}: it holds more than {MAX_FILES:,} files. Give only the corpus's own folder."
        )


def _is_hidden(part: str) -> bool:
    return part.startswith((".", "~$")) or part == "__MACOSX"


def _folder_source(folder: Path, name: str, files: Iterable[str]) -> CorpusFiles:
    def read(file: str) -> bytes:
        return read_limited(folder / file, posixpath.join(name, file))

    @contextmanager
    def opener(file: str) -> Iterator[IO[bytes]]:
        with _unreadable(posixpath.join(name, file)), (folder / file).open("rb") as stream:
            yield stream

    return CorpusFiles(name, tuple(sorted(files)), read, opener=opener)


def _ontologies_beside(file: Path) -> list[str]:
    others = (other for other in file.parent.glob("*.*") if other.suffix.lower() in SUFFIXES)
    return [other.name for other in others if not _is_hidden(other.name)]


def _walk(root: Path, name: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error  # skipping a folder would lose its dialogs without a word

    seen, count = set(), 0
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # a link that leads back up
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(part for part in folders if not _is_hidden(part))
        count += len(files) + 1
        _check_count(count, name)
        inside = Path(folder).relative_to(root)
        yield from ((inside / file).as_posix() for file in files if not _is_hidden(file))


def _is_zip(path: Path) -> bool:
    """By its first bytes, so that a zip that lost its end is still reported as a zip."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in {b"PK\x03\x04", b"PK\x05\x06"}


@contextmanager
def _zip_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _ZIP_ERRORS as error:
        raise InputError(
            f"{name}: the zip is damaged or cut short ({error}). Copy or zip it again."
        ) from error


def _zip_source(archive: zipfile.ZipFile, name: str) -> CorpusFiles:
    _check_count(len(archive.infolist()), name)
    members = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if not member.filename.endswith(("/", "\\")) and not any(map(_is_hidden, path.parts)):
            members[str(path).lstrip("/")] = member
    if {"[Content_Types].xml", "content.xml"} & members.keys():
        raise InputError(f"{name}: this is an office document. Save the table as CSV UTF-8 or as .xlsx.")
    size = sum(member.file_size for member in members.values())
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: the zip unpacks to {size / 1e6:,.0f} MB and the limit is "
            f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Zip only the dialogs, or give the unpacked folder."
        )

    @contextmanager
    def opener(file: str) -> Iterator[IO[bytes]]:
        member, place = members[file], f"{name}/{file}"
        if member.flag_bits & 1:
            raise InputError(f"{name}: the zip has a password. Unpack it, then give the folder.")
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            # Only for these two does zipfile stop unpacking at the size that it is asked for.
            raise InputError(f"{place}: unusual compression. Zip it again with the default method, deflate.")
        with _zip_errors(place), archive.open(member) as stream:
            yield stream

    def read(file: str) -> bytes:
        _check_size(members[file].file_size, f"{name}/{file}")
        with opener(file) as stream:
            return stream.read(members[file].file_size + 1)

    return CorpusFiles(name, tuple(sorted(members)), read, opener=opener)
