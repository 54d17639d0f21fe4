"""What the Dialog page opens on: another page's dialog, a link's, a file's, or an example."""

from dataclasses import replace

import streamlit as st

from kgdst.corpora.ontology import default_ontology, ontology_document, parse_ontology
from kgdst.errors import InputError
from kgdst.trackers import UNTRAINED
from kgdst.ui.dialog import toolbar
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.saved import SavedDialog, examples, make_saved, parse_link
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.handoff import take_handoff

LINK_PARAMETER = "dialog"


def open_workspace() -> Workspace:
    """This visitor's workspace, with whatever has just arrived in it."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = work = Workspace()
        if (title := st.query_params.get("example")) in examples():
            work.play(str(title))
        else:
            work.load(next(iter(examples().values())), preview=True)
    work = st.session_state["workspace"]
    if link := st.query_params.pop(LINK_PARAMETER, None):
        try:
            restore(work, parse_link(link), "The link")
        except InputError as error:
            work.problem = str(error)
    if handoff := take_handoff():
        work.load(handoff.turns)
        work.model = handoff.model
        toolbar.use_ontology(work, handoff.ontology or default_ontology())
        if handoff.model:
            toolbar.choose_tracker(
                next(name for name, path in toolbar.models(work).items() if path == handoff.model)
            )
        else:
            toolbar.choose_tracker(handoff.tracker)
    assert isinstance(work, Workspace)
    return work


def restore(work: Workspace, saved: SavedDialog, name: str) -> None:
    """Before the toolbar is drawn."""
    ontology = parse_ontology(saved.ontology, name) if saved.ontology else default_ontology()
    work.load(saved.turns)
    work.edits, work.corrections = saved.edits, dict(saved.corrections)
    toolbar.use_ontology(work, ontology)
    if saved.tracker in UNTRAINED or saved.tracker in toolbar.models(work):
        st.session_state["tracker"] = saved.tracker
        tuning = replace(saved.tuning, smoothing=min(saved.tuning.smoothing, toolbar.MOST_SMOOTHING))
        st.session_state["reset_threshold"] = tuning.threshold is None
        for field, key in toolbar.SLIDERS.items():
            if getattr(tuning, field) is not None:
                st.session_state[key] = float(getattr(tuning, field))
    else:
        work.problem = (
            f'{name} was tracked by the model "{saved.tracker}", which is not here. zero-shot is tracking.'
        )
    if saved.frames:
        work.expected = ("Reopening it here", saved.frames)


def snapshot(work: Workspace, replay: Replay, *, whole: bool) -> SavedDialog:
    """Without `whole`, only what a link needs."""
    tracker, name = replay.setup.tracker, st.session_state["tracker"]
    with_ontology = tracker.ontology is not default_ontology() and (whole or name in UNTRAINED)
    return make_saved(
        work.turns,
        tracker=name,
        tuning=replay.setup.tuning,
        edits=work.edits,
        corrections=dict(work.corrections),
        frames=tuple(state.frame for state in replay.states) if whole else (),
        ontology=ontology_document(tracker.ontology) if with_ontology else None,
    )
