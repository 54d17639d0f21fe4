"""Tables 2-10 and Figures 4-7 of Murase et al. for a run, with the published figures beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from kgdst.dialog import Frame
from kgdst.evaluation import published
from kgdst.evaluation.grid import Grid
from kgdst.evaluation.metrics import METRICS, Scores
from kgdst.evaluation.mistakes import clearest_gain
from kgdst.jobs.results import SCHEDULES, ExperimentResults, on_schedule
from kgdst.ui.train import charts, form
from kgdst.ui.train.errors import cases_of, describe
from kgdst.ui.train.scores import TITLES, show_method

_NO_GRID = "This needs the grid: press the button above."


def show_paper(results: ExperimentResults) -> None:
    show_method(results)
    st.caption(
        "Published figures are from Murase, Yoshino, Mizukami and Nakamura, on DSTC4. They show the shape of "
        "the paper's result; a score on another corpus cannot be ranked against them. The paper chose its "
        "settings on test. Here they are chosen on dev, so Tables 2-7 and the figures show dev scores."
    )
    grid = results.grids.get("paper")
    if grid is None:
        _offer_grid(results)
    _thresholds(results.grids.get("bow"))
    _best_settings(grid, results.baseline)
    if grid:
        _figures(grid)
    _example(results)
    _comparison(results)


def _offer_grid(results: ExperimentResults) -> None:
    trackers = tuple(dict.fromkeys((*results.experiment.trackers, "paper")))
    form.offer_to_start(
        "Run again with the grid (48 trainings), for Tables 4-7 and Figures 4-7",
        replace(results.experiment, trackers=trackers, grid=True),
        key=f"grid-{results.run.id}",
    )


def _thresholds(grid: Grid | None) -> None:
    for number, (metric, rows) in enumerate(published.BOW_THRESHOLDS.items(), 2):
        best = grid.top(metric, schedule=1, count=3) if grid else []
        _beside(
            f"Table {number}. Bag of words: the best 3 thresholds by {_name(metric)}",
            ("τ", "Schedule 1", "Schedule 2"),
            [(f"{p.threshold:g}", *(_score(p.scores, metric, s) for s in SCHEDULES)) for p in best],
            [(f"{threshold:g}", *scores) for threshold, *scores in rows],
            split="dev",
            missing="Train with `bow` to fill this in.",
        )


def _best_settings(grid: Grid | None, baseline: Scores | None) -> None:
    for number, ((metric, schedule), rows) in enumerate(published.BEST_SETTINGS.items(), 4):
        ours = [
            (f"{p.smoothing:g}", f"{p.discount:g}", f"{p.threshold:g}", _score(p.scores, metric, schedule))
            for p in (grid.top(metric, schedule) if grid else [])
        ]
        if baseline:
            ours.append(("fuzzy", "", "", _score(baseline, metric, schedule)))
        theirs = [(*(f"{value:g}" for value in row[:3]), row[3]) for row in rows]
        theirs.append(("fuzzy", "", "", published.COMPARISON[schedule]["fuzzy"][METRICS.index(metric)]))
        _beside(
            f"Table {number}. Graph features: the best 5 settings by {_name(metric)}, schedule {schedule}",
            ("Spread λ", "Memory γ", "Threshold τ", TITLES[metric]),
            ours,
            theirs,
            split="dev",
            missing=_NO_GRID,
        )


def _figures(grid: Grid) -> None:
    best = grid.best
    # The paper's figures hold λ at 0.5. Of their points, its tables print only these.
    marks = {
        schedule: [
            {"γ": discount, "τ": threshold, "F": score}
            for smoothing, discount, threshold, score in published.BEST_SETTINGS["f1", schedule]
            if smoothing == 0.5
        ]
        for schedule in SCHEDULES
    }
    for column, schedule in zip(st.columns(2, gap="medium"), SCHEDULES, strict=True):
        with column:
            st.markdown(
                f"**Figure {3 + schedule}. F by memory, schedule {schedule}** (λ = {best.smoothing:g})"
            )
            rows = [
                {"γ": p.discount, "τ": p.threshold, "F": _score(p.scores, "f1", schedule)}
                for p in grid.by_discount()
            ]
            charts.by_discount(rows, marks[schedule])
    for column, schedule in zip(st.columns(2, gap="medium"), SCHEDULES, strict=True):
        with column:
            st.markdown(
                f"**Figure {5 + schedule}. Precision, recall and F by threshold, schedule {schedule}** "
                f"(λ = {best.smoothing:g}, γ = {best.discount:g})"
            )
            scores = [
                {
                    "τ": point.threshold,
                    "measure": TITLES[metric],
                    "score": _score(point.scores, metric, schedule),
                }
                for point in grid.by_threshold()
                for metric in ("precision", "recall", "f1")
            ]
            charts.by_threshold(scores, marks[schedule])
    st.caption("The paper prints no numbers for its curves, only their best point: λ = 0.5, γ = 1, τ = 0.2.")


def _example(results: ExperimentResults) -> None:
    ours, theirs = _halves("Table 8. One utterance's frames", results.method()["split"])
    with ours:
        if not {"paper", "fuzzy"} <= results.trackers.keys():
            st.info("Train with `paper` and `fuzzy` to fill this in.")
        elif case := clearest_gain(cases_of(results), "paper", "fuzzy"):
            _frames(case.text, {"gold": case.gold} | {name: case.frames[name] for name in ("fuzzy", "paper")})
            st.caption("Picked to favour `paper`, so it may not be typical. The Errors tab has every turn.")
        else:
            st.info("At no turn does `paper` beat `fuzzy` by finding a value that it missed.")
    with theirs:
        _frames(published.EXAMPLE_UTTERANCE, published.EXAMPLE_FRAMES)


def _frames(text: str, frames: Mapping[str, Frame]) -> None:
    with st.container(border=True):
        st.text(f"“{text}”")
        st.text("\n".join(f"{name}: {describe(frame)}" for name, frame in frames.items()))


@st.cache_data(max_entries=64, show_spinner="Scoring…")
def _official(run: str, _results: ExperimentResults) -> dict[str, Scores]:
    return _results.official()


def _comparison(results: ExperimentResults) -> None:
    official = _official(results.run.id, results)
    for schedule, rows in published.COMPARISON.items():
        order = [name for name in dict.fromkeys([*rows, *results.trackers]) if name in results.trackers]
        _beside(
            f"Table {8 + schedule}. All trackers by the official scorer, schedule {schedule}",
            ("Tracker", *TITLES.values()),
            [(name, *(_score(official[name], m, schedule) for m in METRICS)) for name in order],
            [(name, *scores) for name, scores in rows.items()],
            split=results.method()["split"],
        )
    st.caption(
        "The official DSTC4 scorer also asks for a slot's values in the gold's order, so its accuracy can be "
        "lower than on the Scores tab. "
        "`fuzzy` is the paper's Baseline and `paper` its Proposed Method. The published recall of `bow` on "
        "schedule 2 is as printed, though its precision and F imply about 0.05."
    )


def _beside(
    title: str,
    columns: Sequence[str],
    ours: Sequence[Sequence[Any]],
    theirs: Sequence[Sequence[Any]],
    split: str,
    missing: str = "",
) -> None:
    for half, rows in zip(_halves(title, split), (ours, theirs), strict=True):
        cells = [[f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
        if cells:
            half.table(pd.DataFrame(cells, columns=list(columns)), hide_index=True)
        else:
            half.info(missing)


def _halves(title: str, split: str) -> Sequence[Any]:
    st.markdown(f"**{title}**")
    ours, theirs = st.columns(2, gap="medium")
    ours.badge(f"This run, {split} split", color="blue")
    theirs.badge(published.SOURCE, color="gray")
    return ours, theirs


def _score(scores: Scores, metric: str, schedule: int) -> float:
    return float(getattr(on_schedule(scores, schedule), metric))


def _name(metric: str) -> str:
    return "F" if metric == "f1" else metric
