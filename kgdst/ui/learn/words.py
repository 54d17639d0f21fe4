"""Step 2: from words to a graph. Tokens kept and dropped, the senses considered, and their SPARQL."""

import html

import streamlit as st

from kgdst.linking.linker import Mention, Reading
from kgdst.linking.mentions import Phrases
from kgdst.linking.presets import PRESETS
from kgdst.ui import shell
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.material import Offline, hear
from kgdst.ui.learn.senses import sense_picture, sense_table
from kgdst.wikidata.queries import senses_query

TURNS = {
    "a jaguar": "Uh, can we see a jaguar at the Night Safari?",
    "a Jaguar": "Can I rent a Jaguar?",
    "Casablanca": "We flew in from Casablanca.",
    "Mercury": "Is there mercury in the fish?",
}
ASKED = "I need a cup of java."
OPTIONS = ("Java (island)", "Java (language)", "coffee")
TEXT = """
Fillers, punctuation and stop words are dropped. Each word or name that is left becomes a node, and is looked
up in Wikidata.

A name can have many **senses**. The paper keeps them all. kgdst gives each points and keeps the best, with
its neighbours.
"""
FORMULA = (
    r"\begin{aligned}\text{points} = {} & \ln(1 + \text{Wikipedia links}) \\"
    r"& + \text{name} + \text{case} + \text{fit} - \text{penalties}\end{aligned}"
)
_KEPT = (
    "padding: 0.1rem 0.35rem; border-radius: 0.3rem; font-weight: 600; background: rgba(0, 114, 178, 0.25)"
)


def show() -> None:
    left, bench = lesson.begin("From words to a graph", TEXT, FORMULA)
    with left:
        question = f"Someone types “{ASKED}” Which example sense of *java* wins?"
        lesson.predict("words", question, OPTIONS, answer, {"words-turn": ASKED, "use-cache": False})
    with bench:
        text = lesson.turn_box("words-turn", TURNS)
        with st.container(horizontal=True, vertical_alignment="center"):
            marked = st.container()
            cached = st.toggle("Use the cache first", **lesson.kept("use-cache", True))
        heard = hear(text, knowledge=Offline(cached=cached, examples=True)).graph
        reading = heard.reading()
        marked.html(_marked(text, reading))
        if reading.problem:
            shell.problem(reading.problem)
        if not reading.mentions:
            shell.note("Every word was dropped. Type a turn that names something.")
            return
        picture, numbers = (column.container(gap="xsmall") for column in st.columns([45, 55]))
        with numbers:
            mention = _choose(reading)
            sense_table("senses", mention)
            with st.expander("Tokens kept and dropped"):
                rows = [(text[t.start : t.end], _fate(reading, i)) for i, t in enumerate(reading.tokens)]
                views.table("tokens", ("Token", "What became of it"), rows)
                shell.aside("Fillers and punctuation never become tokens.")
            with st.expander("The SPARQL that asks for these senses"):
                if keys := Phrases(text, PRESETS["default"]).keys.get((mention.start, mention.end)):
                    st.code(senses_query(keys), language="sparql", wrap_lines=True)
                else:
                    shell.note("This one is never looked up in Wikidata.")
        with picture:
            views.graph("words-graph", sense_picture(heard, mention), height=290)


def answer() -> lesson.Answer:
    reading = hear(ASKED, knowledge=Offline(cached=False, examples=True)).graph.reading()
    best, second, *_ = max(reading.mentions, key=lambda mention: len(mention.senses)).senses
    reasons = ", ".join(f"{reason} {points:+.1f}" for reason, points in best.reasons)
    why = f"It has {best.score:.1f} points ({reasons}) against {second.score:.1f}. Now try a capital J."
    return lesson.Answer(best.sense.item.label, why)


def _choose(reading: Reading) -> Mention:
    """Starting on the most ambiguous mention."""
    mentions = {mention.text: mention for mention in reading.mentions}
    start = max(mentions, key=lambda text: len(mentions[text].senses))
    chosen = st.pills(
        "Senses of", mentions, default=start, required=True, format_func=shell.literal, wrap=True
    )
    return mentions[chosen or start]


def _fate(reading: Reading, position: int) -> str:
    for mention in reading.mentions:
        if mention.start <= position < mention.end:
            return "kept" if mention.end - mention.start == 1 else f"kept, in the name “{mention.text}”"
    return "dropped: it may be private" if reading.tokens[position].private else "dropped: a stop word"


def _marked(text: str, reading: Reading) -> str:
    """The turn with its mentions lit and the rest struck out."""
    parts, done = [], 0
    for mention in (*reading.mentions, None):
        start = max(done, reading.tokens[mention.start].start) if mention else len(text)
        if dropped := text[done:start].strip():
            parts.append(f'<s style="opacity: 0.7">{html.escape(dropped)}</s>')
        if mention:
            parts.append(f'<span style="{_KEPT}">{html.escape(mention.text)}</span>')
            done = max(done, reading.tokens[mention.end - 1].end)
    return f'<div style="line-height: 1.9; overflow-wrap: anywhere">{" ".join(parts)}</div>'
