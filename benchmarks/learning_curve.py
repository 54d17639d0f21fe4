"""F on schedule 1 against the number of training dialogs, with and without the graph.

python benchmarks/learning_curve.py CORPUS SIZE [SIZE ...] [--probes FILE.tsv] [--seeds N]

Each seed draws its own dialogs, and 6 more for every 14 to make its choices on, as in DSTC4. Scores
are on test, or on dev if there is no test. A probe file has a header, `utterance` and a slot, and a row for
each one-turn dialog; its figure is the share of turns in which that slot is right.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from kgdst.corpora import load_corpus
from kgdst.evaluation.evaluate import evaluate
from kgdst.linking.presets import Edits
from kgdst.trackers import train_tracker
from kgdst.trackers.base import Tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge

DEV_SHARE = 6 / 14


def probe_accuracy(tracker: Tracker, path: Path, knowledge: Knowledge, edits: Edits | None = None) -> float:
    (_, slot), *rows = csv.reader(
        path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    )
    frames = (track_dialog(tracker, [text], knowledge, edits=edits)[0].frame for text, _ in rows)
    right = [frame.get(slot) == (value,) for frame, (_, value) in zip(frames, rows, strict=True)]
    return float(np.mean(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--probes", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trackers", nargs="+", default=["bow", "bow-w2v", "paper"])
    arguments = parser.parse_args()
    corpus, knowledge = load_corpus(arguments.corpus), Knowledge.from_env(strict=True)
    split, pool = "test" if corpus.splits.get("test") else "dev", corpus.split("train")
    print(
        f"{corpus.name}, {split}: {', '.join(arguments.trackers)}; then the last less the first; then probes"
    )
    for size in arguments.sizes:
        scores = np.zeros((arguments.seeds, len(arguments.trackers), 2))
        for seed in range(arguments.seeds):
            drawn = tuple(pool[i] for i in np.random.default_rng(seed).permutation(len(pool)))
            splits = {"train": drawn[:size], "dev": drawn[size : size + round(DEV_SHARE * size)]}
            splits["test"] = corpus.split(split)
            for column, name in enumerate(arguments.trackers):
                tracker = train_tracker(name, replace(corpus, splits=splits), knowledge, seed=seed)
                scores[seed, column, 0] = evaluate(tracker, corpus, split, knowledge).scores.schedule1.f1
                if arguments.probes:
                    scores[seed, column, 1] = probe_accuracy(tracker, arguments.probes, knowledge)
        gains, (f1, probes) = scores[:, -1, 0] - scores[:, 0, 0], scores.mean(axis=0).T
        cells = [
            *(f"{mean:.3f}" for mean in f1),
            f"{gains.mean():+.3f} ({gains.min():+.3f} to {gains.max():+.3f})",
        ]
        cells += [f"{mean:.2f}" for mean in probes] if arguments.probes else []
        print(f"| {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
