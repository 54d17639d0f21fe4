"""The few calls that most programs need."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgdst.corpora import load_corpus
from kgdst.corpora.ontology import default_ontology, load_ontology
from kgdst.dialog import Corpus, Turn
from kgdst.errors import InputError
from kgdst.linking.dialog_graph import DialogGraph, NodeScores
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker, train_tracker
from kgdst.trackers.base import State, Tracker, Trained
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge

if TYPE_CHECKING:
    from kgdst.evaluation.evaluate import Evaluation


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


def propagate(
    turns: Iterable[str] | str, tuning: Tuning | None = None, ontology: Ontology | None = None
) -> NodeScores:
    """The graph and its scores after the turns of one sub-dialog."""
    graph = DialogGraph(Linker(Knowledge.from_env(), ontology or default_ontology()), tuning or Tuning())
    for turn in [turns] if isinstance(turns, str) else turns:
        graph.hear(Turn.parse(turn).text)
    return graph.scores


def train(corpus: Corpus | Path | str, tracker: str = "ranker", *, seed: int = 0, **options: Any) -> Trained:
    """Train on the corpus's train split, making every choice on its dev split."""
    return train_tracker(tracker, _corpus(corpus), Knowledge.from_env(strict=True), seed=seed, **options)


def evaluate(corpus: Corpus | Path | str, tracker: Tracker | str, split: str = "test") -> "Evaluation":
    """Track and score a split. A tracker that needs no training may be given by name."""
    from kgdst.evaluation.evaluate import evaluate

    corpus = _corpus(corpus)
    tracker = build_tracker(tracker, corpus.ontology) if isinstance(tracker, str) else tracker
    return evaluate(tracker, corpus, split, Knowledge.from_env(strict=True))


def _corpus(corpus: Corpus | Path | str) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else load_corpus(corpus)


def track(turns: Iterable[Turn | str] | str, tracker: Tracker | None = None) -> list[State]:
    """The state after each turn of one dialog. One string is one turn."""
    return track_dialog(tracker or open_tracker(), [turns] if isinstance(turns, str) else turns)
