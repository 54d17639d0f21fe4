"""The left column: the turns so far, and the box to type the next."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from kgdst.corpora.ontology import default_ontology
from kgdst.dialog import Speaker, Turn
from kgdst.errors import InputError
from kgdst.ontology import ONLY_TOPIC, Ontology
from kgdst.ui import shell
from kgdst.ui.components import panel
from kgdst.ui.dialog import toolbar
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.saved import DEFAULT_TRACKER, examples
from kgdst.ui.dialog.workspace import CHAT, Workspace

_MESSAGE_HEIGHT = 70  # the log gives up this much, so the box stays on the screen


def speaker_names(ontology: Ontology) -> dict[Speaker, str]:
    if toolbar.fits_examples(ontology):
        return {"user": "Tourist", "system": "Guide"}
    return {"user": "User", "system": "System"}


def chat(workspace: Workspace, replay: Replay, height: int) -> None:
    work, ontology = workspace.work, replay.setup.tracker.ontology
    names = speaker_names(ontology)
    with st.container(horizontal=True, gap="xsmall"):
        st.menu_button(
            "Examples", list(examples()), key="examples", on_click=_play, args=(workspace, ontology)
        )
        for label, by in (("Undo", -1), ("Redo", 1)):
            st.button(label, on_click=workspace.move, args=(by,), disabled=not workspace.history.can_move(by))
        st.button("Clear", on_click=workspace.clear, disabled=not work.turns)
    turns = [
        {
            "speaker": turn.speaker,
            "who": names[turn.speaker],
            "text": turn.text,
            "divider": (state.topic if state.topic not in (None, ONLY_TOPIC) else "new sub-dialog")
            if index and state.begins
            else "",
        }
        for index, (turn, state) in enumerate(zip(replay.turns, replay.states, strict=True))
    ]
    heading = "" if turns else "Type a turn below, or play an example."
    data = {
        "turns": turns,
        "viewing": len(turns) - 1 if workspace.viewing is None else workspace.viewing,
        "heading": "A model-written example. Type a turn to start your own dialog."
        if work.preview and turns
        else heading,
        "pending": "new sub-dialog" if work.new_sub_dialog else "",
        "height": height - _MESSAGE_HEIGHT * (CHAT in workspace.messages),
    }
    panel("log", data, key="log", on_event=lambda event: _on_log(workspace, event))
    with st.container(gap=None):
        workspace.show_message(CHAT)
    with st.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
        st.segmented_control(
            "Speaker",
            list(names),
            default="user",
            required=True,
            format_func=names.__getitem__,
            key="speaker",
            label_visibility="collapsed",
        )
        st.button(
            "New sub-dialog",
            on_click=workspace.begin_sub_dialog,
            disabled=workspace.index < 0 or work.preview,
        )
    st.chat_input("Type a turn and press Enter", key="turn", on_submit=_say, args=(workspace,))
    if workspace.editing is not None:
        _edit(workspace, workspace.editing, names)


def _say(workspace: Workspace) -> None:
    typed = st.session_state["turn"]
    try:
        turn = Turn.parse(typed, st.session_state.get("speaker", "user"))
        if turn.text:
            workspace.say(replace(turn, topic=toolbar.chosen_topic()))
    except InputError as error:
        workspace.tell(str(error))
        st.session_state["turn"] = typed  # back into the box


def _play(workspace: Workspace, ontology: Ontology) -> None:
    title = st.session_state["examples"]
    work = workspace.with_turns(examples()[title])
    workspace.open(
        work if toolbar.fits_examples(ontology) else work.under(default_ontology(), DEFAULT_TRACKER)
    )
    st.session_state["topic"] = toolbar.AUTOMATIC
    st.query_params["example"] = title


def _on_log(workspace: Workspace, event: Mapping[str, int]) -> None:
    for action, index in event.items():
        if index in range(len(workspace.work.turns)):
            if action == "edit":
                workspace.editing = index
            else:
                workspace.view(index)


def _edit(workspace: Workspace, index: int, names: Mapping[Speaker, str]) -> None:
    @st.dialog(f"Edit turn {index + 1}", on_dismiss=lambda: setattr(workspace, "editing", None))
    def form() -> None:
        turn = workspace.work.turns[index]
        with st.form("edit", border=False), shell.explaining():
            speaker = st.radio(
                "Speaker", list(names), list(names).index(turn.speaker), names.__getitem__, horizontal=True
            )
            text = st.text_input("Text", turn.text)
            with st.container(horizontal=True):
                changed = st.form_submit_button("Track again", type="primary")
                deleted = st.form_submit_button("Delete this turn")
            if changed:
                workspace.edit(index, replace(turn, text=text.strip(), speaker=speaker, hypotheses=()))
            if deleted:
                workspace.delete(index)
            if changed or deleted:
                st.rerun()

    form()
