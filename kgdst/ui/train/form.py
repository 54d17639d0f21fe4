"""Choosing a corpus, trackers and settings, and starting a run."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from kgdst.corpora.choice import CorpusChoice
from kgdst.errors import InputError
from kgdst.jobs import limits
from kgdst.jobs.experiment import check_settings
from kgdst.jobs.results import Experiment
from kgdst.trackers.network.options import RECIPES
from kgdst.ui import jobs, privacy, shell
from kgdst.ui.access import is_shared
from kgdst.ui.corpus_picker import pick_corpus
from kgdst.ui.train.corpus import Statistics, inspect_corpus, show_statistics, summary

CHOSEN_RUN = "train-run"

_TRACKERS = {
    "ranker": "scores each value from words and graph with shared weights; the default",
    "paper": "the paper's method: graph features into a network",
    "bow": "that network on a bag of words",
    "bow-w2v": "that network with word vectors too",
    "fuzzy": "DSTC4's string-matching baseline; no training",
    "zero-shot": "the graph alone; no training",
}
_AT_FIRST = ("ranker", "paper", "bow", "bow-w2v", "fuzzy")
_RECIPES = {
    "default": "Our defaults",
    "paper-fast": "The paper's settings (slow)",
    "paper": "The paper's method, literally (slowest)",
}
_KEPT: dict[str, Any] = {"persist_state": "session"}


def start(experiment: Experiment) -> None:
    _check(experiment)
    what = ", ".join(experiment.trackers) or "graph coverage"
    grid = " and the grid" if experiment.grid else ""
    title = f"{experiment.corpus.name}, seed {experiment.seed}: {what}{grid}"
    st.session_state[f"{CHOSEN_RUN}-next"] = jobs.queue().submit("train", title, experiment).id
    st.rerun()


def offer_to_start(label: str, experiment: Experiment, *, key: str, unreachable: bool = False) -> None:
    """A button for a run like an earlier one, and another for the cache alone where that may be wanted."""
    private = not experiment.offline and experiment.corpus.path is not None and privacy.show_notice()
    with st.container(horizontal=True):
        asked = st.button(label, key=key, type="secondary" if unreachable else "primary")
        offline = (private or unreachable) and st.button(
            "Start it offline, on the cache alone",
            key=f"{key}-offline",
            type="primary" if unreachable else "secondary",
        )
    if asked or offline:
        with shell.explaining():
            start(replace(experiment, offline=offline or experiment.offline))


def show_form(busy: bool) -> None:
    left, right = st.columns([2, 3])
    choice, statistics = None, None
    with left, shell.explaining():
        choice = pick_corpus("train-corpus", check=inspect_corpus, with_ontology=True)
        statistics = inspect_corpus(choice).statistics if choice else None
    row = right.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom")
    with row:
        trackers = _pick_trackers()
    with right:
        offline = privacy.cache_alone_toggle("train-offline")
    remarks = right.container()
    if choice and statistics and choice.path and not offline:
        with remarks:
            privacy.show_notice()
    left, right = st.columns([2, 3])
    with right.expander("Settings"):
        seed, grid, options = _settings(trackers)
        if statistics and choice and statistics["format"] == "dstc2":
            transcripts = st.toggle(
                "Use transcripts, not the recogniser's n-best lists", key="train-transcripts"
            )
            choice = replace(choice, transcripts=transcripts)
        if is_shared():
            st.caption(limits.SUMMARY)

    waiting, experiment = busy and is_shared(), None
    if choice and statistics:
        with left:
            measure = _about(choice, statistics, waiting)
        with remarks, shell.explaining():
            if measure:
                start(Experiment(choice, (), offline=offline))
            experiment = _check(Experiment(choice, trackers, seed, grid, options, offline))
    train = row.button(
        "Train",
        type="primary",
        icon=":material/play_arrow:",
        width=130,
        disabled=experiment is None or not trackers or waiting,
        help=None if trackers else "Choose at least one tracker.",
        key="train-start",
    )
    if train and experiment and trackers:
        with remarks, shell.explaining():
            start(experiment)


def _check(experiment: Experiment) -> Experiment:
    """Refuse now what would fail in the worker, perhaps after a long wait."""
    refusals = inspect_corpus(experiment.corpus).refusals
    for tracker in experiment.trackers:
        if tracker in refusals:
            raise InputError(f"{tracker} cannot be run. {refusals[tracker]}")
    check_settings(experiment)
    return experiment


def _pick_trackers() -> tuple[str, ...]:
    picked = st.pills(
        "Trackers",
        _TRACKERS,
        selection_mode="multi",
        default=_AT_FIRST,
        wrap=True,
        help="\n".join(f"- `{name}`: {meaning}" for name, meaning in _TRACKERS.items()),
        key="train-trackers",
        **_KEPT,
    )
    return tuple(name for name in _TRACKERS if name in picked)


def _about(choice: CorpusChoice, statistics: Statistics, waiting: bool) -> bool:
    """Whether the visitor asked for the graph's coverage."""
    with st.expander(summary(statistics)):
        st.text(f"{choice.name}, in the format “{statistics['format']}”")
        show_statistics(statistics)
        tip = "Looks up the corpus's words, and trains nothing. A training measures this too."
        return st.button("Measure the graph's coverage", help=tip, disabled=waiting)


