"""The paper's grid search over λ, γ and τ (Table 1), scored on dev.

The turns are linked once, each word is solved once a λ, and τ needs no training: 432 points are 48 trainings.
"""

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import psutil

from kgdst.dialog import Corpus, Progress, Report, silent
from kgdst.errors import InputError, KgdstError
from kgdst.evaluation.metrics import Scores
from kgdst.files import replacing
from kgdst.metrics import Metrics
from kgdst.settings import VERSION
from kgdst.trackers.base import Model, Tracker
from kgdst.trackers.checks import check_training
from kgdst.trackers.network import NAMES
from kgdst.trackers.network.dataset import Dataset, Split
from kgdst.trackers.network.features import make_features
from kgdst.trackers.network.options import THRESHOLDS, Options, choose_options
from kgdst.trackers.network.outputs import Matrix
from kgdst.trackers.network.tracker import NetworkTracker
from kgdst.wikidata.knowledge import Knowledge

SMOOTHINGS = (0.5, 1.0, 1.5, 2.0, 3.0, 8.0)
DISCOUNTS = (0.0, 0.125, 0.25, 0.5, 0.7, 0.8, 0.9, 1.0)
FORMAT_VERSION = 1

_Counts = list[list[list[int]]]  # by τ, then by schedule


@dataclass(frozen=True)
class Point:
    smoothing: float | None  # λ; None for a tracker with no graph
    discount: float  # γ
    threshold: float  # τ
    scores: Scores

    def metrics(self, schedule: int) -> Metrics:
        return self.scores.schedule1 if schedule == 1 else self.scores.schedule2

    def as_dict(self) -> dict[str, Any]:
        place = {"lambda": self.smoothing, "gamma": self.discount, "threshold": self.threshold}
        return {**place, **self.scores.as_dict()}


@dataclass(frozen=True)
class Grid:
    points: tuple[Point, ...]  # in order of λ, γ and τ

    @property
    def best(self) -> Point:
        """By F on schedule 1, as a training chooses its epoch and τ."""
        return self.top("f1", 1)[0]

    def top(self, metric: str, schedule: int, count: int = 5) -> list[Point]:
        """Tables 4 to 7, with `metric` as "accuracy" or "f1". Ties go to the higher F, then accuracy."""

        def rank(point: Point) -> tuple[float, float, float]:
            metrics = point.metrics(schedule)
            return getattr(metrics, metric), metrics.f1, metrics.accuracy

        return sorted(self.points, key=rank, reverse=True)[:count]

    def by_discount(self) -> list[Point]:
        """Figures 4 and 5: every γ and τ at the best λ."""
        smoothing = self.best.smoothing
        return [point for point in self.points if point.smoothing == smoothing]

    def by_threshold(self) -> list[Point]:
        """Figures 6 and 7: every τ at the best λ and γ."""
        discount = self.best.discount
        return [point for point in self.by_discount() if point.discount == discount]

    def as_dict(self) -> dict[str, Any]:
        return {"results": [point.as_dict() for point in self.points], "best": self.best.as_dict()}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Grid":
        def point(row: Mapping[str, Any]) -> Point:
            scores = Scores(Metrics(**row["schedule1"]), Metrics(**row["schedule2"]))
            return Point(row["lambda"], row["gamma"], row["threshold"], scores)

        return cls(tuple(map(point, document["results"])))


def threshold_scores(tracker: Tracker) -> dict[float, Scores]:
    """Tables 2 and 3: a trained paper, bow or bow-w2v on its dev split, at each τ. Empty for any other."""
    inner = tracker.tracker if isinstance(tracker, Model) else tracker
    return _scores(inner.training["dev_counts"]) if isinstance(inner, NetworkTracker) else {}


def check_grid(tracker: str, jobs: int) -> None:
    if tracker not in NAMES:
        raise InputError(f'"{tracker}" has no grid. Choose one of: {", ".join(NAMES)}.')
    if jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs is {jobs}. Give 1 or more, or -1 for one a core.")


