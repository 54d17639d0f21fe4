"""What a training run is asked, what it stores, and how that is read back and exported."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from kgdst.corpora.choice import CorpusChoice
from kgdst.corpora.ontology import parse_ontology
from kgdst.corpora.sheet import write_rows
from kgdst.dialog import Dialog
from kgdst.evaluation.coverage import Coverage
from kgdst.evaluation.dstc4_files import Track, official_scores
from kgdst.evaluation.grid import Grid
from kgdst.evaluation.metrics import ALL, METRICS, Intervals, Metrics, Scores
from kgdst.evaluation.multiwoz import FiveDomains
from kgdst.evaluation.reach import OutOfReach
from kgdst.evaluation.sgd import ServiceScores
from kgdst.jobs.run import Run
from kgdst.jobs.store import RunStore
from kgdst.ontology import Ontology

EXPORT_VERSION = 1  # of `as_json`
SCHEDULES = (1, 2)


@dataclass(frozen=True)
class Experiment:
    corpus: CorpusChoice
    trackers: tuple[str, ...]
    seed: int = 0
    grid: bool = False  # search λ, γ and τ on dev
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by tracker, for `train_tracker`
    offline: bool = False  # use the cache alone, whatever the server's own setting


@dataclass(frozen=True)
class EvaluationSetup:
    """What the scores of a run were measured on."""

    statistics: Mapping[str, Any]
    split: str  # test, or dev if test has no labels
    knowledge: str


@dataclass(frozen=True)
class TrackerResult:
    """One tracker's scores."""

    scores: Scores
    intervals: Intervals
    slots: Sequence[tuple[str, str, Scores]]  # by topic and slot
    threshold: float
    training_seconds: float | None
    unresolved: int  # words of the scored split
    gold_topic: bool = False  # the tracker was told each turn's topic
    unlabelled: int = 0  # turns that the scores leave out, for lack of a label
    sgd: ServiceScores | None = None
    multiwoz: FiveDomains | None = None
    overlap: Metrics | None = None
    out_of_reach: OutOfReach | None = None


def on_schedule(scores: Scores, schedule: int) -> Metrics:
    return scores.schedule1 if schedule == 1 else scores.schedule2


class ExperimentResults:
    """A run's results so far. Each part is read when it is first needed."""

    def __init__(self, store: RunStore, run: Run) -> None:
        self.store, self.run = store, run
        self.experiment = run.request_as(Experiment)

    @cached_property
    def setup(self) -> EvaluationSetup | None:
        return self.store.load(self.run, "setting", EvaluationSetup).get("")

    @cached_property
    def coverage(self) -> Coverage | None:
        return self.store.load(self.run, "coverage", Coverage).get("")

    @cached_property
    def curves(self) -> dict[str, list[dict[str, float]]]:
        return self.store.load(self.run, "curve", list[dict[str, float]])

    @cached_property
    def trackers(self) -> dict[str, TrackerResult]:
        found = self.store.load(self.run, "outcome", TrackerResult)
        return {name: found[name] for name in self.experiment.trackers if name in found}

    @cached_property
    def grids(self) -> dict[str, Grid]:
        """On dev: the whole grid under "paper", and only the thresholds under "bow"."""
        return self.store.load(self.run, "grid", Grid)

    @cached_property
    def baseline(self) -> Scores | None:
        """`fuzzy` on dev, to stand under the grid's best."""
        return self.store.load(self.run, "baseline", Scores).get("")

    @cached_property
    def dialogs(self) -> dict[str, tuple[Dialog, ...]]:
        """By split: the one that was scored, and a test split without labels."""
        return self.store.load(self.run, "dialogs", tuple[Dialog, ...])

    @cached_property
    def ontology(self) -> Ontology:
        return parse_ontology(self.store.load(self.run, "ontology", dict[str, Any])[""], self.run.title)

    def tracks(self, split: str) -> dict[str, Track]:
        return self.store.load(self.run, f"track {split}", Track)

    def official(self) -> dict[str, Scores]:
        """By tracker, what the official DSTC4 scorer makes of the scored split's track file."""
        split = self.method()["split"]
        return {
            name: official_scores(self.dialogs[split], track) for name, track in self.tracks(split).items()
        }

    @property
    def unresolved(self) -> int:
        """How many words, at least, the run had no knowledge of, because it could not look them up."""
        counts = [result.unresolved for result in self.trackers.values()]
        return max([self.coverage.unresolved if self.coverage else 0, *counts])

    def model(self, tracker: str) -> Path | None:
        return next(self.store.folder(self.run).glob(f"{tracker}.*.kgdst"), None)

    def score_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each tracker, topic, slot and schedule. Only whole frames have intervals."""
        for tracker, result in self.trackers.items():
            for topic, slot, scores in [(ALL, ALL, result.scores), *result.slots]:
                for schedule in SCHEDULES:
                    row = {"tracker": tracker, "topic": topic, "slot": slot, "schedule": schedule}
                    row |= msgspec.to_builtins(on_schedule(scores, schedule))
                    for metric in METRICS if scores is result.scores else ():
                        interval = result.intervals[f"schedule{schedule}"][metric]
                        row[f"{metric}_low"], row[f"{metric}_high"] = interval
                    yield row

    def method(self) -> dict[str, Any]:
        """What a figure needs beside it to mean anything."""
        return {
            "run": self.run.number,
            "corpus": self.experiment.corpus.name,
            "split": self.setup and self.setup.split,
            "knowledge": self.setup and self.setup.knowledge,
            "unresolved_words": self.unresolved,
            "gold_topic": any(result.gold_topic for result in self.trackers.values()),
            "seed": self.experiment.seed,
        }

    def as_json(self) -> str:
        document = {
            "version": EXPORT_VERSION,
            **self.method(),
            "state": self.run.state,
            "transcripts": self.experiment.corpus.transcripts,
            "options": self.experiment.options,
            "statistics": self.setup and self.setup.statistics,
            "coverage": self.coverage,
            "trackers": self.trackers,
            "curves": self.curves,
            "grids": {name: grid.as_dict() for name, grid in self.grids.items()},
        }
        return json.dumps(msgspec.to_builtins(document), indent=1, ensure_ascii=False)


def scores_csv(several: Sequence[ExperimentResults]) -> str:
    return _csv([results.method() | row for results in several for row in results.score_rows()])


def grid_csv(grid: Grid) -> str:
    return _csv(
        [
            {"lambda": point.smoothing, "gamma": point.discount, "threshold": point.threshold}
            | {"schedule": schedule, **msgspec.to_builtins(point.metrics(schedule))}
            for point in grid.points
            for schedule in SCHEDULES
        ]
    )


def _csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return write_rows([columns, *([str(row.get(column, "")) for column in columns] for row in rows)])
