"""MultiWOZ 2.2 and Schema-Guided Dialogue: several services in one dialog, described by a schema."""

from typing import Any, Literal

from msgspec import Struct

from kgdst.corpora.assembly import (
    DialogBuilder,
    Splits,
    check_turn_count,
    gather_splits,
    ontology_from_labels,
    split_of,
    with_dontcare,
)
from kgdst.corpora.source import CorpusFiles, nearest
from kgdst.dialog import Dialog, Frame, Label
from kgdst.ontology import ONLY_TOPIC, Ontology


class _Slot(Struct):
    name: str
    possible_values: list[str] = []


class _Intent(Struct):
    required_slots: list[str]
    optional_slots: dict[str, Any]


class _Service(Struct):
    service_name: str
    slots: list[_Slot]
    intents: list[_Intent]


class _State(Struct):
    slot_values: dict[str, tuple[str, ...]]


class _Frame(Struct):
    service: str
    state: _State | None = None


class _Turn(Struct):
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[_Frame]


class _Dialog(Struct):
    dialogue_id: str
    turns: list[_Turn]


def read(
    source: CorpusFiles, files: list[str], ontology: Ontology | None = None
) -> tuple[str, Ontology, Splits]:
    """The format's name, `multiwoz` or `sgd`, with the ontology and the splits."""
    dialogs = (
        (file, split_of(file), _dialog(raw, source.place(file)))
        for file in files
        for raw in source.load(file, list[_Dialog])
    )
    splits = gather_splits(source, dialogs)
    if ontology is None:
        listed = _schema_values(source, files)
        ontology = ontology_from_labels(
            splits.get("train", ()), source.name, {ONLY_TOPIC: listed} if listed else None
        )
    # SGD numbers its services, as in Hotels_2.
    services = (slot.partition("-")[0] for slots in ontology.topics.values() for slot in slots)
    return (
        "sgd" if any(name[-1:].isdigit() for name in services) else "multiwoz",
        with_dontcare(ontology),
        splits,
    )


def _schema_values(source: CorpusFiles, files: list[str]) -> dict[str, list[str]]:
    listed: dict[str, list[str]] = {}
    schemas = source.named("schema.json")  # SGD's repository also holds reworded ones, further off
    for file in sorted({nearest(schemas, to=file) for file in files}) if schemas else ():
        for service in source.load(file, list[_Service]):
            # The other slots, such as a phone number, can be asked for but are never part of a goal.
            goals = {name for i in service.intents for name in (*i.required_slots, *i.optional_slots)}
            for slot in service.slots:
                if slot.name in goals:
                    name = _slot_name(service.service_name, slot.name)
                    listed.setdefault(name, []).extend(slot.possible_values)
    return listed


def _slot_name(service: str, slot: str) -> str:
    """
    >>> _slot_name("hotel", "hotel-area"), _slot_name("Hotels_2", "where_to")
    ('hotel-area', 'Hotels_2-where_to')
    """
    return slot if slot.startswith(f"{service}-") else f"{service}-{slot}"


def _dialog(raw: _Dialog, place: str) -> Dialog:
    check_turn_count(len(raw.turns), place)
    dialog = DialogBuilder(raw.dialogue_id, place)
    goals: dict[str, Frame] = {}  # a service keeps its goal while the talk is of another
    for turn in raw.turns:
        if turn.speaker == "SYSTEM":
            dialog.add_system(turn.utterance)
            continue
        for frame in turn.frames:
            if frame.state is not None:
                slots = frame.state.slot_values.items()
                goals[frame.service] = {_slot_name(frame.service, s): values for s, values in slots if values}
        state = {slot: values for goal in goals.values() for slot, values in goal.items()}
        dialog.add(turn.utterance, "user", Label(state, alternatives=True), scored=True)
    return dialog.build()
