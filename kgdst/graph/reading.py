"""What the readers of every graph format have in common."""

import re
from functools import lru_cache
from typing import NamedTuple

from kgdst.errors import InputError
from kgdst.ontology import MAX_WEIGHT, Fact

ALIAS = "alias"  # the relation from a node to another way to say it
UNNAMED = "implies"  # the relation of an edge that has a direction but no name
LONGEST_ATTRIBUTE = 200  # characters; a longer cell or literal is prose, and no node

_ALIASES = frozenset({ALIAS, "aliases", "synonym", "synonyms", "alsoknownas", "aka", "name", "label"})
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")  # 1,500 could be either of two numbers


class PlacedFact(NamedTuple):
    place: str  # what a message calls it
    fact: Fact


@lru_cache(maxsize=1000)
def column_key(name: str) -> str:
    """What the spellings of a column's or a relation's name share."""
    return re.sub(r"[\s_#]", "", name.casefold())


def is_alias(fact: Fact) -> bool:
    return column_key(fact.relation) in _ALIASES


def attribute_facts(thing: str, relation: str, cell: str) -> list[Fact]:
    """What one cell says of a thing.

    >>> [fact.target for fact in attribute_facts("Golden Mile", "cuisine", "Thai | Lao")]
    ['Thai', 'Lao']
    """
    targets = (target.strip() for target in cell.split("|"))
    return [Fact(thing, relation, target) for target in targets if 0 < len(target) <= LONGEST_ATTRIBUTE]


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return None


def read_weight(cell: str, place: str, advice: str = "") -> float:
    weight = number(cell) if cell else 1.0
    if weight is None or not 0 <= weight <= MAX_WEIGHT:
        raise InputError(
            f'{place}: "{cell[:80]}" is not a weight from 0 to {MAX_WEIGHT:,.0f}. Write it as 0.5.{advice}'
        )
    return weight
