"""The trained network as a tracker. The first layer is linear in y, so each term has its own share of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.presets import Edits
from kgdst.linking.terms import Term, linked_terms, n_best, observe, plain_terms
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief, Evidence
from kgdst.trackers.network.features import Features
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Matrix, Outputs

LAYERS = ("first", "first_bias", "second", "second_bias")
_CACHED_TERMS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class NetworkTracker:
    name: str
    ontology: Ontology
    options: Options
    threshold: float
    features: Features
    outputs: Outputs
    layers: Sequence[Matrix]  # as in LAYERS; the first is (channels, width of the features, hidden)
    training: Mapping[str, Any]  # the seed, the chosen epoch, and the counts on dev at each τ

    def __post_init__(self) -> None:
        hidden, outputs = self.options.hidden, len(self.outputs.triples)
        first = (self.options.channels(self.ontology)["system"] + 1, self.features.width, hidden)
        if [layer.shape for layer in self.layers] != [first, (hidden,), (hidden, outputs), (outputs,)]:
            raise ValueError("The layers do not fit the features and the outputs.")
        if not 0 <= self.threshold <= 1:
            raise ValueError("τ is not a probability.")

    @property
    def preset(self) -> str | None:
        return self.options.preset if self.name == "paper" else None

    @property
    def fixed(self) -> dict[str, float]:
        """The settings that are those of training, whatever a Conversation's own are."""
        names = ("smoothing", "discount") if self.preset else ("discount",)
        return {name: getattr(self.options, name) for name in names}

    def can_give(self, slot: str, value: str, texts: Sequence[str]) -> bool:
        """Only a value that training had an example of has an output."""
        return any(output[1:] == (slot, value) for output in self.outputs.triples)

    def start(self, graph: DialogGraph, threshold: float) -> "_NetworkSession":
        return _NetworkSession(self, graph, threshold)

    def embed(self, term: Term, edits: Edits) -> Matrix:
        """(channels, hidden): what the term adds to the first layer."""
        return np.asarray(self.features.describe([term], edits)[0] @ self.layers[0])

    @cached_property
    def embed_unedited(self) -> Callable[[Term], Matrix]:
        return lru_cache(_CACHED_TERMS)(partial(self.embed, edits=Edits()))

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        features, arrays = self.features.dump()
        config = {
            "options": asdict(self.options),
            "threshold": self.threshold,
            "features": features,
            "outputs": self.outputs.triples,
            "training": self.training,
        }
        return config, {**arrays, **dict(zip(LAYERS, self.layers, strict=True))}


class _NetworkSession:
    def __init__(self, tracker: NetworkTracker, graph: DialogGraph, threshold: float) -> None:
        self._tracker, self._graph, self._threshold = tracker, graph, threshold
        self._shares: dict[tuple[int, Term], Matrix] = {}  # of the first layer, by channel and term
        self._evidence: dict[tuple[int, Term], Evidence] = {}

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        self._remember(turn, index)
        outputs, (_, first_bias, second, second_bias) = self._tracker.outputs, self._tracker.layers
        shares = np.array(list(self._shares.values()), np.float32).reshape(-1, len(first_bias))
        hidden = np.maximum(shares.sum(axis=0) + first_bias, 0)
        probabilities = expit(hidden @ second + second_bias)
        (kept,) = outputs.candidates(probabilities[None], np.array([outputs.topics[str(turn.topic)]]))
        beliefs, evidence = [], list(self._evidence.values())
        for output in np.flatnonzero(kept > self._threshold):
            pushes = shares @ (second[:, output] * (hidden > 0))  # each term's part of the logit
            strongest = evidence[pushes.argmax()] if pushes.max(initial=0) > 0 else None
            beliefs.append(Belief(*outputs.triples[output][1:], float(kept[output]), strongest))
        return tuple(beliefs)

    def _remember(self, turn: Turn, index: int) -> None:
        """Algorithm 1, on the far side of the first layer's weights."""
        tracker, edits = self._tracker, self._graph.linker.edits
        channel = tracker.options.channels(tracker.ontology)[turn.speaker]
        for share in self._shares.values():
            share *= tracker.options.discount
        terms_of = self._link(turn).__getitem__ if tracker.preset else plain_terms
        edited = edits != Edits(graph=tracker.options.graph)
        for term, weight in observe(turn, terms_of).items():
            vector = tracker.embed(term, edits) if edited else tracker.embed_unedited(term)
            self._shares[channel, term] = self._shares.get((channel, term), 0) + weight * vector[channel]
            self._evidence[channel, term] = Evidence(index, term.text)

    def _link(self, turn: Turn) -> dict[str, list[Term]]:
        readings = {turn.text: self._graph.reading()}
        if others := [text for text, _ in n_best(turn) if text != turn.text]:
            readings.update(zip(others, self._graph.linker.read_many(others), strict=True))
        return {text: linked_terms(reading) for text, reading in readings.items()}
