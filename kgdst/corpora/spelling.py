"""One spelling for each topic, slot and value, so that all other code can compare names with ==."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from kgdst.corpora.typed_values import SPELLED_TYPES, standard_value
from kgdst.dialog import Dialog, Frame, Label
from kgdst.ontology import Ontology, SlotType, value_key

Topics: TypeAlias = Mapping[str, Mapping[str, Iterable[str]]]
_Key: TypeAlias = tuple[str, ...]  # the kind of name, then what its spellings share

_WORD_BREAK = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")


def name_key(name: str) -> str:
    """As `value_key`, but also without the full stop that autocorrection puts at the end of a cell.

    >>> name_key("Joe’s.") == name_key("JOE'S")
    True
    """
    return value_key(name).removesuffix(".")


@lru_cache(maxsize=4096)
def slot_key(name: str) -> str:
    """Programs part the words of a slot's name each in their own way.

    >>> slot_key("hotel-book day") == slot_key("Hotel_bookday")
    True
    """
    return _WORD_BREAK.sub("", name_key(name))


class Speller:
    """A name's spelling is the listed one or, failing that, the commonest in the dialogs.

    Given a whole ontology, it also spells numbers, times and truth values as trackers do.
    """

    def __init__(self, listed: Topics | Ontology, dialogs: Sequence[Dialog] = ()) -> None:
        self._types = _spelled_types(listed) if isinstance(listed, Ontology) else {}
        listed = listed.topics if isinstance(listed, Ontology) else listed
        self._spellings: dict[_Key, list[str]] = {}
        for topic, slots in listed.items():
            self._spellings.setdefault(("topic", name_key(topic)), []).append(topic)
            for slot, values in slots.items():
                for key, name in self._names(slot, values, listed=True):
                    self._spellings.setdefault(key, []).append(name)

        topics = Counter(turn.topic for dialog in dialogs for turn in dialog.turns if turn.topic)
        used = Counter[tuple[_Key, str]]({(("topic", name_key(t)), t): n for t, n in topics.items()})
        entries = Counter(e for d in dialogs for label in d.labels if label for e in label.frame.items())
        for entry, times in entries.items():
            for named in self._names(*entry):
                used[named] += times
        for (key, name), _ in used.most_common():
            self._spellings.setdefault(key, [name])
        self._entry = lru_cache(maxsize=None)(self._spell_entry)  # a frame mostly repeats the one before

    def topic(self, name: str | None) -> str | None:
        return name and self._spell(("topic", name_key(name)), name)

    def slot(self, name: str) -> str:
        return self._spell(("slot", slot_key(name)), name)

    def frame(self, frame: Frame) -> Frame:
        """Unknown names, repeats and the order all stay as they are."""
        spelled: dict[str, tuple[str, ...]] = {}
        for entry in frame.items():
            slot, values = self._entry(*entry)
            spelled[slot] = spelled.get(slot, ()) + values
        return spelled

    def dialog(self, dialog: Dialog, keep_written: bool = False) -> Dialog:
        def spell(label: Label) -> Label:
            if (frame := self.frame(label.frame)) == label.frame:
                return label
            frame = {slot: tuple(dict.fromkeys(values)) for slot, values in frame.items()}
            return replace(label, frame=frame, written=label.frame if keep_written else None)

        topics = {name: self.topic(name) for name in {turn.topic for turn in dialog.turns}}
        turns = (t if topics[t.topic] == t.topic else replace(t, topic=topics[t.topic]) for t in dialog.turns)
        labels = (label and spell(label) for label in dialog.labels)
        return replace(dialog, turns=tuple(turns), labels=tuple(labels))

    def _spell_entry(self, slot: str, values: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
        spelled = [self._spell(key, name) for key, name in self._names(slot, values)]
        return spelled[0], tuple(spelled[1:])

    def _spell(self, key: _Key, name: str) -> str:
        spellings = self._spellings.get(key, [name])
        return name if name in spellings else spellings[0]

    def _names(self, slot: str, values: Iterable[str], listed: bool = False) -> Iterator[tuple[_Key, str]]:
        yield ("slot", slot_key(slot)), slot
        kind = self._types.get(slot_key(slot))
        for value in values:
            standard = (kind and standard_value(kind, value)) or value
            yield ("value", slot_key(slot), name_key(standard)), value if listed else standard


def _spelled_types(ontology: Ontology) -> dict[str, SlotType]:
    """A frame does not name its topic, so a slot counts only if it has one type in all of them."""
    types: dict[str, set[SlotType]] = {}
    for topic, slots in ontology.topics.items():
        for slot in slots:
            types.setdefault(slot_key(slot), set()).add(ontology.spec(slot, topic).type)
    return {slot: kind for slot, (kind, *others) in types.items() if kind in SPELLED_TYPES and not others}
