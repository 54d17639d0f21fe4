"""The right column: the frame with its confidences and changes, and where the knowledge came from."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from kgdst.ontology import ONLY_TOPIC
from kgdst.settings import Settings
from kgdst.trackers.base import Belief
from kgdst.ui import shell
from kgdst.ui.components import panel
from kgdst.ui.dialog.replay import Replay, describe_differences
from kgdst.ui.dialog.workspace import Workspace

_MOST_LISTED = 12


def frames(work: Workspace, sides: Sequence[tuple[str, Replay]], height: int) -> None:
    def light(event: Mapping[str, Any]) -> None:
        choice = (event["side"], event["slot"], event["value"])
        work.lit, work.node = None if work.lit == choice else choice, None

    data = {
        "sides": [_side(work, number, title, replay) for number, (title, replay) in enumerate(sides)],
        "empty": "No slot is filled yet.",
        "height": height,
    }
    panel("frame", data, key="frame", on_event=light)


def lit_belief(work: Workspace, sides: Sequence[tuple[str, Replay]]) -> Belief | None:
    for number, (_, replay) in enumerate(sides if work.index >= 0 else ()):
        for belief in replay.states[work.index].beliefs:
            if work.lit == (number, belief.slot, belief.value):
                return belief
    return None


def _side(work: Workspace, number: int, title: str, replay: Replay) -> dict[str, Any]:
    if work.index < 0:
        return {"title": title, "subtitle": "", "slots": []}
    state, (added, removed) = replay.states[work.index], replay.changes(work.index)
    slots: dict[str, list[dict[str, Any]]] = {}
    for belief in state.beliefs:
        why = (
            f"Turn {belief.evidence.turn + 1}: {belief.evidence}"
            if belief.evidence
            else "It gives no reason."
        )
        slots.setdefault(belief.slot, []).append(
            {"slot": belief.slot, "value": belief.value, "confidence": belief.confidence, "why": why}
            | {"change": "new" if (belief.slot, belief.value) in added else ""}
            | {"lit": work.lit == (number, belief.slot, belief.value)}
        )
    for slot, value in sorted(removed):
        slots.setdefault(slot, []).append(
            {"slot": slot, "value": value, "confidence": 0, "change": "removed"}
        )
    topic = {None: " · no topic yet", ONLY_TOPIC: ""}.get(state.topic, f" · {state.topic}")
    return {"title": title, "subtitle": f"After turn {work.index + 1}{topic}", "slots": sorted(slots.items())}


def differences(work: Workspace, replay: Replay) -> None:
    """Once, after an edit or a reopening: how the frames changed."""
    if work.expected:
        (cause, before), work.expected = work.expected, None
        lines = describe_differences(before, [state.frame for state in replay.states])
        shell.note("\n".join([f"{cause} changed {'the frames:' if lines else 'no frame.'}", *lines[:4]]))


def knowledge_status(work: Workspace, replay: Replay) -> None:
    """The badge, what is sent where, and any words that are missing from the picture."""
    settings = Settings.from_env()
    readings = replay.readings[replay.start_of(work.index) : work.index + 1] if work.index >= 0 else []
    unresolved = list(dict.fromkeys(word for reading in readings[::-1] for word in reading.unresolved))
    failure = next((reading.problem for reading in readings[::-1] if reading.problem), None)
    target = "the Wikidata endpoint set for this server" if settings.endpoint else "Wikidata"
    sent = f"New words go to {target}; e-mail addresses and long numbers never do."
    if settings.offline:
        badge, text = (
            ":gray-badge[:material/cloud_off: offline]",
            "Nothing is sent to Wikidata. The cache is used.",
        )
    elif failure and unresolved:
        badge, text = ":orange-badge[:material/cloud_off: offline]", sent
    elif readings and not work.preview and not readings[-1].fetched:
        badge, text = ":blue-badge[:material/database: cached]", sent
    else:
        badge, text = ":green-badge[:material/cloud: live]", sent
    st.markdown(f"{badge} :small[{text}]")
    words = ", ".join(unresolved[:_MOST_LISTED]) + (" …" if len(unresolved) > _MOST_LISTED else "")
    if failure:
        shell.problem(f"{failure} Unresolved: {words}." if words else failure)
        if st.button("Try again"):
            replay.conversation.knowledge.service.wake()
            work.replay = work.rival = None
            st.rerun()
    elif words and not work.preview:
        shell.aside(f"Unresolved in Wikidata, as they are not cached: {words}")
