"""The visitor's runs: the one under way, and the results of the one chosen."""

from collections.abc import Sequence

import streamlit as st

from kgdst.jobs.results import ExperimentResults
from kgdst.jobs.run import Run
from kgdst.ui import jobs
from kgdst.ui.actions import confirmed
from kgdst.ui.train import corpus, errors, history, paper, scores
from kgdst.ui.train.form import CHOSEN_RUN, offer_to_start


def show_runs(runs: Sequence[Run]) -> None:
    by_id = {run.id: run for run in runs}
    if started := st.session_state.pop(f"{CHOSEN_RUN}-next", None):
        st.session_state[CHOSEN_RUN] = started
    with st.container(horizontal=True, vertical_alignment="center"):
        key = st.selectbox(
            "Run",
            by_id,
            format_func=lambda key: history.run_title(by_id[key]),
            key=CHOSEN_RUN,
            persist_state="session",
            label_visibility="collapsed",
        )
        run = by_id[key]
        confirmation = f"Delete run {run.number} and its models"
        if confirmed("Delete", confirmation, key=f"delete-{run.id}", icon=":material/delete:"):
            jobs.queue().delete(run)
            st.rerun()
    for active in (other for other in reversed(runs) if other.active):
        jobs.progress(active, _show_live if active is run else None)
    if not run.active:
        jobs.ending(run)
        results = ExperimentResults(jobs.store(), run)
        if run.state != "done":
            unreachable = "KGDST_OFFLINE" in run.message
            offer_to_start(
                "Start it again", results.experiment, key=f"again-{run.id}", unreachable=unreachable
            )
        _show_results(results, runs)


def _show_live(run: Run) -> None:
    results = ExperimentResults(jobs.store(), run)
    if results.curves:
        scores.show_curves(results)
    if results.trackers:
        scores.show_table(results, schedule=1)
        scores.show_caveats(results)
    st.caption("You can reload or leave this page: the run goes on.")


def _show_results(results: ExperimentResults, runs: Sequence[Run]) -> None:
    if not results.trackers:
        if results.coverage:
            scores.show_caveats(results)
            corpus.show_coverage(results)
        return
    scores.show_caveats(results)
    views = {
        "Scores": scores.show_scores,
        "The paper's tables": paper.show_paper,
        "Errors": errors.show_errors,
        "Curves": _show_curves,
        "Coverage": corpus.show_coverage,
        "Compare runs": lambda _: history.show_comparison(runs),
        "Export": history.show_export,
    }
    for tab, view in zip(
        st.tabs(list(views), key="train-tab", on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                view(results)


def _show_curves(results: ExperimentResults) -> None:
    if results.curves:
        scores.show_curves(results)
        st.caption("Dev scores are on schedule 1. The loss of `ranker` is not on the scale of the others.")
    else:
        st.info("No tracker of this run was trained. Add `ranker` or `paper`, and train again.")
