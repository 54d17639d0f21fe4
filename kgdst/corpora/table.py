"""A user's own dialogs as a table, one row a turn."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import TypeVar

from kgdst.corpora.assembly import (
    ONTOLOGY_FILES,
    SPEAKERS,
    SPLIT_NAMES,
    Splits,
    check_turn_count,
    find_ontology,
    gather_splits,
    split_of,
    typed_ontology,
)
from kgdst.corpora.ontology import SUFFIXES, decode_ontology
from kgdst.corpora.ontology.domains import with_domains
from kgdst.corpora.sheet import Sheet, open_sheets, write_rows
from kgdst.corpora.source import CorpusFiles
from kgdst.corpora.spelling import Speller, name_key, slot_key
from kgdst.corpora.state_text import format_state, parse_state
from kgdst.corpora.typed_values import standard_value
from kgdst.dialog import Dialog, Frame, Label, Turn, begins_sub_dialog, scored_turns
from kgdst.errors import InputError
from kgdst.ontology import DONTCARE, ONLY_TOPIC, Ontology

REQUIRED = ("dialog", "speaker", "text", "state")
OPTIONAL = ("topic", "split", "begins", "scored")
UNLABELLED = "?"

_USUAL_ONTOLOGIES = tuple(f"ontology{suffix}" for suffix in SUFFIXES)
_YES_NO = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_TEMPLATE = (
    ("1", "user", "I'd like some Thai food.", "food=thai", "train"),
    ("1", "system", "Which part of town?", "", "train"),
    ("1", "user", "The north, please.", "food=thai; area=north", "train"),
    ("2", "user", "Is there an Italian place in the south?", "food=italian; area=south", "train"),
    ("2", "system", "Yes. Shall I book a table?", "", "train"),
    ("2", "user", "No, any part of town will do.", "food=italian; area=dontcare", "train"),
    ("3", "user", "Somewhere in the north, please.", "area=north", "dev"),
    ("3", "system", "What would you like to eat?", "", "dev"),
    ("3", "user", "Italian.", "area=north; food=italian", "dev"),
    ("4", "user", "We want Thai food in the south.", "food=thai; area=south", "test"),
)

Meaning = TypeVar("Meaning")


@dataclass
class _Row:
    number: int
    turn: Turn
    state: Frame | None  # None if it is unlabelled
    marked: bool | None  # what its `scored` cell says

    @property
    def scored(self) -> bool:
        return self.turn.speaker == "user" if self.marked is None else self.marked


@dataclass
class _DialogRows:
    id: str
    split: str | None = None
    rows: list[_Row] = field(default_factory=list)


def read(
    source: CorpusFiles, files: Sequence[str], ontology: Ontology | None = None
) -> tuple[Ontology, Splits]:
    sheets = [
        (file, sheet)
        for file in files
        for sheet in open_sheets(source.read(file), source.place(file), REQUIRED, OPTIONAL)
    ]
    found: list[tuple[str, _DialogRows]] = []
    for file, sheet in sheets:
        dialogs = _read_sheet(sheet, source.notes)
        if len(sheets) > 1:
            named = split_of(sheet.title) or split_of(file)
        else:
            named = None if any(dialog.split for dialog in dialogs) else _lone_split(file, source)
        found += ((file, replace(dialog, split=dialog.split or named)) for dialog in dialogs)
        check_turn_count(sum(len(dialog.rows) for _, dialog in found), source.name)
    if ontology is None and source.beside:
        slots = {slot for _, dialog in found for row in dialog.rows for slot in row.state or ()}
        ontology = _ontology_beside(source, source.beside, slots)
    ontology = ontology or find_ontology(source, files[0])
    splits = gather_splits(source, ((file, rows.split, _dialog(rows, ontology)) for file, rows in found))
    train = splits.get("train") or [dialog for split in splits.values() for dialog in split]
    known = with_domains(ontology) if ontology else typed_ontology(train, source.name)
    if known is not ontology:
        source.notes.extend(_inferred(known, types=ontology is None))
    source.notes.extend(_ill_typed(known, [dialog for split in splits.values() for dialog in split]))
    return known, splits


def read_table(data: bytes, name: str, ontology: Ontology | None = None) -> tuple[Dialog, ...]:
    """The table's dialogs in order, with no splits. Unlike a corpus, it need not hold any label."""
    sheets = open_sheets(data, name, REQUIRED, OPTIONAL)
    dialogs = [_dialog(rows, ontology) for sheet in sheets for rows in _read_sheet(sheet, [])]
    return tuple(map(Speller(ontology or {}, dialogs).dialog, dialogs))


