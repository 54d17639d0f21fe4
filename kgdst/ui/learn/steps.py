"""The seven steps, and moving between them. The step is kept in the URL, as /learn?step=3."""

import streamlit as st

from kgdst.ui.internals import scroll_to_top
from kgdst.ui.learn import failures, lesson, memory, slots, spread, state, threshold, words

STEPS = {
    "1": ("State", state.show),
    "2": ("Words", words.show),
    "3": ("Spread", spread.show),
    "4": ("Memory", memory.show),
    "5": ("Threshold", threshold.show),
    "6": ("Failures", failures.show),
    "7": ("Slots", slots.show),
}
_KEY = lesson.key("step")


def choose() -> str:
    """The URL's step. Coming back from another page, whose URL had none, it is the one last seen."""
    asked = st.query_params.get("step")
    step: str = asked if asked in STEPS else st.session_state.get(_KEY, "1")
    st.session_state[_KEY] = step
    st.segmented_control(
        "Step",
        STEPS,
        required=True,
        format_func=_name,
        key=_KEY,
        on_change=lambda: _go(st.session_state[_KEY]),
        label_visibility="collapsed",
        wrap=True,
        persist_state="session",
    )
    return step


def show(step: str) -> None:
    STEPS[step][1]()


def footer(step: str) -> None:
    before, after = str(int(step) - 1), str(int(step) + 1)
    with st.container(horizontal=True, vertical_alignment="center"):
        if before in STEPS:
            st.button(f"Back: {_name(before)}", on_click=_go, args=(before,))
        if STEPS[step][1] is failures.show and (case := failures.next_case()):
            st.button(f"Next: {case}", on_click=lesson.put, args=({"case": case},), type="primary")
        elif after in STEPS:
            st.button(f"Next: {_name(after)}", on_click=_go, args=(after,), type="primary")
        else:
            st.page_link("pages/dialog.py", label="Now try your own dialog", icon=":material/forum:")
        st.caption("This page never contacts Wikidata.")
    scroll_to_top(hash((step, st.session_state.get(lesson.key("case")))))  # on a phone they are far down


def _name(step: str) -> str:
    return f"{step} {STEPS[step][0]}"


def _go(step: str) -> None:
    st.query_params["step"] = step
