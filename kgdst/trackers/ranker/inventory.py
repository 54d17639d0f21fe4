"""An ontology's slots and (slot, value) pairs, numbered so that a dialog state is an array."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgdst.dialog import Frame
from kgdst.linking.text import name_key, name_words, stem
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers import cues
from kgdst.trackers.ranker.quantities import quantity_of

_RARE = 2  # a word in no more of a slot's values than this says which is meant


class Slot(NamedTuple):
    topic: str
    name: str
    qualifier: str  # "hotel" of hotel-area; often empty
    head: str  # "area" of hotel-area
    way: str | None  # "from" or "to", if the name says so


def value_key(value: str) -> str:
    """What the spellings of one value share.

    >>> value_key("Guest houses"), value_key("5 pm")
    ('guesthous', '17:00')
    """
    return quantity_of(name_words(value)) or name_key(value) or value


class Inventory:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.slots: list[Slot] = []
        self.values: list[str] = []  # by pair; a slot's pairs are consecutive
        self.topic_slots: dict[str, list[int]] = {topic: [] for topic in ontology.topics}
        self.dontcare: dict[int, int] = {}  # slot -> pair
        self._pairs: dict[tuple[str, str, str], int] = {}
        self._spellings: dict[tuple[str, str], dict[int, list[int]]] = defaultdict(dict)
        self._parts: dict[tuple[str, str], list[int]] = defaultdict(list)
        sizes = []
        for topic, slots in ontology.topics.items():
            for name, values in slots.items():
                if values:
                    self._add(topic, name, values)
                    sizes.append(len(values))
        self.keys = [value_key(value) for value in self.values]
        self.slot_of = np.repeat(np.arange(len(sizes)), sizes)
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.group_of = np.arange(len(self.values)) if ontology.several else self.slot_of
        """Pairs of one group exclude each other."""
        self.groups = int(self.group_of[-1]) + 1

    def _add(self, topic: str, name: str, values: tuple[str, ...]) -> None:
        slot = len(self.slots)
        qualifier, _, head = name.rpartition("-")
        self.slots.append(Slot(topic, name, qualifier, head, cues.slot_direction(head)))
        self.topic_slots[topic].append(slot)
        parts: dict[str, dict[str, int]] = defaultdict(dict)  # word -> key -> pair
        for pair, value in enumerate(values, len(self.values)):
            words = name_words(value)
            for word in words if len(words) > 1 else ():
                parts[stem(word)].setdefault(value_key(value), pair)
            self._pairs[topic, name, value] = pair
            if value == DONTCARE:
                self.dontcare[slot] = pair
            else:
                self._spellings[topic, value_key(value)].setdefault(slot, []).append(pair)
        self.values += values
        for word, pairs in parts.items():
            if len(pairs) <= _RARE and word.isalpha():
                self._parts[topic, word] += pairs.values()

    def named_in_part(self, topic: str, word: str) -> list[int]:
        return self._parts.get((topic, stem(word)), [])

    def pairs(self, topic: str, frame: Frame) -> list[int]:
        """A frame's pairs, less those outside the ontology."""
        found = (self._pairs.get((topic, slot, value)) for slot, values in frame.items() for value in values)
        return [pair for pair in found if pair is not None]

    def takers(self, topic: str, key: str, said: str) -> Iterator[tuple[int, int]]:
        """Each slot that takes a value, with the pair: in the spelling that was said, else in the first."""
        for slot, pairs in self._spellings.get((topic, key), {}).items():
            yield slot, next((pair for pair in pairs if self.values[pair].lower() == said), pairs[0])
