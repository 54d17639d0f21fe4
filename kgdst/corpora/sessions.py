"""The layout that DSTC2 and DSTC4 share: a folder a dialog, and a file that lists each split's folders."""

import re
from collections.abc import Callable

from kgdst.corpora.assembly import Splits, find_ontology, gather_splits, split_of
from kgdst.corpora.source import CorpusFiles, nearest
from kgdst.dialog import Dialog
from kgdst.errors import InputError
from kgdst.files import decode
from kgdst.ontology import Ontology

SessionReader = Callable[[str, str | None], Dialog]
"""Reads a dialog from its log file and, if it has one, its label file."""


def read_sessions(
    source: CorpusFiles, challenge: str, read: SessionReader, ontology: Ontology | None
) -> tuple[Ontology, Splits]:
    logs = source.named("log.json")
    ontology = ontology or find_ontology(source, logs[0], f"ontology_{challenge}.json")
    if ontology is None:
        raise InputError(
            f"{source.name}: ontology_{challenge}.json is missing. "
            "Give the folder that holds both data/ and scripts/config/."
        )
    labels = {_folder(file): file for file in source.named("label.json")}
    listed = _listed_logs(source, challenge, logs)
    dialogs = ((log, split, read(log, labels.get(_folder(log)))) for log, split in listed.items())
    return ontology, gather_splits(source, dialogs)


def check_lengths(turns: int, labels: int, label_place: str) -> None:
    if turns != labels:
        raise InputError(
            f"{label_place}: it labels {labels} turns, but log.json has {turns}. "
            "Check that the two files are of the same dialog."
        )


def _folder(file: str) -> str:
    return file.rpartition("/")[0]


def _listed_logs(source: CorpusFiles, challenge: str, logs: list[str]) -> dict[str, str]:
    """Each listed dialog's log file, with its split."""
    lists = source.named(*(f"{challenge}_{split}.flist" for split in ("train", "dev", "test")))
    lists = lists or [file for file in source.named("*.flist") if split_of(file.rpartition("/")[2])]
    if not lists:
        raise InputError(
            f"{source.name}: no file lists the splits. "
            f"Add scripts/config/{challenge}_train.flist (and dev, test), with one dialog folder a line."
        )
    by_name: dict[str, list[str]] = {}
    for log in logs:
        by_name.setdefault(_folder(log).rpartition("/")[2], []).append(log)
    splits: dict[str, str] = {}
    for file in lists:
        split = split_of(file) or "train"
        for number, line in enumerate(decode(source.read(file), source.place(file)).splitlines(), 1):
            parts = [part for part in re.split(r"[/\\]", line.strip()) if part not in {"", "."}]
            if not parts:
                continue
            place, entry = f"{source.place(file)}, line {number}", "/".join(parts)
            found = [log for log in by_name.get(parts[-1], ()) if f"/{_folder(log)}".endswith(f"/{entry}")]
            if not found:
                raise InputError(
                    f"{place}: the corpus has no {entry[:80]}/log.json. Add that folder or remove the line."
                )
            if splits.setdefault(log := nearest(found, file), split) != split:
                raise InputError(f"{place}: {entry} is already in {splits[log]}. Keep it in one split only.")
    return splits
