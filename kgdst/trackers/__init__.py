"""The trackers, by name. Each module loads only when it is asked for.

A module whose tracker needs no training offers `build(ontology)`. The others offer
`train(name, corpus, knowledge, *, seed, report, **options)` and `restore(name, ontology, config, arrays)`.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from kgdst.dialog import Corpus, Report, silent
from kgdst.errors import InputError
from kgdst.ontology import Ontology
from kgdst.trackers.base import Model, Tracker

if TYPE_CHECKING:
    from kgdst.wikidata.knowledge import Knowledge

UNTRAINED = {"zero-shot": "zero_shot", "fuzzy": "fuzzy"}
TRAINABLE = {"ranker": "ranker", "paper": "network", "bow": "network", "bow-w2v": "network"}


def tracker_module(name: str) -> ModuleType:
    modules = UNTRAINED | TRAINABLE
    if name not in modules:
        raise InputError(f'There is no tracker "{name}". Choose one of: {", ".join(modules)}.')
    return import_module(f"kgdst.trackers.{modules[name]}")


def build_tracker(name: str, ontology: Ontology) -> Tracker:
    """A tracker that needs no training."""
    if name in TRAINABLE:
        raise InputError(f'"{name}" needs training. Run `kgdst train`, then pass its file with --model.')
    tracker: Tracker = tracker_module(name).build(ontology)
    return tracker


def train_tracker(
    name: str, corpus: Corpus, knowledge: Knowledge, *, seed: int = 0, report: Report = silent, **options: Any
) -> Model:
    """Train on the corpus's train split, making every choice on its dev split."""
    from kgdst.trackers.checks import check_training
    from kgdst.trackers.topics import learn_topics

    check_training(name, corpus, **options)
    tracker = tracker_module(name).train(name, corpus, knowledge, seed=seed, report=report, **options)
    return Model(tracker, options.get("graph", True), learn_topics(corpus.split("train"), corpus.ontology))
