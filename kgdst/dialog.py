"""Turns, dialogs, frames and corpora: plain frozen data."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from kgdst.errors import InputError
from kgdst.ontology import ONLY_TOPIC, Ontology, value_key

Frame: TypeAlias = Mapping[str, tuple[str, ...]]
"""The dialog state: each filled slot with its values."""

Speaker: TypeAlias = Literal["user", "system"]

SPLITS = ("train", "dev", "test")
MAX_TURN_LENGTH = 2000

_SPEAKER_PREFIX = re.compile(r"\s*(?:(?P<system>system|guide)|user|tourist)\s*:\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Turn:
    """One utterance, holding only what a tracker may see."""

    text: str
    speaker: Speaker = "user"
    topic: str | None = None  # None leaves the topic to be found
    begins: bool = False  # starts a sub-dialog, which empties the frame
    hypotheses: tuple[tuple[str, float], ...] = ()  # ASR n-best with probabilities; `text` is the first
    domains: tuple[str, ...] = ()  # those whose slots the dialog may fill; empty leaves all open

    def __post_init__(self) -> None:
        if len(self.text) > MAX_TURN_LENGTH:
            raise InputError(
                f"This turn has {len(self.text):,} characters and the limit is {MAX_TURN_LENGTH:,}. "
                "Split it into shorter turns."
            )

    @classmethod
    def parse(cls, line: str, speaker: Speaker = "user") -> "Turn":
        """Read a typed line, which is `speaker`'s unless it names its own.

        >>> Turn.parse("Guide: Try the laksa.").speaker
        'system'
        """
        prefix = _SPEAKER_PREFIX.match(line)
        if prefix is None:
            return cls(line.strip(), speaker)
        return cls(line[prefix.end() :].strip(), "system" if prefix["system"] else "user")


@dataclass(frozen=True)
class Label:
    """The gold frame of a scored turn."""

    frame: Frame
    alternatives: bool = False  # a slot lists spellings of one value, and any of them is right
    written: Frame | None = None  # the file's own spelling, if not the ontology's: official scorers go by it
    services: tuple[str, ...] = ()  # those that SGD annotates at this turn; the rest are carried over

    @property
    def size(self) -> int:
        """How many (slot, value) pairs a right frame has."""
        return len(frame_keys(self.against({})))

    @property
    def as_written(self) -> Frame:
        return self.written or self.frame

    def choices(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each gold value, as its slot and the spellings that are right for it."""
        if self.alternatives:
            return list(self.frame.items())
        return [(slot, (value,)) for slot, values in self.frame.items() for value in values]

    def against(self, predicted: Frame) -> Frame:
        """The gold frame, in the prediction's spelling wherever that is an accepted one.

        >>> Label({"time": ("5 pm", "17:00")}, alternatives=True).against({"time": ("17:00",)})
        {'time': ('17:00',)}
        """
        if not self.alternatives:
            return self.frame
        gold = {}
        for slot, spellings in self.frame.items():
            accepted = (v for v in predicted.get(slot, ()) if value_key(v) in map(value_key, spellings))
            gold[slot] = (next(accepted, spellings[0]),)
        return gold


@dataclass(frozen=True)
class Dialog:
    """Turns and, apart from them so that no tracker sees it, what they are scored against."""

    id: str
    turns: tuple[Turn, ...]
    scored: tuple[bool, ...]  # per turn: whether a tracker owes a frame there
    labels: tuple[Label | None, ...]  # per turn: None if not scored, or if not labelled
    indices: tuple[int, ...] = ()  # per turn: DSTC4's utter_index, if that is not the turn's position


@dataclass(frozen=True)
class ServiceSchema:
    """What SGD's official scorer needs to know of a service, whatever ontology a tracker is given."""

    slots: Mapping[str, str]  # our name for each -> the schema's
    categorical: frozenset[str]  # by our names
    seen: bool | None  # whether the train split's schema has it; None if there is no such schema


@dataclass(frozen=True)
class Corpus:
    name: str
    format: str
    ontology: Ontology
    splits: Mapping[str, tuple[Dialog, ...]]
    files: tuple[Path, ...] = ()  # that it was read from, and that no output may replace
    notes: tuple[str, ...] = ()  # what its reader had to assume, for the user
    services: Mapping[str, ServiceSchema] = field(default_factory=dict)  # of a corpus with a schema.json

    def split(self, name: str) -> tuple[Dialog, ...]:
        if not self.splits.get(name):
            present = ", ".join(split for split, dialogs in self.splits.items() if dialogs)
            raise InputError(f'{self.name} has no "{name}" split. Choose one of: {present}.')
        return self.splits[name]


class SubDialog(NamedTuple):
    """A run of turns that share a topic and a frame."""

    topic: str | None  # None if no turn of it names one
    positions: range  # of its turns in the dialog


class ScoredTurn(NamedTuple):
    position: int  # in the dialog
    topic: str
    label: Label
    last: bool  # of its sub-dialog, so it counts on schedule 2 as well


def begins_sub_dialog(turn: Turn, topic: str | None) -> bool:
    """Whether a turn ends the sub-dialog on `topic`, because it is so marked or is on another topic.

    A missing topic is no change: the turn keeps the sub-dialog's, or the sub-dialog takes the turn's.

    >>> [begins_sub_dialog(Turn("", topic=topic), "FOOD") for topic in ("FOOD", None, "SHOPPING")]
    [False, False, True]
    """
    return turn.begins or (topic is not None and turn.topic not in (None, topic))


def sub_dialogs(turns: Iterable[Turn], ontology: Ontology | None = None) -> list[SubDialog]:
    """Cut a dialog into sub-dialogs. If the ontology has only one topic, a turn need not name it."""
    only = ontology.only_topic if ontology else None
    found: list[SubDialog] = []
    for position, turn in enumerate(turns):
        topic, start = turn.topic or only, position
        if found and not begins_sub_dialog(turn, found[-1].topic):
            current = found.pop()
            topic, start = current.topic or topic, current.positions.start
        found.append(SubDialog(topic, range(start, position + 1)))
    return found


def scored_turns(dialog: Dialog) -> list[ScoredTurn]:
    """The turns that have a label."""
    topics = [part.topic or ONLY_TOPIC for part in sub_dialogs(dialog.turns) for _ in part.positions]
    found, last = [], True
    for position in reversed(range(len(dialog.turns))):
        if label := dialog.labels[position]:
            found.append(ScoredTurn(position, topics[position], label, last))
            last = False
        # The official scorer ends a sub-dialog only at a mark, even if unscored talk has interrupted it.
        last |= dialog.turns[position].begins
    return found[::-1]


def make_frame(pairs: Iterable[tuple[str, str]]) -> Frame:
    """Gather (slot, value) pairs, keeping their order and dropping repeats."""
    slots: dict[str, dict[str, None]] = {}
    for slot, value in pairs:
        slots.setdefault(slot, {})[value] = None
    return {slot: tuple(values) for slot, values in slots.items()}


def frame_pairs(frame: Frame) -> set[tuple[str, str]]:
    return {(slot, value) for slot, values in frame.items() for value in values}


def frame_keys(frame: Frame) -> set[tuple[str, str]]:
    """The pairs as they are compared, with no regard to how a value is spelled."""
    return {(slot, value_key(value)) for slot, values in frame.items() for value in values}


@dataclass(frozen=True)
class Progress:
    """How far a long job has come. A `Report` may raise to cancel the job."""

    stage: str
    done: int
    total: int
    figures: Mapping[str, float] = field(default_factory=dict)  # such as an epoch's loss and dev scores


Report: TypeAlias = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The report that tells nobody."""
