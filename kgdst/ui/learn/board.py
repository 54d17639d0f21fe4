"""The graph that a student edits in step 3. No Streamlit here."""

from dataclasses import dataclass, field

import numpy as np

from kgdst.graph.graph import Edge, Graph
from kgdst.graph.propagation import Vector
from kgdst.graph.user_graph import parse_graph, plain_graph
from kgdst.ui.learn.material import figure_one
from kgdst.ui.picture import DrawnEdge, DrawnNode, Picture

MAX_EDGES = 40  # past this, neither the picture nor the matrices can be read
PLACES = {
    "Singapore": (0.45, 0.5),
    "Malaysia": (1.0, 0.5),
    "Country": (0.8, 0.0),
    "Island nation": (0.25, 0.0),
    "Asia": (0.8, 0.95),
    "Continent": (0.38, 1.0),
    "City": (0.0, 0.45),
    "Area": (0.0, 0.95),
}


@dataclass
class Board:
    graph: Graph = field(default_factory=figure_one)
    observed: frozenset[str] = frozenset({"Singapore"})
    own: bool = False  # the student's graph, not Figure 1
    held: str | None = None  # the first end of an edge that is being added or cut

    @classmethod
    def read(cls, data: bytes, name: str) -> "Board":
        graph = plain_graph(parse_graph(data, name, MAX_EDGES))
        return cls(graph, frozenset({graph.nodes[0].id}), own=True)

    @property
    def y(self) -> Vector:
        return np.array([float(node.id in self.observed) for node in self.graph.nodes])

    def observe(self, node: str) -> None:
        self.observed ^= {node}

    def touch(self, node: str) -> None:
        """The second node touched is joined to the first, or cut from it if they were joined."""
        if self.held is None or self.held not in self.graph.index:
            self.held = node
            return
        kept = [edge for edge in self.graph.edges if {edge.source, edge.target} != {self.held, node}]
        if len(kept) == len(self.graph.edges):
            kept.append(Edge(self.held, "", node, 1.0, "file"))  # a graph ignores an edge to the same node
        self.graph, self.held = Graph(self.graph.nodes, kept), None

    def picture(self, f: Vector) -> Picture:
        dots = [
            DrawnNode(
                node.id,
                f"{node.label[:18]} {score:.2f}",
                score,
                "box" if node.id in self.observed else "dot",
                f"{node.label}\ny = {y:g}, f = {score:.4f}",
                lit=node.id == self.held,
                place=None if self.own else PLACES[node.id],
            )
            for node, y, score in zip(self.graph.nodes, self.y, f.tolist(), strict=True)
        ]
        links = [
            DrawnEdge(e.source, e.target, "" if e.weight == 1 else f"{e.weight:g}") for e in self.graph.edges
        ]
        return Picture(dots, links, legend=(("box", "observed"), ("dot", "not observed")), top_score=1.0)
