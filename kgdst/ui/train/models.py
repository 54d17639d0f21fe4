"""The models that a visitor may use. Only folders are read, so any page can ask on every rerun."""

import re
from pathlib import Path

from kgdst.jobs.store import RunStore
from kgdst.settings import Settings
from kgdst.ui.access import visitor

_DEFAULT = "ranker"
_TRAINED = re.compile(r"(?P<number>\d+)-\w+/(?P<tracker>[\w-]+)\.(?P<corpus>.*)\.kgdst")


def available_models() -> dict[str, Path]:
    """Title -> file: this visitor's `ranker`s, newest first; the files in models/; the visitor's others."""
    home = Settings.from_env().home
    found = [
        (parts, path)
        for path in RunStore(home).folder_of(visitor()).glob("*/*.kgdst")
        if (parts := _TRAINED.fullmatch(f"{path.parent.name}/{path.name}"))
    ]
    rankers: dict[str, Path] = {}
    others: dict[str, Path] = {}
    for parts, path in sorted(found, key=lambda entry: (-int(entry[0]["number"]), entry[1])):
        title = f"{parts['tracker']} on {parts['corpus']} (run {parts['number']})"
        (rankers if parts["tracker"] == _DEFAULT else others)[title] = path
    return rankers | {path.name: path for path in sorted((home / "models").glob("[!.]*.kgdst"))} | others
