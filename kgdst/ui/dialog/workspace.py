"""One browser tab's dialog, and all that a visitor can do to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import streamlit as st

from kgdst.dialog import Frame, Turn
from kgdst.errors import InputError, KgdstError
from kgdst.linking.presets import Edits
from kgdst.ontology import Fact, Ontology
from kgdst.ui import shell
from kgdst.ui.dialog.background import BackgroundTracking
from kgdst.ui.dialog.corrections import Correction, match_gold
from kgdst.ui.dialog.history import History, Step, Work, with_own_graph
from kgdst.ui.dialog.replay import Replay, Setup
from kgdst.ui.dialog.saved import DEFAULT_TRACKER, MAX_TURNS

CHAT = "chat"
"""The place for a message that belongs to no other control."""


class Message(NamedTuple):
    text: str
    is_problem: bool


@dataclass
class Workspace:
    history: History

    viewing: int | None = None  # an earlier turn; None follows the last
    editing: int | None = None
    node: str | None = None  # the one being inspected
    lit: tuple[int, str, str] | None = None  # the side, slot and value whose path is lit
    messages: dict[str, Message] = field(default_factory=dict)  # by place; shown until the next action
    expected: tuple[str, Sequence[Frame]] | None = None  # what happened, and the frames from before it
    uploads: int = 0  # how many files were received

    sides: list[BackgroundTracking] = field(default_factory=list)  # the tracker's, and any compared with it
    replay: Replay | None = None  # the tracker's, as last shown

    @property
    def work(self) -> Work:
        return self.history.work

    @property
    def index(self) -> int:
        """The turn on show, or -1 for none."""
        if self.viewing is not None:
            return self.viewing
        return -1 if self.work.new_sub_dialog else len(self.work.turns) - 1

    def track(self, setups: Sequence[Setup]) -> list[Replay]:
        """Bring the dialog up to date under each setup."""
        self.sides = [*self.sides, *(BackgroundTracking() for _ in setups)][: len(setups)]
        for side, setup in zip(self.sides, setups, strict=True):
            side.start(setup, self.work.turns)
        replays = [side.replay() for side in self.sides]
        self.replay, work = replays[0], self.work
        if work.gold and not self.replay.provisional:
            ontology = self.replay.setup.tracker.ontology
            self.amend(
                corrections=match_gold(self.replay.states, work.corrections, ontology, work.gold), gold={}
            )
        return replays

    def tell(self, text: str, place: str = CHAT, *, is_problem: bool = True) -> None:
        """A problem is never covered by a later message."""
        if (earlier := self.messages.get(place)) and earlier.is_problem and text not in earlier.text:
            text, is_problem = f"{earlier.text} {text}", True
        self.messages[place] = Message(text, is_problem)

    @contextmanager
    def telling(self, place: str = CHAT) -> Iterator[None]:
        """Turn an error that was written for the user into a message."""
        try:
            yield
        except KgdstError as error:
            self.tell(str(error), place)

    def show_message(self, place: str) -> None:
        if message := self.messages.get(place):
            (shell.problem if message.is_problem else shell.note)(message.text)

    def amend(self, **changes: Any) -> None:
        """Change the work's fields, with no step for Undo."""
        if (work := replace(self.work, **changes)) != self.work:
            self.history = self.history.amended(work)

    def open(self, work: Work) -> None:
        """Put other work in the place of this."""
        if self.work.turns and not self.work.preview:
            self.tell("Undo brings back the dialog that was here.", is_problem=False)
        self._go(self.history.then(Step(work, replaces=True)))

    def with_turns(self, turns: Sequence[Turn]) -> Work:
        """Another dialog, under the same ontology and settings."""
        work = self.work
        return Work(tuple(turns), ontology=work.ontology, tracker=work.tracker, tuning=work.tuning)

    def clear(self) -> None:
        self.open(self.with_turns(()))

    def use_ontology(self, ontology: Ontology) -> None:
        """Track the same turns and graph with another ontology, in which their topics mean nothing."""
        ontology = with_own_graph(ontology, ontology.facts or self.work.ontology.facts)
        turns = () if self.work.preview else tuple(replace(turn, topic=None) for turn in self.work.turns)
        work = replace(self.work, turns=turns, preview=False).under(ontology, DEFAULT_TRACKER)
        self._go(self.history.then(Step(work, replaces=True)))

    def use_graph(self, facts: tuple[Fact, ...]) -> None:
        """Track the same turns with these facts in place of the user's earlier ones."""
        if self.work.turns:
            self._compare("The graph")
        work = replace(self.work, ontology=with_own_graph(self.work.ontology, facts))
        self._go(self.history.then(Step(work, replaces=True)))

    def move(self, by: int) -> None:
        """Undo is -1 and Redo +1."""
        self._go(self.history.moved(by))

    def say(self, turn: Turn) -> None:
        turns = () if self.work.preview else self.work.turns
        if len(turns) >= MAX_TURNS:
            raise InputError(f"A dialog may have {MAX_TURNS:,} turns. Save this one, then clear it.")
        turns += (replace(turn, begins=self.work.new_sub_dialog),)
        work = self.with_turns(turns) if self.work.preview else replace(self.work, turns=turns)
        self._go(self.history.then(Step(replace(work, new_sub_dialog=False))))

    def begin_sub_dialog(self) -> None:
        self._go(self._after(new_sub_dialog=True))

    def view(self, index: int) -> None:
        last = index >= len(self.work.turns) - 1 and not self.work.new_sub_dialog
        self.viewing = None if last else max(0, index)

    def edit(self, index: int, turn: Turn) -> None:
        self._compare("Your edit")
        turns = self.work.turns
        self._go(self._after(turns=(*turns[:index], turn, *turns[index + 1 :])))

    def delete(self, index: int) -> None:
        """Take out a turn, with its corrections."""
        turns = list(self.work.turns)
        if turns.pop(index).begins and index < len(turns):
            turns[index] = replace(turns[index], begins=True)
        corrections = (
            replace(c, turn=c.turn - (c.turn > index)) for c in self.work.corrections if c.turn != index
        )
        gold = {turn - (turn > index): frame for turn, frame in self.work.gold.items() if turn != index}
        self._go(self._after(turns=tuple(turns), corrections=tuple(corrections), gold=gold))

    def override_topic(self, topic: str | None) -> None:
        """Set the topic of the last sub-dialog, or with None let it be found again."""
        turns = self.work.turns
        if self.replay and self.replay.turns and not self.work.new_sub_dialog:
            start = self.replay.start_of(len(self.replay.turns) - 1)
            turns = (*turns[:start], *(replace(turn, topic=topic) for turn in turns[start:]))
            self.history = self._after(turns=turns, preview=self.work.preview)

    def edit_graph(self, edits: Edits) -> None:
        self._compare("Your change to the graph")
        self.history = self._after(edits=edits, preview=self.work.preview)

    def set_corrections(self, corrections: Sequence[Correction]) -> None:
        self.history = self._after(corrections=tuple(corrections))

    def _after(self, *, preview: bool = False, **changes: Any) -> History:
        return self.history.then(Step(replace(self.work, preview=preview, **changes)))

    def _compare(self, cause: str) -> None:
        self.expected = (cause, [state.frame for state in self.replay.states] if self.replay else [])

    def _go(self, history: History) -> None:
        """Move to other turns, of which nothing is singled out yet."""
        self.history = history
        self.viewing = self.editing = self.node = self.lit = None
        st.query_params.pop("example", None)
