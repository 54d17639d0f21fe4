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
    from kgdst.errors import InputError, KgdstError, UnresolvedError, UnresolvedWarning
    from kgdst.evaluation.grid import run_grid, threshold_scores
    from kgdst.graph.iteration import iterate, objective
    from kgdst.graph.propagation import propagate as propagate_labels
    from kgdst.graph.user_graph import load_graph, plain_graph
    from kgdst.induction.draft import draft, to_ontology
    from kgdst.induction.pipeline import induce
    from kgdst.linking.presets import Tuning
    from kgdst.ontology import Fact, Ontology
    from kgdst.settings import Settings
    from kgdst.trackers.base import Belief
    from kgdst.trackers.conversation import Conversation
    from kgdst.trackers.model_file import load_model, save_model
    from kgdst.ui.export import pyvis_page
    from kgdst.ui.picture import dialog_picture
    from kgdst.wikidata.knowledge import Knowledge

# Each name loads on first use, so that `kgdst --help` does not wait for scipy.
_HOMES = {
    "api": ("evaluate", "open_tracker", "propagate", "track", "train"),
    "corpora": ("load_corpus",),
    "corpora.ontology": ("load_ontology",),
    "dialog": ("Turn",),
    "errors": ("InputError", "KgdstError", "UnresolvedError", "UnresolvedWarning"),
    "evaluation.grid": ("run_grid", "threshold_scores"),
    "graph.user_graph": ("load_graph", "plain_graph"),
    "graph.iteration": ("iterate", "objective"),
    "graph.propagation": ("propagate_labels",),
    "induction.draft": ("draft", "to_ontology"),
    "induction.pipeline": ("induce",),
    "linking.presets": ("Tuning",),
    "ontology": ("Fact", "Ontology"),
    "settings": ("Settings",),
    "trackers.base": ("Belief",),
    "trackers.conversation": ("Conversation",),
    "trackers.model_file": ("load_model", "save_model"),
    "ui.export": ("pyvis_page",),
    "ui.picture": ("dialog_picture",),
    "wikidata.knowledge": ("Knowledge",),
}
_AT_HOME = {"propagate_labels": "propagate"}  # Equation 4 itself; `kgdst.propagate` starts from words
__all__ = [
    "Belief",
    "Conversation",
    "Fact",
    "InputError",
    "KgdstError",
    "Knowledge",
    "Ontology",
    "Settings",
    "Tuning",
    "Turn",
    "UnresolvedError",
    "UnresolvedWarning",
    "__version__",
    "dialog_picture",
    "draft",
    "evaluate",
    "induce",
    "iterate",
    "load_corpus",
    "load_graph",
    "load_model",
    "load_ontology",
    "objective",
    "open_tracker",
    "plain_graph",
    "propagate",
    "propagate_labels",
    "pyvis_page",
    "run_grid",
    "save_model",
    "threshold_scores",
    "to_ontology",
    "track",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kgdst.{module}"), _AT_HOME.get(name, name))
    raise AttributeError(f"module 'kgdst' has no attribute '{name}'")
