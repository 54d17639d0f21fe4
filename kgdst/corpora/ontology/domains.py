"""Domains for slots that come with no file to declare them, where their names leave no doubt."""

from collections.abc import Sequence
from dataclasses import replace

from kgdst.ontology import Ontology

_FEWEST_SLOTS = 3
_PARTICLES = {"in", "out", "up", "down", "on", "off", "over", "by", "to", "from", "back", "away"}


def shared_prefixes(slots: Sequence[str]) -> dict[str, str]:
    """Each slot's prefix, if every slot has one and some share theirs. In "check-in" the hyphen joins a word.

    >>> shared_prefixes(["hotel-area", "hotel-stars", "train-day"])
    {'hotel-area': 'hotel', 'hotel-stars': 'hotel', 'train-day': 'train'}
    >>> shared_prefixes(["check-in", "check-out", "room-type"])
    {}
    """
    parts = {slot: slot.split("-") for slot in slots}
    if len(slots) < _FEWEST_SLOTS or not all(len(part) > 1 and all(part) for part in parts.values()):
        return {}
    shared = len({part[0] for part in parts.values()}) < len(slots)
    # A slot such as train-from has a particle for a name, but then its domain has other slots too.
    real = {part[0] for part in parts.values() if part[1].lower() not in _PARTICLES}
    prefixes = {slot: part[0] for slot, part in parts.items()}
    return prefixes if shared and real == set(prefixes.values()) else {}


def with_domains(ontology: Ontology) -> Ontology:
    """The same ontology if it declares a domain, or its slots' names show none."""
    domains = shared_prefixes(ontology.slots)
    if not domains or any(ontology.spec(slot).domain for slot in domains):
        return ontology
    specs = {
        topic: {slot: replace(ontology.spec(slot, topic), domain=domains[slot]) for slot in slots}
        for topic, slots in ontology.topics.items()
    }
    return replace(ontology, specs=specs)
