"""Visitors' uploaded corpora. They are kept on disk, where a worker can read them and a reload finds them."""

import hashlib
import io
import re
import shutil
import threading
import zipfile
from pathlib import Path, PurePath

from kgdst.errors import InputError
from kgdst.files import replacing
from kgdst.jobs import limits
from kgdst.jobs.queue import active_runs
from kgdst.jobs.store import RunStore
from kgdst.settings import Settings
from kgdst.ui.access import is_shared, visitor

_admitting = threading.Lock()


def my_uploads() -> list[Path]:
    """Newest first."""
    return sorted(_folder().glob("*/[!.]*"), key=lambda path: -path.stat().st_mtime)


def keep(name: str, data: bytes) -> Path:
    """Store an upload in a folder named for its content, so a new version never replaces an old one."""
    name = safe_name(name)
    path = _folder() / hashlib.sha256(name.encode() + data).hexdigest()[:16] / name
    with _admitting:
        if is_shared() and not path.exists():
            _admit(name, data)
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    return path


def zip_with_ontology(name: str, table: bytes, ontology_name: str, ontology: bytes) -> tuple[str, bytes]:
    """A table and its ontology as the name and content of one upload."""
    path = PurePath(safe_name(name))
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{path} is not a CSV, TSV or .xlsx table. A zip holds its own ontology, so untick the box."
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:  # with no dates, so the same files make the same upload
        archive.writestr(zipfile.ZipInfo(path.name), table)
        archive.writestr(zipfile.ZipInfo(f"ontology{PurePath(ontology_name).suffix}"), ontology)
    return f"{path.stem}.zip", packed.getvalue()


def remove(path: Path) -> None:
    """Unless a run has yet to read it."""
    if path in my_uploads():
        for run in active_runs(RunStore(Settings.from_env().home)):
            if run.corpus_path == str(path):
                raise InputError(f"Run {run.number} needs {path.name}. Wait for it to end, or cancel it.")
        shutil.rmtree(path.parent, ignore_errors=True)


def safe_name(name: str) -> str:
    """A browser may send any name at all.

    >>> safe_name("../My trips (2).csv"), safe_name(".csv")
    ('My_trips_2_.csv', 'csv')
    """
    return re.sub(r"[^\w.-]+", "_", PurePath(name).name)[-50:].strip(".") or "upload"


def _folder() -> Path:
    return Settings.from_env().home / "uploads" / visitor()


def _admit(name: str, data: bytes) -> None:
    mend = "Upload a part of it, or run kgdst on your own machine."
    if len(data) > limits.UPLOAD_MB << 20:  # as Streamlit counts
        raise InputError(f"{name}: this server takes uploads of up to {limits.UPLOAD_MB} MB. {mend}")
    if _unpacked_size(data) > limits.UNPACKED_MB * 1e6:
        raise InputError(f"{name}: this server takes zips that unpack to {limits.UNPACKED_MB} MB. {mend}")
    if len(my_uploads()) >= limits.UPLOADS:
        raise InputError(f"You have {limits.UPLOADS} uploads, which is this server's limit. Remove one.")
    limits.check_room(Settings.from_env().home)


def _unpacked_size(data: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return len(data)  # not a zip, or a damaged one, which the corpus reader explains
