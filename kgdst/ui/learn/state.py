"""Step 1: what a dialog state is, and why a bag of words misses "free entry"."""

import streamlit as st

from kgdst.linking.presets import Edits
from kgdst.linking.text import name_words, stem
from kgdst.trackers.conversation import Conversation
from kgdst.ui import shell
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.material import hear
from kgdst.ui.picture import dialog_picture

TOPIC, SLOT, VALUE = "ATTRACTION", "INFO", "Fee"
TURNS = {
    "the fee": "Is there a fee at the National Museum?",
    "free entry": "National Museum, you may even get free entry.",
    "how much": "How much is the zoo?",
    "closing time": "When does the zoo close?",
}
OPTIONS = ("Bag of words", "Graph", "Both", "Neither")
TEXT = """
A **dialog state** is what a conversation has settled so far: a **frame** of slots and values, such as
`INFO = Fee`. A tracker updates it after every turn.

A **bag of words** only records which words were said. To it, two different words have nothing in common,
unless labelled dialogs teach it each pair. A **graph** of concepts already knows what is related.
"""
FORMULA = r"\text{match}(v) = |\,\text{said} \cap \text{words}(v)\,|"


def show() -> None:
    left, bench = lesson.begin("What is a dialog state?", TEXT, FORMULA)
    with left:
        question = "The guide says “you may even get *free entry*”. Which gives `Fee` a score above zero?"
        lesson.predict(
            "state", question, OPTIONS, answer, {"state-turn": TURNS["free entry"], "use-graph": True}
        )
    with bench:
        text = lesson.turn_box("state-turn", TURNS)
        picture, numbers = (column.container(gap="xsmall") for column in st.columns([55, 45]))
        with numbers:
            use_graph = st.toggle("Use the graph", **lesson.kept("use-graph", True))
            heard = hear(text, TOPIC, edits=Edits(graph=use_graph))
            beliefs = heard.states[-1].beliefs
            st.markdown("**The frame**")
            if beliefs:
                views.table("frame", ("Slot", "Value"), [(belief.slot, belief.value) for belief in beliefs])
            else:
                shell.note("No slot is filled. Mention a sight, a price or a time of day.")
            st.markdown("**Each value's evidence**")
            values = dict.fromkeys([VALUE, *(belief.value for belief in beliefs)])
            rows = [(value, shared_words(text, value), value_score(heard, value)) for value in values]
            views.table("evidence", ("Value", "Words matched", "Graph score f"), rows)
            for belief in beliefs:
                shell.aside(str(belief.evidence))
        with picture:
            views.graph("state-graph", dialog_picture(heard.graph.scores, beliefs, limit=10), height=350)


def shared_words(text: str, value: str) -> int:
    return len(set(map(stem, name_words(text))) & set(map(stem, name_words(value))))


def value_score(heard: Conversation, value: str) -> float:
    scores, node = heard.graph.scores, heard.linker.base.value_nodes.get(value)
    return float(scores.f[scores.graph.index[node]]) if node else 0.0


def answer() -> lesson.Answer:
    text = TURNS["free entry"]
    matched, score = shared_words(text, VALUE), value_score(hear(text, TOPIC), VALUE)
    right = (("Neither", "Graph"), ("Bag of words", "Both"))[matched > 0][score > 0]
    why = f"The turn shares {matched} words with “{VALUE}”, yet edges carry a score of {score:.3f} to it."
    return lesson.Answer(right, why)
