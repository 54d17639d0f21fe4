"""MultiWOZ 2.2 and Schema-Guided Dialogue: several services in one dialog, described by a schema."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from kgdst.corpora.assembly import (
    DialogBuilder,
    check_turn_count,
    gather_splits,
    ontology_from_labels,
    split_of,
    with_dontcare,
    with_labels,
)
from kgdst.corpora.ontology import parse_ontology
from kgdst.corpora.ontology.services import service_slot
from kgdst.corpora.source import CorpusFiles, nearest
from kgdst.dialog import Corpus, Dialog, Frame, Label, ServiceSchema
from kgdst.files import parse_json
from kgdst.ontology import Ontology


class _Slot(Struct):
    name: str
    is_categorical: bool | None = None
    possible_values: list[str] = []


class _Service(Struct):
    service_name: str
    slots: list[_Slot]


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
    services: tuple[str, ...] = ()


def read(source: CorpusFiles, files: list[str], ontology: Ontology | None = None) -> Corpus:
    home = source.beside or source
    schemas = _schema_files(home, files)
    services = _services(home, schemas, files)
    sgd = not any(slot.startswith(f"{name}-") for name, slot in _slot_names(source, files[0], services))
    dialogs = (
        (file, split_of(file), _dialog(raw, source.place(file), sgd))
        for file in files
        for raw in source.load(file, list[_Dialog])
    )
    splits = gather_splits(source, dialogs)
    train = splits.get("train", ())
    if ontology is None and schemas:
        ontology = with_labels(_schema_ontology(home, schemas), train, source.name)
    ontology = with_dontcare(ontology or ontology_from_labels(train, source.name))
    if sgd and (unknown := {name for d in splits.values() for name in _used(d)} - services.keys()):
        source.notes.append(
            f"{source.name}: no schema.json describes the service {min(unknown)[:80]}, "
            "so SGD's official score cannot be given."
        )
        services = {}
    return Corpus(source.name, "sgd" if sgd else "multiwoz", ontology, splits, services=services)


def _schema_files(source: CorpusFiles, files: list[str]) -> list[str]:
    schemas = source.named("schema.json")  # SGD's repository also holds reworded ones, further off
    return sorted({nearest(schemas, to=file) for file in files}) if schemas else []


def _schema_ontology(source: CorpusFiles, schemas: list[str]) -> Ontology:
    """Of every split: a tracker is always told the schema of a service, even of one that train lacks."""
    joined = []
    for file in schemas:
        document = parse_json(source.read(file), source.place(file))
        parse_ontology(document, source.place(file))  # so that a mistake names its own file
        joined += document
    return parse_ontology(joined, source.name)


def _services(source: CorpusFiles, schemas: list[str], files: list[str]) -> dict[str, ServiceSchema]:
    # Train's schema says what was seen, even if its dialogs are not here.
    in_train = [file for file in (*files, *source.named("schema.json")) if split_of(file) == "train"]
    trained = _schema_files(source, sorted(in_train, key=lambda file: file.count("/"))[:1])
    seen = {service.service_name for file in trained for service in source.load(file, list[_Service])}
    services = {}
    for file in schemas:
        for service in source.load(file, list[_Service]):
            slots = {service_slot(service.service_name, slot.name): slot for slot in service.slots}
            services[service.service_name] = ServiceSchema(
                {name: slot.name for name, slot in slots.items()},
                frozenset(name for name, slot in slots.items() if _is_categorical(slot)),
                service.service_name in seen if trained else None,
            )
    return services


def _is_categorical(slot: _Slot) -> bool:
    return bool(slot.possible_values) if slot.is_categorical is None else slot.is_categorical


def _slot_names(
    source: CorpusFiles, file: str, services: Mapping[str, ServiceSchema]
) -> list[tuple[str, str]]:
    """Services and their slots as the files name them. MultiWOZ puts the service in the slot's name."""
    if services:
        return [(name, slot) for name, service in services.items() for slot in service.slots.values()]
    frames = (frame for raw in source.load(file, list[_Dialog]) for t in raw.turns for frame in t.frames)
    return [(frame.service, slot) for frame in frames if frame.state for slot in frame.state.slot_values]


def _used(dialogs: tuple[Dialog, ...]) -> Iterator[str]:
    return (name for dialog in dialogs for name in dialog.turns[0].domains)


def _dialog(raw: _Dialog, place: str, sgd: bool) -> Dialog:
    check_turn_count(len(raw.turns), place)
    builder = DialogBuilder(raw.dialogue_id, place)
    goals: dict[str, Frame] = {}  # a service keeps its goal while the talk is of another
    for turn in raw.turns:
        if turn.speaker == "USER":
            states = {frame.service: frame.state.slot_values for frame in turn.frames if frame.state}
            for name, slots in states.items():
                goals[name] = {service_slot(name, slot): values for slot, values in slots.items() if values}
            state = {slot: values for goal in goals.values() for slot, values in goal.items()}
            label = Label(state, alternatives=True, services=tuple(states) if sgd else ())
            builder.add(turn.utterance, "user", label, scored=True)
        elif sgd or turn.utterance.strip():
            builder.add(turn.utterance, "system", scored=False)
    dialog = builder.build()
    if not sgd:  # MultiWOZ's trackers are not told a dialog's domains
        return dialog
    # SGD's scorer refuses predictions whose turns are not its own, to the letter.
    domains = tuple(dict.fromkeys((*raw.services, *goals)))
    pairs = zip(dialog.turns, raw.turns, strict=True)
    return replace(dialog, turns=tuple(replace(t, text=own.utterance, domains=domains) for t, own in pairs))
