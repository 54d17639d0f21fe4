"""The few calls that most programs need."""

import csv
import io
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from kgdst.corpora import load_corpus
from kgdst.corpora.ontology import OntologySource, default_ontology, load_ontology
from kgdst.dialog import Corpus, Turn
from kgdst.errors import InputError, UnresolvedWarning
from kgdst.graph.user_graph import load_graph, parse_graph, plain_graph
from kgdst.linking.dialog_graph import DialogGraph, NodeScores
from kgdst.linking.labels import LabelFinder
from kgdst.linking.linker import Linker, Reading
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Fact, Ontology
from kgdst.trackers import build_tracker, train_tracker
from kgdst.trackers.base import State, Tracker, Trained
from kgdst.trackers.conversation import Conversation
from kgdst.trackers.graphs import corpus_with_graph, with_facts, with_graph
from kgdst.wikidata.knowledge import Knowledge

if TYPE_CHECKING:
    from kgdst.evaluation.evaluate import Evaluation

GraphSource: TypeAlias = Path | str | Iterable[Fact | tuple[str, str, str]] | bool
"""Your own graph, as a file or as (source, relation, target) triples. False switches every graph off."""


def open_tracker(
    model: Path | str | None = None, ontology: OntologySource | None = None, graph: GraphSource = True
) -> Tracker:
    """A trained model from its file, `zero-shot` for an ontology, or with neither the demo's tracker."""
    if model is None:
        return _tracker("zero-shot", ontology, graph)
    from kgdst.trackers.model_file import load_model

    return _tracker(load_model(model), ontology, graph)


def propagate(
    turns: Iterable[str] | str,
    tuning: Tuning | None = None,
    ontology: OntologySource | None = None,
    graph: GraphSource = True,
) -> NodeScores:
    """The graph and its scores after one sub-dialog's turns. With no ontology, `graph` stands alone."""
    texts = [Turn.parse(turn).text for turn in ([turns] if isinstance(turns, str) else turns)]
    facts, tuning = _facts(graph), tuning or Tuning()
    if facts and ontology is None:
        own = plain_graph(facts)
        finder = LabelFinder(own.nodes, facts)
        return NodeScores(own, own.adjacency(), [finder.said(text) for text in texts], tuning)
    edits = Edits(graph=graph is not False)
    linker = Linker(Knowledge.from_env(), with_facts(_ontology(ontology), facts), edits=edits)
    dialog, readings = DialogGraph(linker, tuning), []
    for text in texts:
        dialog.hear(text)
        readings.append(dialog.reading())
    _warn_of_failures(readings)
    return dialog.scores


def train(
    corpus: Corpus | Path | str,
    tracker: str = "ranker",
    *,
    seed: int = 0,
    ontology: OntologySource | None = None,
    graph: GraphSource = True,
    **options: Any,
) -> Trained:
    """Train on the train split, making every choice on the dev split. A model carries its graph."""
    corpus = corpus_with_graph(_corpus(corpus, ontology), _facts(graph))
    options |= {"graph": False} if graph is False else {}
    return train_tracker(tracker, corpus, Knowledge.from_env(strict=True), seed=seed, **options)


def evaluate(
    corpus: Corpus | Path | str,
    tracker: Tracker | str,
    split: str = "test",
    *,
    ontology: OntologySource | None = None,
    graph: GraphSource = True,
) -> "Evaluation":
    """Track and score a split. A tracker that needs no training may be given by name."""
    from kgdst.evaluation.evaluate import evaluate

    corpus = _corpus(corpus, ontology)
    tracker = _tracker(tracker, corpus.ontology if isinstance(tracker, str) else None, graph)
    result = evaluate(tracker, corpus, split, Knowledge.from_env(strict=True))
    if result.unresolved:
        message = _missing("KGDST_OFFLINE is set, and the cache lacks some words.", sorted(result.unresolved))
        warnings.warn(message, UnresolvedWarning, stacklevel=2)
    return result


def track(
    turns: Iterable[Turn | str] | str,
    tracker: Tracker | str | None = None,
    *,
    ontology: OntologySource | None = None,
    graph: GraphSource = True,
) -> list[State]:
    """The state after each turn of one dialog. One string is one turn.

    >>> track("Coach, please", ontology={"slots": {"cabin": ["coach", "business"]}}, graph=False)[0].frame
    {'cabin': ('coach',)}
    """
    conversation = Conversation(_tracker("zero-shot" if tracker is None else tracker, ontology, graph))
    readings = []
    for turn in [turns] if isinstance(turns, str) else turns:
        conversation.say(turn)
        if conversation.tracker.preset:
            readings.append(conversation.graph.reading())
    _warn_of_failures(readings)
    return conversation.states


def _corpus(corpus: Corpus | Path | str, ontology: OntologySource | None) -> Corpus:
    if not isinstance(corpus, Corpus):
        return load_corpus(corpus, ontology=ontology)
    if ontology is not None:
        raise InputError("A loaded corpus is spelled as its ontology is. Give the ontology to load_corpus.")
    return corpus


def _ontology(source: OntologySource | None) -> Ontology:
    return default_ontology() if source is None else load_ontology(source)


def _tracker(tracker: Tracker | str, ontology: OntologySource | None, graph: GraphSource) -> Tracker:
    if isinstance(tracker, Mapping | list | Ontology | Path):
        raise InputError(
            "That is not a tracker. Give an ontology as ontology=, or open a model with open_tracker."
        )
    if isinstance(tracker, str):
        tracker = build_tracker(tracker, _ontology(ontology))
    elif ontology is not None:
        raise InputError("A model holds its own ontology. Give a model or an ontology, not both.")
    return with_graph(tracker, _facts(graph), graph=graph is not False)


def _facts(graph: GraphSource | None) -> tuple[Fact, ...]:
    if isinstance(graph, Path | str):
        return load_graph(graph)
    if isinstance(graph, bool | None):
        return ()
    edges = list(graph)
    if not all(isinstance(edge, tuple | list) and len(edge) in (3, 4) for edge in edges):
        raise InputError(
            "graph: that is not a graph. Give a path, False, or (source, relation, target) triples."
        )
    text = io.StringIO()  # as a table, so that one set of rules checks the labels and weights
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([Fact._fields, *(Fact(*edge) for edge in edges)])
    return parse_graph(text.getvalue().encode(), "graph") if edges else ()


def _warn_of_failures(readings: list[Reading]) -> None:
    failed = [reading for reading in readings if reading.problem and reading.unresolved]
    if failed:
        words = list(dict.fromkeys(word for reading in failed for word in reading.unresolved))
        warnings.warn(_missing(str(failed[0].problem), words), UnresolvedWarning, stacklevel=3)


def _missing(cause: str, words: list[str]) -> str:
    more = f" and {len(words) - 5:,} more" * (len(words) > 5)
    return f"{cause} Tracked without Wikidata: {', '.join(words[:5])}{more}."
