"""A run's scores and curves, and what a reader must know before trusting them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from kgdst.evaluation.evaluate import GOLD_TOPIC
from kgdst.evaluation.metrics import ALL, METRICS
from kgdst.jobs.results import SCHEDULES, ExperimentResults, TrackerResult, on_schedule
from kgdst.trackers.network import NAMES
from kgdst.ui.jobs import duration
from kgdst.ui.train import charts

TITLES = dict(zip(METRICS, ("Accuracy", "Precision", "Recall", "F"), strict=True))
_SCHEDULES = {1: "Schedule 1: every turn", 2: "Schedule 2: last turns"}
_FIGURES = ("loss", "dev accuracy", "dev F")
_MEANINGS = {
    "SGD": "SGD's figures are its official joint goal accuracy; a service is seen if train's schema has it.",
    "Five domains": "Five domains is the joint goal accuracy that papers on MultiWOZ report.",
    "Overlap F": "Overlap F takes a free value as right if its words hold the gold's, or the reverse.",
    "Out of reach": "Out of reach counts the gold values that the tracker could never give.",
}


def choose_schedule() -> int:
    schedule: int = st.segmented_control(
        "Schedule",
        SCHEDULES,
        default=1,
        required=True,
        format_func=_SCHEDULES.__getitem__,
        key="train-schedule",
        persist_state="session",
        label_visibility="collapsed",
    )
    return schedule


def show_caveats(results: ExperimentResults) -> None:
    caveats = []
    if results.experiment.corpus.is_sample:
        caveats.append(
            "**A demonstration, not evidence:** the sample is small, model-written and model-labelled."
        )
    if results.trackers and results.setup and results.setup.split != "test":
        caveats.append("**Scored on dev,** as no test split has labels. Part of train stood in for dev.")
    if unlabelled := max((result.unlabelled for result in results.trackers.values()), default=0):
        caveats.append(f"**Turns with no label,** which the scores leave out: {unlabelled:,}.")
    if results.unresolved:
        caveats.append(
            f"**Knowledge was missing:** {results.unresolved:,} words are unresolved, as this run used the "
            "cache alone. Train again online, or run `kgdst cache warm` on this corpus first."
        )
    if caveats:
        st.warning("  \n".join(caveats))


def show_method(results: ExperimentResults) -> None:
    method = results.method()
    text = "Scored on {corpus}, {split} split, seed {seed}. Knowledge: {knowledge}.".format_map(method)
    st.text(f"{text} {GOLD_TOPIC}" if method["gold_topic"] else text)


def show_intervals(entries: Mapping[str, tuple[str, TrackerResult]], schedule: int) -> None:
    """Entries are label -> (tracker, its result)."""
    for column, metric in zip(st.columns(2, gap="medium"), ("accuracy", "f1"), strict=True):
        rows = [
            {
                "label": label,
                "tracker": tracker,
                "score": getattr(on_schedule(result.scores, schedule), metric),
                **dict(zip(("low", "high"), result.intervals[f"schedule{schedule}"][metric], strict=True)),
            }
            for label, (tracker, result) in entries.items()
        ]
        with column:
            charts.intervals(rows, TITLES[metric])


def with_intervals(result: TrackerResult, schedule: int) -> dict[str, str]:
    metrics = on_schedule(result.scores, schedule)
    return {
        TITLES[metric]: f"{getattr(metrics, metric):.3f} ({low:.2f}–{high:.2f})"
        for metric, (low, high) in result.intervals[f"schedule{schedule}"].items()
    }


def show_table(results: ExperimentResults, schedule: int) -> None:
    rows = {
        tracker: with_intervals(result, schedule)
        | {"Training": "none" if result.training_seconds is None else duration(result.training_seconds)}
        for tracker, result in results.trackers.items()
    }
    st.table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("Tracker"))


def show_scores(results: ExperimentResults) -> None:
    schedule = choose_schedule()
    show_intervals({name: (name, result) for name, result in results.trackers.items()}, schedule)
    show_table(results, schedule)
    turns = on_schedule(next(iter(results.trackers.values())).scores, schedule).n
    st.caption(
        f"Accuracy is the share of {turns:,} turns whose whole frame is right; F counts slot-value pairs. "
        "Schedule 2 scores only the last turn of each sub-dialog. Lines and brackets are 95% bootstrap "
        "intervals over dialogs, for this one seed."
    )
    _explain_unseen(results)
    show_method(results)
    _show_other_scores(results)
    _show_slots(results, schedule)


def _show_other_scores(results: ExperimentResults) -> None:
    """Those that only some corpora have, and that the schedule does not change."""
    rows = {tracker: _other_scores(result) for tracker, result in results.trackers.items()}
    if columns := dict.fromkeys(column for row in rows.values() for column in row):
        st.subheader("Other measures", anchor=False)
        st.table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("Tracker"))
        st.caption(
            " ".join(text for start, text in _MEANINGS.items() if any(c.startswith(start) for c in columns))
        )


def _other_scores(result: TrackerResult) -> dict[str, str]:
    parts = result.sgd.parts() if result.sgd else {}
    figures = {f"SGD, {name} services": part.joint for name, part in parts.items()}
    if result.multiwoz:
        figures["Five domains"] = result.multiwoz.joint
    if result.overlap:
        figures["Overlap F"] = result.overlap.f1
    row = {title: f"{figure:.3f}" for title, figure in figures.items()}
    return row | ({"Out of reach": str(result.out_of_reach)} if result.out_of_reach else {})


def _explain_unseen(results: ExperimentResults) -> None:
    if results.setup and not results.trackers.keys().isdisjoint(NAMES):
        split = results.setup.statistics["splits"][results.setup.split]
        if (share := split["unseen_in_train"] / max(split["gold_values"], 1)) >= 0.05:
            st.caption(
                f"{share:.0%} of these gold values never occur in train. `paper`, `bow` and `bow-w2v` "
                "have an output only for values that do, so they cannot get those right."
            )


def _show_slots(results: ExperimentResults, schedule: int) -> None:
    st.subheader("By topic and slot", anchor=False)
    metric = st.segmented_control(
        "Measure",
        METRICS,
        default="f1",
        required=True,
        format_func=TITLES.__getitem__,
        label_visibility="collapsed",
    )
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for tracker, result in results.trackers.items():
        for topic, slot, scores in result.slots:
            if (metrics := on_schedule(scores, schedule)).n:
                row = rows.setdefault(
                    (topic, slot), {"Topic": topic, "Slot": "(whole frame)" if slot == ALL else slot}
                )
                row[tracker] = getattr(metrics, metric)
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1, color=charts.BLUE)
    st.dataframe(
        [rows[key] for key in sorted(rows, key=lambda key: (key[0], key[1] != ALL, key[1]))],
        column_order=["Topic", "Slot", *results.trackers],
        column_config=dict.fromkeys(results.trackers, bar),
        placeholder="",
    )
    st.caption(
        "A slot counts on the turns where the gold or the tracker fills it; a blank means that neither did."
    )


def show_curves(results: ExperimentResults) -> None:
    for column, figure in zip(st.columns(len(_FIGURES), gap="medium"), _FIGURES, strict=True):
        with column:
            charts.curves(results.curves, figure)
