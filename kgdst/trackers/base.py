"""What every tracker is and gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from kgdst.dialog import Frame, Turn, make_frame
from kgdst.ontology import Ontology

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from kgdst.linking.dialog_graph import DialogGraph


@dataclass(frozen=True)
class Hop:
    """One edge of an explanation, in walking order. `source` and `target` are node ids."""

    source: str
    relation: str
    target: str
    label: str  # the target's
    backward: bool = False  # the relation is stated from `target` to `source`

    def __str__(self) -> str:
        arrow = f"<-({self.relation})-" if self.backward else f"-({self.relation})->"
        return f"{arrow} {self.label}"


@dataclass(frozen=True)
class Evidence:
    """Why a value is in the frame."""

    turn: int  # counted from 0 over both speakers
    words: str
    path: tuple[Hop, ...] = ()  # from the words' node to the value's

    def __str__(self) -> str:
        return " ".join([self.words, *map(str, self.path)])


@dataclass(frozen=True)
class Belief:
    slot: str
    value: str
    confidence: float
    evidence: Evidence | None = None
    details: Mapping[str, str] = field(
        default_factory=dict, hash=False
    )  # its "qid" or "date"; "listed": "no"


@dataclass(frozen=True)
class State:
    """The tracker's answer after one turn."""

    topic: str | None
    beliefs: tuple[Belief, ...] = ()
    begins: bool = False  # this turn started a sub-dialog
    unresolved: tuple[str, ...] = ()  # its words that Wikidata could not be asked about

    @property
    def frame(self) -> Frame:
        return make_frame((belief.slot, belief.value) for belief in self.beliefs)


class Session(Protocol):
    """One sub-dialog being tracked. It is handed a turn at a time, so it cannot look ahead."""

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        """The whole frame after this turn, which is number `index` of the dialog.

        `turn.topic` is one of the ontology's topics, and the same throughout a session.
        """


class Tracker(Protocol):
    """Holds no dialog state, so one tracker can serve many threads."""

    @property
    def name(self) -> str: ...

    @property
    def ontology(self) -> Ontology: ...

    @property
    def preset(self) -> str | None:
        """The graph preset that it reads, or None if it needs no knowledge."""

    @property
    def threshold(self) -> float:
        """Its own τ."""

    def start(self, graph: DialogGraph, threshold: float) -> Session:
        """Begin a sub-dialog. `graph` hears each turn before the session does, and works only when asked."""


@runtime_checkable
class Trained(Tracker, Protocol):
    """A tracker that can be kept in a model file. Its module's `restore` takes the two parts back."""

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        """Plain JSON settings, and arrays."""


@dataclass(frozen=True, eq=False)
class Model:
    """A trained tracker, with what every training records. It stands in for the tracker in all else."""

    tracker: Trained
    graph: bool = True  # False if it was trained without the graph, and so must run without it
    topic_words: Mapping[str, Sequence[float]] = field(default_factory=dict, repr=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "tracker"), name)


def uses_graph(tracker: Tracker) -> bool:
    return tracker.graph if isinstance(tracker, Model) else True


def is_tracked(turn: Turn, ontology: Ontology) -> bool:
    """Whether a turn can change the frame. The others are only context."""
    return turn.speaker == "user" or ontology.both_speakers
