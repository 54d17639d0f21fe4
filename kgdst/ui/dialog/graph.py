"""The middle column: the graph that a tracker used, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kgdst.graph.graph import Node
from kgdst.linking.dialog_graph import NodeScores
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.graph_view import graph_view
from kgdst.ui.picture import Picture, dialog_picture


@dataclass(frozen=True)
class GraphOnShow:
    replay: Replay
    scores: NodeScores | None = None
    picture: Picture = field(default_factory=Picture)
    node: Node | None = None  # the one being inspected
    why_empty: str = "The words of a turn appear here, with what the graph infers from them."


def graph_on_show(workspace: Workspace, sides: Sequence[tuple[str, Replay]], limit: int) -> GraphOnShow:
    """The chosen tracker's graph, or that of the one beside it while a value of its frame is lit."""
    index = workspace.index
    lit = {
        side: belief
        for side, (_, replay) in enumerate(sides if index >= 0 else ())
        for belief in replay.states[index].beliefs
        if workspace.lit == (side, belief.slot, belief.value)
    }
    side = next(iter(lit), 0)
    title, replay = sides[side]
    tracker = replay.setup.tracker
    if tracker.preset is None:
        why = f"{tracker.name} uses no graph: it fills the frame from the words alone."
        if any(map(replay.reads, replay.turns)):
            why += " The graph only finds the topic for it."
        return GraphOnShow(replay, why_empty=why)
    if index < 0:
        return GraphOnShow(replay)
    scores = replay.scores(index)
    picture = dialog_picture(scores, replay.states[index].beliefs, lit.get(side), limit)
    remarks = [f"As used by {title}."] if len(sides) > 1 else []
    if not replay.conversation.linker.edits.graph:
        remarks.append("It runs with the graph off, so words reach only the values that they name.")
    elif tracker.preset != "default":
        remarks.append(f'Built by the "{tracker.preset}" preset, as in training.')
    if tracker.name == "paper":
        remarks.append("The model also solves on the words of its training, which are not drawn.")
    picture = replace(picture, caption=" ".join([*remarks, picture.caption]))
    node = scores.graph[workspace.node] if workspace.node and workspace.node in scores.graph.index else None
    return GraphOnShow(replay, scores, picture, node)


def graph(workspace: Workspace, shown: GraphOnShow, height: int) -> None:
    graph_view(
        shown.picture,
        key="graph",
        height=height,
        on_click=lambda node: setattr(workspace, "node", node),
        empty=shown.why_empty,
    )
