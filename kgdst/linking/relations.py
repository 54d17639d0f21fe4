"""What an edge of each relation is worth, as a data file declares it."""

import tomllib
from functools import cache
from typing import NamedTuple

from kgdst.graph.graph import Direction
from kgdst.settings import DATA

PROPERTIES, STARTER_RELATIONS = "properties.toml", "starter/relations.toml"


class RelationKind(NamedTuple):
    weight: float
    direction: Direction = "loose"


def find_relation(file: str, key: str) -> RelationKind:
    """A relation's entry in a file of the data folder, or else that file's entry `other`."""
    relations = read_relations(file)
    return relations.get(key, relations["other"])


@cache
def read_relations(file: str) -> dict[str, RelationKind]:
    return {
        key: RelationKind(**entry) for key, entry in tomllib.loads((DATA / file).read_text("utf-8")).items()
    }
