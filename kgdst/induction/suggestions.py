"""Further values for a slot: other members of the Wikidata classes that its values belong to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from kgdst.errors import UnresolvedError
from kgdst.linking.senses import rank_senses
from kgdst.wikidata.knowledge import Knowledge, Lookup
from kgdst.wikidata.queries import PARENTS, SENSES, Item, Sense

VALUES_ASKED = 40  # the commonest of a slot
SENSES_TRIED = 3  # for each value: the class that they share settles which is meant
CLASSES = 3
_IS_A = ("P31", "P279")

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Suggestion:
    kind: Item  # the class
    because: tuple[str, ...]  # the slot's values that are in it
    values: tuple[str, ...]  # its other members, best known first


def suggest_values(values: Sequence[str], knowledge: Knowledge) -> list[Suggestion]:
    """For each class that holds two values or more, the members that the slot lacks."""
    names = list(dict.fromkeys(value.strip().lower() for value in values if value.strip()))
    asked = names[:VALUES_ASKED]
    found = _answers(knowledge.look_up(SENSES, asked), asked)
    senses = {
        name: [ranked.sense for ranked in rank_senses(name, found[name]) if ranked.score > 0]
        for name in asked
    }
    items = [sense.item.id for likely in senses.values() for sense in likely[:SENSES_TRIED]]
    parents = _answers(knowledge.look_up(PARENTS, items), items)

    classes: dict[Item, dict[str, Sense]] = defaultdict(dict)
    for name, likely in senses.items():
        for sense in likely[:SENSES_TRIED]:
            for statement in parents[sense.item.id]:
                if statement.property in _IS_A:
                    classes[statement.target].setdefault(name, sense)

    suggestions, taken = [], set(names)
    for kind, held in sorted(classes.items(), key=lambda entry: (-len(entry[1]), entry[0].id))[:CLASSES]:
        if len(held) < 2:
            break
        members = _answers(knowledge.members(kind.id), [kind.id])[kind.id]
        # A slot that says "thai" wants "peruvian", not "peru".
        by_demonym = 2 * sum(sense.via == "demonym" for sense in held.values()) > len(held)
        known = {sense.item.id for sense in held.values()}
        spelled = (m.demonyms[:1] if by_demonym else (m.label,) for m in members if m.id not in known)
        fresh = tuple(dict.fromkeys(n.lower() for name in spelled for n in name if n.lower() not in taken))
        taken.update(fresh)
        if fresh:
            suggestions.append(Suggestion(kind, tuple(held), fresh))
    return suggestions


def _answers(lookup: Lookup[Answer], keys: Sequence[str]) -> Mapping[str, tuple[Answer, ...]]:
    """A partial answer would pass for "Wikidata has nothing more"."""
    if not lookup.found.keys() >= set(keys):
        raise UnresolvedError(
            lookup.problem
            or "Offline, and these values are not in the cache. Unset KGDST_OFFLINE to ask Wikidata."
        )
    return lookup.found
