"""Items that share a value's name but not its meaning: Brazil is a country, and that is no genre."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from kgdst.linking.text import STOP_WORDS, label_words, name_key, root
from kgdst.ontology import Ontology
from kgdst.wikidata.knowledge import Lookup
from kgdst.wikidata.queries import SENSES, Item, Question


def homonyms(
    items: Iterable[Item], ontology: Ontology, look_up: Callable[[Question[Any], Iterable[str]], Lookup[Any]]
) -> set[str]:
    """Those of the items whose name has another sense that fits its slot, when they themselves do not."""
    slots = _slot_roots(ontology)

    def fits(item: Item, name: str) -> bool:
        return not slots[name_key(name)].isdisjoint(_roots(f"{item.label} {item.description}"))

    common = (item for item in set(items) if item.label.islower() and name_key(item.label) in slots)
    doubtful = [item for item in common if not fits(item, item.label)]
    senses = look_up(SENSES, (item.label for item in doubtful)).found
    return {
        item.id
        for item in doubtful
        if any(fits(s.item, item.label) and s.name.islower() for s in senses.get(item.label, ())[:2])
    }


@lru_cache(maxsize=16)
def _slot_roots(ontology: Ontology) -> dict[str, set[str]]:
    """By a value's key, the roots of its slots' names."""
    roots: dict[str, set[str]] = defaultdict(set)
    for slots in ontology.topics.values():
        for slot, values in slots.items():
            own = _roots(
                " ".join((slot.removeprefix(ontology.spec(slot).domain), *ontology.spec(slot).names))
            )
            for value in values:
                roots[name_key(value)] |= own
    return dict(roots)


def _roots(text: str) -> set[str]:
    return {root(word) for word in label_words(text) if word not in STOP_WORDS}
