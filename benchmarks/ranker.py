"""The ranker's figures in docs/ranker.md: scores, calibration and cost, over some seeds.

python benchmarks/ranker.py CORPUS [--without graph|augmentation ...] [--dialogs N] [--hide SLOT]
                            [--probes FILE.tsv] [--split dev] [--seeds N]

--dialogs keeps only so many labelled dialogs in all, for learning and for making choices.
--hide drops each dialog that has any of a third of the slot's values from train and dev. They stay in the
ontology, and their recall is reported. Each seed draws its own dialogs and values.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from learning_curve import probe_accuracy

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, frame_pairs
from kgdst.evaluation.metrics import score
from kgdst.linking.presets import Edits
from kgdst.linking.warming import warm
from kgdst.ontology import DONTCARE
from kgdst.trackers import train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import save_model
from kgdst.wikidata.knowledge import Knowledge


def gold_pairs(dialog: Dialog) -> set[tuple[str, str]]:
    return {pair for label in dialog.labels if label for pair in frame_pairs(label.frame)}


def calibration_error(confidences: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """The gap between confidence and accuracy in bins of equal width, averaged over the values."""
    stated = np.asarray(confidences)
    gaps = np.bincount(np.minimum(stated * bins, bins - 1).astype(int), stated - np.asarray(right))
    return float(np.abs(gaps).sum() / len(stated))


def reduced(corpus: Corpus, options: argparse.Namespace, seed: int) -> tuple[Corpus, set[tuple[str, str]]]:
    """What training may see, and the pairs that are hidden from it."""
    chance, splits, hidden = random.Random(seed), dict(corpus.splits), set[tuple[str, str]]()
    if options.hide:
        listed = {value for slots in corpus.ontology.topics.values() for value in slots.get(options.hide, ())}
        values = sorted(listed - {DONTCARE})
        hidden = {(options.hide, value) for value in chance.sample(values, len(values) // 3)}
        for split in ("train", "dev"):
            splits[split] = tuple(dialog for dialog in splits[split] if hidden.isdisjoint(gold_pairs(dialog)))
    if options.dialogs:
        splits = {"train": tuple(chance.sample(splits["train"], options.dialogs))}
    return replace(corpus, splits=splits), hidden


def measure(corpus: Corpus, options: argparse.Namespace, seed: int) -> dict[str, float]:
    knowledge = Knowledge.from_env(strict=True)
    seen, hidden = reduced(corpus, options, seed)
    started = time.process_time()
    model = train_tracker("ranker", seen, knowledge, seed=seed, **dict.fromkeys(options.without, False))
    seconds = time.process_time() - started
    dialogs = corpus.split(options.split or ("test" if corpus.splits.get("test") else "dev"))
    warm(knowledge, corpus.ontology, dialogs, "default")
    states = [track_dialog(model, dialog.turns, knowledge) for dialog in dialogs]
    scores = score(dialogs, [[state.frame for state in listed] for listed in states])
    labelled = [
        (state, frame_pairs(label.against(state.frame)))
        for dialog, listed in zip(dialogs, states, strict=True)
        for label, state in zip(dialog.labels, listed, strict=True)
        if label
    ]
    stated = [(b.confidence, (b.slot, b.value) in gold) for state, gold in labelled for b in state.beliefs]
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, Path(folder, "model"))
        size = Path(folder, "model").stat().st_size
    figures = {name: getattr(scores.schedule1, name) for name in ("accuracy", "precision", "recall", "f1")}
    figures |= {"accuracy 2": scores.schedule2.accuracy, "f1 2": scores.schedule2.f1}
    figures |= {"calibration error": calibration_error(*zip(*stated, strict=True))}
    figures |= {"training s": seconds, "MB": size / 1e6}
    if hidden:
        found = [pair in frame_pairs(state.frame) for state, gold in labelled for pair in gold & hidden]
        figures["hidden recall"] = float(np.mean(found))
    if options.probes:
        figures["probes"] = probe_accuracy(model, options.probes, knowledge)
        figures["probes, graph off"] = probe_accuracy(model, options.probes, knowledge, Edits(graph=False))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--without", nargs="+", default=[], choices=["graph", "augmentation"])
    parser.add_argument("--dialogs", type=int)
    parser.add_argument("--hide")
    parser.add_argument("--probes", type=Path)
    parser.add_argument("--starter", action="store_true", help="add the starter graph and WOZ's aliases")
    parser.add_argument("--split")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    corpus, runs = load_corpus(options.corpus), []
    if options.starter:
        corpus = replace(
            corpus, ontology=replace(corpus.ontology, starter=True, aliases_from=("woz-aliases",))
        )
    for seed in range(options.seeds):
        runs.append(measure(corpus, options, seed))
        print(f"Seed {seed}:", ", ".join(f"{name} {x:.3f}" for name, x in runs[-1].items()), flush=True)
    table = np.array([list(run.values()) for run in runs])
    for name, column in zip(runs[0], table.T, strict=True) if len(runs) > 1 else ():
        print(f"{name}: {column.mean():.3f} ± {column.std(ddof=1):.3f}")


if __name__ == "__main__":
    main()
