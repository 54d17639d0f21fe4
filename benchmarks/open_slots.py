"""The ranker on a corpus with open slots, offline: `python benchmarks/open_slots.py CORPUS [EVERY]`.

It trains on every nth dialog of train, whose values alone are listed, and is scored on all of dev.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np

from kgdst.corpora import load_corpus
from kgdst.dialog import frame_keys, frame_pairs
from kgdst.evaluation.evaluate import evaluate
from kgdst.ontology import DONTCARE, value_key
from kgdst.settings import Settings
from kgdst.trackers import train_tracker
from kgdst.trackers.model_file import save_model
from kgdst.wikidata.knowledge import Knowledge


def thinned(corpus, every):
    if every == 1:
        return corpus
    train, ontology = corpus.split("train")[::every], corpus.ontology
    said = {pair for dialog in train for label in dialog.labels if label for pair in frame_pairs(label.frame)}

    def kept(slot, values):
        is_text = ontology.spec(slot).type == "text"
        return tuple(value for value in values if not is_text or value == DONTCARE or (slot, value) in said)

    topics = {
        topic: {slot: kept(slot, v) for slot, v in slots.items()} for topic, slots in ontology.topics.items()
    }
    return replace(
        corpus, ontology=replace(ontology, topics=topics), splits={**corpus.splits, "train": train}
    )


def calibration_error(result):
    """Over the values predicted at labelled turns, in ten bins."""
    sure, right = np.array(
        [
            (belief.confidence, (belief.slot, value_key(belief.value)) in gold)
            for dialog, states in zip(result.dialogs, result.states, strict=True)
            for label, state in zip(dialog.labels, states, strict=True)
            if label
            for gold in [frame_keys(label.frame)]
            for belief in state.beliefs
        ]
    ).T
    return np.abs(np.bincount((sure * 10).astype(int).clip(max=9), sure - right)).sum() / len(sure)


def main(home, path, every="1"):
    corpus = thinned(load_corpus(Path(path)), int(every))
    knowledge, started, stages = Knowledge(Settings(home, offline=True)), process_time(), set()

    def report(progress):
        if progress.stage not in stages:
            stages.add(progress.stage)
            print(f"{process_time() - started:4.0f} s  {progress.stage}", flush=True)

    model = train_tracker("ranker", corpus, knowledge, report=report)
    save_model(model, file := home / "model.kgdst")
    print(f"{len(corpus.split('train'))} dialogs in {process_time() - started:.0f} s of CPU")
    print(f"Model file: {file.stat().st_size / 1e6:.0f} MB")
    print("Tracked by lists:", *sorted(set(corpus.ontology.slots) - model.span_slots), flush=True)
    started, result = process_time(), evaluate(model, corpus, "dev", knowledge)
    turns = sum(len(dialog.turns) for dialog in result.dialogs)
    print(f"{(process_time() - started) / turns * 1000:.1f} ms a turn", result.scores.schedule1, sep="\n")
    print(
        result.sgd,
        result.multiwoz,
        result.overlap,
        f"Calibration error {calibration_error(result):.3f}",
        sep="\n",
    )
    print("Out of reach:", result.out_of_reach)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
