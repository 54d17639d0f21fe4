"""What can be tracked: topics, their slots, and the slots' values. Plain frozen data."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

DONTCARE = "dontcare"
ONLY_TOPIC = "GOAL"  # the topic of an ontology that names none

Row: TypeAlias = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Ontology:
    """What can be tracked. Compared by identity, so what is derived from one can be cached."""

    topics: Mapping[str, Mapping[str, tuple[str, ...]]]  # topic -> slot -> values
    knowledge: Mapping[str, tuple[Row, ...]] = field(default_factory=dict)  # tables; NAME names a row
    several: frozenset[str] = frozenset()  # slots whose values add up, and do not replace each other
    both_speakers: bool = False  # the frame holds what either speaker said, not only the user's goal

    @property
    def slots(self) -> tuple[str, ...]:
        """Every topic's slots, each once."""
        return tuple(dict.fromkeys(slot for slots in self.topics.values() for slot in slots))

    @property
    def only_topic(self) -> str | None:
        """The topic of every turn, if there is no other."""
        return next(iter(self.topics)) if len(self.topics) == 1 else None


@lru_cache(maxsize=200_000)
def value_key(value: str) -> str:
    """What the spellings of one value share. Letter case and spacing do not count, but signs do.

    >>> value_key("Bed & Breakfast") == value_key("bed and  breakfast"), value_key("O+") == value_key("O-")
    (True, False)
    """
    text = unicodedata.normalize("NFKC", value).casefold().replace("’", "'")
    return " ".join(text.replace("&", " and ").split())
