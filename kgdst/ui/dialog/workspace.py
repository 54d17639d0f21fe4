"""One visitor's dialog, and all that they can do to it. It lives in their session and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import streamlit as st

from kgdst.corpora.ontology import default_ontology
from kgdst.dialog import Frame, Turn
from kgdst.errors import InputError
from kgdst.linking.presets import Edits
from kgdst.ontology import Ontology
from kgdst.ui.dialog.replay import Replay, Setup
from kgdst.ui.dialog.saved import MAX_TURNS, examples


@dataclass
class Workspace:
    turns: list[Turn] = field(default_factory=list)
    corrections: dict[int, Frame] = field(default_factory=dict)
    edits: Edits = field(default_factory=Edits)
    ontology: Ontology = field(default_factory=default_ontology)  # for trackers that need no training
    model: Path | None = None  # one that another page handed over
    preview: bool = False  # the turns are an example that the first typed turn replaces
    new_part: bool = False  # the next turn begins a sub-dialog

    viewing: int | None = None  # an earlier turn; None follows the last
    editing: int | None = None
    node: str | None = None  # the one being inspected
    lit: tuple[int, str, str] | None = None  # the side, slot and value whose path is lit
    problem: str | None = None  # shown once
    expected: tuple[str, Sequence[Frame]] | None = None  # what happened, and the frames from before it

    replay: Replay | None = None
    rival: Replay | None = None

    @property
    def index(self) -> int:
        """The turn on show, or -1 for none."""
        return self.viewing if self.viewing is not None else -1 if self.new_part else len(self.turns) - 1

    def track(self, setup: Setup, rival: Setup | None) -> tuple[Replay, Replay | None]:
        """Bring the tracked dialog, and any that it is compared with, up to date."""
        self.replay = Replay.follow(self.replay, setup, self.turns)
        self.rival = rival and Replay.follow(self.rival, rival, self.turns)
        return self.replay, self.rival

    def load(self, turns: Sequence[Turn], *, preview: bool = False) -> None:
        self.turns, self.corrections, self.edits, self.preview = list(turns[:MAX_TURNS]), {}, Edits(), preview
        self.new_part = False
        self._changed()

    def play(self, title: str) -> None:
        self.load(examples()[title])
        st.query_params["example"] = title

    def say(self, turn: Turn) -> None:
        if self.preview:
            self.load(())
        if len(self.turns) >= MAX_TURNS:
            raise InputError(f"A dialog may have {MAX_TURNS:,} turns. Save this one, then clear it.")
        self.turns.append(replace(turn, begins=self.new_part))
        self.new_part = False
        self._changed()

    def undo(self) -> None:
        if self.new_part:
            self.new_part = False
        elif self.turns:
            self.turns.pop()
            self.corrections.pop(len(self.turns), None)
        self._changed()

    def begin_part(self) -> None:
        self.new_part = True
        self._changed()

    def view(self, index: int) -> None:
        self.viewing = None if index >= len(self.turns) - 1 and not self.new_part else max(0, index)

    def edit(self, index: int, turn: Turn) -> None:
        self._compare("Your edit")
        self.turns[index], self.preview = turn, False
        self._changed()

    def override_topic(self, topic: str | None) -> None:
        """Set the topic of the last sub-dialog, or with None let it be found again."""
        if self.replay and self.turns and not self.new_part:
            start = self.replay.start_of(len(self.turns) - 1)
            self.turns[start:] = [replace(turn, topic=topic) for turn in self.turns[start:]]

    def forget_topics(self) -> None:
        """Topics that were set for one ontology mean nothing in another."""
        self.turns = [replace(turn, topic=None) for turn in self.turns]

    def amend_graph(self, edits: Edits) -> None:
        self._compare("Your change to the graph")
        self.edits = edits

    def _compare(self, cause: str) -> None:
        self.expected = (cause, [state.frame for state in self.replay.states] if self.replay else [])

    def _changed(self) -> None:
        self.viewing = self.editing = self.node = self.lit = None
        st.query_params.pop("example", None)
