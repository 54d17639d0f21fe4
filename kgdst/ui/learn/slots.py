"""Step 7: the two-layer random walk of Chen, Wang and Rudnicky, on a toy graph."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import streamlit as st

from kgdst.graph.propagation import Vector
from kgdst.induction.walk import ALPHA, Walk, one_layer, two_layers
from kgdst.ui.learn import lesson, views
from kgdst.ui.picture import DrawnEdge, DrawnNode, Picture

# Made-up counts, as if from requests like "can I find a cheap Thai restaurant".
SLOTS = ("Capability", "Seeking", "Venue", "Price", "Food")
EVOKES = {  # word -> its slot, and how often it is said
    "can": ("Capability", 12),
    "find": ("Seeking", 5),
    "restaurant": ("Venue", 5),
    "place": ("Venue", 3),
    "cheap": ("Price", 4),
    "thai": ("Food", 6),
}
DEPENDENCIES = {
    ("can", "find"): 1,
    ("find", "restaurant"): 4,
    ("cheap", "restaurant"): 1,
    ("cheap", "place"): 3,
    ("thai", "restaurant"): 5,
    ("cheap", "thai"): 2,
}
PLACES = {
    **dict(zip(SLOTS, ((0, 0.24), (0.24, 0), (0.48, 0.3), (0.7, 0), (1, 0.14)), strict=True)),
    **dict(zip(EVOKES, ((0, 0.95), (0.22, 0.7), (0.36, 1), (0.56, 0.62), (0.8, 0.78), (1, 1)), strict=True)),
}

ROUNDS, SETTLED = 20, "settled"
LAYERS = ("Slots and words", "Slots only")
OPTIONS = ("Capability", "Venue", "Food")
TEXT = """
So far someone had to list the slots. Chen, Wang and Rudnicky find them in unlabelled speech: each word evokes
a candidate slot, and grammar links the words. Scores start as frequencies, $r^0$, and **walk** the links.
**α** is how much the links count.
"""
FORMULAS = (
    r"r_s \gets (1 - \alpha)\, r_s^0 + \alpha\, L_{ss} L_{sw}\, r_w",
    r"r_w \gets (1 - \alpha)\, r_w^0 + \alpha\, L_{ww} L_{ws}\, r_s",
)


def show() -> None:
    left, bench = lesson.begin("Where slots come from", TEXT, *FORMULAS)
    with left:
        st.caption(
            "Here each L is a matrix of edge weights whose columns sum to one, not step 3's Laplacian."
        )
        question = (
            f"The commonest word, “can”, puts Capability first. With α = {ALPHA}, which slot ends first?"
        )
        scene = {"alpha": ALPHA, "walk-round": SETTLED, "layers": LAYERS[0]}
        lesson.predict("slots", question, OPTIONS, answer, scene)
    with bench:
        first, second, third = st.columns([34, 26, 40])
        both = (
            first.segmented_control("Walk on", LAYERS, required=True, **lesson.kept("layers", LAYERS[0]))
            == LAYERS[0]
        )
        alpha = second.slider("Trust in links α", 0.0, 0.95, step=0.05, **lesson.kept("alpha", ALPHA))
        with third:
            shown = lesson.round_slider("walk-round", ROUNDS, SETTLED, start=0)
        walk = toy_walk(alpha, both)
        last = len(walk.slots) - 1
        now = last if shown is None else min(shown, last)
        picture, numbers = (column.container(gap="xsmall") for column in st.columns([58, 42]))
        with picture:
            views.graph("walk-graph", _picture(walk.slots[now], walk.words[now]), height=370)
        with numbers:
            rows = list(zip(SLOTS, walk.slots[0].tolist(), walk.slots[now].tolist(), strict=True))
            views.table("walk", ("Slot", "Frequency", "Score now"), sorted(rows, key=lambda row: -row[2]))
            so_far = range((ROUNDS if shown is None else shown) + 1)
            points = [(number, *walk.slots[min(number, last)].tolist()) for number in so_far]
            views.lines("walk", "Score", ("Round", *SLOTS), points, shown, ROUNDS, height=310)


def toy_walk(alpha: float, both_layers: bool = True) -> Walk:
    words = list(EVOKES)
    slot_word = np.array([[count * (slot == own) for own, count in EVOKES.values()] for slot in SLOTS])
    slot_slot, prior = _symmetric(_slot_links(), list(SLOTS)), slot_word.sum(axis=1)
    if not both_layers:
        return one_layer(slot_slot, prior, alpha)
    return two_layers(
        slot_slot, slot_word, _symmetric(DEPENDENCIES, words), prior, slot_word.sum(axis=0), alpha
    )


def answer() -> lesson.Answer:
    start, *_, end = toy_walk(ALPHA).slots
    best = int(end.argmax())
    why = (
        f"It goes from {start[best]:.2f} to {end[best]:.2f}, and {SLOTS[0]} from {start[0]:.2f} to "
        f"{end[0]:.2f}. A slot matters when slots that matter are linked to it."
    )
    return lesson.Answer(SLOTS[best], why)


def _slot_links() -> Counter[tuple[str, str]]:
    """Two slots are linked as their words are."""
    return Counter((EVOKES[one][0], EVOKES[other][0]) for one, other in Counter(DEPENDENCIES).elements())


def _symmetric(links: Mapping[tuple[str, str], int], names: list[str]) -> Vector:
    matrix = np.array([[links.get((row, column), 0) for column in names] for row in names], dtype=float)
    return np.asarray(matrix + matrix.T)


def _picture(slots: Vector, words: Vector) -> Picture:
    dots = [
        DrawnNode(slot, slot, score, "diamond", f"{slot}\nscore {score:.4f}", place=PLACES[slot])
        for slot, score in zip(SLOTS, slots.tolist(), strict=True)
    ]
    links = [DrawnEdge(*pair, str(count)) for pair, count in _slot_links().items()]
    if words.size:
        dots += [
            DrawnNode(word, word, score, "box", f"{word}\nscore {score:.4f}", place=PLACES[word])
            for word, score in zip(EVOKES, words.tolist(), strict=True)
        ]
        links += [DrawnEdge(*pair, str(count)) for pair, count in DEPENDENCIES.items()]
        links += [DrawnEdge(word, slot, str(count), dashed=True) for word, (slot, count) in EVOKES.items()]
    caption = "A toy graph with made-up counts. Solid edges are grammar; dashed ones join words to slots."
    return Picture(dots, links, caption, (("diamond", "slot"), ("box", "word")), "score r", top_score=0.5)
