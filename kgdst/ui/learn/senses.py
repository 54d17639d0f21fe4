"""One word's senses, as a table and as a picture. Steps 2 and 6 both show them."""

from kgdst.graph.graph import Node
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Mention
from kgdst.ui import shell
from kgdst.ui.learn import views
from kgdst.ui.learn.material import EXAMPLE, EXAMPLE_NOTICE
from kgdst.ui.picture import DrawnEdge, DrawnNode, Picture, Shape, origin_text
from kgdst.wikidata.queries import Item

_MOST_SENSES = 4
_MOST_NEIGHBOURS = 4


def describe(item: Item) -> str:
    """Real items often share a label, and some have no description."""
    name = item.label if item.id.startswith(EXAMPLE) else f"{item.label} ({item.id})"
    return f"{name}: {item.description}" if item.description else name


def sense_table(name: str, mention: Mention) -> None:
    rows = [
        (
            ("✓ " if sense.item.id in mention.items else "") + describe(sense.item),
            f"{score:.1f}",
            "; ".join(f"{reason} {points:+.1f}" for reason, points in reasons),
        )
        for sense, score, reasons in mention.senses
    ]
    if not rows:
        known = (
            "The starter graph or the ontology knows this, but "
            if mention.patch.edges
            else "It stays alone: "
        )
        shell.note(f"{known}no Wikidata sense is cached for it. Try Java, jaguar or Mercury.")
        return
    views.table(name, ("Sense (✓ is used)", "Points", "Why"), rows, height=260)
    if not any(ranked.sense.item.id in mention.items for ranked in mention.senses):
        shell.aside(
            "None is used, as the starter graph names its own item for this word."
            if mention.items
            else "None is used, as none has more than zero points."
        )
    example = mention.senses[0].sense.item.id.startswith(EXAMPLE)
    shell.aside(EXAMPLE_NOTICE if example else "Wikidata's senses, from your cache.")


def sense_picture(heard: DialogGraph, mention: Mention) -> Picture:
    """The word, what it was joined to and their strongest neighbours, and the senses that lost."""
    graph, f = heard.scores.graph, heard.scores.f
    links = {
        e.target: DrawnEdge(e.source, e.target, e.relation)
        for e in mention.patch.edges
        if e.source == mention.node
    }
    around = [
        DrawnEdge(near, far, edge.relation)
        for edge in graph.edges
        for near, far in ((edge.source, edge.target), (edge.target, edge.source))
        if near in links and far not in links and not graph[far].is_word
    ]
    for link in sorted(around, key=lambda link: -f[graph.index[link.target]])[:_MOST_NEIGHBOURS]:
        links.setdefault(link.target, link)
    dots = [_dot(graph[node], float(f[graph.index[node]])) for node in (mention.node, *links)]
    for item in (ranked.sense.item for ranked in mention.senses[:_MOST_SENSES]):
        if item.id not in links:
            dots.append(_dot(Node(item.id, item.label, ("wikidata",)), 0.0))
            links[item.id] = DrawnEdge(mention.node, item.id, "not used", dashed=True)
    source = "example" if any(dot.id.startswith(EXAMPLE) for dot in dots) else "Wikidata"
    legend: list[tuple[Shape, str]] = [
        ("box", "said"),
        ("dot", source),
        ("triangle", "starter graph or ontology"),
    ]
    return Picture(dots, list(links.values()), "Only this word's nearest nodes are shown.", legend)


def _dot(node: Node, score: float) -> DrawnNode:
    shape: Shape = "box" if node.is_word else "dot" if "wikidata" in node.origins else "triangle"
    origin = "model-written example" if node.id.startswith(EXAMPLE) else origin_text(node)
    return DrawnNode(node.id, node.label, score, shape, f"{node.label}\n{origin}")
