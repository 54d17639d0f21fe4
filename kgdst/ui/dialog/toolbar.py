"""The tracker, the topic and the three sliders. They are kept in the URL, so a link restores them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import streamlit as st

from kgdst.corpora.ontology import default_ontology
from kgdst.errors import KgdstError
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.trackers import UNTRAINED, build_tracker
from kgdst.trackers.base import Tracker
from kgdst.ui.dialog.replay import Setup
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.train.models import available_models

AUTOMATIC = "Find it"
NO_RIVAL, GRAPH_OFF = "Nothing", "Graph off"
SLIDERS = {"smoothing": "lambda", "discount": "gamma", "threshold": "tau"}  # Tuning's fields -> keys
MOST_SMOOTHING = 8.0


def models(work: Workspace) -> dict[str, Path]:
    listed = available_models()
    return (
        listed | {work.model.stem: work.model} if work.model and work.model not in listed.values() else listed
    )


def choose_tracker(name: str) -> None:
    """Before the toolbar is drawn. The new tracker brings its own threshold."""
    st.session_state["tracker"] = name
    _reset_threshold()


def use_ontology(work: Workspace, ontology: Ontology) -> None:
    work.ontology = ontology
    st.session_state["topic"] = AUTOMATIC
    choose_tracker("zero-shot")


def fits_examples(ontology: Ontology) -> bool:
    return ontology.topics.keys() == default_ontology().topics.keys()


def toolbar(work: Workspace) -> tuple[Setup, Setup | None]:
    """Draws the settings. Returns the main tracker's setup, and that of the one beside it."""
    files = models(work)
    names = [*UNTRAINED, *files]
    ranker = next((name for name in files if name.startswith("ranker")), "zero-shot")
    first, second, third, *sliders = st.columns([1.15, 1, 1.15, 1, 1, 1], gap="small")
    name = first.selectbox(
        "Tracker",
        names,
        names.index(ranker),
        key="tracker",
        on_change=_reset_threshold,
        bind="query-params",
        persist_state="session",
    )
    tracker = _tracker(work, name, files, work.ontology)
    rival = second.selectbox(
        "Compare with",
        [NO_RIVAL, GRAPH_OFF, *names],
        key="compare",
        bind="query-params",
        persist_state="session",
    )
    topics = list(tracker.ontology.topics)
    third.selectbox(
        "Topic",
        [AUTOMATIC, *topics],
        key="topic",
        disabled=len(topics) < 2,
        on_change=lambda: work.override_topic(chosen_topic()),
        bind="query-params",
        persist_state="session",
    )
    if st.session_state.pop("reset_threshold", False):
        st.session_state["tau"] = tracker.threshold
    trained = " A trained model keeps its own for the frame." if name in files else ""
    default = Tuning()
    tuning = Tuning(
        *(
            column.slider(
                label, low, high, start, step, key=key, help=tip, bind="query-params", persist_state="session"
            )
            for column, key, (label, low, high, start, step, tip) in zip(
                sliders,
                SLIDERS.values(),
                (
                    (
                        "Spread λ",
                        0.0,
                        MOST_SMOOTHING,
                        default.smoothing,
                        0.05,
                        f"How far scores travel.{trained}",
                    ),
                    (
                        "Memory γ",
                        0.0,
                        1.0,
                        default.discount,
                        0.025,
                        f"What is kept of earlier turns.{trained}",
                    ),
                    ("Threshold τ", 0.0, 1.0, tracker.threshold, 0.01, "The confidence that a value needs."),
                ),
                strict=True,
            )
        )
    )
    settings = Settings.from_env()
    # The example on the first screen was not asked for, so it causes no request.
    setup = Setup(tracker, replace(settings, offline=settings.offline or work.preview), tuning, work.edits)
    if rival == NO_RIVAL:
        return setup, None
    if rival == GRAPH_OFF:
        return setup, setup._replace(edits=replace(work.edits, graph=False))
    other = _tracker(work, rival, files, tracker.ontology)
    return setup, setup._replace(tracker=other, tuning=replace(tuning, threshold=None))


def chosen_topic() -> str | None:
    topic: str = st.session_state.get("topic", AUTOMATIC)
    return None if topic == AUTOMATIC else topic


def _reset_threshold() -> None:
    st.session_state["reset_threshold"] = True


def _tracker(work: Workspace, name: str, files: Mapping[str, Path], ontology: Ontology) -> Tracker:
    if name in files:
        try:
            return _model(files[name], files[name].stat().st_mtime_ns)
        except (KgdstError, OSError) as error:
            work.problem, name = f"{error} Until then, zero-shot is tracking.", "zero-shot"
    return _untrained(name, ontology)


@st.cache_resource(max_entries=6, show_spinner="Opening the model…")
def _model(path: Path, changed: int) -> Tracker:
    from kgdst.trackers.model_file import load_model

    return load_model(path)


_untrained = lru_cache(maxsize=32)(build_tracker)
