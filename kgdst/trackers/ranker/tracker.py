"""A trained ranker following one dialog, and saying why it holds each value."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgdst.dialog import Turn
from kgdst.errors import InputError
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.ontology import Ontology
from kgdst.trackers import cues
from kgdst.trackers.base import Belief, Evidence, Hop
from kgdst.trackers.ranker.calibration import calibrate
from kgdst.trackers.ranker.features import TURN_BAG, Candidate, Describer, Source
from kgdst.trackers.ranker.hearing import Heard, hear, is_tracked, other_guesses
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.memory import Memory
from kgdst.trackers.ranker.network import Batch, Committee, Layout, Weights, bag_matrix, weight_shapes
from kgdst.trackers.ranker.phrases import Phrasebook
from kgdst.trackers.ranker.wording import slot_names

FORMAT_VERSION = 1  # of the features' names and the arrays
_NEGLIGIBLE = 1e-3


class Ranker:
    name, preset = "ranker", "default"

    def __init__(
        self,
        layout: Layout,
        phrases: Phrasebook,
        features: Sequence[str],
        members: Sequence[Weights],
        scaling: Sequence[float],
        threshold: float,
    ) -> None:
        self.layout, self.inventory, self.ontology = layout, layout.inventory, layout.inventory.ontology
        self.phrases, self.scaling, self.threshold = phrases, scaling, threshold
        self.vocabulary = {name: number for number, name in enumerate(features)}
        # Rounded as in the model file, so that saving changes no answer.
        rounded = [{name: a.astype(np.float16).astype(np.float32) for name, a in m.items()} for m in members]
        self.committee = Committee(rounded, bag_matrix(layout.bags, self.vocabulary))

    def start(self, graph: DialogGraph, threshold: float) -> "_Session":
        return _Session(self, graph, threshold)

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        config = {
            "version": FORMAT_VERSION,
            "carries": self.layout.carries,
            "phrases": self.phrases,
            "features": list(self.vocabulary),
            "scaling": self.scaling,
            "threshold": self.threshold,
        }
        members = self.committee.members
        return config, {name: np.array([m[name] for m in members], np.float16) for name in members[0]}


def restore(
    name: str, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> Ranker:
    if config["version"] != FORMAT_VERSION:
        raise InputError("This ranker was made by a newer kgdst. Upgrade kgdst, or train it again.")
    layout = Layout(Inventory(ontology), config["carries"])
    members = [dict(zip(arrays, parts, strict=True)) for parts in zip(*arrays.values(), strict=True)]
    sizes = len(config["features"]), len(layout.inventory.slots), len(members[0]["hidden"])
    pairs = {pair for listed in config["phrases"].values() for pair in listed}
    slope, shift, threshold = map(float, (*config["scaling"], config["threshold"]))
    if (
        {name: array.shape for name, array in members[0].items()} != weight_shapes(*sizes)
        or not pairs <= set(range(len(layout.inventory.values)))
        or not 0 <= threshold <= 1
    ):
        raise ValueError("the parts do not fit")
    return Ranker(layout, config["phrases"], config["features"], members, (slope, shift), threshold)


class _Session:
    def __init__(self, ranker: Ranker, graph: DialogGraph, threshold: float) -> None:
        self._ranker, self._graph, self._threshold = ranker, graph, threshold
        self._describer: Describer | None = None
        self._memory = Memory(ranker.inventory, lanes=1)
        self._evidence: dict[int, Evidence] = {}  # by pair
        self._beliefs: tuple[Belief, ...] = ()

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        assert turn.topic is not None
        ranker, linker = self._ranker, self._graph.linker
        if self._describer is None:
            names = slot_names(ranker.inventory, linker.base)
            self._describer = Describer(ranker.inventory, names, ranker.phrases, turn.topic)
        if not is_tracked(turn, ranker.ontology):
            self._describer.overhear(turn, index, hear(linker, turn.text))
            return self._beliefs
        heard = [hear(linker, turn.text, self._graph.reading())]
        heard += [hear(linker, text) for text, _ in other_guesses(turn)]
        bags, candidates = self._describer.describe(turn, index, heard)

        columns = np.array([(0, *candidate[:4]) for candidate in candidates], np.intp).reshape(-1, 5).T
        batch = Batch(bag_matrix(bags, ranker.vocabulary), np.array([TURN_BAG]), *columns)
        inputs = ranker.layout.join(batch, self._memory)
        choice = self._memory.choose(inputs.lane, inputs.pair, ranker.committee.scores(batch, inputs))

        # A value's evidence is whatever gave it the largest share of its probability.
        kept = self._memory.belief[0, inputs.pair] * choice.keep[0, choice.group]
        written, before = choice.actions[:, 0], dict(self._evidence)
        for row in sorted(
            np.flatnonzero(written > np.maximum(kept, _NEGLIGIBLE)), key=lambda row: written[row]
        ):
            self._evidence[inputs.pair[row]] = (
                self._explain(candidates[row], heard[0], index)
                if row < len(candidates)
                else before[inputs.carried_from[row - len(candidates)]]
            )
        self._memory.update(choice)
        self._beliefs = self._read_frame()
        return self._beliefs

    def _read_frame(self) -> tuple[Belief, ...]:
        inventory, (_, pairs) = self._ranker.inventory, self._memory.leaders()
        confidences = calibrate(self._memory.belief[0, pairs], self._ranker.scaling).tolist()
        return tuple(
            Belief(
                inventory.slots[inventory.slot_of[pair]].name,
                inventory.values[pair],
                sure,
                self._evidence.get(pair),
            )
            for pair, sure in zip(pairs, confidences, strict=True)
            if sure >= self._threshold
        )

    def _explain(self, candidate: Candidate, latest: Heard, index: int) -> Evidence:
        if candidate.origin is None or candidate.source == Source.DONTCARE:
            return Evidence(index, _indifferent_words(latest))
        turn, heard, hit = candidate.origin
        words = heard.text[heard.tokens[hit.start].start : heard.tokens[hit.end - 1].end]
        links = hit.route.links if hit.route else ()
        return Evidence(
            turn, words, tuple(Hop(*link[:3], self._label(link.target), link.backward) for link in links)
        )

    def _label(self, node: str) -> str:
        graph = self._graph.linker.graph
        if node in graph.index:
            return graph[node].label
        patches = (mention.patch for mention in self._graph.reading().mentions)
        return next((other.label for patch in patches for other in patch.nodes if other.id == node), node)


def _indifferent_words(heard: Heard) -> str:
    """The clauses that wave something away, or else the whole turn, since the network read all of it."""
    clauses = [list(tokens) for _, tokens in groupby(heard.tokens, lambda token: token.clause)]
    waving = [clause for clause in clauses if cues.is_indifferent(clause)]
    return heard.text[waving[0][0].start : waving[-1][-1].end] if waving else heard.text
