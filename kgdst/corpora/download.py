"""Fetching the open corpora from their pinned upstream commits."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import InputError, KgdstError
from kgdst.files import replacing
from kgdst.settings import Settings

TIMEOUT_SECONDS = 30
_ONE_AT_A_TIME = threading.Lock()  # a server's visitors share the folder
_HOST = "https://raw.githubusercontent.com"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def git_blob(data: bytes) -> str:
    """The hash under which Git keeps a file, so that a commit's listing gives every file's checksum.

    >>> git_blob(b"")
    'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391'
    """
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _listing(name: str) -> dict[str, str]:
    """From `git ls-tree -r` of the pinned commit."""
    lines = (Path(__file__).parent / "checksums" / f"{name}.txt").read_text("utf-8").splitlines()
    return {file: checksum for checksum, file in map(str.split, lines)}


@dataclass(frozen=True)
class Download:
    credit: str
    base_url: str
    files: Mapping[str, str]  # path under the base URL -> its checksum
    digest: Callable[[bytes], str] = git_blob

    def is_whole(self, file: str, path: Path) -> bool:
        try:
            return self.digest(path.read_bytes()) == self.files[file]
        except OSError:
            return False


DOWNLOADS = {
    "woz": Download(
        "WOZ 2.0 (Wen et al. 2017; Mrkšić et al. 2017), Apache-2.0",
        f"{_HOST}/nmrksic/neural-belief-tracker/63b5933d867fd9dacc2bfadcc5f6be3a3ef8ee77",
        {
            "ontologies/ontology_dstc2_en.json": (
                "7b8bed8b0b3d32934984c2fe4efff76ba23799f41bd968a55fbb9169a38fc6ae"
            ),
            "data/woz/woz_train_en.json": "7cd9e971553e5f3e80bb0c93164bf4c619c7f49f45d636a0512474cdeb074485",
            "data/woz/woz_validate_en.json": (
                "ae1ea9067fd05c0179d349f140b38de1b2db587d5bfcb4f99ef0d77474ab00ad"
            ),
            "data/woz/woz_test_en.json": "3673e433b21a6b0d74e9144bd059e64b29bc3e1c5dc0e18654a98ec597c0d72c",
        },
        sha256,
    ),
    "multiwoz": Download(
        "MultiWOZ 2.2 (Budzianowski et al. 2018; Zang et al. 2020), MIT",
        f"{_HOST}/budzianowski/multiwoz/fe0c8e65cfcd8462bd33c86e35f21addc84ca82b/data/MultiWOZ_2.2",
        _listing("multiwoz"),
    ),
    "sgd": Download(
        "Schema-Guided Dialogue (Rastogi et al. 2020), CC BY-SA 4.0",
        f"{_HOST}/google-research-datasets/dstc8-schema-guided-dialogue"
        "/e852981ae34990f4358979625854259302feaa78",
        _listing("sgd"),
    ),
}


def corpus_folder(name: str) -> Path:
    """Where a downloaded corpus is kept. The folder exists only once the corpus is whole."""
    return Settings.from_env().home / "corpora" / name


def download_corpus(name: str, *, report: Report = silent, base_url: str | None = None) -> Path:
    """Fetch what is not here yet, and return the corpus's folder. `base_url` names a mirror."""
    if name not in DOWNLOADS:
        raise InputError(f'There is no download named "{name}". Choose one of: {", ".join(DOWNLOADS)}.')
    with _ONE_AT_A_TIME:
        return _download(name, (base_url or DOWNLOADS[name].base_url).rstrip("/"), report)


def _download(name: str, base_url: str, report: Report) -> Path:
    files, folder, stage = DOWNLOADS[name].files, corpus_folder(name), f"Downloading {name}"
    staging = folder if folder.is_dir() else folder.with_name(f".{name}.partial")
    for done, file in enumerate(files):
        progress = _FileProgress(report, Progress(stage, done, len(files)))
        progress.update(0)
        is_whole = partial(DOWNLOADS[name].is_whole, file)
        if not is_whole(staging / file):
            _fetch(f"{base_url}/{file}", staging / file, is_whole, progress)
    try:
        for leftover in staging.rglob(".*.part"):  # of a download that was killed
            leftover.unlink(missing_ok=True)
        staging.replace(folder)
    except OSError as error:
        if not folder.is_dir():  # else another process finished it first
            raise KgdstError(f"{folder} could not be made: {error.strerror}. Move what is there.") from error
    report(Progress(stage, len(files), len(files)))
    return folder


class _FileProgress:
    """What pooch takes for a progress bar. Reporting within a file also lets a cancel act at once."""

    def __init__(self, report: Report, step: Progress) -> None:
        self._report, self._step, self._bytes, self._reported = report, step, 0, -1
        self.total = 0

    def update(self, size: int) -> None:
        self._bytes += size
        if self._bytes >> 18 != self._reported:
            self._reported = self._bytes >> 18
            self._report(
                Progress(self._step.stage, self._step.done, self._step.total, {"MB": self._bytes / 1e6})
            )

    def reset(self) -> None:
        self._bytes = 0

    def close(self) -> None:
        pass


def _fetch(url: str, path: Path, is_whole: Callable[[Path], bool], progress: _FileProgress) -> None:
    import pooch
    from requests import RequestException

    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
    mend = "Check the connection and try again; the files already fetched are kept."
    with replacing(path) as scratch:
        try:
            downloader(url, str(scratch), None)
        except RequestException as error:
            cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
            raise KgdstError(f"{url} could not be fetched ({cause}). {mend}") from error
        if not is_whole(scratch):
            raise KgdstError(f"{url} is not the file that was expected: its checksum is wrong. {mend}")
