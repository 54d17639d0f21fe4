"""The right column: the frame, with its confidences, its changes and the user's corrections."""

from collections.abc import Mapping, Sequence
from typing import Any

from kgdst.dialog import frame_pairs
from kgdst.ontology import ONLY_TOPIC
from kgdst.trackers.base import Belief
from kgdst.ui import shell
from kgdst.ui.components import panel
from kgdst.ui.dialog.corrections import corrected_frames
from kgdst.ui.dialog.replay import Replay, describe_differences
from kgdst.ui.dialog.workspace import Workspace

_DETAILS = {("listed", "no"): "not on the list"}  # a date or a QID speaks for itself


def frames(workspace: Workspace, sides: Sequence[tuple[str, Replay]], height: int) -> None:
    def light(event: Mapping[str, Any]) -> None:
        choice = (event["side"], event["slot"], event["value"])
        workspace.lit, workspace.node = None if workspace.lit == choice else choice, None

    data = {
        "sides": [
            _side(workspace, number, title if len(sides) > 1 else "Frame", replay)
            for number, (title, replay) in enumerate(sides)
        ],
        "empty": "No slot is filled yet.",
        "height": height,
    }
    panel("frame", data, key="frame", on_event=light)


def _side(workspace: Workspace, number: int, title: str, replay: Replay) -> dict[str, Any]:
    index = workspace.index
    if index < 0:
        return {"title": title, "subtitle": "", "slots": []}
    corrections = () if number else workspace.work.corrections  # they are to the chosen tracker's frame
    corrected = corrected_frames(replay.states, corrections, replay.setup.tracker.ontology)
    state, now = replay.states[index], frame_pairs(corrected[index])
    before = set() if state.begins else frame_pairs(corrected[index - 1])
    beliefs = {(belief.slot, belief.value): belief for belief in state.beliefs}
    slots: dict[str, list[dict[str, Any]]] = {}
    for pair in dict.fromkeys([*beliefs, *sorted(now), *sorted(before)]):
        (slot, value), belief = pair, beliefs.get(pair)
        entry: dict[str, Any] = {"slot": slot, "value": value, "lit": workspace.lit == (number, *pair)}
        if pair not in now:
            entry |= {"kind": "removed", "change": "removed by you" if belief else "removed"}
        elif belief is None:
            entry |= {"kind": "yours", "change": "added by you", "why": "You corrected the frame."}
        else:
            change = "" if pair in before else "new"
            entry |= {"kind": change, "change": change, "confidence": belief.confidence, "why": _why(belief)}
            entry["details"] = ", ".join(_DETAILS.get(pair, pair[1]) for pair in belief.details.items())
        slots.setdefault(slot, []).append(entry)
    topic = {None: " · no topic yet", ONLY_TOPIC: ""}.get(state.topic, f" · {state.topic}")
    return {"title": title, "subtitle": f"After turn {index + 1}{topic}", "slots": sorted(slots.items())}


def _why(belief: Belief) -> str:
    return f"Turn {belief.evidence.turn + 1}: {belief.evidence}" if belief.evidence else "It gives no reason."


def differences(workspace: Workspace, replay: Replay) -> None:
    """Once, after an edit or a reopening: how the frames changed."""
    if workspace.expected and not replay.provisional:
        (cause, before), workspace.expected = workspace.expected, None
        lines = describe_differences(before, [state.frame for state in replay.states])
        shell.note("\n".join([f"{cause} changed {'the frames:' if lines else 'no frame.'}", *lines[:4]]))
