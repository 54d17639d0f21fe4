"""Graph-based dialog state tracking on Wikidata.

>>> import kgdst
>>> kgdst.track(["Thai food, please", "Not Thai, make it Indian"])[-1].frame
{'CUISINE': ('Indian cuisine',)}
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgdst.settings import VERSION as __version__

if TYPE_CHECKING:
    from kgdst.api import evaluate, open_tracker, propagate, track, train
    from kgdst.corpora import load_corpus
    from kgdst.corpora.ontology import load_ontology
    from kgdst.dialog import Turn
    from kgdst.errors import InputError, KgdstError
    from kgdst.evaluation.grid import run_grid
    from kgdst.induction.pipeline import induce
    from kgdst.linking.presets import Tuning
    from kgdst.trackers.conversation import Conversation
    from kgdst.trackers.model_file import load_model, save_model
    from kgdst.wikidata.knowledge import Knowledge

# Each name loads on first use, so that `kgdst --help` does not wait for scipy.
_HOMES = {
    "api": ("evaluate", "open_tracker", "propagate", "track", "train"),
    "corpora": ("load_corpus",),
    "corpora.ontology": ("load_ontology",),
    "dialog": ("Turn",),
    "errors": ("InputError", "KgdstError"),
    "evaluation.grid": ("run_grid",),
    "induction.pipeline": ("induce",),
    "linking.presets": ("Tuning",),
    "wikidata.knowledge": ("Knowledge",),
    "trackers.conversation": ("Conversation",),
    "trackers.model_file": ("load_model", "save_model"),
}
__all__ = [
    "Conversation",
    "InputError",
    "KgdstError",
    "Knowledge",
    "Tuning",
    "Turn",
    "__version__",
    "evaluate",
    "induce",
    "load_corpus",
    "load_model",
    "load_ontology",
    "open_tracker",
    "propagate",
    "run_grid",
    "save_model",
    "track",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kgdst.{module}"), name)
    raise AttributeError(f"module 'kgdst' has no attribute '{name}'")
