"""Step 5: from scores to a frame. τ against precision and recall, on a few sub-dialogs of the sample."""

from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

import streamlit as st

from kgdst.dialog import Dialog, Frame, Label, Turn, frame_pairs, make_frame
from kgdst.evaluation.metrics import Metrics, score
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Tuning
from kgdst.trackers.candidates import closeness
from kgdst.ui import shell
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.material import SAMPLE_NOTICE, Offline, sample_dialogs, tracker

PARTS = 10
THRESHOLDS = tuple(step / 20 for step in range(1, 21))
START, LOWERED = 0.8, 0.4
_MOST_BARS = 8
KINDS = {
    "kept, right": views.COLOURS[0],
    "kept, wrong": views.COLOURS[1],
    "missed": views.COLOURS[3],
    "rightly left": views.GREY,
}
OPTIONS = ("It rises", "It stays", "It falls")
TEXT = """
Each value gets a **confidence** from 0 to 1: here, how much of a word's score flows into it. (The paper
learns it from $f$ with a network.) The frame is every value that reaches the **threshold τ**.
**F** is the harmonic mean of these two:
"""
FORMULAS = (
    r"\text{precision} = \frac{\text{kept and right}}{\text{kept}}",
    r"\text{recall} = \frac{\text{kept and right}}{\text{in the true frame}}",
)


class Part(NamedTuple):
    """A sub-dialog, heard as one turn."""

    turn: Turn
    gold: Frame
    confidences: dict[tuple[str, str], float]  # by slot and value, highest first

    def frame(self, threshold: float) -> Frame:
        return make_frame(pair for pair, confidence in self.confidences.items() if confidence >= threshold)


def show() -> None:
    left, bench = lesson.begin("From scores to a frame", TEXT, *FORMULAS)
    with left:
        question = f"Lower τ from {START} to {LOWERED}. What happens to precision?"
        lesson.predict("threshold", question, OPTIONS, answer, {"tau": LOWERED})
    with bench:
        one, many = (column.container(gap="xsmall") for column in st.columns(2))
        with many:
            threshold = st.slider("Threshold τ", THRESHOLDS[0], 1.0, step=0.05, **lesson.kept("tau", START))
            _all_parts(round(threshold, 2))
        with one:
            names = [f"{number}: {part.turn.topic}" for number, part in enumerate(parts(), 1)]
            name = st.selectbox("One sub-dialog of the sample", names, **lesson.kept("part", names[0]))
            _one_part(parts()[names.index(name)], round(threshold, 2))


@cache
def parts() -> list[Part]:
    """With no Wikidata, so that everyone in a class has the same numbers."""
    ontology = tracker().ontology
    linker, found = Linker(Offline(cached=False), ontology), []
    for turn, gold in _sub_dialogs()[:PARTS]:
        slots, graph = ontology.topics[str(turn.topic)], DialogGraph(linker, Tuning())
        graph.hear(turn.text)
        # A value that fits two slots goes to the narrower.
        slot_of = {v: slot for slot in sorted(slots, key=lambda slot: -len(slots[slot])) for v in slots[slot]}
        nodes = [linker.graph.index[linker.base.value_nodes[value]] for value in slot_of]
        best = closeness(graph.scores, nodes).max(axis=1, initial=0).round(4).tolist()
        ranked = sorted(zip(slot_of, best, strict=True), key=lambda entry: -entry[1])
        found.append(Part(turn, gold, {(slot_of[value], value): confidence for value, confidence in ranked}))
    return found


@cache
def measure(threshold: float) -> Metrics:
    dialogs = [Dialog(str(n), (part.turn,), (True,), (Label(part.gold),)) for n, part in enumerate(parts())]
    return score(dialogs, [[part.frame(threshold)] for part in parts()]).schedule1


def answer() -> lesson.Answer:
    high, low = measure(START), measure(LOWERED)
    why = (
        f"Precision goes from {high.precision:.2f} to {low.precision:.2f}, and recall from {high.recall:.2f} "
        f"to {low.recall:.2f}. Near misses get in."
    )
    return lesson.Answer(lesson.compared(low.precision, high.precision, OPTIONS), why)


def _sub_dialogs() -> list[tuple[Turn, Frame]]:
    """Less those about trips, where "from" and "to" choose the slot, and no threshold could."""
    found = []
    for dialog in sample_dialogs():
        numbers = accumulate(turn.begins for turn in dialog.turns)
        rows = [row for row in zip(numbers, dialog.turns, dialog.labels, strict=True) if row[2]]
        for _, group in groupby(rows, lambda row: row[0]):
            _, turns, labels = zip(*group, strict=True)
            if turns[0].topic != "TRANSPORTATION":
                found.append((Turn("\n".join(t.text for t in turns), topic=turns[0].topic), labels[-1].frame))
    return found


def _one_part(part: Part, threshold: float) -> None:
    gold, kept = frame_pairs(part.gold), frame_pairs(part.frame(threshold))
    kinds = dict(zip(((True, True), (True, False), (False, True), (False, False)), KINDS, strict=True))
    others = [pair for pair in part.confidences if pair not in gold]
    listed = {*gold, *others[: max(0, _MOST_BARS - len(gold))]}
    rows = [
        (pair, confidence, kinds[pair in kept, pair in gold])
        for pair, confidence in (dict.fromkeys(sorted(gold), 0.0) | part.confidences).items()
        if pair in listed | kept
    ]
    rows.sort(key=lambda row: -row[1])
    shell.aside(" / ".join(part.turn.text.splitlines()))
    views.bars([(p[1], c, kind) for p, c, kind in rows if p in listed], KINDS, "Confidence", threshold)
    if hidden := len(kept - listed):
        shell.aside(f"Also kept, and wrong: {hidden} more, which are in the table.")
    with st.expander("The bars as a table"):
        views.table("bars", ("Value", "Confidence", "Outcome"), [(" = ".join(p), c, k) for p, c, k in rows])


def _all_parts(threshold: float) -> None:
    now = measure(threshold)
    shell.note(
        f"Over {now.n} sub-dialogs: precision {now.precision:.2f}, recall {now.recall:.2f}, F {now.f1:.2f}"
    )
    # The whole curve would give the answer away.
    lowest = 0 if st.session_state.get(lesson.key("guess-threshold")) else threshold
    rows = [(t, measure(t).f1, measure(t).precision, measure(t).recall) for t in THRESHOLDS if t >= lowest]
    views.lines("curve", "Score", ("Threshold τ", "F", "precision", "recall"), rows, threshold, 1, height=300)
    if lowest > THRESHOLDS[0]:
        shell.aside("Predict, or lower τ, to uncover the rest of the curves.")
    shell.aside(f"{SAMPLE_NOTICE} The real tracker adds rules, such as one value for each word.")
