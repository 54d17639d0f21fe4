"""WOZ 2.0: typed restaurant dialogs, one JSON file a split."""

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
from kgdst.corpora.source import Source
from kgdst.dialog import Dialog, Label, Ontology, make_frame

# Upstream keeps German and Italian translations in the same folder.
FILES = ("woz_train_en.json", "woz_validate_en.json", "woz_test_en.json")


class _Act(Struct):
    act: str
    slots: list[tuple[str, str]]


class _Exchange(Struct):
    system_transcript: str
    transcript: str
    belief_state: list[_Act]


class _Dialog(Struct):
    dialogue_idx: int | str
    dialogue: list[_Exchange]


def read(source: Source, files: list[str], ontology: Ontology | None = None) -> tuple[Ontology, Splits]:
    parts = [
        (file, split_of(file), [_dialog(raw, source.place(file)) for raw in source.load(file, list[_Dialog])])
        for file in files
    ]
    splits = gather_splits(source, parts)
    ontology = ontology or find_ontology(source, files[0], "ontology_dstc2_en.json")
    return with_dontcare(ontology or ontology_from_labels(splits, source.name)), splits


def _dialog(raw: _Dialog, place: str) -> Dialog:
    dialog = DialogBuilder(str(raw.dialogue_idx), place)
    for exchange in raw.dialogue:
        dialog.add_system(exchange.system_transcript)
        goal = make_frame(pair for act in exchange.belief_state if act.act == "inform" for pair in act.slots)
        dialog.add(exchange.transcript, "user", Label(goal), scored=True)
    return dialog.build()
