"""Keeping a tracked dialog in step with a list of turns that grows, shrinks and is edited."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kgdst.dialog import Frame, Turn, frame_pairs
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


def fixed_tuning(tracker: Tracker) -> Mapping[str, float]:
    """The fields of Tuning that a model keeps from its training, whatever the sliders say."""
    return getattr(tracker, "fixed", {})


class Replay:
    """A `provisional` one knows only what is cached, and so never waits for Wikidata."""

    def __init__(self, setup: Setup, provisional: bool) -> None:
        self.setup, self.provisional = setup, provisional
        knowledge = Knowledge(setup.settings).cached_only() if provisional else Knowledge(setup.settings)
        self.conversation = Conversation(setup.tracker, knowledge, setup.tuning, setup.edits)
        self.turns: list[Turn] = []
        self.readings: list[Reading] = []

    @classmethod
    def follow(
        cls,
        previous: "Replay | None",
        setup: Setup,
        turns: Sequence[Turn],
        *,
        provisional: bool = False,
        stop: Callable[[], bool] = lambda: False,
    ) -> "Replay":
        """Go on from `previous` if only turns were added since; else track anew. `stop` may cut it short."""
        replay = previous
        if replay is None or replay.setup != setup or replay.turns != list(turns[: len(replay.turns)]):
            replay = cls(setup, provisional)
        for turn in turns[len(replay.turns) :]:
            if stop():
                break
            replay.conversation.say(turn)
            replay.turns.append(turn)
            replay.readings.append(
                replay.conversation.graph.reading() if replay.reads(turn) else Reading((), ())
            )
        return replay

    def reads(self, turn: Turn) -> bool:
        """Whether tracking this turn takes the graph, for its frame or to find its topic."""
        tracker = self.setup.tracker
        return tracker.preset is not None or not (turn.topic or tracker.ontology.only_topic)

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
        return DialogGraph(self.conversation.linker, self.conversation.graph.tuning, readings).scores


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
