"""A trained pointer following one dialog."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import tokenize
from kgdst.ontology import DONTCARE, Ontology, value_key
from kgdst.trackers.base import Belief, is_tracked
from kgdst.trackers.candidates import ROOT
from kgdst.trackers.ranker.calibration import calibrate
from kgdst.trackers.spans.features import CLEAR, KEEP, Describer, SpanProposal
from kgdst.trackers.spans.network import Pointer, to_example
from kgdst.trackers.spans.proposals import key_of, span_finder

_FAINT = 1e-3
_NEAR_THE_BEST = 0.3  # several values said at once share a slot's probability


class SpanTracker:
    """Made from the two parts of its model file, so that saving changes no answer."""

    def __init__(self, ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        self.ontology, self.config, self.arrays = ontology, config, arrays
        slope, shift = map(float, config["scaling"])
        self.scaling, self._numbers = (slope, shift), {name: i for i, name in enumerate(config["features"])}
        self.pointer = Pointer(len(config["features"]))
        self.pointer.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def number(self, feature: str) -> int:
        return self._numbers.get(feature, 0)

    def can_give(self, slot: str, value: str, texts: Sequence[str]) -> bool:
        """`texts` are typed lines. What a graph may imply is not looked up, and counts as possible."""
        ontology, key = self.ontology, value_key(value)
        for topic in (topic for topic, slots in ontology.topics.items() if slot in slots):
            finder = span_finder(ontology, topic)
            unsaid = (DONTCARE, *finder.options[slot], *finder.stated)
            if finder.types[slot] == "wikidata" or key in map(value_key, unsaid):
                return True
            for turn in map(Turn.parse, reversed(texts)):
                for span in finder.find(turn.text, tokenize(turn.text)):
                    proposed = is_tracked(turn, ontology) or span.is_name or span.by_slot
                    if proposed and value_key(span.value(slot, finder.types[slot]) or "") == key:
                        return True
        return False


class SpanSession:
    def __init__(self, tracker: SpanTracker, graph: DialogGraph, unlisted: Collection[tuple[str, str]] = ()):
        self._tracker, self._graph, self._unlisted = tracker, graph, unlisted
        self._describer: Describer | None = None
        self._held: list[Belief] = []  # the latest last

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        tracker, ontology = self._tracker, self._tracker.ontology
        self._describer = self._describer or Describer(ontology, str(turn.topic), self._graph, self._unlisted)
        fade, types = self._graph.tuning.discount ** (1 / ROOT), self._describer.finder.types
        self._held = [replace(belief, confidence=belief.confidence * fade) for belief in self._held]
        described = self._describer.hear(turn, index, self._held)
        if described:
            with torch.inference_mode():
                chances = tracker.pointer([to_example(described, types, tracker.number)])[0].exp().numpy()
            for slot, row in zip(described.slots, chances, strict=True):
                likely = {i: float(row[i]) for i in (-row).argsort()[: (row > _FAINT).sum()]}
                self._update(slot, types[slot], likely, described.proposals)
        return tuple(
            replace(b, confidence=float(calibrate(b.confidence, tracker.scaling))) for b in self._held
        )

    def _update(
        self, slot: str, kind: str, chances: dict[int, float], proposals: Sequence[SpanProposal]
    ) -> None:
        """`chances` come likeliest first. Those of the value that is held add to keeping it."""
        keep, clear = chances.pop(KEEP, 0), chances.pop(CLEAR, 0)
        pooled: dict[str, float] = defaultdict(float)
        best: dict[str, SpanProposal] = {}
        for number, chance in chances.items():
            proposal = proposals[number]
            key = key_of(str(proposal.span.value(slot, kind)))
            pooled[key] += chance
            if key not in best or (proposal.evidence and proposal.evidence.path):  # a path tells more
                best[key] = proposal
        keep += sum(pooled.pop(key_of(belief.value), 0) for belief in self._held if belief.slot == slot)
        new, several = sum(pooled.values()), slot in self._tracker.ontology.several
        if keep >= max(clear, new):
            kept = 1 - clear if several else keep
            self._held = [
                replace(b, confidence=b.confidence * kept) if b.slot == slot else b for b in self._held
            ]
            return
        self._held = [belief for belief in self._held if belief.slot != slot or (several and new > clear)]
        ranked, taken = sorted(pooled, key=pooled.__getitem__, reverse=True), set[int]()
        for key in ranked[: None if several else 1] if new > clear else ():
            (span, evidence, *_), share = best[key], pooled[key] / pooled[ranked[0]]
            if share >= _NEAR_THE_BEST and taken.isdisjoint(range(span.start, span.end)):
                confidence = min(new * share if several else pooled[key], 1.0)
                self._held.append(Belief(slot, str(span.value(slot, kind)), confidence, evidence))
                taken.update(range(span.start, span.end))
