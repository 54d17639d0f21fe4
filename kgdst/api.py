"""The few calls that most programs need."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgdst.corpora import load_corpus
from kgdst.corpora.ontology import default_ontology, load_ontology
from kgdst.dialog import Corpus, Turn
from kgdst.errors import InputError, UnresolvedWarning
from kgdst.linking.dialog_graph import DialogGraph, NodeScores
from kgdst.linking.linker import Linker, Reading
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker, train_tracker
from kgdst.trackers.base import State, Tracker, Trained
from kgdst.trackers.conversation import Conversation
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
    readings = []
    for turn in [turns] if isinstance(turns, str) else turns:
        graph.hear(Turn.parse(turn).text)
        readings.append(graph.reading())
    _warn_of_failures(readings)
    return graph.scores


def train(corpus: Corpus | Path | str, tracker: str = "ranker", *, seed: int = 0, **options: Any) -> Trained:
    """Train on the corpus's train split, making every choice on its dev split."""
    return train_tracker(tracker, _corpus(corpus), Knowledge.from_env(strict=True), seed=seed, **options)


def evaluate(corpus: Corpus | Path | str, tracker: Tracker | str, split: str = "test") -> "Evaluation":
    """Track and score a split. A tracker that needs no training may be given by name."""
    from kgdst.evaluation.evaluate import evaluate

    corpus = _corpus(corpus)
    tracker = build_tracker(tracker, corpus.ontology) if isinstance(tracker, str) else tracker
    result = evaluate(tracker, corpus, split, Knowledge.from_env(strict=True))
    if result.unresolved:
        message = _missing("KGDST_OFFLINE is set, and the cache lacks some words.", sorted(result.unresolved))
        warnings.warn(message, UnresolvedWarning, stacklevel=2)
    return result


def _corpus(corpus: Corpus | Path | str) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else load_corpus(corpus)


def track(turns: Iterable[Turn | str] | str, tracker: Tracker | None = None) -> list[State]:
    """The state after each turn of one dialog. One string is one turn."""
    conversation, readings = Conversation(tracker or open_tracker()), []
    for turn in [turns] if isinstance(turns, str) else turns:
        conversation.say(turn)
        if conversation.tracker.preset:
            readings.append(conversation.graph.reading())
    _warn_of_failures(readings)
    return conversation.states


def _warn_of_failures(readings: list[Reading]) -> None:
    failed = [reading for reading in readings if reading.problem and reading.unresolved]
    if failed:
        words = list(dict.fromkeys(word for reading in failed for word in reading.unresolved))
        warnings.warn(_missing(str(failed[0].problem), words), UnresolvedWarning, stacklevel=3)


def _missing(cause: str, words: list[str]) -> str:
    more = f" and {len(words) - 5:,} more" * (len(words) > 5)
    return f"{cause} Tracked without Wikidata: {', '.join(words[:5])}{more}."
