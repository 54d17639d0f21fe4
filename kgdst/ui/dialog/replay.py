"""Keeping a tracked dialog in step with a list of turns that grows, shrinks and is edited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kgdst.dialog import Dialog, Frame, Label, Turn, frame_pairs, make_frame
from kgdst.linking.dialog_graph import DialogGraph, NodeScores
from kgdst.linking.linker import Reading
from kgdst.linking.presets import Edits, Tuning
from kgdst.settings import Settings
from kgdst.trackers.base import State, Tracker
from kgdst.trackers.conversation import Conversation
from kgdst.wikidata.knowledge import Knowledge


class Setup(NamedTuple):
    """All that frames depend on, besides the turns."""

    tracker: Tracker
    settings: Settings
    tuning: Tuning
    edits: Edits


class Replay:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.conversation = Conversation(setup.tracker, Knowledge(setup.settings), setup.tuning, setup.edits)
        self.turns: list[Turn] = []
        self.readings: list[Reading] = []

    @classmethod
    def follow(cls, previous: "Replay | None", setup: Setup, turns: Sequence[Turn]) -> "Replay":
        """Go on from `previous` if only turns were added since; else track the dialog anew."""
        if (
            previous is None
            or previous.setup != setup
            or previous.turns != list(turns[: len(previous.turns)])
        ):
            previous = cls(setup)
        for turn in turns[len(previous.turns) :]:
            previous.conversation.say(turn)
            previous.turns.append(turn)
            previous.readings.append(previous.conversation.graph.reading())
        return previous

    @property
    def states(self) -> list[State]:
        return self.conversation.states

    def start_of(self, index: int) -> int:
        """The first turn of the sub-dialog that a turn is in."""
        return next(i for i in range(index, -1, -1) if self.states[i].begins)

    def scores(self, index: int) -> NodeScores:
        if index == len(self.turns) - 1:
            return self.conversation.graph.scores
        readings = self.readings[self.start_of(index) : index + 1]
        return DialogGraph(self.conversation.linker, self.setup.tuning, readings).scores

    def changes(self, index: int) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """The (slot, value) pairs that a turn added and removed."""
        now = frame_pairs(self.states[index].frame)
        before = set() if self.states[index].begins else frame_pairs(self.states[index - 1].frame)
        return now - before, before - now

    def corrected_frames(self, corrections: Mapping[int, Frame]) -> Iterator[Frame]:
        """A correction holds for later turns too, which make their own changes on top of it."""
        several, pairs = self.setup.tracker.ontology.several, set[tuple[str, str]]()
        for index, state in enumerate(self.states):
            added, removed = self.changes(index)
            replaced = set() if several else {slot for slot, _ in added}
            kept = set() if state.begins else {pair for pair in pairs - removed if pair[0] not in replaced}
            pairs = frame_pairs(corrections[index]) if index in corrections else kept | added
            yield make_frame(sorted(pairs))

    def labelled(self, corrections: Mapping[int, Frame], dialog_id: str) -> Dialog:
        """The dialog as training data."""
        ontology = self.setup.tracker.ontology
        turns = tuple(
            replace(turn, topic=state.topic, begins=state.begins)
            for turn, state in zip(self.turns, self.states, strict=True)
        )
        scored = tuple(
            t.topic in ontology.topics and (t.speaker == "user" or ontology.both_speakers) for t in turns
        )
        frames = self.corrected_frames(corrections)
        return Dialog(
            dialog_id,
            turns,
            scored,
            tuple(Label(f) if s else None for f, s in zip(frames, scored, strict=True)),
        )


def describe_differences(before: Sequence[Frame], after: Sequence[Frame]) -> list[str]:
    """A line for each run of turns whose frames differ in the same way.

    >>> describe_differences([{"food": ("thai",)}] * 2, [{"food": ("indian",)}] * 2)
    ['Turns 1-2: + food=indian, - food=thai']
    """
    runs: list[tuple[int, int, str]] = []
    for number, (old, new) in enumerate(
        zip(map(frame_pairs, before), map(frame_pairs, after), strict=False), 1
    ):
        signed = [("+", pair) for pair in sorted(new - old)] + [("-", pair) for pair in sorted(old - new)]
        text = ", ".join(f"{sign} {slot}={value}" for sign, (slot, value) in signed)
        if runs and runs[-1][1:] == (number - 1, text):
            runs[-1] = (runs[-1][0], number, text)
        elif text:
            runs.append((number, number, text))
    return [
        f"Turn {first}: {text}" if first == last else f"Turns {first}-{last}: {text}"
        for first, last, text in runs
    ]
