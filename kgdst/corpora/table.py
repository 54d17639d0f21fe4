"""A user's own dialogs as a table, one row a turn."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from kgdst.corpora.assembly import (
    SPEAKERS,
    SPLIT_NAMES,
    Splits,
    check_turn_count,
    find_ontology,
    gather_splits,
    ontology_from_labels,
    split_of,
)
from kgdst.corpora.sheet import read_rows, write_rows
from kgdst.corpora.source import Source
from kgdst.corpora.state_text import format_state, parse_state
from kgdst.dialog import Dialog, Frame, Label, Turn, make_frame
from kgdst.errors import InputError
from kgdst.ontology import ONLY_TOPIC, Ontology

REQUIRED = ("dialog", "speaker", "text", "state")
OPTIONAL = ("topic", "split", "begins", "scored")
UNLABELLED = "?"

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

Choice = TypeVar("Choice")


@dataclass
class _Draft:
    """A dialog as far as it has been read."""

    id: str
    file: str
    split: str | None = None
    entries: list[tuple[Turn, bool, Frame | None]] = field(default_factory=list)


def read(source: Source, files: Sequence[str], ontology: Ontology | None = None) -> tuple[Ontology, Splits]:
    ontology = ontology or find_ontology(source, files[0])
    drafts: list[_Draft] = []
    for file in files:
        drafts += _drafts(source.read(file), source.place(file), file)
        check_turn_count(sum(len(draft.entries) for draft in drafts), source.name)
    dialogs = list(_finish(drafts, ontology))
    # One table's name says nothing about its rows, but train.csv beside test.csv does.
    named = [draft.split or (split_of(draft.file) if len(files) > 1 else None) for draft in drafts]
    splits = gather_splits(source, zip((draft.file for draft in drafts), named, dialogs, strict=True))
    return ontology or ontology_from_labels(splits.get("train", dialogs), source.name), splits


def read_table(data: bytes, name: str, ontology: Ontology | None = None) -> tuple[Dialog, ...]:
    """The table's dialogs in order, with no splits. Unlike a corpus, it need not hold any label."""
    return tuple(_finish(_drafts(data, name, name), ontology))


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
            new_topic = topic is not None and turn.topic not in {None, topic}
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


def _unless(flag: bool, usual: bool) -> str:
    return "" if flag == usual else "yes" if flag else "no"


def _drafts(data: bytes, name: str, file: str) -> list[_Draft]:
    drafts: dict[str, _Draft] = {}
    draft = None
    for count, (number, row) in enumerate(read_rows(data, name, REQUIRED, OPTIONAL), 1):
        check_turn_count(count, name)
        try:
            # An empty id continues the dialog above, as a merged cell does.
            if row["dialog"] and (draft is None or _fold(row["dialog"]) != _fold(draft.id)):
                if _fold(row["dialog"]) in drafts:
                    raise InputError(
                        f"dialog {row['dialog'][:80]} comes again after other dialogs. "
                        "Keep its rows together, or give this one its own id."
                    )
                draft = drafts[_fold(row["dialog"])] = _Draft(row["dialog"], file)
            if draft is None:
                raise InputError("the dialog cell is empty. Give the dialog a name or a number.")
            _add(draft, row, None if row["state"] == UNLABELLED else parse_state(row["state"]))
        except InputError as error:
            raise InputError(f"{name}, row {number}: {error}") from error
    if not drafts:
        raise InputError(f"{name}: the table has no rows under its header. Add one row a turn.")
    if not any(turn.text for draft in drafts.values() for turn, _, _ in draft.entries):
        raise InputError(f"{name}: the text column is empty. Write each turn's words in it.")
    return list(drafts.values())


def _add(draft: _Draft, row: Mapping[str, str], state: Frame | None) -> None:
    speaker = _choice(row, "speaker", SPEAKERS, "user or system")
    if speaker is None:
        raise InputError("the speaker cell is empty. Write user or system, or remove the row.")
    split = _choice(row, "split", SPLIT_NAMES, "train, dev or test")
    if split and draft.split and split != draft.split:
        raise InputError(f"dialog {draft.id} is in both {draft.split} and {split}. Keep it in one split.")
    draft.split = draft.split or split
    before = draft.entries[-1][0].topic if draft.entries else None
    topic = " ".join(row.get("topic", "").split()) or before
    begins, scored = (_choice(row, column, _YES_NO, "yes or no") for column in ("begins", "scored"))
    if begins is None:
        begins = before is not None and _fold(str(topic)) != _fold(before)
    if scored is None:
        scored = speaker == "user"
    draft.entries.append((Turn(row["text"], speaker, topic, begins), scored, state if scored else None))


def _choice(row: Mapping[str, str], column: str, choices: Mapping[str, Choice], mend: str) -> Choice | None:
    cell = row.get(column, "")
    if cell and _fold(cell) not in choices:
        raise InputError(f'the {column} cell says "{cell[:80]}". Write {mend}.')
    return choices.get(_fold(cell))


def _finish(drafts: Sequence[_Draft], ontology: Ontology | None) -> Iterator[Dialog]:
    """Give each name one spelling, and each turn a topic if there can be no doubt about it."""
    spell = _spellings(drafts, ontology)
    topics = list(ontology.topics) if ontology else [ONLY_TOPIC]
    for draft in drafts:
        named = (turn.topic for turn, _, _ in draft.entries if turn.topic)
        first = next(named, topics[0] if len(topics) == 1 else None)
        turns, labels = [], []
        for turn, _, state in draft.entries:
            topic = turn.topic or first
            turns.append(replace(turn, topic=topic and spell.get(("topic", topic), topic)))
            pairs = (
                (spell["slot", slot], spell[f"value of {_fold(slot)}", value])
                for slot, values in (state or {}).items()
                for value in values
            )
            labels.append(None if state is None else Label(make_frame(pairs)))
        yield Dialog(draft.id, tuple(turns), tuple(scored for _, scored, _ in draft.entries), tuple(labels))


def _spellings(drafts: Sequence[_Draft], ontology: Ontology | None) -> dict[tuple[str, str], str]:
    """Names that fold alike are one name: the ontology's spelling, else the commonest."""

    def names(topic: str | None, frame: Frame) -> Iterator[tuple[str, str]]:
        if topic:
            yield "topic", topic
        for slot, values in frame.items():
            yield "slot", slot
            yield from ((f"value of {_fold(slot)}", value) for value in values)

    used = Counter(
        name
        for draft in drafts
        for turn, _, state in draft.entries
        for name in names(turn.topic, state or {})
    )
    listed = [
        name for topic, slots in (ontology.topics if ontology else {}).items() for name in names(topic, slots)
    ]
    chosen: dict[tuple[str, str], str] = {}
    for kind, name in (*listed, *(name for name, _ in used.most_common())):
        chosen.setdefault((kind, _fold(name)), name)
    return {(kind, name): chosen[kind, _fold(name)] for kind, name in used} | {key: key[1] for key in listed}


@lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    """A name without what typing and autocorrection vary.

    >>> _fold("Joe’s.") == _fold("JOE'S")
    True
    """
    return unicodedata.normalize("NFKC", name).casefold().replace("’", "'").removesuffix(".")
