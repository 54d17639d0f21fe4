"""A graph as a self-contained pyvis page and as GraphML. Labels stay text in both."""

import re

from kgdst.linking.dialog_graph import NodeScores
from kgdst.ui.internals import offline_pyvis_page, plain_pyvis_title
from kgdst.ui.picture import Picture

_POLICY = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def pyvis_page(picture: Picture, height: int = 700) -> str:
    """HTML that draws the picture with no network."""
    from pyvis.network import Network

    network = Network(height=f"{height}px", directed=True, cdn_resources="in_line")
    for node in picture.vis_nodes():
        network.add_node(
            node["id"],
            label=node["label"],
            shape=node["shape"],
            color=node["color"],
            size=node["size"],
            title=plain_pyvis_title(node["title"]),
            font={"color": node["ink"] if node["shape"] == "box" else "#111"},
        )
    for edge in picture.vis_edges():
        style = {"arrows": "", "color": "#8b93a1", "font": {"size": 10}, "dashes": edge["dashes"]}
        network.add_edge(edge["from"], edge["to"], label=edge["label"], title=edge["title"], **style)
    network.barnes_hut(
        gravity=-4000, central_gravity=0.5, spring_length=110, spring_strength=0.04, overlap=0.5
    )
    return offline_pyvis_page(network.generate_html(), head=_POLICY)


def graphml(scores: NodeScores) -> str:
    """The whole subgraph, with y and f. `weight` is an edge's own, before hubs are damped."""
    import networkx

    def text(value: str) -> str:
        return _NOT_XML.sub("\ufffd", value)

    graph = networkx.MultiGraph()
    for node, y, f in scores.ranking():
        origin = ", ".join(node.origins)
        graph.add_node(
            text(node.id), label=text(node.label), description=text(node.description), origin=origin, y=y, f=f
        )
    for number, edge in enumerate(scores.graph.edges):
        fields = {"relation": text(edge.relation), "weight": float(edge.weight), "origin": edge.origin}
        graph.add_edge(text(edge.source), text(edge.target), key=number, **fields)
    return "\n".join(networkx.generate_graphml(graph))
