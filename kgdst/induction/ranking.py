"""From the graph to scores: the poster's methods, and ours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from kgdst.induction.frames import Evocation
from kgdst.induction.graph import Layer, TwoLayerGraph
from kgdst.induction.usage import Usage
from kgdst.induction.walk import ALPHA, Vector, Walk, one_layer, two_layers

TRANSPARENT = 0.1  # what is left of "kind" in "kind of food"
VERBAL = 0.5  # verbs and adverbs mostly carry the request, and nouns and adjectives what is requested


@dataclass(frozen=True)
class Method:
    """How to rank. The poster's best is `Method(guided=False)`, and α = 0 ranks by the starting scores."""

    layers: Literal[1, 2] = 2
    weights: Literal["counts", "embeddings"] = "embeddings"
    guided: bool = True  # start from, and lean towards, the words that behave like slot fillers
    alpha: float = ALPHA


METHODS = {
    "Guided two layers, embeddings (ours)": Method(),
    "Slot-likeness, no walk (ours)": Method(alpha=0),
    "Two layers, embeddings": Method(2, "embeddings", guided=False),
    "Two layers, counts": Method(2, "counts", guided=False),
    "One layer, embeddings": Method(1, "embeddings", guided=False),
    "One layer, counts": Method(1, "counts", guided=False),
    "Frequency": Method(guided=False, alpha=0),
}
"""The methods that are compared, the default first."""


def run_walk(
    graph: TwoLayerGraph, usages: Mapping[str, Usage], senses: Mapping[str, Evocation], method: Method
) -> Walk:
    words = slot_likeness(graph, usages, senses) if method.guided else graph.evocations.sum(axis=0)
    slots = (graph.evocations > 0) @ words

    def edges(layer: Layer, prior: Vector) -> sparse.csr_array:
        weights = layer.by_counts() if method.weights == "counts" else layer.by_embeddings()
        # Left alone, the walk drains into hubs such as "want" and "part", which touch every slot.
        return sparse.csr_array(weights.multiply(np.sqrt(prior)[:, np.newaxis])) if method.guided else weights

    among_slots = edges(graph.slots, slots)
    if method.layers == 1:
        return one_layer(among_slots, slots, method.alpha)
    return two_layers(among_slots, graph.evocations, edges(graph.words, words), slots, words, method.alpha)


def slot_likeness(
    graph: TwoLayerGraph, usages: Mapping[str, Usage], senses: Mapping[str, Evocation]
) -> Vector:
    """Each word's frequency, corrected by signs of a slot filler that hold in any domain."""
    counts = graph.evocations.sum(axis=0)
    pos = np.array([usages[lemma].pos for lemma in graph.words.names], dtype=str)
    transparent = np.array([senses[lemma].transparent for lemma in graph.words.names], dtype=bool)

    # A noun or a number can be a whole answer. Any other word that stands alone is a formula: "thanks".
    linked = np.minimum(counts, graph.words.by_counts().sum(axis=0))
    uses = np.where(np.isin(pos, ["n", "num"]), counts, linked + 0.01 * counts)

    # A slot offers a choice: the entropy of its words is high for days of the week and nil for "thank".
    belongs = (graph.evocations > 0).astype(float)
    share = counts / (belongs.T @ graph.evocations.sum(axis=1))
    choice = 1 + belongs.T @ (belongs @ (-share * np.log(share)))

    discount = np.where(transparent, TRANSPARENT, 1) * np.where(np.isin(pos, ["v", "adv"]), VERBAL, 1)
    return np.asarray(uses * choice * discount)
