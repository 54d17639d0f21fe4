"""The last part of step 6: when the graph helps. A small live comparison, and what whole corpora showed."""

from functools import cache

import streamlit as st

from kgdst.dialog import Frame
from kgdst.evaluation.metrics import Metrics, score
from kgdst.linking.presets import Edits
from kgdst.trackers.conversation import track_dialog
from kgdst.ui import shell
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.material import SAMPLE_NOTICE, Offline, sample_dialogs, tracker

START = 1
OPTIONS = ("Precision", "Neither", "Recall")
TEXT = """
To see what the graph is worth, run the same tracker with it and without it. Without it, only the ontology's
own names are matched.
"""
FINDING = """
**On real corpora,** the paper's network ties with a bag of words, as people mostly say a value's own name.
The graph pays when they do not: asked for a dish, the bag never finds the cuisine, and the graph mostly does.
The manual's results page has the figures.
"""
FORMULA = r"\text{gain} = \text{score}_{\text{graph on}} - \text{score}_{\text{graph off}}"


def show() -> None:
    left, bench = lesson.begin("When does the graph help?", TEXT, FORMULA)
    with left:
        question = "Switch the graph on. Which gains more?"
        lesson.predict("helps", question, OPTIONS, answer, {"dialogs": START, "compare": True})
    with bench:
        first, second = st.columns([55, 45], vertical_alignment="center")
        count = first.slider(
            "Dialogs of the sample", 1, len(sample_dialogs()), **lesson.kept("dialogs", START)
        )
        compare = second.toggle("Compare with the graph on", **lesson.kept("compare", False))
        with st.spinner("Tracking…"):
            results = {"Graph off": measure(count, False)} | (
                {"Graph on": measure(count, True)} if compare else {}
            )
        rows = [(name, *(f"{x:.2f}" for x in (m.precision, m.recall, m.f1))) for name, m in results.items()]
        views.table("helps", ("zero-shot", "Precision", "Recall", "F"), rows)
        shell.aside(
            f"Computed now, on {results['Graph off'].n} turns of the dev split, with no Wikidata. "
            + SAMPLE_NOTICE
        )
        st.markdown(FINDING)


def measure(count: int, graph: bool) -> Metrics:
    return score(sample_dialogs()[:count], [_frames(number, graph) for number in range(count)]).schedule1


def answer() -> lesson.Answer:
    on, off = measure(START, True), measure(START, False)
    why = (
        f"On the first dialog, precision goes from {off.precision:.2f} to {on.precision:.2f} and recall from "
        f"{off.recall:.2f} to {on.recall:.2f}. The graph finds values that nobody named."
    )
    return lesson.Answer(lesson.compared(on.precision - off.precision, on.recall - off.recall, OPTIONS), why)


@cache
def _frames(number: int, graph: bool) -> list[Frame]:
    turns = sample_dialogs()[number].turns
    return [s.frame for s in track_dialog(tracker(), turns, Offline(cached=False), edits=Edits(graph=graph))]
