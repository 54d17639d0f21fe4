"""What the ontology says of a slot. Its words, unlike its name, carry over to a service that is new."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from kgdst.linking.text import STOP_WORDS, label_words, name_words, root
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers.open_values import listed_quantities
from kgdst.trackers.slots import head_words, slot_shape


class SlotProfile(NamedTuple):
    domain: str
    shape: str  # what its values look like: a number, a time, a date, or else text
    head: str  # the last word of its name
    words: frozenset[str]  # of its name and description
    features: tuple[str, ...]


@lru_cache(maxsize=4096)
def slot_profile(ontology: Ontology, topic: str, slot: str) -> SlotProfile:
    spec, name = ontology.spec(slot, topic), list(map(root, head_words(ontology, slot))) or [""]
    quantities, shape = listed_quantities(ontology, topic, slot), slot_shape(ontology, slot)
    if 2 * len(quantities) > len(set(ontology.topics[topic][slot]) - {DONTCARE}):
        shape = next(iter(quantities))[0]
    shape = shape if shape in {"number", "time", "date"} else "text"
    words = frozenset({*name, *_content(name_words(spec.description))})
    features = [f"type={spec.type},{shape}", f"slot:{slot}", f"head:{name[-1]}"]
    features += [f"domain:{word}" for word in sorted(_content(label_words(spec.domain)))]
    features += [f"about:{word}" for word in sorted(words)]
    return SlotProfile(spec.domain, shape, name[-1], words, tuple(features))


@lru_cache(maxsize=256)
def domain_words(ontology: Ontology, slots: tuple[str, ...]) -> dict[str, set[str]]:
    """The words that describe each domain of these slots, and no other of them."""
    domains = dict.fromkeys(ontology.spec(slot).domain for slot in slots)
    words = {d: _content(label_words(f"{d} {ontology.descriptions.get(d, '')}")) for d in domains}
    counts = Counter(word for own in words.values() for word in own)
    return {domain: {word for word in own if counts[word] == 1} for domain, own in words.items()}


def _content(words: Iterable[str]) -> set[str]:
    return {root(word) for word in words if word not in STOP_WORDS and not word.isdigit()}
