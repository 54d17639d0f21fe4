"""An ontology's slots and (slot, value) pairs, numbered so that a dialog state is an array."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kgdst.dialog import Frame
from kgdst.linking.text import name_key, name_words, stem
from kgdst.ontology import DONTCARE, Ontology, value_key
from kgdst.quantities import quantity_of
from kgdst.trackers.slots import split_slot

_RARE = 2  # a word in no more of a slot's values than this says which is meant


class NumberedSlot(NamedTuple):
    topic: str
    name: str
    domain: str
    head: str
    pairs: range


class Inventory:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.slots: list[NumberedSlot] = []
        self.values: list[str] = []  # by pair
        self.dontcare: dict[int, int] = {}  # slot -> pair
        self.key_of: dict[str, str] = {}  # one key for "guest house" and "guesthouses", or "5 pm" and "17:00"
        self.partial: dict[tuple[str, str], list[int]] = defaultdict(list)  # (topic, a rare stem) -> pairs
        self._spellings: dict[tuple[str, str], dict[int, list[int]]] = defaultdict(dict)
        self._pairs: dict[tuple[str, str, str], int] = {}
        self._keys: dict[str, str] = {}
        for topic, slots in ontology.topics.items():
            for name in filter(slots.get, slots):
                self._add(topic, name, slots[name])
        self.keys = [self.key_of[value] for value in self.values]
        self.slot_of = np.array([number for number, slot in enumerate(self.slots) for _ in slot.pairs])
        self.starts = [slot.pairs.start for slot in self.slots]
        self.several = np.array([slot.name in ontology.several for slot in self.slots])[self.slot_of]
        # The pairs of a group exclude each other. Where a slot holds several, each is its own group.
        self.group_of = np.cumsum(self.several | np.isin(range(len(self.values)), self.starts)) - 1

    def _add(self, topic: str, name: str, values: tuple[str, ...]) -> None:
        slot, pairs = len(self.slots), range(len(self.values), len(self.values) + len(values))
        self.slots.append(NumberedSlot(topic, name, *split_slot(self.ontology, name), pairs))
        self.values += values
        parts: dict[str, dict[str, int]] = defaultdict(dict)  # stem -> key -> pair
        for pair, value in zip(pairs, values, strict=True):
            words, quantity, spelling = name_words(value), quantity_of(value), value_key(value)
            number = quantity and quantity.type != "date" and quantity.value
            key = self.key_of[value] = number or self._keys.setdefault(name_key(value) or value, spelling)
            self._pairs.setdefault((topic, name, spelling), pair)
            for word in words if len(words) > 1 else ():
                parts[stem(word)].setdefault(key, pair)
            if value == DONTCARE:
                self.dontcare[slot] = pair
            else:
                self._spellings[topic, key].setdefault(slot, []).append(pair)
        for word, found in parts.items():
            if len(found) <= _RARE and word.isalpha():
                self.partial[topic, word] += found.values()

    def pairs(self, topic: str, frame: Frame) -> list[int]:
        """A frame's pairs, less those outside the ontology."""
        found = (self._pairs.get((topic, slot, value_key(value))) for slot in frame for value in frame[slot])
        return sorted({pair for pair in found if pair is not None})

    def takers(self, topic: str, key: str, said: str = "") -> dict[int, int]:
        """Each slot that takes a value, with the pair: in the spelling that was said, else in the first."""
        return {
            slot: next((pair for pair in pairs if self.values[pair].lower() == said), pairs[0])
            for slot, pairs in self._spellings.get((topic, key), {}).items()
        }
