"""The paper's whole experiment on one corpus, as a worker does it. Each result is stored at once."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kgdst.corpora import corpus_statistics
from kgdst.corpora.ontology import ontology_document
from kgdst.dialog import Corpus, Progress
from kgdst.errors import InputError
from kgdst.evaluation.coverage import graph_coverage
from kgdst.evaluation.evaluate import evaluate
from kgdst.evaluation.grid import Grid, Point, run_grid, threshold_scores
from kgdst.evaluation.metrics import has_labels
from kgdst.evaluation.provenance import KnowledgeUsed
from kgdst.jobs.results import EvaluationSetup, Experiment, TrackerResult
from kgdst.jobs.worker import Job
from kgdst.settings import Settings
from kgdst.trackers import TRAINABLE, build_tracker, train_tracker
from kgdst.trackers.base import Tracker
from kgdst.trackers.checks import check_training
from kgdst.trackers.model_file import SUFFIX, save_model
from kgdst.trackers.network.tracker import NetworkTracker
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

MAX_SEED = 2**31 - 1


def scored_split(corpus: Corpus) -> str:
    return "test" if has_labels(corpus.splits.get("test", ())) else "dev"


def training_part(corpus: Corpus) -> Corpus:
    """What training may see. It never makes its choices on the split that is reported."""
    if scored_split(corpus) == "test":
        return corpus
    return replace(corpus, splits={"train": corpus.split("train")})  # part of it becomes dev


def check_corpus(corpus: Corpus, tracker: str) -> None:
    """Refuse a corpus that the tracker could not be trained on, or scored on."""
    if not has_labels(corpus.splits.get(scored_split(corpus), ())):
        raise InputError(
            f"{corpus.name} has no labelled test or dev split to score on. "
            "Add dialogs, or move some labelled ones to test."
        )
    if tracker in TRAINABLE:
        check_training(tracker, training_part(corpus))


def check_settings(experiment: Experiment) -> None:
    if not 0 <= experiment.seed <= MAX_SEED:
        raise InputError(f"The seed is {experiment.seed}. Give a whole number from 0 to {MAX_SEED:,}.")
    for name, options in experiment.options.items():
        check_training(name, None, **options)


def run_experiment(job: Job) -> None:
    experiment = job.run.request_as(Experiment)
    job.begin("Graph coverage")
    runner = _ExperimentRunner(job, experiment)
    for name in experiment.trackers:  # the file may have changed while the run waited
        check_corpus(runner.corpus, name)
    job.save("coverage", graph_coverage(runner.corpus, runner.knowledge, job.report))
    if experiment.trackers:
        runner.save_dialogs()
    for number, name in enumerate(experiment.trackers, 1):
        step = f"{name} ({number} of {len(experiment.trackers)})"
        options = dict(experiment.options.get(name, {}))
        if name == "paper" and experiment.grid:
            job.begin(f"The grid for {step}")
            best = runner.search(options)
            options |= {"smoothing": best.smoothing, "discount": best.discount, "threshold": best.threshold}
        job.begin(step)
        if name in TRAINABLE:
            runner.score(*runner.train(name, options))
        else:
            runner.score(build_tracker(name, runner.corpus.ontology), None)


class _ExperimentRunner:
    def __init__(self, job: Job, experiment: Experiment) -> None:
        self.job, self.seed = job, experiment.seed
        self.corpus = experiment.corpus.load()
        settings = Settings.from_env()
        self.knowledge = Knowledge(
            replace(settings, offline=settings.offline or experiment.offline), strict=True
        )
        test = self.corpus.splits.get("test", ())
        self.split = scored_split(self.corpus)
        self.tracked = list(dict.fromkeys([self.split, "test"] if test else [self.split]))
        source = str(KnowledgeUsed.of(self.knowledge.settings))
        job.save("setting", EvaluationSetup(corpus_statistics(self.corpus), self.split, source))

    def save_dialogs(self) -> None:
        """Kept with the run, so that its errors can be read after the corpus has moved or changed."""
        self.job.save("ontology", ontology_document(self.corpus.ontology))
        for split in self.tracked:
            self.job.save("dialogs", self.corpus.split(split), split)

    def search(self, options: Mapping[str, Any]) -> Point:
        grid = run_grid(
            training_part(self.corpus), self.knowledge, seed=self.seed, report=self.job.report, **options
        )
        self.job.save("grid", grid, "paper")
        dev = replace(self.corpus, splits={"dev": training_splits(training_part(self.corpus)).dev})
        baseline = evaluate(build_tracker("fuzzy", dev.ontology), dev, "dev", self.knowledge)
        if baseline.labelled:
            self.job.save("baseline", baseline.scores)
        return grid.best

    def train(self, name: str, options: Mapping[str, Any]) -> tuple[Tracker, float]:
        curve: list[dict[str, float]] = []
        saved = started = time.perf_counter()

        def report(progress: Progress) -> None:
            nonlocal saved
            self.job.report(progress)
            if progress.stage == "Training" and progress.figures:
                curve.append({"epoch": progress.done} | {k: float(v) for k, v in progress.figures.items()})
                if time.perf_counter() - saved > 0.5:
                    self.job.save("curve", curve, name)
                    saved = time.perf_counter()

        tracker = train_tracker(
            name, training_part(self.corpus), self.knowledge, seed=self.seed, report=report, **options
        )
        seconds = time.perf_counter() - started
        self.job.save("curve", curve, name)
        corpus = re.sub(r"[^\w.-]+", "_", self.corpus.name)[:50]
        save_model(tracker, self.job.folder / f"{name}.{corpus}{SUFFIX}")
        if name == "bow" and isinstance(tracker.tracker, NetworkTracker):
            points = (
                Point(None, tracker.options.discount, *row) for row in threshold_scores(tracker).items()
            )
            self.job.save("grid", Grid(tuple(points)), name)
        return tracker, seconds

    def score(self, tracker: Tracker, training_seconds: float | None) -> None:
        evaluations = {
            split: evaluate(tracker, self.corpus, split, self.knowledge, report=self.job.report)
            for split in self.tracked
        }
        for split, evaluation in evaluations.items():
            self.job.save(f"track {split}", evaluation.track, tracker.name)
        scored = evaluations[self.split]
        slots = [(topic, slot, scores) for (topic, slot), scores in scored.breakdown().items()]
        result = TrackerResult(
            scored.scores,
            scored.intervals(),
            slots,
            tracker.threshold,
            training_seconds,
            len(scored.unresolved),
            scored.gold_topic,
            scored.unlabelled,
            scored.sgd,
            scored.multiwoz,
            scored.overlap,
            scored.out_of_reach,
        )
        self.job.save("outcome", result, tracker.name)
