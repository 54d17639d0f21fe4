"""The tabs under the three columns. Only the open one is worked out."""

import hashlib
from collections.abc import Callable
from urllib.parse import urlencode

import streamlit as st

from kgdst.corpora.ontology import default_ontology, parse_ontology
from kgdst.errors import KgdstError
from kgdst.files import parse_json, replacing
from kgdst.linking.dialog_graph import NodeScores
from kgdst.linking.presets import Edits
from kgdst.ontology import DONTCARE
from kgdst.settings import Settings
from kgdst.ui import export, shell
from kgdst.ui.access import is_shared
from kgdst.ui.components import text_table
from kgdst.ui.dialog import arrival, saved, toolbar
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.workspace import Workspace
from kgdst.ui.picture import DEFAULT_LIMIT, Picture, origin_text

_TOP = 15
_MODEL_MB = 500


def node_limit() -> int:
    return int(st.session_state.get("nodes", DEFAULT_LIMIT))


def tools(work: Workspace, replay: Replay, scores: NodeScores | None, picture: Picture) -> None:
    def with_a_turn(show: Callable[[NodeScores], None]) -> Callable[[], object]:
        return lambda: show(scores) if scores else st.caption("Type a turn first.")

    views = {
        "Top scores": with_a_turn(lambda scores: _scores(work, scores, picture)),
        "Edges": with_a_turn(lambda _: _edges(work, picture)),
        "Correct the frame": with_a_turn(lambda _: _correct(work, replay)),
        "Save and share": lambda: _save(work, replay, scores, picture),
        "Ontology and model": lambda: _ontology(work, replay),
    }
    for tab, show in zip(st.tabs(list(views), key="tools", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab, shell.explaining():
                show()


def _scores(work: Workspace, scores: NodeScores, picture: Picture) -> None:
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
        on_click=lambda node: setattr(work, "node", node),
    )


def _edges(work: Workspace, picture: Picture) -> None:
    text_table(
        ["Edges drawn"], [[line] for link in picture.links for line in link.title.split("\n")], key="edges"
    )
    st.slider("Nodes to draw", 10, 80, DEFAULT_LIMIT, key="nodes", persist_state="session", width=300)
    if work.edits != Edits():
        st.button(
            f"Undo my changes to the graph (senses: {len(work.edits.senses)}, cuts: {len(work.edits.cuts)})",
            on_click=work.amend_graph,
            args=(Edits(),),
        )


def _correct(work: Workspace, replay: Replay) -> None:
    from kgdst.corpora import write_table

    index, ontology = work.index, replay.setup.tracker.ontology
    frame = list(replay.corrected_frames(work.corrections))[index]
    slots = ontology.topics.get(replay.states[index].topic or "", {})
    st.caption(
        f"The right frame after turn {index + 1}. Click a turn in the chat to correct another. "
        "A correction carries on to later turns."
        if slots
        else "This turn has no topic, so it has no frame. Choose a topic above."
    )

    def correct(slot: str, key: str) -> None:
        values = st.session_state[key] if ontology.several else st.session_state[key][-1:]
        work.corrections[index] = {name: tuple(v) for name, v in {**frame, slot: values}.items() if v}

    with st.container(horizontal=True):
        for slot, values in slots.items():
            held = frame.get(slot, ())
            key = f"correct {index} {slot} {held}"
            options = dict.fromkeys([*held, *values, *([] if ontology.several else [DONTCARE])])
            st.multiselect(
                shell.literal(slot), options, held, key=key, on_change=correct, args=(slot, key), width=310
            )
    # Named after its content, so that tables of several dialogs can be joined.
    name = "dialog-" + hashlib.sha256(repr(work.turns).encode()).hexdigest()[:8]
    table = write_table([replay.labelled(work.corrections, name)])
    st.download_button("Export as a training table", table, f"{name}.csv", "text/csv", on_click="ignore")


def _save(work: Workspace, replay: Replay, scores: NodeScores | None, picture: Picture) -> None:
    st.caption("The address bar already holds the settings and the example, but never what you type.")
    with st.container(horizontal=True):
        file = saved.encode_file(arrival.snapshot(work, replay, whole=True))
        st.download_button("Save dialog", file, "dialog.json", on_click="ignore", disabled=not work.turns)
        if scores:
            st.download_button(
                "Graph as a page", lambda: export.pyvis_page(picture), "graph.html", on_click="ignore"
            )
            st.download_button(
                "Graph as GraphML", lambda: export.graphml(scores), "graph.graphml", on_click="ignore"
            )
        share = st.button("Make a link with my turns", disabled=not work.turns)
    if share:
        link = saved.encode_link(arrival.snapshot(work, replay, whole=False))
        st.code(
            f"{st.context.url}?{urlencode({arrival.LINK_PARAMETER: link})}", language=None, wrap_lines=True
        )
    _upload(
        work,
        "Reopen a saved dialog",
        lambda data, name: arrival.restore(work, saved.parse_file(data, name), name),
    )


def _ontology(work: Workspace, replay: Replay) -> None:
    def use(data: bytes, name: str) -> None:
        toolbar.use_ontology(work, parse_ontology(parse_json(data, name), name))
        if work.preview:
            work.load(())
        work.forget_topics()

    def reset() -> None:
        toolbar.use_ontology(work, default_ontology())
        work.forget_topics()

    ontology = replay.setup.tracker.ontology
    if ontology is default_ontology():
        st.caption("The embedded, model-written Singapore ontology.")
    else:
        st.button("Go back to the Singapore ontology", on_click=reset)
    rows: list[list[str | float]] = [
        [topic, slot, len(values), ", ".join(values[:6]) + " …" * (len(values) > 6)]
        for topic, slots in ontology.topics.items()
        for slot, values in slots.items()
    ]
    text_table(["Topic", "Slot", "Values", "Such as"], rows, key="slots", height=240)
    _upload(work, "Track with your own ontology (DSTC4 or WOZ style)", use)
    if not is_shared():
        _upload(work, "Or with a model file from `kgdst train`", _adopt_model, kind=None, megabytes=_MODEL_MB)


def _adopt_model(data: bytes, name: str) -> None:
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
    toolbar.choose_tracker(path.name)


def _upload(
    work: Workspace,
    label: str,
    use: Callable[[bytes, str], None],
    kind: str | None = "json",
    megabytes: int = saved.MAX_FILE_BYTES // 10**6,
) -> None:
    def receive() -> None:
        if file := st.session_state[label]:
            try:
                use(file.getvalue(), file.name)
            except KgdstError as error:
                work.problem = str(error)

    st.file_uploader(label, type=kind, key=label, on_change=receive, max_upload_size=megabytes)
