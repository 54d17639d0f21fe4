"""How a graph is built, how scores spread on it, and what a user may change for one dialog."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from kgdst.errors import InputError
from kgdst.graph.graph import Cut


@dataclass(frozen=True)
class Preset:
    name: str
    phrases: bool  # multi-word names, plurals, aliases and demonyms; else single words by label
    one_sense: bool  # the likeliest item of a name; else all of them
    weighted: bool  # by property, with hubs damped
    local: bool  # the ontology and the starter graph take part
    depth: int  # steps from a word's items: 1 or 2


PRESETS = {
    "default": Preset("default", phrases=True, one_sense=True, weighted=True, local=True, depth=2),
    "paper": Preset("paper", phrases=False, one_sense=False, weighted=False, local=False, depth=1),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise InputError(f'There is no graph preset "{name}". Choose one of: {", ".join(PRESETS)}.')
    return PRESETS[name]


@dataclass(frozen=True)
class Tuning:
    smoothing: float = 1.0  # λ
    discount: float = 1.0  # γ
    threshold: float | None = None  # τ; None is the tracker's own

    def __post_init__(self) -> None:
        if not (math.isfinite(self.smoothing) and 0 <= self.smoothing <= 1000):
            raise InputError(f"λ is {self.smoothing}. Give a number from 0 to 1000.")
        for symbol, value in (("γ", self.discount), ("τ", self.threshold)):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{symbol} is {value}. Give a number from 0 to 1.")


@dataclass(frozen=True)
class Edits:
    """Corrections that hold for one dialog and are never stored in the cache."""

    senses: Mapping[str, str] = field(default_factory=dict)  # lower-case words -> a QID, or "" for none
    cuts: frozenset[Cut] = frozenset()
    graph: bool = True  # False leaves the ontology's own names and no edge between concepts
