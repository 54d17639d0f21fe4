"""ConvLab-3's unified format: `dialogues.json` and `ontology.json`, which come in a `data.zip`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from kgdst.corpora.assembly import (
    DialogBuilder,
    check_turn_count,
    gather_splits,
    split_of,
    with_dontcare,
    with_labels,
)
from kgdst.corpora.ontology import parse_ontology
from kgdst.corpora.ontology.services import service_slot
from kgdst.corpora.source import CorpusFiles, nearest
from kgdst.dialog import Corpus, Dialog, Label
from kgdst.errors import InputError
from kgdst.ontology import Ontology

DIALOGS, SAMPLE, ARCHIVE = "dialogues.json", "dummy_data.json", "data.zip"


class _Slot(Struct):
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str] = []


class _Domain(Struct):
    description: str = ""
    slots: dict[str, _Slot] = {}


class _Ontology(Struct):
    domains: dict[str, _Domain]
    state: dict[str, dict[str, str]]  # the slots that are tracked; the others occur only in dialog acts


class _Turn(Struct):
    speaker: Literal["user", "system"]
    utterance: str
    state: dict[str, dict[str, str]] | None = None


class _Dialog(Struct):
    dialogue_id: str
    data_split: str
    turns: list[_Turn]


def find_dialogs(source: CorpusFiles) -> str | None:
    """The file of dialogs, if this is a corpus in the unified format."""
    files = source.files if source.single else source.named(DIALOGS) or source.named(SAMPLE)
    found = [file for file in files if b'"data_split"' in source.head(file)]
    if found and not source.single and not source.named(DIALOGS) and (packed := source.named(ARCHIVE)):
        raise InputError(f"{source.place(packed[0])}: the corpus is in this zip. Give the zip by itself.")
    if len(found) > 1:
        raise InputError(f"{source.name}: it holds several corpora, as {found[0]} and {found[1]}. Give one.")
    return next(iter(found), None)


def read(source: CorpusFiles, file: str, ontology: Ontology | None = None) -> Corpus:
    tracked: dict[str, dict[str, str]] = {}  # the domains and slots of the states, as they are met
    splits = gather_splits(source, _dialogs(source, file, tracked))
    if ontology is None:
        ontology = with_labels(_ontology(source, file, tracked), splits.get("train", ()), source.name)
    return Corpus(source.name, "convlab", with_dontcare(ontology), splits)


def _dialogs(
    source: CorpusFiles, file: str, tracked: dict[str, dict[str, str]]
) -> Iterator[tuple[str, str, Dialog]]:
    left_out = Counter[str]()
    for raw in source.stream(file, _Dialog):
        if (split := split_of(raw.data_split)) is None:
            left_out[raw.data_split] += 1
            continue
        for turn in raw.turns:
            for domain, slots in (turn.state or {}).items():
                tracked.setdefault(domain, {}).update(dict.fromkeys(slots, ""))
        yield file, split, _dialog(raw, source.place(file))
    if left_out:
        source.notes.append(
            f"{source.place(file)}: {left_out.total():,} dialogs are left out, as their split, such as "
            f'"{min(left_out)[:80]}", is not train, validation or test.'
        )


def _dialog(raw: _Dialog, place: str) -> Dialog:
    check_turn_count(len(raw.turns), place)
    builder = DialogBuilder(raw.dialogue_id, place)
    for turn in raw.turns:
        if turn.speaker == "system":
            builder.add_system(turn.utterance)
        else:
            builder.add(
                turn.utterance, "user", None if turn.state is None else _label(turn.state), scored=True
            )
    dialog = builder.build()
    # ConvLab scores only the domains that a state lists: all of them in MultiWOZ, a dialog's own in SGD.
    domains = tuple(dict.fromkeys(domain for turn in raw.turns for domain in turn.state or ()))
    return replace(dialog, turns=tuple(replace(turn, domains=domains) for turn in dialog.turns))


def _label(state: dict[str, dict[str, str]]) -> Label:
    """An empty slot holds "", and | parts the spellings of one value."""
    frame = {
        service_slot(domain, slot): spellings
        for domain, slots in state.items()
        for slot, value in slots.items()
        if value and (spellings := tuple(filter(None, map(str.strip, value.split("|")))))
    }
    return Label(frame, alternatives=True)


def _ontology(source: CorpusFiles, file: str, tracked: dict[str, dict[str, str]]) -> Ontology:
    """Its domains are SGD's services in another shape, so they are read as a schema."""
    home = source.beside or source
    if files := home.named("ontology.json"):
        described = home.load(nearest(files, file), _Ontology)
    else:
        described = _Ontology({}, tracked)
        source.notes.append(f"{source.name}: with no ontology.json, every slot is read as text.")
    schema = []
    for name, slots in described.state.items():
        domain = described.domains.get(name, _Domain())
        listed = [_schema_slot(slot, domain.slots.get(slot, _Slot())) for slot in slots]
        schema.append({"service_name": name, "description": _first(domain.description), "slots": listed})
    if not any(described.state.values()):
        raise InputError(
            f"{source.name}: it has no dialog states, so there is nothing to track. Give another."
        )
    return parse_ontology(schema, source.name)


def _schema_slot(name: str, slot: _Slot) -> dict[str, object]:
    return {
        "name": name,
        "description": _first(slot.description),
        "is_categorical": slot.is_categorical,
        # A text slot's list is a sample of the whole corpus, so it would give test answers away.
        "possible_values": slot.possible_values if slot.is_categorical else [],
    }


def _first(descriptions: str) -> str:
    return descriptions.partition("|")[0].strip()
