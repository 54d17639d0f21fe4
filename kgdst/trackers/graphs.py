"""Giving a tracker or a corpus the user's own graph, or taking all graph knowledge away."""

from collections.abc import Sequence
from dataclasses import replace

from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.ontology import Fact, Ontology
from kgdst.trackers import build_tracker, tracker_module
from kgdst.trackers.base import Model, Tracker, Trained, uses_graph


def with_facts(ontology: Ontology, facts: Sequence[Fact]) -> Ontology:
    """With these facts after its own. A fact that is given again takes its new weight."""
    merged = {fact[:3]: fact for fact in (*ontology.facts, *facts)}
    return replace(ontology, facts=tuple(merged.values())) if facts else ontology


def corpus_with_graph(corpus: Corpus, facts: Sequence[Fact]) -> Corpus:
    """A model that is trained on the result carries the facts."""
    return replace(corpus, ontology=with_facts(corpus.ontology, facts))


def with_graph(tracker: Tracker, facts: Sequence[Fact] = (), graph: bool = True) -> Tracker:
    """The same tracker with more facts or, if `graph` is false, with no graph knowledge at all."""
    if facts and not uses_graph(tracker):
        raise InputError("This model was trained without the graph, so it takes none. Train it with one.")
    if graph and not facts:
        return tracker
    model = tracker if isinstance(tracker, Model) else Model(tracker)  # type: ignore[arg-type]
    if not graph:
        return replace(model, graph=False)
    name, ontology = tracker.name, with_facts(tracker.ontology, facts)
    if not isinstance(model.tracker, Trained):
        return build_tracker(name, ontology)
    return replace(model, tracker=tracker_module(name).restore(name, ontology, *model.dump()))
