"""DSTC4's official baseline: a value is in the frame once a turn nearly spells it.

On an ontology of user goals the official rules would be a straw man, so there it hears only the user,
ignores letter case, matches whole words, and lets the turn's best match replace the slot's value.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rapidfuzz import fuzz, utils

from kgdst.dialog import Turn
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief, Evidence
from kgdst.trackers.fuzzy_match import Match, Matcher

if TYPE_CHECKING:
    from kgdst.linking.dialog_graph import DialogGraph

OFFICIAL_THRESHOLD = 0.8
GOAL_THRESHOLD = 0.85  # best on WOZ's dev split; at 0.8, "west" passes for "east"


class _Topic:
    """One topic's values, by the form in which they are matched."""

    def __init__(self, slots: Mapping[str, tuple[str, ...]], official: bool) -> None:
        self._official = official
        self._owners: dict[str, list[tuple[str, str]]] = {}
        for slot, values in slots.items():
            for value in values:
                if (form := value if official else _plain(value)).strip():
                    self._owners.setdefault(form, []).append((slot, value))
        self._matcher = Matcher(self._owners)

    def hear(self, text: str, above: int) -> dict[str, dict[str, Match]]:
        """The matches by slot, and in each by value."""
        text = text.replace("Singapore", "") if self._official else _plain(text)
        found: dict[str, dict[str, Match]] = {}
        for form, match in self._matcher.search(text, above).items():
            # Officially, a turn may also be a piece of a value, so "No" matches "Novena".
            if self._official or len(text) > len(form) or fuzz.ratio(form, text) > above:
                for slot, value in self._owners[form]:
                    found.setdefault(slot, {})[value] = match
        return found


def _plain(text: str) -> str:
    """Lower-case words, with a space at each end so that a word's edges count in the match."""
    return f" {' '.join(utils.default_process(text).split())} "


@dataclass(frozen=True)
class FuzzyTracker:
    ontology: Ontology
    topics: Mapping[str, _Topic] = field(repr=False)
    threshold: float
    name: str = "fuzzy"
    preset: None = None

    def start(self, graph: DialogGraph, threshold: float) -> _Session:
        return _Session(self, round(100 * threshold))


class _Session:
    def __init__(self, tracker: FuzzyTracker, above: int) -> None:
        self._topics, self._ontology, self._above = tracker.topics, tracker.ontology, above
        self._frame: dict[str, dict[str, Belief]] = {}

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        if turn.topic is not None and (turn.speaker == "user" or self._ontology.both_speakers):
            found = self._topics[turn.topic].hear(turn.text, self._above)
            for slot in self._ontology.topics[turn.topic]:
                if slot in found:
                    self._update(slot, found[slot], index)
                    if turn.topic == "ATTRACTION":
                        self._drop_place_that_is_the_neighbourhood()
        return tuple(belief for beliefs in self._frame.values() for belief in beliefs.values())

    def _update(self, slot: str, matches: Mapping[str, Match], index: int) -> None:
        values = sorted(matches)  # the official scorer minds the order
        if not self._ontology.several:
            values = [max(values, key=lambda value: (matches[value].ratio, len(value)))]
            self._frame[slot] = {}
        for value in values:
            ratio, words = matches[value]
            belief = Belief(slot, value, ratio / 100, Evidence(index, words.strip()))
            self._frame.setdefault(slot, {}).setdefault(value, belief)

    def _drop_place_that_is_the_neighbourhood(self) -> None:
        if list(self._frame.get("PLACE", ())) == list(self._frame.get("NEIGHBOURHOOD", ())):
            self._frame.pop("PLACE", None)


def build(ontology: Ontology) -> FuzzyTracker:
    official = bool(ontology.several) and ontology.both_speakers
    topics = {topic: _Topic(slots, official) for topic, slots in ontology.topics.items()}
    return FuzzyTracker(ontology, topics, OFFICIAL_THRESHOLD if official else GOAL_THRESHOLD)
