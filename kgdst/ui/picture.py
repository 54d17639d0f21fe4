"""What to draw of a graph. Scores are solved on all of it; the picture is its strongest part."""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from kgdst.graph.graph import Edge, Node, Origin
from kgdst.linking.dialog_graph import NodeScores
from kgdst.trackers.base import Belief

Shape = Literal["box", "dot", "diamond", "triangle", "square"]

DEFAULT_LIMIT = 24
VIRIDIS = ("#482878", "#3e4a89", "#31688e", "#26828e", "#1f9e89", "#35b779", "#6ece58", "#b5de2b", "#fde725")
ORIGIN_NAMES: dict[Origin, str] = {
    "dialog": "said",
    "wikidata": "Wikidata",
    "ontology": "ontology",
    "starter": "starter graph",
    "file": "your file",
}
_SHAPES: dict[Origin, Shape] = {
    "dialog": "box",
    "ontology": "diamond",
    "file": "square",
    "wikidata": "dot",
    "starter": "triangle",
}
_LEGEND: tuple[tuple[Shape, str], ...] = tuple(
    (shape, ORIGIN_NAMES[origin]) for origin, shape in _SHAPES.items()
)
_LONGEST_LABEL = 26


@dataclass(frozen=True)
class DrawnNode:
    id: str
    label: str
    score: float  # sets colour and size
    shape: Shape = "dot"
    title: str = ""  # the tooltip
    bold: bool = False
    lit: bool = False
    place: tuple[float, float] | None = None  # from 0 to 1 across and down; None lets the layout choose


@dataclass(frozen=True)
class DrawnEdge:
    source: str
    target: str
    label: str = ""
    title: str = ""
    dashed: bool = False
    lit: bool = False


@dataclass(frozen=True)
class Picture:
    dots: Sequence[DrawnNode] = ()
    links: Sequence[DrawnEdge] = ()
    caption: str = ""
    legend: Sequence[tuple[Shape, str]] = ()
    scale_name: str = "score f"
    top_score: float | None = None  # the end of the colour scale; None is the highest score

    @property
    def scale_top(self) -> float:
        return self.top_score or max((dot.score for dot in self.dots), default=0) or 1.0

    def vis_nodes(self) -> list[dict[str, Any]]:
        """In the form of pyvis's `Network.nodes`. Scores span decades, so the scale is a square root."""
        nodes, top = [], self.scale_top
        for dot in self.dots:
            level = min(1.0, max(0.0, dot.score) / top) ** 0.5
            label = dot.label if len(dot.label) <= _LONGEST_LABEL else dot.label[: _LONGEST_LABEL - 1] + "…"
            nodes.append(
                {"id": dot.id, "label": label, "title": dot.title or dot.label, "shape": dot.shape}
                | {
                    "color": _colour(level),
                    "size": round(5 + 13 * level, 1),
                    "ink": "#111" if level > 0.55 else "#fff",
                }
                | {"bold": dot.bold, "lit": dot.lit, "place": dot.place}
            )
        return nodes

    def vis_edges(self) -> list[dict[str, Any]]:
        return [
            {"id": "\n".join((link.source, link.target)), "from": link.source, "to": link.target}
            | {"label": link.label, "title": link.title or link.label, "dashes": link.dashed, "lit": link.lit}
            for link in self.links
        ]


def origin_text(node: Node) -> str:
    return ", ".join(ORIGIN_NAMES[origin] for origin in node.origins)


def dialog_picture(
    scores: NodeScores, beliefs: Sequence[Belief] = (), lit: Belief | None = None, limit: int = DEFAULT_LIMIT
) -> Picture:
    """The newest words, the paths to the frame's values, and then whatever scores highest next to those."""
    graph, f = scores.graph, scores.f
    lit_path = _path(lit, graph.index)
    paths = [lit_path, *(_path(belief, graph.index) for belief in reversed(beliefs))]
    shown = _choose(scores, paths, limit)
    values, lit_nodes = {path[-1] for path in paths if path}, set(lit_path)
    dots = [
        DrawnNode(
            node.id,
            node.label,
            float(f[i]),
            next(shape for origin, shape in _SHAPES.items() if origin in node.origins),
            f"{node.label}\nf = {f[i]:.3f}, y = {scores.y[i]:.3g}\n{origin_text(node)}",
            bold=i in values,
            lit=i in lit_nodes,
        )
        for i, node in ((i, graph.nodes[i]) for i in shown)
    ]
    links = _drawn_edges(scores, shown, paths)
    share = f[shown].sum() / f.sum() if f.sum() else 1.0
    caption = (
        f"Showing {len(dots)} of {len(graph):,} nodes and {len(links)} of {len(graph.edges):,} edges, "
        f"which hold {share:.0%} of the score."
    )
    legend = tuple(key for key in _LEGEND if key[0] != "square" or any(dot.shape == "square" for dot in dots))
    return Picture(dots, links, caption, legend)


