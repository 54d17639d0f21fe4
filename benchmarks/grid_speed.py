"""Time the whole grid beside plain trainings on dense graph features, and compare their scores.

python benchmarks/grid_speed.py CORPUS

A plain training solves each scored turn with scipy's `cg` and Jacobi, and has an input for every node. It has
the same network and training loop. A few are timed, and scaled to the grid's 48. Times are CPU time.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from kgdst.corpora import load_corpus
from kgdst.dialog import silent
from kgdst.evaluation.grid import DISCOUNTS, SMOOTHINGS, run_grid
from kgdst.graph.propagation import system_matrix
from kgdst.linking.presets import Edits
from kgdst.metrics import Metrics
from kgdst.trackers.network.dataset import Dataset
from kgdst.trackers.network.features import make_features
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.training import fast_batches, fit
from kgdst.wikidata.knowledge import Knowledge

CELLS = ((0.5, 1.0), (2.0, 0.5), (8.0, 0.9))  # λ and γ
SEEDS = (0, 1, 2)
SOLVES = 200  # timed, and scaled to all the turns


def plain_training(dataset: Dataset, options: Options) -> tuple[float, float, float]:
    """The best dev F, and the seconds for the features and for the training."""
    features = make_features("paper", dataset, options, SEEDS[0])
    system = system_matrix(features.graph.adjacency, options.smoothing)
    table = np.ascontiguousarray(features.on_nodes(dataset.terms, Edits()).T, np.float32)
    f = make_features("paper", dataset, replace(options, scaled=False), 0).on_nodes(dataset.terms, Edits())

    ys = sparse.vstack(
        [y for split in (dataset.train, dataset.dev) for y in split.y(options.discount)]
    ).tocsr()
    some = ys[np.random.default_rng(0).choice(ys.shape[0], SOLVES)] @ f.T @ system
    jacobi, started = sparse.diags_array(1 / system.diagonal()).tocsr(), time.process_time()
    for y in some:
        cg(system, y, rtol=1e-6, M=jacobi)
    solving, started = (time.process_time() - started) * ys.shape[0] / SOLVES, time.process_time()
    tables = [table] * len(dataset.train.observed)
    train, dev = (fast_batches(split, tables, options) for split in (dataset.train, dataset.dev))
    best = fit(train, dev, options, SEEDS[0])
    return (
        max(Metrics.of(counts).f1 for counts in best.counts[:, 0].tolist()),
        solving,
        time.process_time() - started,
    )


def main(source: str) -> None:
    corpus, knowledge = load_corpus(source), Knowledge.from_env(strict=True)
    dataset = Dataset(corpus, knowledge, Options(), silent, spare_dev=False)  # fills the cache too
    started, clock = time.process_time(), time.perf_counter()
    grid = run_grid(corpus, knowledge, fresh=True)
    ours, best = time.process_time() - started, grid.best
    print(f"{len(grid.points)} points in {ours:.0f} s of CPU, {time.perf_counter() - clock:.0f} s elapsed")
    print(f"Best: λ {best.smoothing}, γ {best.discount}, τ {best.threshold}: {best.scores.schedule1}")
    times = []
    for smoothing, discount in CELLS:
        f1, *seconds = plain_training(dataset, replace(Options(), smoothing=smoothing, discount=discount))
        times.append(seconds)
        grids = (
            run_grid(corpus, knowledge, seed=s, smoothings=[smoothing], discounts=[discount]) for s in SEEDS
        )
        seeded = ", ".join(f"{grid.best.scores.schedule1.f1:.3f}" for grid in grids)
        print(f"λ {smoothing}, γ {discount}: plain F {f1:.3f}; the grid's, by seed: {seeded}", flush=True)
    solving, training = np.mean(times, axis=0) * len(SMOOTHINGS) * len(DISCOUNTS)
    print(f"48 plain trainings: {solving:.0f} s for features and {training:.0f} s for training")
    print(
        f"The grid: {(solving + training) / ours:.1f}x faster; {training / ours:.1f}x if features were free"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
