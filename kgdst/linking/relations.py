"""What an edge of each relation is worth, as a data file declares it."""

import tomllib
from functools import cache
from typing import NamedTuple

from kgdst.graph.graph import Direction
from kgdst.settings import DATA


class Relation(NamedTuple):
    weight: float
    direction: Direction = "loose"


def find_relation(file: str, key: str) -> Relation:
    """A relation's entry in a file of the data folder, or else that file's entry `other`."""
    relations = _read(file)
    return relations.get(key, relations["other"])


@cache
def _read(file: str) -> dict[str, Relation]:
    return {key: Relation(**entry) for key, entry in tomllib.loads((DATA / file).read_text("utf-8")).items()}
