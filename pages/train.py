"""The Train page: the paper's experiment on any corpus."""

import streamlit as st

from kgdst.ui import jobs, shell
from kgdst.ui.train.form import show_form
from kgdst.ui.train.viewer import show_runs

shell.begin_page("Train")
with shell.explaining():
    runs = jobs.queue().runs("train")
    with st.container(border=True):
        show_form(busy=any(run.active for run in runs))
    if runs:
        show_runs(runs)
    else:
        st.info(
            "Press **Train** to train the chosen trackers and score them on the corpus's test dialogs. "
            "You get the tables and figures of Murase et al. for that corpus, every error to browse, and "
            "models for the Dialog page. The sample is built in."
        )
