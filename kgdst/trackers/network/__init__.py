"""The paper's tracker and its two baselines: one network, on three kinds of features. Start at paper.py."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgdst.dialog import Corpus, Report, frame_pairs, silent
from kgdst.errors import InputError
from kgdst.linking.word_vectors import read_vectors
from kgdst.ontology import Ontology
from kgdst.trackers.network.dataset import Dataset, list_turns
from kgdst.trackers.network.features import make_features, restore_features
from kgdst.trackers.network.options import Options, choose_options
from kgdst.trackers.network.outputs import Outputs
from kgdst.trackers.network.tracker import LAYERS, NetworkTracker
from kgdst.wikidata.knowledge import Knowledge

NAMES = ("paper", "bow", "bow-w2v")


def check(name: str, corpus: Corpus | None, *, vectors: Any = None, **changes: Any) -> None:
    """`vectors` are gensim's KeyedVectors or a word2vec file's path. `changes` are as for choose_options."""
    choose_options(name, **changes)
    if vectors is not None and name != "bow-w2v":
        raise InputError(f'"{name}" uses no word vectors. Leave them out, or choose bow-w2v.')
    if isinstance(vectors, Path | str):
        read_vectors(Path(vectors), limit=1)
    if corpus is not None:
        list_turns(corpus)


def train(
    name: str, corpus: Corpus, knowledge: Knowledge, *, seed: int = 0, report: Report = silent, **changes: Any
) -> NetworkTracker:
    from kgdst.trackers.network.training import learn  # tracking needs no torch

    vectors = changes.pop("vectors", None)
    options = choose_options(name, **changes)
    dataset = Dataset(corpus, knowledge if name == "paper" else None, options, report, spare_dev=True)
    features = make_features(name, dataset, options, seed, vectors)
    layers, epoch, threshold, counts = learn(dataset, features, options, seed, report)
    training = {"seed": seed, "epoch": epoch, "dev_counts": counts.tolist()}
    return NetworkTracker(
        name, corpus.ontology, options, threshold, features, dataset.outputs, layers, training
    )


def restore(
    name: str, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, Any]
) -> NetworkTracker:
    try:
        options = Options(**config["options"])
    except InputError as error:  # the file is at fault, not the user
        raise ValueError(error) from error
    listed = {topic: frame_pairs(slots) for topic, slots in ontology.topics.items()}
    if not all((slot, value) in listed[topic] for topic, slot, value in config["outputs"]):
        raise ValueError("An output is not a value of the ontology.")
    features = restore_features(config["features"], arrays, options)
    outputs, layers = Outputs(config["outputs"], ontology), [arrays[layer] for layer in LAYERS]
    return NetworkTracker(
        name, ontology, options, config["threshold"], features, outputs, layers, config["training"]
    )
