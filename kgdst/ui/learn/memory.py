"""Step 4: γ across a dialog, as a heat map of Figure 1's nodes by turns."""

from collections.abc import Sequence

import streamlit as st

from kgdst.linking.dialog_graph import NodeScores
from kgdst.linking.labels import LabelFinder
from kgdst.linking.presets import Tuning
from kgdst.ui import shell
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.material import figure_one

TURNS = (
    "We land in Singapore.",
    "Singapore is an easy city.",
    "Good, we have a week.",
    "Actually, let's do Malaysia.",
    "Sure, it is an hour away.",
)
MOST_TURNS = 8
SMOOTHING, ASKED_DISCOUNT = 0.5, 0.5
SHOWN = ("Scores f", "Remembered y")
OPTIONS = ("Singapore", "They tie", "Malaysia")
TEXT = """
A dialog has many turns. Before each, all that was heard is multiplied by **memory γ**. Then the new words are
added, and the scores spread as in step 3.

At γ = 0 only the last turn counts. At γ = 1, which did best in the paper, nothing fades until a new
sub-dialog begins, not even what the speaker took back.
"""
FORMULAS = (r"y_t = \gamma\, y_{t-1} + [\text{said in turn } t]", r"f_t = (I + \lambda L)^{-1} y_t")


def show() -> None:
    left, bench = lesson.begin("Memory across turns", TEXT, *FORMULAS)
    with left:
        question = (
            f"Singapore is said twice, then Malaysia once. With γ = {ASKED_DISCOUNT}, "
            "which scores higher at the end?"
        )
        scene = {"gamma": ASKED_DISCOUNT, "memory-turns": "\n".join(TURNS), "memory-shown": SHOWN[0]}
        lesson.predict("memory", question, OPTIONS, answer, scene)
    with bench:
        controls, picture = (column.container(gap="xsmall") for column in st.columns([38, 62]))
        with controls:
            typed = st.text_area(
                "The dialog, a turn a line",
                max_chars=MOST_TURNS * lesson.LONGEST_TURN,
                height=190,
                **lesson.kept("memory-turns", "\n".join(TURNS)),
            )
            turns = [line for line in (typed or "").splitlines() if line.strip()]
            shell.aside(f"Edit it, then click outside. The graph is Figure 1, with λ = {SMOOTHING}.")
            discount = st.slider("Memory γ", 0.0, 1.0, step=0.05, **lesson.kept("gamma", 1.0))
            shown = st.segmented_control(
                "Show", SHOWN, required=True, **lesson.kept("memory-shown", SHOWN[0])
            )
        with picture:
            if not 0 < len(turns) <= MOST_TURNS:
                shell.note(f"Write from 1 to {MOST_TURNS} turns that name nodes, such as Singapore or Asia.")
                return
            labels = list(figure_one().index)
            columns = [(s.f if shown == SHOWN[0] else s.y).tolist() for s in after_each(turns, discount)]
            views.heat_map(labels, columns, str(shown))
            with st.expander("The heat map as a table"):
                heads = ("Node", *(f"Turn {number}" for number in range(1, len(turns) + 1)))
                views.table("heat", heads, list(zip(labels, *columns, strict=True)))


def after_each(turns: Sequence[str], discount: float) -> list[NodeScores]:
    graph, tuning = figure_one(), Tuning(SMOOTHING, discount)
    observed = list(map(LabelFinder(graph.nodes).said, turns))
    return [NodeScores(graph, graph.adjacency(), observed[:end], tuning) for end in range(1, len(turns) + 1)]


def answer() -> lesson.Answer:
    scores = after_each(TURNS, ASKED_DISCOUNT)[-1]
    old, new = (scores.graph.index[node] for node in ("Singapore", "Malaysia"))
    why = (
        f"Singapore's y has faded to {scores.y[old]:g} and Malaysia's to {scores.y[new]:g}, "
        f"so f is {scores.f[old]:.2f} against {scores.f[new]:.2f}. Find the γ at which they swap."
    )
    return lesson.Answer(lesson.compared(scores.f[old], scores.f[new], OPTIONS), why)
