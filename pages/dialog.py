"""The Dialog page: chat, graph and frame, side by side."""

import streamlit as st

from kgdst.ui import shell
from kgdst.ui.dialog import frame
from kgdst.ui.dialog.arrival import open_workspace
from kgdst.ui.dialog.chat import chat
from kgdst.ui.dialog.inspector import inspector
from kgdst.ui.dialog.toolbar import fits_examples, toolbar
from kgdst.ui.dialog.tools import node_limit, tools
from kgdst.ui.graph_view import graph_view
from kgdst.ui.picture import Picture, dialog_picture

shell.begin_page("Dialog")
with shell.explaining():
    work = open_workspace()
    setup, rival_setup = toolbar(work)
    if work.preview and not fits_examples(setup.tracker.ontology):
        work.load(())
    left, middle, right = st.columns([28, 40, 32] if rival_setup else [28, 48, 24], gap="small")
    right = right.container(gap="xsmall")
    status = right.container(gap="xsmall")
    with status, st.spinner("Looking up the words…"):
        replay, rival = work.track(setup, rival_setup)
    sides = [("Frame", replay)]
    if rival:
        sides = [(st.session_state["tracker"], replay), (st.session_state["compare"], rival)]

    scores, picture = None, Picture()
    if work.index >= 0:
        scores = replay.scores(work.index)
        beliefs = replay.states[work.index].beliefs
        picture = dialog_picture(scores, beliefs, frame.lit_belief(work, sides), node_limit())
    node = scores.graph[work.node] if scores and work.node and work.node in scores.graph.index else None

    with left, st.container(gap="xsmall"):
        chat(work, replay, height=430)
    with middle:
        graph_view(
            picture,
            key="graph",
            height=545,
            on_click=lambda node: setattr(work, "node", node),
            empty="The words of a turn appear here, with what the graph infers from them.",
        )
    with right:
        with status:
            if work.problem:
                shell.problem(work.problem)
                work.problem = None
            frame.knowledge_status(work, replay)
            frame.differences(work, replay)
        frame.frames(work, sides, height=210 if node else 450)
        if scores and node:
            inspector(work, replay, scores, node, height=200)
    tools(work, replay, scores, picture)
