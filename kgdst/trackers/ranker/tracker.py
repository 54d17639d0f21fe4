"""A trained ranker following one dialog, and saying why it holds each value."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from kgdst.dialog import Turn
from kgdst.errors import InputError
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief, Evidence, is_tracked
from kgdst.trackers.candidates import ROOT, cached_candidates, find_candidates
from kgdst.trackers.ranker.batching import Layout, encode
from kgdst.trackers.ranker.calibration import calibrate
from kgdst.trackers.ranker.features import Featuriser, Proposal, Reason
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.migration import rename_features
from kgdst.trackers.ranker.nbest import hypotheses
from kgdst.trackers.ranker.network import RankerNetwork, predict
from kgdst.trackers.ranker.state import BeliefState
from kgdst.trackers.ranker.utterance import Utterance, local_linker

FORMAT_VERSION = 2  # of the features' names and the arrays


class Ranker:
    """Made from the two parts of its model file, so that saving changes no answer."""

    name, preset = "ranker", "default"

    def __init__(self, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        self.ontology, self.inventory = ontology, Inventory(ontology)
        if config["version"] == 1:
            config = {**config, "version": 2, "features": rename_features(config["features"], self.inventory)}
        if config["version"] != FORMAT_VERSION:
            raise InputError("This ranker was made by a newer kgdst. Upgrade kgdst, or train it again.")
        self.config, self._arrays = config, arrays
        slope, shift, self.threshold = map(float, (*config["scaling"], config["threshold"]))
        self.scaling, self._numbers = (slope, shift), {name: i for i, name in enumerate(config["features"])}
        self.layout = Layout(self.inventory, config["carries"], self.number)
        sizes = len(config["features"]), len(self.inventory.slots), np.random.default_rng(0)
        self.ensemble = [RankerNetwork(*sizes, width=len(hidden)) for hidden in arrays["hidden"]]
        for member, network in enumerate(self.ensemble):
            network.load_state_dict({name: torch.tensor(array[member]) for name, array in arrays.items()})
        self.phrases, pairs = config["phrases"], set(range(len(self.inventory.values)))
        if not (self.ensemble and pairs >= set().union(*self.phrases.values()) and 0 <= self.threshold <= 1):
            raise ValueError("the parts do not fit")

    def number(self, feature: str) -> int:
        return self._numbers.get(feature, 0)

    def start(self, graph: DialogGraph, threshold: float) -> "_RankerSession":
        return _RankerSession(self, graph, threshold)

    def can_give(self, slot: str, value: str, texts: Sequence[str]) -> bool:
        return any(self.inventory.pairs(topic, {slot: (value,)}) for topic in self.ontology.topics)

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        return self.config, self._arrays


class _RankerSession:
    def __init__(self, ranker: Ranker, graph: DialogGraph, threshold: float) -> None:
        self._ranker, self._graph, self._threshold = ranker, graph, threshold
        self._featuriser: Featuriser | None = None
        self._state = BeliefState(ranker.inventory, rows=1)
        self._evidence: dict[int, Evidence | None] = {}  # by pair

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        assert turn.topic is not None
        ranker, graph, state = self._ranker, self._graph, self._state
        if self._featuriser is None:
            self._featuriser = Featuriser(ranker.inventory, ranker.phrases, graph.linker.base, turn.topic)
        state.belief *= graph.tuning.discount ** (1 / ROOT)  # it fades as a candidate's score does
        bag, proposals = self._featuriser.step(turn, index, list(self._read(turn, turn.topic)))
        if is_tracked(turn, ranker.ontology):
            batch = ranker.layout.batch([encode(bag, proposals, ranker.number)], state)
            kept, written = state.update(batch.row, batch.pair, predict(ranker.ensemble, batch))
            # A value's evidence is whatever gave it the largest share of its probability.
            why = [*map(_explain, proposals), *map(self._evidence.get, batch.carried_from)]
            self._evidence |= {batch.pair[i]: why[i] for i in written.argsort() if written[i] > kept[i]}
        beliefs = map(self._belief, state.leaders()[1])
        return tuple(belief for belief in beliefs if belief.confidence >= self._threshold)

    def _belief(self, pair: int) -> Belief:
        inventory = self._ranker.inventory
        slot, value = inventory.slots[inventory.slot_of[pair]].name, inventory.values[pair]
        confidence = float(calibrate(self._state.belief[0, pair], self._ranker.scaling))
        return Belief(slot, value, confidence, self._evidence.get(pair))

    def _read(self, turn: Turn, topic: str) -> Iterator[Utterance]:
        """The turn's n-best list. What can change the frame is read off the dialog's own graph."""
        graph, inventory, local = self._graph, self._ranker.inventory, local_linker(self._graph.linker)
        cuts = graph.linker.edits.cuts
        for rank, text in enumerate(hypotheses(turn)):
            if rank == 0 and is_tracked(turn, inventory.ontology):
                reading, found = graph.reading(), find_candidates(graph, inventory.ontology)
            else:
                reading = local.read(text)
                found = cached_candidates(reading, local, inventory.ontology, graph.tuning.smoothing)
            # Words that the user has cut off from a value do not come back to it through a synonym.
            found = [c for c in found if not (c.is_named and {c.mention.node, c.path[-1].target} in cuts)]
            yield Utterance(text, reading.tokens, found, local.base, inventory, topic)


def _explain(proposal: Proposal) -> Evidence:
    _, reason, (text, turn, _), mention, _ = proposal
    if mention is None or reason == Reason.DONTCARE:
        return Evidence(turn, text.dontcare.words(text.text))
    words = text.text[text.tokens[mention.start].start : text.tokens[mention.end - 1].end]
    return Evidence(turn, words, mention.candidate.path if mention.candidate else ())
