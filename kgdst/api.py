"""The few calls that most programs need."""

from collections.abc import Iterable
from pathlib import Path

from kgdst.corpora.ontology import default_ontology, load_ontology
from kgdst.dialog import Ontology, Turn
from kgdst.errors import InputError
from kgdst.trackers import build_tracker
from kgdst.trackers.base import State, Tracker
from kgdst.trackers.conversation import track_dialog


def open_tracker(model: Path | str | None = None, ontology: Ontology | Path | str | None = None) -> Tracker:
    """A trained model from its file, `zero-shot` for an ontology, or with neither the demo's tracker."""
    if model is not None and ontology is not None:
        raise InputError("A model holds its own ontology. Give a model or an ontology, not both.")
    if model is not None:
        from kgdst.trackers.model_file import load_model

        return load_model(model)
    if isinstance(ontology, Path | str):
        ontology = load_ontology(ontology)
    return build_tracker("zero-shot", ontology or default_ontology())


def track(turns: Iterable[Turn | str] | str, tracker: Tracker | None = None) -> list[State]:
    """The state after each turn of one dialog. One string is one turn."""
    return track_dialog(tracker or open_tracker(), [turns] if isinstance(turns, str) else turns)
