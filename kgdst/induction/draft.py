"""From ranked slots to an ontology that a tracker can use."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgdst.corpora.ontology import parse_ontology
from kgdst.corpora.ontology.written import FORMAT
from kgdst.errors import InputError
from kgdst.induction.pipeline import Induction
from kgdst.induction.values import offers_a_choice
from kgdst.ontology import Ontology, value_key
from kgdst.outputs import FileKind, is_json_with, writing

TOP = 10  # how far down the ranking slots are kept without being asked for

# An ontology that was written by hand has no "format", and is never replaced.
ONTOLOGY_FILE = FileKind(
    "an induced ontology", "induced.json", lambda path: is_json_with(path, "format", "informable")
)


@dataclass(frozen=True)
class DraftSlot:
    """A candidate as the user wants it. Kept slots that share a name are merged."""

    frame: str
    name: str
    values: tuple[str, ...]
    keep: bool


def draft(induction: Induction, top: int = TOP) -> list[DraftSlot]:
    """Every candidate, best first. Those of the best `top` that offer a choice of values are kept."""
    said = induction.analysis.values
    return [
        DraftSlot(
            slot.frame,
            slot.frame.replace("_", " ").replace("-", " ").lower(),
            slot.values or slot.words,
            keep=place < top and offers_a_choice(said.get(slot.frame, Counter()), slot.count),
        )
        for place, slot in enumerate(induction.slots)
    ]


def to_json(slots: Iterable[DraftSlot]) -> str:
    """The kept slots as an ontology file, in WOZ's style."""
    document = {"format": FORMAT, "informable": _merged(slots)}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def to_ontology(slots: Iterable[DraftSlot]) -> Ontology:
    return parse_ontology({"informable": _merged(slots)}, "The induced ontology")


def save_ontology(slots: Iterable[DraftSlot], path: Path, inputs: Iterable[Path] = ()) -> None:
    text = to_json(slots)
    with writing(path, ONTOLOGY_FILE, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _merged(slots: Iterable[DraftSlot]) -> dict[str, list[str]]:
    names: dict[str, str] = {}  # "Area" and "area " are one name, spelled as it first was
    merged: dict[str, dict[str, str]] = {}
    for slot in slots:
        if not slot.keep:
            continue
        name = " ".join(slot.name.split())
        if not name:
            raise InputError(f"The slot for {slot.frame} has no name. Name it or drop it.")
        name = names.setdefault(name.casefold(), name)
        # In a WOZ file "request" lists what can be asked for, and a reader would drop it.
        values = merged.setdefault("requested" if name == "request" else name, {})
        for value in filter(None, map(str.strip, slot.values)):
            values.setdefault(value_key(value), value)
    if empty := [name for name, values in merged.items() if not values]:
        raise InputError(f'The slot "{empty[0]}" has no values. Add one or drop it.')
    if not merged:
        raise InputError(
            "No slot is kept, so there is no ontology. Keep one, or give more varied utterances."
        )
    return {name: list(values.values()) for name, values in merged.items()}
