"""The Induce page: from unlabelled utterances to an ontology and a tracker."""

import streamlit as st

from kgdst.ui import induce_editor, induce_results, induce_runs, shell

shell.begin_page("Induce")
st.markdown(
    "**Find a domain's slots in what people say, with no labels.** Words evoke FrameNet frames, and a "
    "random walk over both ranks the frames as slots (Chen, Wang and Rudnicky, 2015)."
)
with shell.explaining():
    if run := induce_runs.finished_run():
        overview, ranking = induce_runs.results(run)
        induce_results.show(overview, ranking)
        slots_tab, relations_tab = st.tabs(["Slots: make an ontology", "Relations between slots"])
        with relations_tab:
            induce_results.relations(ranking)
        with slots_tab:
            induce_editor.edit(run, overview, ranking)
