"""Score trackers on a corpus, as rows of the table in docs/results.md.

python benchmarks/trackers_table.py CORPUS [--trackers NAME ...] [--seeds N]

A corpus with no test split is reported on dev, and its trainings make their choices on a part of train.
"""

import argparse
import time

import numpy as np

from kgdst.corpora import load_corpus
from kgdst.evaluation.evaluate import evaluate
from kgdst.evaluation.metrics import METRICS
from kgdst.trackers import TRAINABLE, UNTRAINED, build_tracker, train_tracker
from kgdst.trackers.base import Tracker
from kgdst.wikidata.knowledge import Knowledge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--trackers", nargs="+", default=[*UNTRAINED, *TRAINABLE])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recipe", help="for paper, bow and bow-w2v")
    arguments = parser.parse_args()
    corpus, knowledge = load_corpus(arguments.corpus), Knowledge.from_env(strict=True)
    split = "test" if corpus.splits.get("test") else "dev"
    options = {"recipe": arguments.recipe} if arguments.recipe else {}
    print(f"{corpus.name}, {split}. Schedule 1: accuracy, precision, recall, F. Schedule 2: accuracy, F.")
    for name in arguments.trackers:
        rows, seconds = [], []
        for seed in range(arguments.seeds if name in TRAINABLE else 1):
            started = time.process_time()
            tracker: Tracker
            if name in TRAINABLE:
                tracker = train_tracker(name, corpus, knowledge, seed=seed, **options)
            else:
                tracker = build_tracker(name, corpus.ontology)
            seconds.append(time.process_time() - started)
            scores = evaluate(tracker, corpus, split, knowledge).scores
            first = [getattr(scores.schedule1, metric) for metric in METRICS]
            rows.append([*first, scores.schedule2.accuracy, scores.schedule2.f1])
        cells = [f"{mean:.3f}" for mean in np.mean(rows, axis=0)]
        for column in (0, 3) if len(rows) > 1 else ():
            cells[column] += f" ± {np.std(rows, axis=0, ddof=1)[column]:.3f}"
        print(f"| `{name}` | {' | '.join(cells)} |  trained in {np.median(seconds):.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
