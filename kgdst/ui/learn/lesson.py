"""What a step is made of: text and formula, a question to predict, and controls that keep their place."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import streamlit as st

from kgdst.ui import shell
from kgdst.ui.internals import Container

LONGEST_TURN = 200


class Answer(NamedTuple):
    """Worked out by the library, so that it stays true when the library changes."""

    right: str
    why: str


def begin(title: str, text: str, *formulas: str) -> tuple[Container, Container]:
    """Two columns: the lesson, which this starts, and the things to move. On a phone the lesson is on top."""
    lesson, bench = (column.container(gap="xsmall") for column in st.columns([32, 68], gap="medium"))
    lesson.subheader(title, anchor=False)
    lesson.markdown(text)
    for formula in formulas:
        lesson.latex(formula)
    lesson.space(1)
    return lesson, bench


def predict(
    name: str,
    question: str,
    options: Sequence[str],
    answer: Callable[[], Answer],
    scene: Mapping[str, Any],
) -> None:
    """The answer shows once a guess is made. `scene` sets the step's controls to the question's case."""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**Predict.** {question}")
        guess = st.radio(
            "Your prediction",
            options,
            None,
            horizontal=True,
            label_visibility="collapsed",
            **kept(f"guess-{name}"),
        )
        if guess is not None:
            right, why = answer()
            shell.note(f"{'Right.' if guess == right else f'The answer: {right}.'} {why}")
            st.button("Show me", on_click=put, args=(scene,), key=key(f"show-{name}"))


def key(name: str) -> str:
    """The other pages have a "lambda" too."""
    return f"learn-{name}"


def kept(name: str, start: Any = None) -> dict[str, Any]:
    """A widget's arguments that give it a starting value and keep its value while another step is shown."""
    if start is not None:
        st.session_state.setdefault(key(name), start)
    return {"key": key(name), "persist_state": "session"}


def put(values: Mapping[str, Any]) -> None:
    """Set controls by name, from a callback."""
    st.session_state.update({key(name): value for name, value in values.items()})


def turn_box(name: str, examples: Mapping[str, str]) -> str:
    """A turn to edit, starting as the first example, with a button for each."""
    text = st.text_input(
        "A turn: change it and press Enter",
        max_chars=LONGEST_TURN,
        **kept(name, next(iter(examples.values()))),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption("Or try:", width="content")
        for label, example in examples.items():
            st.button(f":blue[{label}]", on_click=put, args=({name: example},), type="tertiary")
    return str(text or "")


def round_slider(name: str, rounds: int, end: str, start: int | str) -> int | None:
    """A round of an iteration from 0 to `rounds`, or None for where it ends up."""
    options: list[int | str] = [*range(rounds + 1), end]

    def advance() -> None:
        put({name: options[(options.index(st.session_state[key(name)]) + 1) % len(options)]})

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        chosen = st.select_slider("Round", options, **kept(name, start))
        st.button("Restart" if chosen == end else "Step", on_click=advance, key=key(f"{name}-on"), width=80)
    return chosen if isinstance(chosen, int) else None


def compared(value: float, other: float, options: Sequence[str]) -> str:
    """Of three options, the one for: `value` is higher, the two are equal, `value` is lower."""
    higher, equal, lower = options
    return equal if abs(value - other) < 1e-6 else higher if value > other else lower
