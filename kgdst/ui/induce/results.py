"""Pictures of an induction: the two-layer graph, the scores converging, and the relations."""

import zlib
from typing import Any

import streamlit as st

from kgdst.jobs.induction import DRAWN_WORDS, InductionSummary, SlotRanking
from kgdst.ui.components import text_table
from kgdst.ui.graph_view import graph_view
from kgdst.ui.picture import DrawnEdge, DrawnNode, Picture

_HEIGHT = 400
_NAMED_RELATIONS = 8  # more labels would cover each other
_WORD_LINKS = 12
_SETTLED = 1e-4  # the chart ends where no score moves by more
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#b8a800", "#888888")


def show(overview: InductionSummary, ranking: SlotRanking) -> None:
    left, right = st.columns([5, 3])
    with left:
        # Nodes keep their places in one view, so another order of slots needs another view.
        order = zlib.crc32(" ".join([*ranking.history, *ranking.words]).encode())
        graph_view(two_layer_picture(overview, ranking), key=f"induce-graph-{order}", height=_HEIGHT)
    with right:
        iterations = len(next(iter(ranking.history.values()))) - 1
        st.altair_chart(_convergence(ranking), width="stretch")
        st.caption(
            f"The scores converged in {iterations} iterations. The chart ends where the best slots settle."
            if iterations > 1
            else "Nothing moves: the starting scores are the ranking."
        )


def relations(ranking: SlotRanking) -> None:
    if not ranking.relations:
        st.info("No two slots are joined by a dependency. Longer utterances would show some.")
        return
    st.caption("Pairs of slots by their summed score, with the dependency that most often joins them.")
    rows = [(r.head, r.dependency, r.dependent, f"{r.score:.3f}", f"{r.count:,}") for r in ranking.relations]
    text_table(("Head", "Dependency", "Dependent", "Score", "Times joined"), rows, key="induce-relations")


def two_layer_picture(overview: InductionSummary, ranking: SlotRanking) -> Picture:
    """The best slots above, from left to right, and their commonest words below."""
    best = ranking.slots[: len(ranking.history)]
    dots, links = [], []
    for column, slot in enumerate(best):
        # Neighbours take different rows, so that long names have room.
        x, low = (column + 0.5) / len(best), column % 2
        bend = 0.13 * (2 * x - 1) ** 2  # and the rows bend, so that no edge runs through a third slot
        y = 0.42 - bend if low else bend
        title = f"{slot.frame}\nscore {slot.score:.3f}, said {slot.count:,} times"
        dots.append(DrawnNode(f"slot {slot.frame}", slot.frame, slot.score, "box", title, place=(x, y)))
        for row, word in enumerate(slot.words[:DRAWN_WORDS]):
            score, place = ranking.words[word], (x + 0.05 * row - 0.025, 0.66 + 0.23 * row + 0.11 * low)
            title = f"{word}\nscore {score:.3f}" if score else f"{word}\na one-layer walk scores no words"
            dots.append(DrawnNode(f"word {word}", word, score, "dot", title, place=place))
            links.append(DrawnEdge(f"slot {slot.frame}", f"word {word}", title="evokes", dashed=True))
    among = (r for r in ranking.relations if {r.head, r.dependent} <= ranking.history.keys())
    for order, relation in enumerate(sorted(among, key=lambda r: -r.count)):
        label = relation.dependency if order < _NAMED_RELATIONS else ""
        title = f"{relation.dependency}, {relation.count:,} times"
        links.append(DrawnEdge(f"slot {relation.head}", f"slot {relation.dependent}", label, title))
    pairs: dict[frozenset[str], DrawnEdge] = {}
    for head, dependent, dependency, count in ranking.word_links:
        link = DrawnEdge(f"word {head}", f"word {dependent}", title=f"{dependency}, {count:,} times")
        pairs.setdefault(frozenset((head, dependent)), link)
    caption = (
        f"Showing {len(best)} of {len(ranking.slots):,} slots and {len(ranking.words)} of {overview.words:,} "
        f"words from {overview.utterances:,} utterances. Solid lines are their commonest dependencies."
    )
    links += list(pairs.values())[:_WORD_LINKS]
    return Picture(dots, links, caption, (("box", "slot"), ("dot", "word")), "score")


def _convergence(ranking: SlotRanking) -> Any:
    import altair as alt

    moving = (
        step
        for scores in ranking.history.values()
        for step, score in enumerate(scores)
        if abs(score - scores[-1]) > _SETTLED
    )
    shown = max(moving, default=0) + 2
    points = [
        {"Iteration": step, "Slot": frame, "Score": score}
        for frame, scores in ranking.history.items()
        for step, score in enumerate(scores[:shown])
    ]
    colours = alt.Scale(domain=list(ranking.history), range=list(_COLOURS))
    return (
        alt.Chart(alt.Data(values=points), height=_HEIGHT)
        .mark_line()
        .encode(
            x=alt.X("Iteration:Q", axis=alt.Axis(tickMinStep=1, format="d")),
            y="Score:Q",
            color=alt.Color(
                "Slot:N", scale=colours, legend=alt.Legend(orient="bottom", columns=2, title=None)
            ),
            tooltip=["Slot:N", "Iteration:Q", alt.Tooltip("Score:Q", format=".3f")],
        )
    )
