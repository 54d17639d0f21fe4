"""What can be tracked: topics, their slots, and the slots' values. Plain frozen data."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

DONTCARE = "dontcare"
ONLY_TOPIC = "GOAL"  # the topic of an ontology that names none
MAX_WEIGHT = 1e6  # of an edge of a user's graph

Row: TypeAlias = Mapping[str, tuple[str, ...]]
SlotType: TypeAlias = Literal["choice", "text", "number", "time", "date", "boolean", "wikidata"]
YES, NO = "yes", "no"  # a boolean slot's values


@dataclass(frozen=True)
class SlotSpec:
    """What a slot is, beyond its name and its listed values."""

    type: SlotType = "choice"  # any other takes values that no list has
    description: str = ""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a value -> other ways to say it
    names: tuple[str, ...] = ()  # what people call the slot. Default: the words of its name
    domain: str = ""  # the service that it belongs to, as hotel-area does to hotel
    asked_about: bool = False  # it holds what is being discussed, so "no entry fee" still fills it
    wikidata_class: str = ""  # the QID of the class whose items it takes
    properties: tuple[str, ...] = ()  # by which another item implies one of those. Default: where it lies

    def __post_init__(self) -> None:
        # These go into queries, and may come from anyone's file.
        if (self.wikidata_class or self.type == "wikidata") and not re.fullmatch(
            "Q[0-9]+", self.wikidata_class
        ):
            raise ValueError("a wikidata slot's class is an id such as Q515")
        if not all(re.fullmatch("P[0-9]+", name) for name in self.properties):
            raise ValueError("a wikidata slot's properties are ids such as P17")


_CHOICE = SlotSpec()


class Fact(NamedTuple):
    """One edge of a user's own graph, between two labels. With no relation, it has no direction."""

    source: str
    relation: str
    target: str
    weight: float = 1.0


@dataclass(frozen=True)
class TopicWeights:
    """How much each sign supports a topic, and how much support a topic needs."""

    opening: float = 0.12  # what a first topic needs
    user_switch: float = 0.45  # the lead that a new topic needs over the current one, in a user's turn
    system_switch: float = 0.8
    described: float = 0.8  # a word of its name. One of its description or of a slot's name has half
    value: float = 0.7
    borrowed_value: float = 0.15  # a value that the graph ties more closely to another topic
    asked_about: float = 0.35  # a value of such a slot, which most topics have


@dataclass(frozen=True, eq=False)
class Ontology:
    """What can be tracked. Compared by identity, so what is derived from one can be cached."""

    topics: Mapping[str, Mapping[str, tuple[str, ...]]]  # topic -> slot -> values
    knowledge: Mapping[str, tuple[Row, ...]] = field(default_factory=dict)  # tables; NAME names a row
    several: frozenset[str] = frozenset()  # slots whose values add up, and do not replace each other
    both_speakers: bool = False  # the frame holds what either speaker said, not only the user's goal
    specs: Mapping[str, Mapping[str, SlotSpec]] = field(default_factory=dict)  # topic -> slot -> its spec
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of topics and domains
    facts: tuple[Fact, ...] = ()  # the user's own graph
    rows_imply: bool = True  # naming a row of a table fills the slots of its columns
    starter: bool = False  # whether the built-in travel graph takes part
    aliases_from: tuple[str, ...] = ()  # the built-in lists of aliases that it declares as its own
    topic_weights: TopicWeights = TopicWeights()

    def spec(self, slot: str, topic: str | None = None) -> SlotSpec:
        """With no topic, that of the first topic which has the slot."""
        topics = [self.specs.get(topic, {})] if topic else self.specs.values()
        return next((specs[slot] for specs in topics if slot in specs), _CHOICE)

    def in_play(self, slot: str, domains: Collection[str]) -> bool:
        """Whether a dialog about these domains may fill a slot. One that names none may fill any."""
        return not domains or self.spec(slot).domain in ("", *domains)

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


def truth_of(value: str) -> bool | None:
    """What a boolean slot's value means. It lists yes and no, or a schema's True and False.

    >>> truth_of("yes"), truth_of("False"), truth_of("dontcare")
    (True, False, None)
    """
    return {YES: True, "true": True, NO: False, "false": False}.get(value_key(value))
