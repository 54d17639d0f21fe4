"""The tabs under the three columns. Only the open one is worked out."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from kgdst.corpora.ontology import SUFFIXES, decode_ontology, default_ontology
from kgdst.files import replacing
from kgdst.graph.user_graph import MAX_EDGES, parse_graph
from kgdst.linking.dialog_graph import NodeScores
from kgdst.linking.presets import Edits
from kgdst.settings import Settings
from kgdst.trackers.base import uses_graph
from kgdst.ui import export, shell
from kgdst.ui.access import is_shared
from kgdst.ui.actions import confirmed
from kgdst.ui.components import text_table
from kgdst.ui.dialog import arrival, saved, toolbar
from kgdst.ui.dialog.graph import GraphOnShow
from kgdst.ui.dialog.history import is_embedded
from kgdst.ui.dialog.labelling import labelling
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.store import DAYS, SESSIONS
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.picture import DEFAULT_LIMIT, Picture, origin_text

_TOP = 15
_MODEL_MB = 500
_SHARED_EDGES = 20_000  # each visitor's graph stays in the server's memory
_FACTS_SHOWN = 100


def node_limit() -> int:
    return int(st.session_state.get("nodes", DEFAULT_LIMIT))


def tools(workspace: Workspace, replay: Replay, shown: GraphOnShow) -> None:
    def with_a_graph(show: Callable[[NodeScores], None]) -> Callable[[], object]:
        why = "Type a turn first." if workspace.index < 0 else shown.why_empty
        return lambda: show(shown.scores) if shown.scores else st.caption(why)

    views = {
        "Top scores": with_a_graph(lambda scores: _scores(workspace, scores, shown.picture)),
        "Edges": with_a_graph(lambda _: _edges(workspace, shown.picture)),
        "Correct the frame": lambda: (
            labelling(workspace, replay) if replay.turns else st.caption("Type a turn first.")
        ),
        "Save and share": lambda: _save(workspace, replay, shown.scores, shown.picture),
        "Ontology and model": lambda: _ontology(workspace, replay),
        "Your graph": lambda: _own_graph(workspace, replay),
    }
    for tab, show in zip(st.tabs(list(views), key="tools", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab, shell.explaining():
                show()


def _scores(workspace: Workspace, scores: NodeScores, picture: Picture) -> None:
    """The top scores, and below them whatever else is drawn."""
    graph, drawn = scores.graph, {dot.id for dot in picture.dots}
    numbers = {graph.index[node.id] for node, _, f in scores.ranking(_TOP) if f > 0} | {
        graph.index[i] for i in drawn
    }
    nodes = [
        (graph.nodes[i], float(scores.y[i]), float(scores.f[i]))
        for i in sorted(numbers, key=lambda i: -scores.f[i])
    ]
    text_table(
        ["Node", "f", "y", "From", "Id", "Description"],
        [[node.label, f, y, origin_text(node), node.id, node.description] for node, y, f in nodes],
        key="scores",
        ids=[node.id for node, _, _ in nodes],
        on_click=lambda node: setattr(workspace, "node", node),
    )


def _edges(workspace: Workspace, picture: Picture) -> None:
    text_table(
        ["Edges drawn"], [[line] for link in picture.links for line in link.title.split("\n")], key="edges"
    )
    st.slider("Nodes to draw", 10, 80, DEFAULT_LIMIT, key="nodes", persist_state="session", width=300)
    if (edits := workspace.work.edits) != Edits():
        st.button(
            f"Undo my changes to the graph (senses: {len(edits.senses)}, cuts: {len(edits.cuts)})",
            on_click=workspace.edit_graph,
            args=(Edits(),),
        )


def _save(workspace: Workspace, replay: Replay, scores: NodeScores | None, picture: Picture) -> None:
    st.caption("The address bar already holds the settings and the example, but never what you type.")
    with st.container(horizontal=True):
        file = saved.encode_file(arrival.snapshot(workspace, replay, whole=True))
        st.download_button(
            "Save dialog", file, "dialog.json", on_click="ignore", disabled=not workspace.work.turns
        )
        if scores:
            st.download_button(
                "Graph as a page", lambda: export.pyvis_page(picture), "graph.html", on_click="ignore"
            )
            st.download_button(
                "Graph as GraphML", lambda: export.graphml(scores), "graph.graphml", on_click="ignore"
            )
        if st.button("Make a link with my turns", disabled=not workspace.work.turns):
            st.session_state["linked"] = workspace.work
    if st.session_state.get("linked") is workspace.work:
        with shell.explaining():
            link = saved.encode_link(arrival.snapshot(workspace, replay, whole=False))
            address = f"{st.context.url}?{urlencode({arrival.LINK_PARAMETER: link})}"
            st.code(address, language=None, wrap_lines=True)
    _upload(
        workspace,
        "Reopen a saved dialog",
        lambda data, name: arrival.restore(workspace, saved.parse_file(data, name), name),
    )
    _kept_dialogs(workspace)


def _kept_dialogs(workspace: Workspace) -> None:
    def open_other() -> None:
        with workspace.telling():
            arrival.open_other(workspace, st.session_state["other dialog"])
        st.session_state["other dialog"] = None

    if others := arrival.other_dialogs():
        label = "Open a dialog from another tab or visit"
        st.selectbox(label, others, None, others.__getitem__, key="other dialog", on_change=open_other)
    where = f"on this server for {DAYS} days, for this browser alone" if is_shared() else "on this computer"
    st.caption(f"Your last {SESSIONS} dialogs are kept {where}.")
    if confirmed("Delete my kept dialogs", "Delete them all, with this one", key=f"forget {id(workspace)}"):
        arrival.forget()
        st.rerun()


def _ontology(workspace: Workspace, replay: Replay) -> None:
    def use(data: bytes, name: str) -> None:
        workspace.use_ontology(decode_ontology(data, name))

    ontology = replay.setup.tracker.ontology
    if is_embedded(ontology):
        st.caption("The embedded, model-written Singapore ontology.")
    else:
        st.button(
            "Go back to the Singapore ontology", on_click=workspace.use_ontology, args=(default_ontology(),)
        )
    rows: list[list[str | float]] = [
        [
            topic,
            slot,
            ontology.spec(slot, topic).type,
            len(values),
            ", ".join(values[:6]) + " …" * (len(values) > 6),
        ]
        for topic, slots in ontology.topics.items()
        for slot, values in slots.items()
    ]
    text_table(["Topic", "Slot", "Type", "Values", "Such as"], rows, key="slots", height=240)
    _upload(workspace, "Track with your own ontology (YAML or JSON)", use, kind=SUFFIXES)
    if not is_shared():
        _upload(
            workspace,
            "Or with a model file from `kgdst train`",
            partial(_adopt_model, workspace),
            kind=None,
            megabytes=_MODEL_MB,
        )


def _own_graph(workspace: Workspace, replay: Replay) -> None:
    def use(data: bytes, name: str) -> None:
        workspace.use_graph(parse_graph(data, name, _SHARED_EDGES if is_shared() else MAX_EDGES))

    tracker, facts = replay.setup.tracker, workspace.work.ontology.facts
    if facts and not (uses_graph(tracker) and tracker.preset):
        shell.note("This tracker fills no slot from a graph. Choose another to use yours.")
    if in_use := tracker.ontology.facts:
        carried = (
            "" if len(in_use) == len(facts) else f", of which the model carries {len(in_use) - len(facts):,}"
        )
        st.caption(f"Edges: {len(in_use):,}{carried}. Say a source, and its targets are implied.")
        rows: list[list[str | float]] = [list(fact) for fact in in_use[:_FACTS_SHOWN]]
        text_table(["Source", "Relation", "Target", "Weight"], rows, key="facts", height=200)
    else:
        st.caption("With a graph, a thing implies what you know about it. A catalogue is enough:")
        st.code("name,cuisine,aliases\nBangkok Jam,Thai,the Jam", language=None)
    if facts:
        st.button("Remove my graph", on_click=workspace.use_graph, args=((),))
    _upload(workspace, "Track with your own graph (CSV, TSV, GraphML or RDF)", use, None)


def _adopt_model(workspace: Workspace, data: bytes, name: str) -> None:
    """Check the file, keep it among the models, and track with it."""
    from kgdst.trackers.model_file import SUFFIX, parse_model

    tracker = parse_model(data, name)
    path = (
        Settings.from_env().home
        / "models"
        / f"own-{tracker.name}-{hashlib.sha256(data).hexdigest()[:6]}{SUFFIX}"
    )
    with replacing(path) as scratch:
        scratch.write_bytes(data)
    toolbar.choose_tracker(workspace, path.name)


def _upload(
    workspace: Workspace,
    label: str,
    use: Callable[[bytes, str], None],
    kind: Sequence[str] | None = (".json",),
    megabytes: int = saved.MAX_FILE_BYTES // 10**6,
) -> None:
    """The box is emptied after each file, so none looks accepted, and the outcome is told in its place."""
    key = f"{label} {workspace.uploads}"

    def receive() -> None:
        if file := st.session_state[key]:
            workspace.uploads += 1
            with workspace.telling(label):
                use(file.getvalue(), file.name)
                workspace.tell(f"{file.name} is in use.", label, is_problem=False)

    workspace.show_message(label)
    st.file_uploader(label, type=kind, key=key, on_change=receive, max_upload_size=megabytes)