def _settings(trackers: tuple[str, ...]) -> tuple[int, bool, Mapping[str, Mapping[str, Any]]]:
    """No field has bounds: the browser would hold back a number beyond them, and train without it."""
    grid = st.toggle(
        "Search the paper's grid of λ, γ and τ",
        help="432 settings in 48 trainings, chosen on dev, for Tables 4-7 and Figures 4-7. "
        "`paper` then takes the best. A stopped search resumes when you train again.",
        disabled="paper" not in trackers,
        key="train-grid",
        **_KEPT,
    )
    grid = grid and "paper" in trackers
    first, second = st.columns(2)
    seed = first.number_input("Seed", value=0, key="train-seed", **_KEPT)
    recipe = second.selectbox(
        "Recipe for paper, bow and bow-w2v",
        _RECIPES,
        format_func=_RECIPES.__getitem__,
        key="train-recipe",
        **_KEPT,
    )
    usual = RECIPES[recipe]

    def number(place: Any, name: str, label: str, **more: Any) -> dict[str, Any]:
        """An empty field leaves the recipe's own value."""
        hint = "chosen on dev" if getattr(usual, name) is None else f"{getattr(usual, name):g}"
        value = place.number_input(label, value=None, placeholder=hint, key=f"train-{name}", **_KEPT, **more)
        return {} if value is None or more.get("disabled") else {name: value}

    spread, memory, threshold, epochs = st.columns(4)
    graph = number(spread, "smoothing", "Spread λ", step=0.5, format="%g", disabled=grid)
    network = {} if recipe == "default" else {"recipe": recipe}
    network |= number(memory, "discount", "Memory γ", step=0.125, format="%g", disabled=grid)
    network |= number(threshold, "threshold", "Threshold τ", step=0.1, format="%g", disabled=grid)
    network |= number(epochs, "epochs", "Epochs, at most", step=1, help="`ranker` sets its own.")
    vectors = {}
    if not is_shared() and (
        path := st.text_input(
            "Word vectors for bow-w2v",
            placeholder="Trained on the corpus",
            help="Or give the path of a file in word2vec's format.",
            key="train-vectors",
            **_KEPT,
        ).strip()
    ):
        vectors = {"vectors": os.path.expanduser(path.strip("\"'"))}  # noqa: PTH111 (this one never raises)
    options = {"paper": network | graph, "bow": network, "bow-w2v": network | vectors}
    return seed, grid, {name: options[name] for name in trackers if options.get(name)}
