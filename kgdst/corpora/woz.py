"""WOZ 2.0: typed restaurant dialogs, one JSON file a split."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from kgdst.corpora.assembly import (
    DialogBuilder,
    Splits,
    find_ontology,
    gather_splits,
    ontology_from_labels,
    split_of,
    with_dontcare,
)
from kgdst.corpora.source import CorpusFiles
from kgdst.dialog import Dialog, Label, make_frame
from kgdst.ontology import Ontology

# Upstream keeps German and Italian translations in the same folder.
FILES = ("woz_train_en.json", "woz_validate_en.json", "woz_test_en.json")
_ONTOLOGY = "ontology_dstc2_en.json"


class _Act(Struct):
    act: Literal["inform", "request"]
    slots: list[tuple[str, str]]


class _WozExchange(Struct):
    system_transcript: str
    transcript: str
    belief_state: list[_Act]


class _WozDialog(Struct):
    dialogue_idx: int | str
    dialogue: list[_WozExchange]


def read(source: CorpusFiles, files: list[str], ontology: Ontology | None = None) -> tuple[Ontology, Splits]:
    dialogs = (
        (file, split_of(file), _dialog(raw, source.place(file)))
        for file in files
        for raw in source.load(file, list[_WozDialog])
    )
    splits = gather_splits(source, dialogs)
    ontology = ontology or find_ontology(source, files[0], _ONTOLOGY)
    return with_dontcare(ontology or ontology_from_labels(splits.get("train", ()), source.name)), splits


def upstream_ontology(folder: Path) -> Path | None:
    """For `data/woz` in a clone of upstream, which keeps the ontology apart, in `ontologies`."""
    folder = folder.resolve()
    if folder.name == "woz" and (folder / FILES[0]).is_file() and not (folder / _ONTOLOGY).exists():
        for parent in folder.parents[:2]:
            if (file := parent / "ontologies" / _ONTOLOGY).is_file():
                return file
    return None


def _dialog(raw: _WozDialog, place: str) -> Dialog:
    dialog = DialogBuilder(str(raw.dialogue_idx), place)
    for exchange in raw.dialogue:
        dialog.add_system(exchange.system_transcript)
        goal = make_frame(pair for act in exchange.belief_state if act.act == "inform" for pair in act.slots)
        dialog.add(exchange.transcript, "user", Label(goal), scored=True)
    return dialog.build()