def write_table(dialogs: Iterable[Dialog], splits: Mapping[str, str] | None = None) -> str:
    """CSV that reads back as these dialogs; `splits` maps a dialog's id to its split.

    A table has no place for an n-best list or for other spellings of a value, so it keeps the first of each.
    """
    rows = []
    for dialog in dialogs:
        topic = None
        for turn, scored, label in zip(dialog.turns, dialog.scored, dialog.labels, strict=True):
            state = format_state(label.against({})) if label else UNLABELLED if scored else ""
            # The optional cells stay empty wherever the reader would assume the same.
            new_topic = begins_sub_dialog(replace(turn, begins=False), topic)
            topic = turn.topic or topic
            rows.append(
                {
                    "dialog": dialog.id,
                    "speaker": turn.speaker,
                    "text": turn.text,
                    "state": state,
                    "topic": turn.topic or "",
                    "split": (splits or {}).get(dialog.id, ""),
                    "begins": _unless(turn.begins, usual=new_topic),
                    "scored": _unless(scored, usual=turn.speaker == "user"),
                }
            )
    columns = [*REQUIRED, *(c for c in OPTIONAL if any(row[c] not in {"", ONLY_TOPIC} for row in rows))]
    return write_rows([columns, *([row[column] for column in columns] for row in rows)])


def table_template() -> str:
    """A small table to start from, which is itself a corpus."""
    return write_rows([(*REQUIRED, "split"), *_TEMPLATE])


def _inferred(ontology: Ontology, types: bool) -> Iterator[str]:
    specs = {slot: ontology.spec(slot) for slot in ontology.slots}
    if types and (
        typed := [f"{slot} ({spec.type})" for slot, spec in specs.items() if spec.type != "choice"]
    ):
        yield (
            f"Going by the labels, these slots have a type: {', '.join(typed)}. Any other is a choice among "
            "its labels' values. To say otherwise, put an ontology.yaml beside the table."
        )
    if domains := dict.fromkeys(spec.domain for spec in specs.values() if spec.domain):
        yield f"Going by the slots' names, the domains are: {', '.join(domains)}."


def _ill_typed(ontology: Ontology, dialogs: Sequence[Dialog]) -> Iterator[str]:
    """A label that is neither of its slot's type nor listed is one that no tracker can match."""
    speller, seen = Speller(ontology), set[str]()
    for dialog in dialogs:
        for turn in scored_turns(dialog):
            for slot, values in speller.frame(turn.label.frame).items():
                topic = str(speller.topic(turn.topic))
                kind, listed = ontology.spec(slot, topic).type, ontology.topics.get(topic, {}).get(slot, ())
                odd = (v for v in values if standard_value(kind, v) is None and v not in (*listed, DONTCARE))
                if slot not in seen and (value := next(odd, None)):
                    seen.add(slot)
                    yield f'Dialog {dialog.id} gives {slot} "{value[:80]}", which is not a {kind}.'


def _unless(flag: bool, usual: bool) -> str:
    return "" if flag == usual else "yes" if flag else "no"


def _lone_split(file: str, source: CorpusFiles) -> str | None:
    """A lone train.csv is still divided, as there would be nothing to score on."""
    split = split_of(PurePosixPath(file).name)
    if split in (None, "train"):
        return None
    source.notes.append(
        f"All of {source.place(file)} is the {split} split, going by its name. "
        "To train on it, rename it or add a split column."
    )
    return split


def _ontology_beside(table: CorpusFiles, folder: CorpusFiles, slots: set[str]) -> Ontology | None:
    """A lone table's folder may hold other work too, so an ontology must share a slot with the table."""
    fitting = {}
    for file in folder.named(*_USUAL_ONTOLOGIES) or folder.named(*ONTOLOGY_FILES):
        place = folder.place(file)
        try:
            ontology = decode_ontology(folder.peek(file), place)
        except InputError as error:
            if file.lower() in _USUAL_ONTOLOGIES:
                raise
            table.notes.append(f"{error} It is not used.")
            continue
        if not slots or set(map(slot_key, slots)) & set(map(slot_key, ontology.slots)):
            fitting[file] = ontology
        else:
            table.notes.append(f"{place} is not used, as it has none of the table's slots.")
    if len(fitting) > 1:
        raise InputError(
            f"{table.name}: {' and '.join(fitting)} lie beside it, and each could be its ontology. "
            "Let just one be named ontology.json or ontology.yaml, or choose one with --ontology."
        )
    for file in fitting:
        folder.used.add(file)
        table.notes.append(f"The ontology is {folder.place(file)}.")
    return next(iter(fitting.values()), None)


