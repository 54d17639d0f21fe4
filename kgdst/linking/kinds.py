"""What kind of thing an item is, such as a film or a village. The kinds are listed in data/kinds.toml."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from kgdst.linking.text import root
from kgdst.settings import DATA

# A description starts with what the item is: "island of Indonesia", "1974 film by Roman Polanski".
_HEAD_END = re.compile(r"[,;(]| (?:about|and|at|between|by|for|from|in|near|of|on|that|to|which|who|with) ")


class Kind(NamedTuple):
    name: str
    cues: frozenset[str] = frozenset()  # roots
    fame: int = 15
    cued_fame: int = 15
    work: bool = False
    common: bool = False
    placed: bool = False


OTHER = Kind("other", placed=True)


@lru_cache(maxsize=100_000)
def kind_of(description: str, classes: tuple[str, ...] = ()) -> Kind:
    """By class, or else by the last noun at the head of the description.

    >>> kind_of("1974 film by Roman Polanski").name, kind_of("American film director").name
    ('film', 'person')
    """
    head = re.findall(r"[a-z]+", head_of(description))
    marks: Iterable[str] = (*classes, *reversed(head))
    return next((_kinds()[mark] for mark in marks if mark in _kinds()), OTHER)


def head_of(description: str) -> str:
    return _HEAD_END.split(description.lower())[0].strip()


@cache
def _kinds() -> dict[str, Kind]:
    """By class and by noun."""
    kinds: dict[str, Kind] = {}
    for name, entry in tomllib.loads((DATA / "kinds.toml").read_text("utf-8")).items():
        marks = entry.pop("classes").split() + entry.pop("nouns").split()
        cues = frozenset(map(root, entry.pop("cues").split()))
        kinds |= dict.fromkeys(marks, Kind(name, cues, **entry))
    return kinds