def _path(belief: Belief | None, index: dict[str, int]) -> list[int]:
    hops = belief.evidence.path if belief and belief.evidence else ()
    return [
        index[node]
        for node in (*(hop.source for hop in hops[:1]), *(h.target for h in hops))
        if node in index
    ]


def _choose(scores: NodeScores, paths: Sequence[Sequence[int]], limit: int) -> list[int]:
    matrix, f, words = scores.adjacency, scores.f, scores.graph.words()
    degree = np.diff(matrix.indptr)
    shown: dict[int, None] = dict.fromkeys(paths[0])
    turns = [[scores.graph.index[node] for node in said] for said in scores.observed]
    newest = sorted(dict.fromkeys(turns[-1] if turns else ()), key=lambda i: degree[i] == 0)
    shown.update(dict.fromkeys(newest[: limit // 3]))
    for path in paths[1:]:
        if len(shown.keys() | set(path)) <= 0.8 * limit:
            shown.update(dict.fromkeys(path))
    for i in (i for said in reversed(turns) for i in said if degree[i] and scores.y[i] > 0.01):
        if words[list(shown)].sum() < limit // 4 and len(shown) < 0.7 * limit:
            shown[i] = None

    frontier: list[tuple[float, int]] = []
    waiting = list(shown)
    while len(shown) < limit:
        for i in waiting:
            for j in matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]].tolist():
                if j not in shown and not words[j] and f[j] > 0:
                    heapq.heappush(frontier, (-f[j], j))
        while frontier and frontier[0][1] in shown:
            heapq.heappop(frontier)
        if not frontier:
            break
        waiting = [heapq.heappop(frontier)[1]]
        shown[waiting[0]] = None
    return list(shown)


def _drawn_edges(
    scores: NodeScores, shown: Collection[int], paths: Sequence[Sequence[int]]
) -> list[DrawnEdge]:
    """One line for each pair of nodes, named after its main edge. Of those closing a loop, the busiest."""
    graph, ends = scores.graph, scores.graph.ends()
    visible = np.zeros(len(graph), dtype=bool)
    visible[list(shown)] = True
    pairs: dict[frozenset[int], list[Edge]] = {}
    inside = np.flatnonzero(visible[ends].all(axis=1))
    for number in sorted(inside, key=lambda n: -graph.edges[n].weight * scores.f[ends[n]].max()):
        pairs.setdefault(frozenset(ends[number].tolist()), []).append(graph.edges[number])
    steps = [{frozenset(step) for step in pairwise(path)} for path in paths]
    on_a_path = set().union(*steps)
    part = {i: {i} for i in shown}  # the nodes that each is joined to so far
    links, spares = [], 0
    for pair, edges in pairs.items():
        edge, spoken = edges[0], any(graph.nodes[i].is_word for i in pair)
        first, second = (part[i] for i in pair)
        part.update(dict.fromkeys(first | second, first | second))
        if first is second and pair not in on_a_path and not spoken:
            spares += 1
            if spares > len(shown) / 4:
                continue
        title = "\n".join(
            f"{graph[e.source].label} – {e.relation} – {graph[e.target].label} ({ORIGIN_NAMES[e.origin]})"
            for e in edges
        )
        label = "" if edge.relation == "name" else edge.relation
        links.append(DrawnEdge(edge.source, edge.target, label, title, dashed=spoken, lit=pair in steps[0]))
    return links


def _colour(level: float) -> str:
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in VIRIDIS])
    places = np.linspace(0, 1, len(stops))
    return "#" + bytes(round(np.interp(level, places, channel)) for channel in stops.T).hex()
