"""The paper's tracker and its two baselines: one feed-forward network, on three kinds of features.

`examples` turns a corpus into each scored turn's y, `graph_features` and `word_features` describe each
term, `inputs` and `fitting` train the network, and `tracker` runs it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgdst.dialog import Corpus, Report, frame_pairs, silent
from kgdst.errors import InputError
from kgdst.ontology import Ontology
from kgdst.trackers.network.examples import Examples, gather_examples
from kgdst.trackers.network.graph_features import GraphFeatures, training_graph
from kgdst.trackers.network.inputs import make_inputs
from kgdst.trackers.network.options import Options, choose_options
from kgdst.trackers.network.outputs import Outputs
from kgdst.trackers.network.terms import Features, plain_terms
from kgdst.trackers.network.tracker import LAYERS, NetworkTracker
from kgdst.trackers.network.word_features import WordFeatures, read_vectors, train_vectors
from kgdst.wikidata.knowledge import Knowledge

NAMES = ("paper", "bow", "bow-w2v")


def check(
    name: str, corpus: Corpus | None, *, graph: bool = True, vectors: Any = None, **changes: Any
) -> None:
    choose_options(**changes)
    if isinstance(vectors, Path | str):
        read_vectors(Path(vectors))


def train(
    name: str,
    corpus: Corpus,
    knowledge: Knowledge,
    *,
    seed: int = 0,
    report: Report = silent,
    vectors: Any = None,
    **changes: Any,
) -> NetworkTracker:
    """`changes` are `recipe` and the fields of `Options`.

    `vectors`, for bow-w2v, is gensim's KeyedVectors or the path of a file in word2vec's format.
    """
    from kgdst.trackers.network.fitting import fit

    options = choose_options(**changes)
    examples = gather_examples(corpus, knowledge if name == "paper" else None, options, report)
    features = make_features(name, examples, options, seed, vectors)
    inputs = make_inputs(examples, features, report)
    best = fit(examples.train, examples.dev, [part.coordinates for part in inputs], options, seed, report)
    learned = np.split(best.layers[0], np.cumsum([len(part.columns) for part in inputs])[:-1])
    first = np.array([part.weights(rows, features.width) for part, rows in zip(inputs, learned, strict=True)])
    training = {"seed": seed, "epoch": best.epoch, "dev_counts": best.counts.tolist()}
    outputs, layers = examples.train.answers.outputs, [first, *best.layers[1:]]
    return NetworkTracker(name, corpus.ontology, options, best.threshold, features, outputs, layers, training)


def make_features(
    name: str, examples: Examples, options: Options, seed: int, vectors: Any = None
) -> Features:
    if vectors is not None and name != "bow-w2v":
        raise InputError(f'"{name}" uses no word vectors. Leave them out, or choose bow-w2v.')
    if name == "paper":
        nodes, adjacency = training_graph(examples.base, examples.terms[: examples.trained], options.preset)
        return GraphFeatures(examples.vocabulary, nodes, adjacency, options)
    if name == "bow":
        return WordFeatures.bag(examples.vocabulary)
    if vectors is None:
        vectors = train_vectors(([term.text for term in plain_terms(text)] for text in examples.texts), seed)
    elif isinstance(vectors, Path | str):
        vectors = read_vectors(Path(vectors))
    return WordFeatures.with_vectors(examples.vocabulary, vectors)


def restore(
    name: str, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> NetworkTracker:
    try:
        options = Options(**config["options"])
    except InputError as error:  # the file is at fault, not the user
        raise ValueError(error) from error
    features: Features = (
        GraphFeatures.restore(config["features"], arrays, options)
        if name == "paper"
        else WordFeatures.restore(config["features"], arrays)
    )
    outputs, layers = Outputs(config["outputs"], bool(ontology.several)), [arrays[part] for part in LAYERS]
    listed = {topic: frame_pairs(slots) for topic, slots in ontology.topics.items()}
    if not all((slot, value) in listed[topic] for topic, slot, value in outputs.triples):
        raise ValueError("An output is not a value of the ontology.")
    return NetworkTracker(
        name, ontology, options, config["threshold"], features, outputs, layers, config["training"]
    )
