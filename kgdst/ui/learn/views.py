"""Pictures and charts. Each has a table, so nothing is only to be seen or only to be reached by mouse."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from kgdst.ui.components import text_table
from kgdst.ui.graph_view import graph_view
from kgdst.ui.learn.lesson import key
from kgdst.ui.picture import VIRIDIS, Picture

Rows = Sequence[Sequence[str | float]]

# From Okabe and Ito's palette, which is safe for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9")
GREY = "#8A8F98"
_DASHES = ([1, 0], [7, 3], [2, 2], [8, 3, 2, 3], [12, 3])


def table(name: str, columns: Sequence[str], rows: Rows, height: int = 320) -> None:
    text_table(columns, rows, key=key(name), height=height)


def graph(name: str, picture: Picture, height: int) -> None:
    graph_view(picture, key=key(name), height=height, empty="No word is left to draw. Type another turn.")
    graph_tables(name, picture)


def graph_tables(name: str, picture: Picture) -> None:
    labels = {dot.id: dot.label for dot in picture.dots}
    kinds = dict(picture.legend)
    with st.expander("The graph as tables"):
        nodes = [(dot.label, kinds.get(dot.shape, ""), dot.score) for dot in picture.dots]
        table(f"{name}-nodes", ("Node", "Kind", picture.scale_name), nodes)
        edges = [(labels[link.source], link.label, labels[link.target]) for link in picture.links]
        table(f"{name}-edges", ("From", "Edge", "To"), edges)


def lines(
    name: str, title: str, columns: Sequence[str], rows: Rows, at: float | None, end: float, height: int
) -> None:
    """A line for each column after the first, which is x, from 0 to `end`. A rule stands `at` an x."""
    x, *series = columns
    legend = {"orient": "bottom", "title": None, "symbolType": "stroke", "symbolSize": 200, "columns": 3}
    curves = {
        "mark": "line" if len(rows) > 1 else "point",
        "encoding": {
            "x": {"field": "x", "type": "quantitative", "title": x, "scale": {"domain": [0, end]}},
            "y": {"field": "y", "type": "quantitative", "title": title, "axis": {"tickCount": 4}},
            **{
                channel: {"field": "line", "legend": legend, "scale": {"domain": series, "range": styles}}
                for channel, styles in (("color", COLOURS), ("strokeDash", _DASHES))
            },
        },
    }
    points = [
        {"x": row[0], "line": line, "y": y} for row in rows for line, y in zip(series, row[1:], strict=True)
    ]
    _draw(points, [curves, *([] if at is None else [_rule(at)])], f"{title} by {x}", height)
    with st.expander("The chart as a table"):
        table(f"{name}-points", columns, rows)


def bars(rows: Sequence[tuple[str, float, str]], kinds: Mapping[str, str], title: str, at: float) -> None:
    """Rows of a name, a length up to 1, and a kind that `kinds` colours. The caller adds the table."""
    scale = {"domain": list(kinds), "range": list(kinds.values())}
    layer = {
        "mark": "bar",
        "encoding": {
            "y": {"field": "name", "sort": [row[0] for row in rows], "title": None}
            | {"axis": {"labelLimit": 130, "labelOverlap": False}},
            "x": {"field": "x", "type": "quantitative", "title": title, "scale": {"domain": [0, 1]}},
            "color": {
                "field": "kind",
                "scale": scale,
                "legend": {"orient": "bottom", "title": None, "columns": 2},
            },
        },
    }
    points = [{"name": name, "x": length, "kind": kind} for name, length, kind in rows]
    _draw(points, [layer, _rule(at)], f"{title} of each value", 300)


def heat_map(labels: Sequence[str], columns: Sequence[Sequence[float]], title: str) -> None:
    """A row a node and a column a turn, on the graph's colour scale. The caller adds the table."""
    cells = [
        {"node": label, "turn": turn, "score": score}
        for turn, column in enumerate(columns, 1)
        for label, score in zip(labels, column, strict=True)
    ]
    top = max(cell for column in columns for cell in column) or 1
    axes = {
        "x": {"field": "turn", "type": "ordinal", "title": "After turn", "axis": {"labelAngle": 0}},
        "y": {"field": "node", "sort": list(labels), "title": None, "axis": {"labelOverlap": False}},
    }
    scale = {"type": "sqrt", "domain": [0, top], "range": VIRIDIS}
    legend = {"orient": "bottom", "titleOrient": "left", "tickCount": 3}
    colour = {"field": "score", "type": "quantitative", "title": title, "scale": scale, "legend": legend}
    figures = {
        "text": {"field": "score", "type": "quantitative", "format": ".2f"},
        "color": {"condition": {"test": f"datum.score > {0.3 * top}", "value": "#111"}, "value": "#fff"},
    }
    layers = [
        {"mark": "rect", "encoding": axes | {"color": colour}},
        {"mark": "text", "encoding": axes | figures},
    ]
    _draw(cells, layers, f"{title} of each node after each turn", 380)


def _rule(x: float) -> dict[str, Any]:
    return {
        "transform": [{"sample": 1}],
        "mark": {"type": "rule", "color": GREY, "strokeWidth": 2},
        "encoding": {"x": {"datum": x, "type": "quantitative"}},
    }


def _draw(points: list[dict[str, Any]], layers: Sequence[object], description: str, height: int) -> None:
    st.vega_lite_chart(points, {"layer": list(layers)}, width="stretch", height=height, alt=description)
