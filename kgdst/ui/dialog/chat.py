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
from kgdst.ui.dialog.saved import examples
from kgdst.ui.dialog.workspace import Workspace


def speaker_names(ontology: Ontology) -> dict[Speaker, str]:
    if toolbar.fits_examples(ontology):
        return {"user": "Tourist", "system": "Guide"}
    return {"user": "User", "system": "System"}


def chat(work: Workspace, replay: Replay, height: int) -> None:
    ontology = replay.setup.tracker.ontology
    names = speaker_names(ontology)
    with st.container(horizontal=True, gap="xsmall"):
        st.menu_button("Examples", list(examples()), key="examples", on_click=_play, args=(work, ontology))
        st.button("Undo", on_click=work.undo, disabled=not work.turns)
        st.button("New sub-dialog", on_click=work.begin_part, disabled=work.index < 0 or work.preview)
        st.button("Clear", on_click=work.load, args=((),), disabled=not work.turns)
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
        "viewing": len(turns) - 1 if work.viewing is None else work.viewing,
        "heading": "A model-written example. Type a turn to start your own dialog."
        if work.preview
        else heading,
        "pending": "new sub-dialog" if work.new_part else "",
        "height": height,
    }
    panel("log", data, key="log", on_event=lambda event: _on_log(work, event))
    st.segmented_control(
        "Speaker",
        list(names),
        default="user",
        required=True,
        format_func=names.__getitem__,
        key="speaker",
        label_visibility="collapsed",
    )
    st.chat_input("Type a turn and press Enter", key="turn", on_submit=_say, args=(work,))
    if work.editing is not None:
        _edit(work, work.editing, names)


def _say(work: Workspace) -> None:
    try:
        turn = Turn.parse(st.session_state["turn"], st.session_state.get("speaker", "user"))
        if turn.text:
            work.say(replace(turn, topic=toolbar.chosen_topic()))
    except InputError as error:
        work.problem = str(error)


def _play(work: Workspace, ontology: Ontology) -> None:
    if not toolbar.fits_examples(ontology):
        toolbar.use_ontology(work, default_ontology())
    st.session_state["topic"] = toolbar.AUTOMATIC
    work.play(st.session_state["examples"])


def _on_log(work: Workspace, event: Mapping[str, int]) -> None:
    for action, index in event.items():
        if index in range(len(work.turns)):
            if action == "edit":
                work.editing = index
            else:
                work.view(index)


def _edit(work: Workspace, index: int, names: Mapping[Speaker, str]) -> None:
    @st.dialog(f"Edit turn {index + 1}", on_dismiss=lambda: setattr(work, "editing", None))
    def form() -> None:
        turn = work.turns[index]
        with st.form("edit", border=False), shell.explaining():
            speaker = st.radio(
                "Speaker", list(names), list(names).index(turn.speaker), names.__getitem__, horizontal=True
            )
            text = st.text_input("Text", turn.text)
            if st.form_submit_button("Track again", type="primary"):
                work.edit(index, replace(turn, text=text.strip(), speaker=speaker, hypotheses=()))
                st.rerun()

    form()
