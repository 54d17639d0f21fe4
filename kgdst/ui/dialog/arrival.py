"""What the Dialog page opens on: the visitor's kept work, another page's dialog, a link's, or an example."""

import secrets
from dataclasses import dataclass, field

import streamlit as st

from kgdst.corpora.ontology import default_ontology, ontology_document, parse_ontology
from kgdst.errors import KgdstError
from kgdst.settings import Settings
from kgdst.trackers import UNTRAINED
from kgdst.ui.access import is_shared, visitor
from kgdst.ui.dialog import toolbar
from kgdst.ui.dialog.history import History, Step, Work, with_own_graph
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.saved import MAX_TURNS, SavedDialog, examples, from_work, parse_link, to_work
from kgdst.ui.dialog.store import WorkStore
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.handoff import Handoff, take_handoff
from kgdst.ui.train.models import available_models

LINK_PARAMETER = "dialog"
WORK_PARAMETER = "work"
NEW = "new"  # as the work's name, it starts afresh


@dataclass
class _Kept:
    """How this browser session stands with the store."""

    store: WorkStore
    history: History | None = None  # as last loaded or saved
    address: str | None = None  # the session that a reload opens: the one loaded, until there is a change
    session: str = field(default_factory=lambda: secrets.token_hex(6))


def open_workspace() -> Workspace:
    """This tab's workspace, with whatever has just arrived in it."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = _resume()
    workspace: Workspace = st.session_state["workspace"]
    with workspace.telling():
        if link := st.query_params.pop(LINK_PARAMETER, None):
            restore(workspace, parse_link(link), "The link")
        if handoff := take_handoff():
            workspace.open(_handed_over(workspace, handoff))
    return workspace


def keep(workspace: Workspace) -> None:
    """Store any change, and name the stored work in the address."""
    kept, history = _kept(), workspace.history
    if history is not kept.history and not (history.work.preview and len(history.steps) == 1):
        with workspace.telling():
            kept.store.save(kept.session, history, continues=kept.address)
            kept.history, kept.address = history, kept.session
    if kept.address and st.query_params.get(WORK_PARAMETER) != kept.address:
        st.query_params[WORK_PARAMETER] = kept.address


def other_dialogs() -> dict[str, str]:
    """Session -> title, for what this visitor has in other tabs, open or closed."""
    kept = _kept()
    return {session: title for session, title in kept.store.recent().items() if session != kept.address}


def open_other(workspace: Workspace, session: str) -> None:
    if history := _kept().store.load(session):
        workspace.open(history.work)


def forget() -> None:
    """Delete all that the server keeps of this visitor's dialogs, and start afresh."""
    _kept().store.forget()
    del st.session_state["kept"]
    st.session_state["workspace"] = Workspace(History((Step(_example()),)))
    st.query_params.pop(WORK_PARAMETER, None)


def restore(workspace: Workspace, saved: SavedDialog, name: str) -> None:
    ontology = parse_ontology(saved.ontology, name) if saved.ontology else default_ontology()
    workspace.open(to_work(saved, ontology))
    if saved.frames:
        workspace.expected = ("Reopening it here", saved.frames)


def snapshot(workspace: Workspace, replay: Replay, *, whole: bool) -> SavedDialog:
    """Without `whole`, only what a link needs."""
    ontology, work = replay.setup.tracker.ontology, workspace.work
    with_ontology = ontology is not default_ontology() and (
        whole or work.tracker in UNTRAINED or work.ontology.facts
    )
    return from_work(
        work,
        frames=tuple(state.frame for state in replay.states) if whole and not replay.provisional else (),
        ontology=ontology_document(ontology) if with_ontology else None,
    )


def _kept() -> _Kept:
    store = WorkStore(Settings.from_env().home, visitor(), is_shared())
    if "kept" not in st.session_state or st.session_state["kept"].store != store:
        st.session_state["kept"] = _Kept(store)
    kept: _Kept = st.session_state["kept"]
    return kept


def _resume() -> Workspace:
    """The work that the address names, or else the visitor's last."""
    kept, asked, title = _kept(), st.query_params.get(WORK_PARAMETER), st.query_params.get("example")
    workspace = Workspace(History((Step(_example(title)),)))
    try:
        session = asked or next(iter(kept.store.recent()), None)
        kept.history = kept.store.load(session) if session else None
    except KgdstError as error:
        workspace.tell(str(error))
        return workspace
    if kept.history is None:
        if asked not in (None, NEW) and title not in examples():
            workspace.tell("This address names a dialog that is not kept for this browser.", is_problem=False)
        return workspace
    workspace.history = kept.history
    if asked or not st.query_params:
        kept.address = session
    elif LINK_PARAMETER not in st.query_params:  # a link to an example or to settings
        workspace.history = kept.history.then(Step(_example(title), replaces=True))
    return workspace


def _example(title: str | None = None) -> Work:
    if title in examples():
        return Work(examples()[str(title)])
    return Work(next(iter(examples().values())), preview=True)


def _handed_over(workspace: Workspace, handoff: Handoff) -> Work:
    work = workspace.with_turns(handoff.turns[:MAX_TURNS])
    if handoff.model is None:
        return work.under(handoff.ontology or default_ontology(), handoff.tracker)
    title = next((title for title, path in available_models().items() if path == handoff.model), None)
    if title is None:
        raise KgdstError("That model was deleted. Choose another on the Train page.")
    # With the model's ontology, the dialog still makes sense under another tracker.
    ontology = toolbar.open_model(title, handoff.model).ontology
    return work.under(with_own_graph(ontology, ontology.facts), title)
