"""Comparing runs, and taking their results away."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from kgdst.evaluation.dstc4_files import format_track, official_csv
from kgdst.jobs.results import Experiment, ExperimentResults, grid_csv, scores_csv
from kgdst.jobs.run import Run
from kgdst.ui import jobs
from kgdst.ui.handoff import open_on_dialog_page
from kgdst.ui.train.scores import choose_schedule, show_intervals, with_intervals
from kgdst.ui.uploads import safe_name

_COMPARED_AT_FIRST = 3


def run_title(run: Run) -> str:
    return f"{jobs.title(run)} ({time.strftime('%d %b %H:%M', time.localtime(run.created))})"


def show_comparison(runs: Sequence[Run]) -> None:
    scored = {run.id: run for run in runs if any(part == "outcome" for part, _ in jobs.store().saved(run))}
    keys = st.multiselect(
        "Runs", scored, list(scored)[:_COMPARED_AT_FIRST], format_func=lambda key: run_title(scored[key])
    )
    several = [ExperimentResults(jobs.store(), scored[key]) for key in keys]
    if len(several) < 2:
        st.info("Choose two runs or more. For another, change the seed, settings or corpus, and train.")
    if not several:
        return
    if any((r.setup, r.unresolved) != (several[0].setup, several[0].unresolved) for r in several):
        st.warning("These runs differ in corpus, split or knowledge, so their scores may not be comparable.")
    schedule = choose_schedule()
    pairs = sorted(
        ((name, results) for results in several for name in results.trackers),
        key=lambda pair: (pair[0], pair[1].run.number),
    )
    show_intervals({f"{name}, run {r.run.number}": (name, r.trackers[name]) for name, r in pairs}, schedule)
    st.dataframe(
        [
            {"Tracker": name, "Run": results.run.number}
            | with_intervals(results.trackers[name], schedule)
            | {column.replace("_", " ").capitalize(): value for column, value in results.method().items()}
            | {"Settings": _settings(results.experiment, name)}
            for name, results in pairs
        ]
    )
    _offer("These runs' scores (CSV)", "runs.csv", lambda: _for_spreadsheets(scores_csv(several)))


def _settings(experiment: Experiment, tracker: str) -> str:
    changed = [f"{name}={value}" for name, value in experiment.options.get(tracker, {}).items()]
    flags = {
        "the grid's best": experiment.grid and tracker == "paper",
        "transcripts": experiment.corpus.transcripts,
    }
    return ", ".join([*changed, *(flag for flag, on in flags.items() if on)]) or "defaults"


def show_export(results: ExperimentResults) -> None:
    stem = f"run-{results.run.number}"
    st.markdown("**The whole run**")
    with st.container(horizontal=True):
        _offer(
            "Scores by topic and slot (CSV)", f"{stem}.csv", lambda: _for_spreadsheets(scores_csv([results]))
        )
        if grid := results.grids.get("paper"):
            _offer("Grid (CSV)", f"{stem}-grid.csv", lambda: _for_spreadsheets(grid_csv(grid)))
        _offer("Scores, curves and settings (JSON)", f"{stem}.json", results.as_json)

    st.markdown("**One tracker**")
    tracker = st.selectbox("Tracker", results.trackers, label_visibility="collapsed", width=240)
    scored = results.method()["split"]
    with st.container(horizontal=True):
        for part, split in jobs.store().saved(results.run):
            if part == "dialogs":
                name = f"{stem}-{tracker}-{split}.track.json"
                _offer(f"Track file for {split} (JSON)", name, partial(_track, results, tracker, split))
        name = f"{stem}-{tracker}-{scored}.score.csv"
        _offer("Official DSTC4 scores (CSV)", name, partial(_official, results, tracker, scored))
        if model := results.model(tracker):
            _offer("Model", safe_name(model.name), model.read_bytes)
            if st.button("Talk to it on the Dialog page", type="primary"):
                open_on_dialog_page(model=model)
    st.caption("Track files are in DSTC4's format, for any corpus. `kgdst track --model FILE` runs a model.")


def _track(results: ExperimentResults, tracker: str, split: str) -> str:
    return format_track(results.dialogs[split], results.tracks(split)[tracker])


def _official(results: ExperimentResults, tracker: str, split: str) -> str:
    return official_csv(results.dialogs[split], results.ontology, results.tracks(split)[tracker])


def _for_spreadsheets(text: str) -> bytes:
    return text.encode("utf-8-sig")  # without the mark, Excel reads UTF-8 as a local code page


def _offer(label: str, name: str, make: Callable[[], str | bytes]) -> None:
    """The file is made on a click, not on every rerun."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:")
