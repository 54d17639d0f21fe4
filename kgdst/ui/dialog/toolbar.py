"""The tracker, the topic and the three sliders. They are kept in the URL, so a link restores them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from kgdst.corpora.ontology import default_ontology
from kgdst.errors import KgdstError
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.trackers import UNTRAINED, build_tracker
from kgdst.trackers.base import Model, Tracker
from kgdst.trackers.graphs import with_graph
from kgdst.ui.dialog.replay import Setup, fixed_tuning
from kgdst.ui.dialog.saved import DEFAULT_TRACKER
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.train.models import available_models

AUTOMATIC = "Find it"
NOTHING, GRAPH_OFF = "Nothing", "Graph off"


class Slider(NamedTuple):
    key: str
    label: str
    highest: float
    step: float
    tip: str


_SLIDERS = {  # by Tuning's fields
    "smoothing": Slider("lambda", "Spread λ", 8.0, 0.05, "How far scores travel."),
    "discount": Slider("gamma", "Memory γ", 1.0, 0.025, "What is kept of earlier turns."),
    "threshold": Slider("tau", "Threshold τ", 1.0, 0.01, "The confidence that a value needs."),
}
_SHOWN = "toolbar shows"  # the tracker, tuning and ontology that the widgets were last drawn for


def fits_examples(ontology: Ontology) -> bool:
    return ontology.topics.keys() == default_ontology().topics.keys()


def toolbar(workspace: Workspace) -> list[tuple[str, Setup]]:
    """Draws the settings. Returns the tracker's title and setup, and those of any compared with it."""
    files = available_models()
    names = [*UNTRAINED, *files]
    _drop_missing_models(workspace, names)
    work, shown = workspace.work, st.session_state.get(_SHOWN)
    # Undo, a link or a reload may have changed the work under the widgets.
    stale = shown != (work.tracker, work.tuning, work.ontology)
    default = next((name for name in files if name.startswith("ranker")), DEFAULT_TRACKER)
    if stale:
        st.session_state["tracker"] = work.tracker or default
    if shown and shown[2] is not work.ontology:
        st.session_state["topic"] = AUTOMATIC

    first, second, third, *columns = st.columns([1.15, 1, 1.15, 1, 1, 1], gap="small")
    name = first.selectbox(
        "Tracker",
        names,
        names.index(default),
        key="tracker",
        on_change=lambda: choose_tracker(workspace, st.session_state["tracker"]),
        bind="query-params",
        persist_state="session",
    )
    tracker = _tracker(workspace, name, files, work.ontology)
    compared = second.selectbox(
        "Compare with",
        [NOTHING, GRAPH_OFF, *names],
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
        on_change=lambda: workspace.override_topic(chosen_topic()),
        bind="query-params",
        persist_state="session",
    )
    fixed, usual, chosen = fixed_tuning(tracker), Tuning(threshold=tracker.threshold), dict[str, float]()
    for column, (field, slider) in zip(columns, _SLIDERS.items(), strict=True):
        with column:
            if field in fixed:
                _fixed_slider(slider, fixed[field])
            else:
                chosen[field] = _slider(slider, getattr(usual, field), getattr(work.tuning, field), stale)
    tuning = replace(work.tuning, **chosen)
    if tuning.threshold == tracker.threshold:
        tuning = replace(tuning, threshold=None)
    workspace.amend(tracker=name, tuning=tuning)
    st.session_state[_SHOWN] = (name, tuning, work.ontology)

    settings = Settings.from_env()
    # The example on the first screen was not asked for, so it causes no request.
    settings = replace(settings, offline=settings.offline or work.preview)
    setup = Setup(tracker, settings, replace(tuning, **fixed), work.edits)
    if compared == NOTHING:
        return [(name, setup)]
    if compared == GRAPH_OFF:
        return [(name, setup), (compared, setup._replace(edits=replace(work.edits, graph=False)))]
    other = _tracker(workspace, compared, files, tracker.ontology)
    tuning = replace(setup.tuning, threshold=None)
    return [(name, setup), (compared, setup._replace(tracker=other, tuning=tuning))]


def choose_tracker(workspace: Workspace, name: str) -> None:
    """The new tracker brings its own threshold."""
    workspace.amend(tracker=name, tuning=replace(workspace.work.tuning, threshold=None))


def chosen_topic() -> str | None:
    topic: str = st.session_state.get("topic", AUTOMATIC)
    return None if topic == AUTOMATIC else topic


def open_model(title: str, path: Path) -> Model:
    """Errors name the model by its title, as its path is the server's business."""
    try:
        return _model(title, path, path.stat().st_mtime_ns)
    except OSError as error:
        raise KgdstError(f'The model "{title}" cannot be read: {error.strerror}.') from error


def _drop_missing_models(workspace: Workspace, names: list[str]) -> None:
    """A model may be deleted at any time, and a link may name one that was never here."""
    if (compared := st.session_state.get("compare", NOTHING)) not in (NOTHING, GRAPH_OFF, *names):
        workspace.tell(f'The model "{compared}" is not here, so nothing is compared.')
        st.session_state["compare"] = NOTHING
    if (name := workspace.work.tracker) and name not in names:
        workspace.tell(f'The model "{name}" is not here, so {DEFAULT_TRACKER} is tracking.')
        choose_tracker(workspace, DEFAULT_TRACKER)


def _slider(slider: Slider, usual: float, kept: float | None, stale: bool) -> float:
    if stale:
        st.session_state[slider.key] = float(min(usual if kept is None else kept, slider.highest))
    return st.slider(
        slider.label,
        0.0,
        slider.highest,
        usual,
        slider.step,
        key=slider.key,
        help=slider.tip,
        bind="query-params",
        persist_state="session",
    )


def _fixed_slider(slider: Slider, value: float) -> None:
    tip = f"{slider.tip} This model keeps the value that it was trained with."
    st.slider(slider.label, 0.0, max(slider.highest, float(value)), float(value), help=tip, disabled=True)


def _tracker(workspace: Workspace, name: str, files: Mapping[str, Path], ontology: Ontology) -> Tracker:
    if name in files:
        try:
            return _with_facts(open_model(name, files[name]), ontology)
        except KgdstError as error:
            workspace.tell(f"{error} Until then, {DEFAULT_TRACKER} is tracking.")
            name = DEFAULT_TRACKER
    return _untrained(name, ontology)


@st.cache_resource(max_entries=6, show_spinner="Opening the model…")
def _model(title: str, path: Path, changed: int) -> Model:
    from kgdst.trackers.model_file import parse_model

    return parse_model(path.read_bytes(), title)


@lru_cache(maxsize=6)
def _with_facts(model: Model, ontology: Ontology) -> Tracker:
    """A model adds the user's graph to what it carries, unless it was trained to do without one."""
    return with_graph(model, ontology.facts) if model.graph else model


_untrained = lru_cache(maxsize=32)(build_tracker)
