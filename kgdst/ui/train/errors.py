"""The error browser: gold against each tracker, turn by turn."""

from collections.abc import Callable, Sequence

import streamlit as st

from kgdst.corpora.state_text import format_state
from kgdst.dialog import Frame
from kgdst.evaluation.mistakes import Case, list_cases
from kgdst.jobs.results import ExperimentResults
from kgdst.trackers import TRAINABLE
from kgdst.ui import privacy
from kgdst.ui.handoff import open_on_dialog_page
from kgdst.ui.train.scores import choose_schedule

MAX_ROWS = 1000
_CONTEXT = 4  # turns shown before the chosen one

# Each is asked whether the chosen tracker is wrong, and whether each of the others is.
_VIEWS: dict[str, Callable[[bool, Sequence[bool]], bool]] = {
    "It is wrong": lambda wrong, others: wrong,
    "It is wrong, another is right": lambda wrong, others: wrong and not all(others),
    "It is right, another is wrong": lambda wrong, others: not wrong and any(others),
    "All are wrong": lambda wrong, others: wrong and all(others),
    "Every scored turn": lambda wrong, others: True,
}


def cases_of(results: ExperimentResults) -> list[Case]:
    return _cases(results.run.id, tuple(results.trackers), results)


@st.cache_resource(max_entries=4, show_spinner="Reading the frames…")
def _cases(run: str, trackers: tuple[str, ...], _results: ExperimentResults) -> list[Case]:
    split = _results.method()["split"]
    tracks = _results.tracks(split)
    return list_cases(_results.dialogs[split], {name: tracks[name].frames for name in trackers})


def describe(frame: Frame) -> str:
    return format_state(frame) or "(empty)"


def show_errors(results: ExperimentResults) -> None:
    schedule = choose_schedule()
    cases = [case for case in cases_of(results) if schedule == 1 or case.turn.last]
    first, second, third, fourth = st.columns(4)
    tracker = first.selectbox("Tracker", results.trackers)
    view = second.selectbox("Turns where", _VIEWS)
    slots = sorted({slot for case in cases for frame in (case.gold, case.frames[tracker]) for slot in frame})
    slot = third.selectbox("Slot", slots, index=None, placeholder="Any")
    words = fourth.text_input("Words or dialog", placeholder="Any").strip().casefold()

    def is_wrong(case: Case, name: str) -> bool:
        return slot in case.faulty_slots(name) if slot else bool(case.faulty_slots(name))

    others = [name for name in results.trackers if name != tracker]
    found = [
        case
        for case in cases
        if (words in case.text.casefold() or words == case.dialog.id.casefold())
        and (slot is None or slot in case.gold or slot in case.frames[tracker])
        and _VIEWS[view](is_wrong(case, tracker), [is_wrong(case, name) for name in others])
    ]
    if not found:
        st.info("No turn fits. Loosen a filter.")
        return
    more = f" The first {MAX_ROWS:,} are listed." if len(found) > MAX_ROWS else ""
    st.caption(f"{len(found):,} of {len(cases):,} scored turns.{more} Click one to see it in full.")
    rows = [
        {"Dialog": case.dialog.id, "Turn": case.turn.position + 1, "Utterance": case.text}
        | {name: "✗" if case.faulty_slots(name) else "✓" for name in (tracker, *others)}
        | {"Missed": format_state(case.missed(tracker)), "Extra": format_state(case.extra(tracker))}
        for case in found[:MAX_ROWS]
    ]
    table = st.dataframe(
        rows,
        height=min(250, 38 + 35 * len(rows)),
        column_config={
            "Utterance": st.column_config.TextColumn(width=340),
            "Missed": f"Missed by {tracker}",
            "Extra": f"Extra in {tracker}",
        },
        on_select="rerun",
        selection_mode="single-cell",
        key=f"train-errors-{hash((results.run.id, schedule, tracker, view, slot, words))}",
    )
    cells = table.selection.cells
    _show_case(results, found[cells[0][0] if cells else 0], tracker)


def _show_case(results: ExperimentResults, case: Case, tracker: str) -> None:
    said, frames = st.container(border=True).columns(2, gap="medium")
    position = case.turn.position
    with said:
        st.text(f"Dialog {case.dialog.id}, topic {case.turn.topic}")
        for number in range(max(0, position - _CONTEXT), position + 1):
            turn = case.dialog.turns[number]
            st.text(f"{'▶ ' if number == position else ''}{number + 1}. {turn.speaker}: {turn.text}")
        _offer_dialog_page(results, case, tracker)
    with frames:
        st.text(f"Gold: {describe(case.gold)}")
        if results.setup and results.setup.statistics["format"] == "dstc4" and not case.turn.last:
            st.caption("Gold is the whole sub-dialog's frame, so some of it may not have been said yet.")
        for name in case.frames:
            faults = {"missed": case.missed(name), "extra": case.extra(name)}
            lines = [f"\n    {kind}: {describe(frame)}" for kind, frame in faults.items() if frame]
            st.text(f"{'✗' if lines else '✓'} {name}: {describe(case.frames[name])}{''.join(lines)}")


def _offer_dialog_page(results: ExperimentResults, case: Case, tracker: str) -> None:
    model = results.model(tracker)
    if tracker in TRAINABLE and model is None:
        st.caption("This tracker's model is gone from the run's folder, so it cannot track this dialog.")
        return
    if (
        results.experiment.offline and results.experiment.corpus.path
    ):  # the Dialog page asks, as the run did not
        privacy.show_notice("this dialog")
    with st.container(horizontal=True):
        for label, end, extent in (
            ("Open on the Dialog page", case.turn.position + 1, ", up to this turn"),
            ("Open the whole dialog", None, ""),
        ):
            tip = f"`{tracker}` tracks it there{extent}."
            if st.button(label, help=tip, type="primary" if end else "secondary"):
                if model:
                    open_on_dialog_page(case.dialog.turns[:end], model=model)
                else:
                    open_on_dialog_page(case.dialog.turns[:end], results.ontology, tracker=tracker)
