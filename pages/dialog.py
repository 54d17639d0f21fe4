"""The Dialog page: chat, graph and frame, side by side."""

import streamlit as st

from kgdst.ui import shell
from kgdst.ui.dialog import arrival, frame, status
from kgdst.ui.dialog.chat import chat
from kgdst.ui.dialog.graph import graph, graph_on_show
from kgdst.ui.dialog.inspector import inspector
from kgdst.ui.dialog.toolbar import fits_examples, toolbar
from kgdst.ui.dialog.tools import node_limit, tools

shell.begin_page("Dialog")
with shell.explaining():
    workspace = arrival.open_workspace()
    titles, setups = zip(*toolbar(workspace), strict=True)
    if workspace.work.preview and not fits_examples(setups[0].tracker.ontology):
        workspace.amend(turns=())
    left, middle, right = st.columns([28, 40, 32] if len(setups) > 1 else [28, 48, 24], gap="small")
    right = right.container(gap="xsmall")
    notices = right.container(gap="xsmall")
    with notices, st.spinner("Tracking…"):
        replays = workspace.track(setups)
    arrival.keep(workspace)
    sides = list(zip(titles, replays, strict=True))
    shown = graph_on_show(workspace, sides, node_limit())

    with left, st.container(gap="xsmall"):
        chat(workspace, replays[0], height=430)
    with middle:
        graph(workspace, shown, height=545)
    with right:
        with notices:
            status.knowledge_status(workspace, replays)
            frame.differences(workspace, replays[0])
        frame.frames(workspace, sides, height=210 if shown.node else 450)
        if shown.scores and shown.node:
            inspector(workspace, shown.replay, shown.scores, shown.node, height=200)
    tools(workspace, replays[0], shown)
    status.finish(workspace, replays)
