"""The Train page's charts. A tracker keeps its colour everywhere, and no line differs by colour alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

Rows = Sequence[Mapping[str, Any]]

# Okabe and Ito's palette, less its black and yellow, which vanish on one theme or the other.
BLUE, ORANGE, GREEN, SKY, RED, PINK = "#0072B2", "#E69F00", "#009E73", "#56B4E9", "#D55E00", "#CC79A7"
GREY = "#8A8F98"
_COLOURS = {"ranker": BLUE, "paper": RED, "bow": SKY, "bow-w2v": GREEN, "zero-shot": PINK, "fuzzy": GREY}
_TENTHS = alt.Axis(tickCount=10, format=".1f")
_DASHES = ([1, 0], [7, 3], [2, 2], [8, 3, 2, 3])


def intervals(rows: Rows, title: str) -> None:
    """Rows of label, tracker, score, low and high."""
    base = alt.Chart(pd.DataFrame(rows)).encode(
        y=alt.Y(
            "label:N",
            sort=None,
            title=None,
            axis=alt.Axis(labelLimit=200, labelOverlap=False, labelFlush=False),
        ),
        color=alt.Color("tracker:N", legend=None, scale=_scale(_COLOURS)),
        tooltip=["label", *(alt.Tooltip(column, format=".3f") for column in ("score", "low", "high"))],
    )
    whiskers = base.mark_rule(strokeWidth=3).encode(x=_fraction(alt.X, "low", title), x2="high")
    dots = base.mark_point(filled=True, size=130, opacity=1).encode(x="score")
    _draw(whiskers + dots, f"{title}, with 95% intervals", height=65 + 28 * len(rows))


def curves(epochs: Mapping[str, Rows], figure: str) -> None:
    rows = [
        {"tracker": tracker, "epoch": epoch["epoch"], "value": epoch[figure]}
        for tracker, listed in epochs.items()
        for epoch in listed
        if figure in epoch
    ]
    shown = {tracker: _COLOURS.get(tracker, GREY) for tracker in epochs}
    title = figure[0].upper() + figure[1:]
    loss = alt.Y("value:Q", title="Loss (log scale)", scale=alt.Scale(type="log"), axis=alt.Axis(grid=False))
    chart = (
        alt.Chart(pd.DataFrame([row for row in rows if figure != "loss" or row["value"] > 0]))
        .mark_line()
        .encode(
            alt.X(
                "epoch:Q",
                title="Epoch",
                scale=alt.Scale(nice=False),
                axis=alt.Axis(tickMinStep=1, format="d"),
            ),
            loss if figure == "loss" else _fraction(alt.Y, "value", title),
            *_lines("tracker", shown),
            tooltip=["tracker:N", "epoch:Q", alt.Tooltip("value:Q", format=".4f")],
        )
    )
    _draw(chart, f"{title} by epoch", height=320)


def shares(counts: Mapping[str, int], title: str) -> None:
    total = max(sum(counts.values()), 1)
    rows = [{"kind": kind, "count": count, "share": count / total} for kind, count in counts.items()]
    base = alt.Chart(pd.DataFrame(rows)).encode(
        y=alt.Y("kind:N", sort=None, title=None, axis=alt.Axis(labelLimit=200, labelOverlap=False)),
        x=alt.X("share:Q", title=None, scale=alt.Scale(domain=[0, 1.15], nice=False), axis=None),
        tooltip=["kind", "count"],
    )
    labels = base.mark_text(align="left", dx=5, color=GREY, fontSize=13, fontWeight="bold")
    _draw(base.mark_bar(color=BLUE) + labels.encode(text=alt.Text("share", format=".0%")), title, height=140)


def by_discount(rows: Rows, published: Rows) -> None:
    """Figures 4 and 5. Rows of γ, τ and F."""
    colours = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.2, 0.9]))
    lines = (
        alt.Chart(pd.DataFrame(rows))
        .mark_line(point=True)
        .encode(
            x=alt.X(
                "γ:Q", title="Memory γ", scale=alt.Scale(domain=[0, 1], padding=10, nice=False), axis=_TENTHS
            ),
            y=alt.Y("F:Q", title="F", scale=alt.Scale(zero=False)),
            color=alt.Color("τ:O", title="Threshold τ", scale=colours, legend=_legend(columns=5)),
            tooltip=["γ", "τ", alt.Tooltip("F", format=".4f")],
        )
    )
    _draw(lines + _published(published, "γ"), "F by memory, a line for each threshold", height=480)


def by_threshold(rows: Rows, published: Rows) -> None:
    """Figures 6 and 7. Rows of τ, measure and score."""
    lines = (
        alt.Chart(pd.DataFrame(rows))
        .mark_line()
        .encode(
            alt.X(
                "τ:Q",
                title="Threshold τ",
                scale=alt.Scale(domain=[0.1, 0.9], padding=10, nice=False),
                axis=_TENTHS,
            ),
            _fraction(alt.Y, "score", "Score"),
            *_lines("measure", {"F": BLUE, "Precision": ORANGE, "Recall": GREEN}),
            tooltip=["τ", "measure", alt.Tooltip("score", format=".4f")],
        )
    )
    _draw(lines + _published(published, "τ"), "Precision, recall and F by threshold", height=420)


def _published(rows: Rows, x: str) -> alt.Chart:
    """Grey diamonds, named in the legend."""
    chart: alt.Chart = (
        alt.Chart(pd.DataFrame([{**row, "source": "Published F on DSTC4"} for row in rows]))
        .mark_point(filled=True, size=170, color=GREY, opacity=1)
        .encode(
            x=f"{x}:Q",
            y="F:Q",
            shape=alt.Shape(
                "source:N", title=None, scale=alt.Scale(range=["diamond"]), legend=alt.Legend(orient="top")
            ),
            tooltip=["source:N", "γ:Q", "τ:Q", "F:Q"],
        )
    )
    return chart


def _lines(field: str, colours: Mapping[str, str]) -> tuple[alt.Color, alt.StrokeDash]:
    dashes = {name: _DASHES[number % len(_DASHES)] for number, name in enumerate(colours)}
    legend = _legend(symbolType="stroke", symbolSize=250, symbolStrokeWidth=2.5, columns=3)
    return (
        alt.Color(f"{field}:N", title=None, scale=_scale(colours), legend=legend),
        alt.StrokeDash(f"{field}:N", title=None, scale=_scale(dashes), legend=legend),
    )


def _scale(styles: Mapping[str, Any]) -> alt.Scale:
    return alt.Scale(domain=list(styles), range=list(styles.values()))


def _legend(**more: Any) -> alt.Legend:
    return alt.Legend(orient="bottom", **more)


def _fraction(channel: Any, field: str, title: str) -> Any:
    return channel(f"{field}:Q", title=title, scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(tickCount=5))


def _draw(chart: Any, description: str, height: int) -> None:
    st.altair_chart(chart, width="stretch", height=height, alt=description)
