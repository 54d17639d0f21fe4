"""A node's card, and the corrections that can be made there for this dialog alone."""

from dataclasses import replace

import streamlit as st

from kgdst.graph.graph import WORD, Node
from kgdst.linking.dialog_graph import NodeScores
from kgdst.ui.components import panel
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.picture import origin_text

_LIKELIEST = "likeliest"
_MOST_FEEDERS = 4
_MOST_EDGES = 60


def inspector(workspace: Workspace, replay: Replay, scores: NodeScores, node: Node, height: int) -> None:
    number = scores.graph.index[node.id]
    f = scores.f[number]
    fed = ", ".join(
        f"{scores.graph[word].label} {share / f:.0%}"
        for word, share in scores.feeders(node.id)[:_MOST_FEEDERS]
        if f > 0 and share >= 0.005 * f
    )
    source = origin_text(node).replace("starter graph", "our model-written starter graph")
    lines = [
        node.description,
        f"y = {scores.y[number]:.4g} (observed), f = {f:.4g} (propagated)",
        f"Fed by: {fed}" if fed else "No word reaches it.",
        "A word of the dialog." if node.is_word else f"From: {source}",
    ]
    data = {"id": node.id, "label": node.label, "lines": [line for line in lines if line], "height": height}
    panel("card", data, key="card", on_event=lambda _: setattr(workspace, "node", None))
    if node.is_word:
        _choose_sense(workspace, replay, node)
    _cut_edge(workspace, scores, node)


def _choose_sense(workspace: Workspace, replay: Replay, node: Node) -> None:
    words = node.id.removeprefix(WORD)
    mention = next(m for r in replay.readings[workspace.index :: -1] for m in r.mentions if m.node == node.id)
    options = {_LIKELIEST: "The likeliest sense", "": "None of these"}
    for ranked in mention.senses:
        item = ranked.sense.item
        options[item.id] = f"{item.label} ({item.id}){': ' * bool(item.description)}{item.description}"
    current, key = (
        workspace.work.edits.senses.get(words),
        f"sense {words} {workspace.work.edits.senses.get(words)}",
    )

    def choose() -> None:
        senses = {said: item for said, item in workspace.work.edits.senses.items() if said != words}
        chosen = st.session_state[key]
        workspace.edit_graph(
            replace(workspace.work.edits, senses=senses if chosen == _LIKELIEST else senses | {words: chosen})
        )

    index = list(options).index(current) if current in options else 0
    st.selectbox(
        "Sense",
        list(options),
        index,
        options.__getitem__,
        key=key,
        on_change=choose,
        label_visibility="collapsed",
    )


def _cut_edge(workspace: Workspace, scores: NodeScores, node: Node) -> None:
    graph, options = scores.graph, dict[str, str]()
    for edge in graph.edges:
        if node.id in (edge.source, edge.target):
            other = edge.target if edge.source == node.id else edge.source
            options.setdefault(other, f"{graph[other].label} ({edge.relation})")
    key = f"cut {node.id} {len(workspace.work.edits.cuts)}"

    def cut() -> None:
        workspace.edit_graph(
            replace(
                workspace.work.edits,
                cuts=workspace.work.edits.cuts | {frozenset((node.id, st.session_state[key]))},
            )
        )

    st.selectbox(
        "Cut an edge",
        sorted(options, key=lambda other: -scores.f[graph.index[other]])[:_MOST_EDGES],
        None,
        options.__getitem__,
        key=key,
        on_change=cut,
        placeholder="Cut its edge to…",
        label_visibility="collapsed",
    )
