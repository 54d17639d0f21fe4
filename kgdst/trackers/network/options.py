"""The settings of a training, which are the same for the method and its baselines."""

from dataclasses import dataclass, fields, replace
from typing import Any

from kgdst.errors import InputError
from kgdst.linking.presets import Tuning, find_preset
from kgdst.ontology import Ontology

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

_RANGES = {
    "hidden": (1, 4096),
    "rate": (1e-7, 1),
    "dropout": (0, 0.95),
    "batch": (1, 65_536),
    "epochs": (1, 100_000),
    "patience": (1, 100_000),
    "words": (1, 20_000),
}


@dataclass(frozen=True)
class Options:
    preset: str = "default"  # how the graph is built
    smoothing: float = 1.0  # λ
    discount: float = 1.0  # γ
    threshold: float | None = None  # τ; None chooses it on dev
    graph: bool = True  # False leaves only the ontology's own names
    speakers_apart: bool = True  # where the frame is the user's goal, each speaker has a y of their own
    scaled: bool = True  # weigh f by each node's degree, and bring each word's features to length 1
    literal: bool = False  # train on f itself, as paper.py does
    words: int = 4000  # the first layer spans this many of the commonest words
    hidden: int = 128
    rate: float = 0.005
    dropout: float = 0.2
    batch: int = 64
    epochs: int = 100  # at most
    patience: int = 6  # epochs in which neither the dev loss nor the dev F improves

    def __post_init__(self) -> None:
        find_preset(self.preset)
        Tuning(self.smoothing, self.discount, self.threshold)
        for name, (low, high) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} is {getattr(self, name)}. Give a number from {low:g} to {high:g}.")

    @property
    def weighted(self) -> bool:
        return find_preset(self.preset).weighted

    def channels(self, ontology: Ontology) -> dict[str, int]:
        """Which y each speaker's words go to."""
        return {"user": 0, "system": int(self.speakers_apart and not ontology.both_speakers)}


# Sections 4.2 and 4.4. The paper gives no layer size, batch size or number of epochs.
_PAPER = Options(
    "paper", 0.5, 1.0, 0.2, speakers_apart=False, scaled=False, rate=2.5e-5, batch=16, epochs=1000
)
RECIPES = {"default": Options(), "paper": replace(_PAPER, literal=True), "paper-fast": _PAPER}


def choose_options(tracker: str, recipe: str = "default", **changes: Any) -> Options:
    """A recipe with some settings changed. None leaves a setting as the recipe has it.

    >>> choose_options("bow", "paper", discount=0.5, rate=None).rate
    2.5e-05
    """
    if recipe not in RECIPES:
        raise InputError(f'There is no recipe "{recipe}". Choose one of: {", ".join(RECIPES)}.')
    names = [field.name for field in fields(Options)]
    for name in changes:
        if name not in names:
            raise InputError(f'This tracker has no option "{name}". It has: recipe, {", ".join(names)}.')
    given = {name: value for name, value in changes.items() if value is not None}
    options = replace(RECIPES[recipe], **given)
    departs = tracker != "paper" or options.scaled or options.speakers_apart  # from what paper.py does
    return replace(options, literal=options.literal and not departs)