def run_grid(
    corpus: Corpus,
    knowledge: Knowledge,
    tracker: str = "paper",
    *,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
    report: Report = silent,
    smoothings: Sequence[float] = SMOOTHINGS,
    discounts: Sequence[float] = DISCOUNTS,
    vectors: Any = None,
    **changes: Any,
) -> Grid:
    """Each training's scores are kept as it ends, so the same call resumes a stopped run, unless `fresh`.

    `jobs` is a number of processes, or -1 for one a core. `scheduler` is the address of a Dask scheduler.
    `changes` and `vectors` are as for training, but every recipe takes the fast path.
    """
    check_grid(tracker, jobs)
    check_training(tracker, corpus, vectors=vectors, **changes)
    from kgdst.trackers.network.training import make_inputs  # it loads torch

    options = replace(choose_options(tracker, **changes), threshold=None, literal=False)
    on_graph = tracker == "paper"
    cells = {
        (smoothing if on_graph else None, discount): replace(options, smoothing=smoothing, discount=discount)
        for smoothing in (smoothings if on_graph else [options.smoothing])
        for discount in discounts
    }
    with _backend(scheduler):
        dataset = Dataset(corpus, knowledge if on_graph else None, options, report, spare_dev=False)
        features = make_features(tracker, dataset, options, seed, vectors)
        # The name covers all that the scores depend on, so changed labels or knowledge start a new run.
        (config, arrays), terms = features.dump(), json.dumps(dataset.terms)
        key = joblib.hash((VERSION, seed, terms, dataset.train, dataset.dev, json.dumps(config), arrays))
        checkpoint = _Checkpoint(knowledge.settings.home / "grids" / f"{key}.json", fresh)
        waiting = [cell for cell in cells.values() if checkpoint.get(cell) is None]

        inputs: dict[float, list[Matrix]] = {}
        for cell in waiting:
            if cell.smoothing not in inputs:
                if on_graph:
                    features = make_features(tracker, dataset, cell, seed)
                inputs[cell.smoothing] = make_inputs(dataset, features, report)[0]
        done = len(cells) - len(waiting)
        report(Progress("Grid", done, len(cells)))
        task = joblib.delayed(_train)
        for cell, counts in joblib.Parallel(-1 if scheduler else jobs, return_as="generator_unordered")(
            task(dataset.train, dataset.dev, inputs[cell.smoothing], cell, seed) for cell in waiting
        ):
            checkpoint.add(cell, counts)
            done += 1
            best = max(scores.schedule1.f1 for scores in _scores(counts).values())
            report(
                Progress("Grid", done, len(cells), {"λ": cell.smoothing, "γ": cell.discount, "dev F": best})
            )
    return Grid(
        tuple(
            Point(smoothing, discount, threshold, scores)
            for (smoothing, discount), cell in cells.items()
            for threshold, scores in _scores(checkpoint.get(cell) or []).items()
        )
    )


def _train(
    train: Split, dev: Split, coordinates: list[Matrix], options: Options, seed: int
) -> tuple[Options, _Counts]:
    """What a worker runs. It needs no corpus, cache or network."""
    from kgdst.trackers.network.training import fast_batches, fit

    learned, held_out = (fast_batches(split, coordinates, options) for split in (train, dev))
    return options, fit(learned, held_out, options, seed).counts.tolist()


def _scores(counts: _Counts) -> dict[float, Scores]:
    return {
        threshold: Scores(Metrics.of(first), Metrics.of(second))
        for threshold, (first, second) in zip(THRESHOLDS, counts, strict=True)
    }


class _Checkpoint:
    """The finished trainings of one grid. A file that cannot be read only costs doing them again."""

    def __init__(self, path: Path, fresh: bool) -> None:
        self._path = path
        self._counts: dict[str, _Counts] = {}
        try:
            document = {} if fresh else json.loads(path.read_bytes())
            if document["version"] == FORMAT_VERSION:
                self._counts = {key: counts for key, counts in document["counts"].items() if _scores(counts)}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            pass

    def get(self, options: Options) -> _Counts | None:
        return self._counts.get(json.dumps(asdict(options)))

    def add(self, options: Options, counts: _Counts) -> None:
        self._counts[json.dumps(asdict(options))] = counts
        with replacing(self._path) as scratch:
            scratch.write_text(json.dumps({"version": FORMAT_VERSION, "counts": self._counts}), "utf-8")


def _end_with(parent: int) -> None:
    """Run in each local worker. A killed parent cannot stop its workers, so they watch it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with joblib.parallel_config(backend="loky", initializer=_end_with, initargs=(os.getpid(),)):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise KgdstError("Dask is not installed. Run `pip install 'kgdst[dask]'`.") from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{scheduler}: no Dask scheduler answered. Start one with `dask scheduler`, and give its address."
        ) from error
    with client, joblib.parallel_config(backend="dask"):
        yield
