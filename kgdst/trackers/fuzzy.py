"""DSTC4's official baseline: a value is in the frame once a turn nearly spells it.

On an ontology of user goals the official rules would be a straw man, so there it hears only the user,
ignores letter case, matches whole words, and lets the turn's best match replace the slot's value.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import Indel, Levenshtein

from kgdst.dialog import Ontology, Turn
from kgdst.trackers.base import Belief, Evidence

if TYPE_CHECKING:
    from kgdst.knowledge.dialog_graph import DialogGraph

_BUCKETS = 1021  # letter pairs are hashed; a collision only lets one more value through the sieve
_GROUP_SIZE = 400


class Match(NamedTuple):
    ratio: int  # 0 to 100
    words: str  # the stretch of the text that matched


def partial_ratio(value: str, text: str) -> Match:
    """The partial ratio of fuzzywuzzy, which the official script calls.

    It tries only the stretches that an alignment suggests, so it can fall below rapidfuzz's.

    >>> partial_ratio("Chinatown", "we like China town")
    Match(ratio=89, words='China tow')
    """
    short, long = (value, text) if len(value) <= len(text) else (text, value)
    starts = (max(0, block.b - block.a) for block in Levenshtein.editops(short, long).as_matching_blocks())
    stretches = [long[start : start + len(short)] for start in starts]
    best = max(stretches, key=lambda stretch: Indel.normalized_similarity(short, stretch))
    ratio = round(100 * Indel.normalized_similarity(short, best)) if short else 0
    return Match(ratio, best if long is text else text)


class Matcher:
    """Finds every value whose partial ratio passes, without comparing the text with each of them.

    A near spelling shares many adjacent letter pairs with one value-sized stretch of the text. Counting
    those for all values at once sieves out most, and never one that would have passed.
    """

    def __init__(self, values: Iterable[str]) -> None:
        self._values = sorted(set(values), key=lambda value: (len(value), value))
        self._lengths = np.array([len(value) for value in self._values], dtype=np.intp)
        self._has_pair = np.zeros((_BUCKETS, len(self._values)), dtype=np.uint8)
        for column, value in enumerate(self._values):
            self._has_pair[_pairs(value), column] = 1

    def search(self, text: str, above: int) -> dict[str, Match]:
        likely = [self._values[column] for column in self._sieve(text, above)]
        # rapidfuzz's ratio is never lower and much quicker, so it goes first.
        close = process.extract(text, likely, scorer=fuzz.partial_ratio, score_cutoff=above, limit=None)
        matches = {value: partial_ratio(value, text) for value, _, _ in close}
        return {value: match for value, match in matches.items() if match.ratio > above}

    def _sieve(self, text: str, above: int) -> Iterator[int]:
        pairs = _pairs(text)
        for start in range(0, len(self._values), _GROUP_SIZE):
            group = slice(start, start + _GROUP_SIZE)
            lengths = np.minimum(self._lengths[group], len(text))
            width = max(int(lengths[-1]) - 1, 0)  # the pairs in a stretch as long as the longest value
            running = np.zeros((len(pairs) + 1, len(lengths)), dtype=np.int16)
            running[1:] = self._has_pair[pairs, group]
            np.cumsum(running, axis=0, out=running)
            shared = (running[width:] - running[: len(running) - width]).max(axis=0)
            yield from (start + np.flatnonzero(shared >= _pairs_needed(above, width + 1)[lengths])).tolist()


def _pairs(text: str) -> NDArray[np.intp]:
    letters = np.fromiter(map(ord, text), dtype=np.intp, count=len(text))
    return (letters[:-1] * 89 + letters[1:]) % _BUCKETS


@lru_cache(maxsize=1024)
def _pairs_needed(above: int, longest: int) -> NDArray[np.intp]:
    """For each length, the fewest letter pairs that a string shares with a stretch that it matches.

    If they have `common` letters in order, these make `common - 1` pairs, and each letter left over on
    either side parts at most one. A stretch is shorter than the string only at the text's end.
    """

    def needed(length: int) -> Iterator[int]:
        for stretch in range(length + 1):
            common = math.ceil((above + 0.49) * (length + stretch) / 200)
            if common <= stretch:
                yield common - 1 - (length - common) - (stretch - common)

    return np.array([min(needed(length), default=length) for length in range(longest + 1)], dtype=np.intp)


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
        if not self._ontology.several_values:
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
    official = ontology.several_values and ontology.both_speakers
    topics = {topic: _Topic(slots, official) for topic, slots in ontology.topics.items()}
    return FuzzyTracker(ontology, topics, threshold=0.8)
