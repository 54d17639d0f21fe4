"""The trained network as a tracker: features, one hidden layer, and a sigmoid for each value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from kgdst.dialog import Turn
from kgdst.linking.presets import Edits
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief, Evidence
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Outputs
from kgdst.trackers.network.terms import (
    Features,
    Matrix,
    Term,
    channels,
    linked_terms,
    observe,
    plain_terms,
    versions,
)

if TYPE_CHECKING:
    from collections.abc import Callable

    from kgdst.linking.dialog_graph import DialogGraph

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
    layers: Sequence[Matrix]  # as in LAYERS; the first is (channels, width of a description, hidden)
    training: Mapping[str, Any]  # the seed, the chosen epoch, and the counts on dev at each τ

    def __post_init__(self) -> None:
        hidden, outputs = self.options.hidden, len(self.outputs.triples)
        first = (max(channels(self.ontology, self.options).values()) + 1, self.features.width, hidden)
        if [layer.shape for layer in self.layers] != [first, (hidden,), (hidden, outputs), (outputs,)]:
            raise ValueError("The layers do not fit the features and the outputs.")
        if not 0 <= self.threshold <= 1:
            raise ValueError("τ is not a probability.")

    @property
    def preset(self) -> str | None:
        return self.options.preset if self.name == "paper" else None

    def start(self, graph: DialogGraph, threshold: float) -> _Session:
        return _Session(self, graph, threshold)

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

    def embed(self, term: Term, edits: Edits) -> Matrix:
        """(channels, hidden): what the term adds to the first layer, which is linear in y."""
        return self.features.describe(term, edits) @ self.layers[0]

    @cached_property
    def embed_unedited(self) -> Callable[[Term], Matrix]:
        return lru_cache(_CACHED_TERMS)(lambda term: self.embed(term, Edits()))


class _Session:
    """λ and γ are those of training, whatever the graph's own are."""

    def __init__(self, tracker: NetworkTracker, graph: DialogGraph, threshold: float) -> None:
        self._tracker, self._graph, self._threshold = tracker, graph, threshold
        self._channels = channels(tracker.ontology, tracker.options)
        self._rows: dict[tuple[int, Term], int] = {}
        self._evidence: list[Evidence] = []
        self._shares = np.zeros((0, tracker.options.hidden), np.float32)  # of the first layer, a row a term

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        self._hear(turn, index)
        outputs, (_, first_bias, second, second_bias) = self._tracker.outputs, self._tracker.layers
        hidden = (self._shares.sum(axis=0) + first_bias).clip(min=0)
        probabilities = expit(hidden @ second + second_bias)[None]
        kept = outputs.candidates(probabilities, np.array([outputs.topic_row(turn.topic)]))[0]
        chosen = np.flatnonzero(kept > self._threshold)
        pushes = self._shares @ (second[:, chosen] * (hidden > 0)[:, None])  # each term's part of each logit
        return tuple(
            Belief(
                *outputs.triples[output][1:],
                confidence=float(kept[output]),
                evidence=self._evidence[push.argmax()] if push.max(initial=0) > 0 else None,
            )
            for output, push in zip(chosen, pushes.T, strict=True)
        )

    def _hear(self, turn: Turn, index: int) -> None:
        """Algorithm 1, on the first layer's side of the weights."""
        tracker, channel = self._tracker, self._channels[turn.speaker]
        edits = self._graph.linker.edits if tracker.preset else Edits()
        observed = observe(turn, self._linked(turn).__getitem__ if tracker.preset else plain_terms)
        rows = [self._rows.setdefault((channel, term), len(self._rows)) for term in observed]
        added = len(self._rows) - len(self._shares)
        room = np.zeros((added, self._shares.shape[1]), np.float32)
        self._shares = np.concatenate([self._shares * np.float32(tracker.options.discount), room])
        edited = edits != Edits()
        for row, (term, weight) in zip(rows, observed.items(), strict=True):
            vector = tracker.embed(term, edits) if edited else tracker.embed_unedited(term)
            self._shares[row] += weight * vector[channel]
            self._evidence[row : row + 1] = [Evidence(index, term.text)]

    def _linked(self, turn: Turn) -> dict[str, list[Term]]:
        readings = {turn.text: self._graph.reading()}
        others = [text for text, _ in versions(turn) if text not in readings]
        readings.update(zip(others, self._graph.linker.read_many(others) if others else (), strict=True))
        return {text: linked_terms(reading) for text, reading in readings.items()}
