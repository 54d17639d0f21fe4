"""The "Correct the frame" tab: the user's corrections, and the training table that they make."""

import hashlib

import streamlit as st

from kgdst.ui import shell
from kgdst.ui.dialog.corrections import choices, correct, corrected_frames, fitted, labelled_dialog, spelled
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.workspace import Workspace

_PLACE = "labelling"  # of its messages


def labelling(workspace: Workspace, replay: Replay) -> None:
    from kgdst.corpora import write_table

    if workspace.index >= 0:
        _slots(workspace, replay, workspace.index)
    _corrections(workspace, replay)
    work, ontology = workspace.work, replay.setup.tracker.ontology
    # Named after its content, so that tables of several dialogs can be joined.
    name = "dialog-" + hashlib.sha256(repr(work.turns).encode()).hexdigest()[:8]
    table = write_table([labelled_dialog(name, work.turns, replay.states, work.corrections, ontology)])
    st.download_button(
        "Export as a training table",
        table,
        f"{name}.csv",
        "text/csv",
        on_click="ignore",
        disabled=replay.provisional,
    )


def _slots(workspace: Workspace, replay: Replay, index: int) -> None:
    states, ontology = list(replay.states), replay.setup.tracker.ontology
    frame = corrected_frames(states, workspace.work.corrections, ontology)[index]
    topic = states[index].topic
    slots = ontology.topics.get(topic or "", {})
    st.caption(
        f"The right frame after turn {index + 1}. Click a turn in the chat to correct another. "
        "A correction carries on to later turns."
        if slots
        else "This turn has no topic, so it has no frame. Choose a topic above."
    )

    def change(slot: str, key: str) -> None:
        chosen = st.session_state[key] if slot in ontology.several else st.session_state[key][-1:]
        known = (*frame.get(slot, ()), *states[index].frame.get(slot, ()))
        values = {text: text if text in known else spelled(ontology, topic, slot, text) for text in chosen}
        st.session_state[key] = list(frame.get(slot, ()))  # for when this frame is on show again
        if refused := [text for text, value in values.items() if value is None]:
            workspace.tell(
                f'{slot} takes a {ontology.spec(slot, topic).type}, and "{refused[0][:80]}" is not one.',
                _PLACE,
            )
            return
        wanted = {slot: list(dict.fromkeys(filter(None, values.values())))}
        workspace.set_corrections(correct(states, workspace.work.corrections, ontology, index, wanted))

    workspace.show_message(_PLACE)
    with st.container(horizontal=True):
        for slot in slots:
            held = frame.get(slot, ())
            key = f"correct {index} {slot} {held}"
            options = dict.fromkeys(
                [*held, *states[index].frame.get(slot, ()), *choices(ontology, topic, slot)]
            )
            st.multiselect(
                shell.literal(slot),
                options,
                held,
                key=key,
                on_change=change,
                args=(slot, key),
                width=310,
                accept_new_options=ontology.spec(slot, topic).type not in ("choice", "boolean"),
            )


def _corrections(workspace: Workspace, replay: Replay) -> None:
    corrections = workspace.work.corrections
    for number, correction in enumerate(corrections):
        in_use = fitted(correction, replay.states, replay.setup.tracker.ontology)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.button(
                "Remove",
                key=f"remove {number} {correction!r}",
                on_click=workspace.set_corrections,
                args=(corrections[:number] + corrections[number + 1 :],),
            )
            st.text(f"{correction}{'' if in_use else ' (not in use: this turn has no such slot or value)'}")
