"""The Induce page: from unlabelled utterances to an ontology and a tracker."""

import streamlit as st

from kgdst.ui import shell
from kgdst.ui.induce import editor, results, runs

shell.begin_page("Induce")
st.markdown(
    "**Find a domain's slots in what people say, with no labels.** Words evoke FrameNet frames, and a "
    "random walk over both ranks the frames as slots (Chen, Wang and Rudnicky, 2015)."
)
with shell.explaining():
    if run := runs.finished_run():
        overview, ranking = runs.results(run)
        results.show(overview, ranking)
        slots_tab, relations_tab = st.tabs(["Slots: make an ontology", "Relations between slots"])
        with relations_tab:
            results.relations(ranking)
        with slots_tab:
            editor.edit(run, overview, ranking)