def _read_sheet(sheet: Sheet, notes: list[str]) -> list[_DialogRows]:
    dialogs: dict[str, _DialogRows] = {}
    dialog = None
    for count, (number, cells) in enumerate(sheet.rows, 1):
        check_turn_count(count, sheet.place)
        try:
            key = _id_key(cells["dialog"])
            # An empty id continues the dialog above, as a merged cell does.
            if key and (dialog is None or key != _id_key(dialog.id)):
                _check_new_id(key, dialogs)
                dialog = dialogs[key] = _DialogRows(cells["dialog"])
            if dialog is None:
                raise InputError("the dialog cell is empty. Give the dialog a name or a number.")
            _add(dialog, number, cells)
        except InputError as error:
            raise InputError(f"{sheet.place}, row {number}: {error}") from error
    if not dialogs:
        raise InputError(f"{sheet.place}: the table has no rows under its header. Add one row a turn.")
    if not any(row.turn.text for dialog in dialogs.values() for row in dialog.rows):
        raise InputError(f"{sheet.place}: the text column is empty. Write each turn's words in it.")
    _settle_system_states(list(dialogs.values()), sheet.place, notes)
    return list(dialogs.values())


def _id_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("’", "'").removesuffix(".")


def _check_new_id(key: str, earlier: dict[str, _DialogRows]) -> None:
    """Letter case tells generated ids apart, such as aB3 and Ab3. In a typed name it may be a slip."""
    if key in earlier:
        raise InputError(
            f"dialog {key[:80]} comes again after other dialogs. "
            "Keep its rows together, or give this one its own id."
        )
    above = next(reversed(earlier), "")
    if {key, above} <= {key.lower(), key.upper(), key.capitalize(), key.title()}:
        raise InputError(
            f"dialog {key[:80]} follows dialog {above[:80]}, and only their letter case differs. "
            "Spell them alike if they are one dialog, or rename one."
        )


def _add(dialog: _DialogRows, number: int, cells: Mapping[str, str]) -> None:
    state = None if cells["state"] == UNLABELLED else parse_state(cells["state"])
    speaker = _choice(cells, "speaker", SPEAKERS, "user or system")
    if speaker is None:
        raise InputError("the speaker cell is empty. Write user or system, or remove the row.")
    split = _choice(cells, "split", SPLIT_NAMES, "train, dev or test")
    if split and dialog.split and split != dialog.split:
        raise InputError(f"dialog {dialog.id} is in both {dialog.split} and {split}. Keep it in one split.")
    dialog.split = dialog.split or split
    before = dialog.rows[-1].turn.topic if dialog.rows else None
    topic = " ".join(cells.get("topic", "").split()) or before
    begins, scored = (_choice(cells, column, _YES_NO, "yes or no") for column in ("begins", "scored"))
    if begins is None:
        begins = before is not None and name_key(str(topic)) != name_key(before)
    dialog.rows.append(_Row(number, Turn(cells["text"], speaker, topic, begins), state, scored))


def _choice(
    cells: Mapping[str, str], column: str, choices: Mapping[str, Meaning], mend: str
) -> Meaning | None:
    cell = cells.get(column, "")
    if cell and name_key(cell) not in choices:
        raise InputError(f'the {column} cell says "{cell[:80]}". Write {mend}.')
    return choices.get(name_key(cell))


def _settle_system_states(dialogs: Sequence[_DialogRows], place: str, notes: list[str]) -> None:
    """Some tables, as MultiWOZ's first files did, put the state of a user's turn on the system's reply."""

    def is_reply(row: _Row) -> bool:
        return row.turn.speaker == "system" and row.marked is None and not row.turn.begins

    exchanges = [
        (row, list(takewhile(is_reply, map(rows.__getitem__, range(position + 1, len(rows))))))
        for rows in (dialog.rows for dialog in dialogs)
        for position, row in enumerate(rows)
        if row.scored
    ]
    stated = [(row, reply) for row, replies in exchanges for reply in replies if reply.state]
    if stated and not any(row.state for row, _ in exchanges):
        notes.append(
            f"{place}: the states are on the system's rows, so each labels the user's turn above it."
        )
        for row, replies in exchanges:
            first = replies[0].state if replies else None
            row.state = next((reply.state for reply in replies if reply.state), first)
    elif doubtful := [(row, reply) for row, reply in stated if row.state == {}]:
        row, reply = doubtful[0]
        raise InputError(
            f"{place}, row {reply.number}: the system's row has a state, but the user's row {row.number} has "
            "none. Move the state to the user's row or, if the system's turn brought it, add a column "
            '"scored" that says yes or no for this row.'
        )
    elif differing := [reply for row, reply in stated if reply.state != row.state]:
        notes.append(
            f"{place}: states on the system's rows, as on row {differing[0].number}, are not used. "
            'To use them, add a column "scored" that says yes for those rows.'
        )


def _dialog(dialog: _DialogRows, ontology: Ontology | None) -> Dialog:
    """Each turn gets a topic if there can be no doubt about it."""
    rows = dialog.rows
    named = (row.turn.topic for row in rows if row.turn.topic)
    first = next(named, ontology.only_topic if ontology else ONLY_TOPIC)
    return Dialog(
        dialog.id,
        tuple(replace(row.turn, topic=row.turn.topic or first) for row in rows),
        tuple(row.scored for row in rows),
        tuple(Label(row.state) if row.scored and row.state is not None else None for row in rows),
    )
