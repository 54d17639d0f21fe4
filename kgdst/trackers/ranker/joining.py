"""A ranker of two parts: one for listed values, and one for spans. Each slot goes to the better of them."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kgdst.dialog import Corpus, Label, Progress, Report, Turn, frame_keys, make_frame, silent
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Ontology, value_key
from kgdst.trackers.base import Belief, Session
from kgdst.trackers.ranker.calibration import fit_scaling
from kgdst.trackers.ranker.dataset import Episode
from kgdst.trackers.ranker.tracker import Ranker
from kgdst.trackers.ranker.training import split_episodes, train_ranker
from kgdst.trackers.spans.proposals import OPEN_TYPES, key_of
from kgdst.trackers.spans.tracker import SpanSession, SpanTracker
from kgdst.trackers.spans.training import gold_pairs, train_spans
from kgdst.wikidata.knowledge import Knowledge

_SPANS = "spans"  # its key in the model file's config, and the prefix of its arrays
_UNBOUNDED = OPEN_TYPES | {"wikidata"}
_THRESHOLD = 0.2
_TURNS_COMPARED = 6000


@dataclass(frozen=True, eq=False)
class JoinedRanker:
    lists: Ranker | None  # None if spans track every slot
    spans: SpanTracker
    span_slots: frozenset[str]
    name: str = "ranker"
    preset: str = "default"

    @property
    def ontology(self) -> Ontology:
        return self.spans.ontology

    @property
    def threshold(self) -> float:
        return self.lists.threshold if self.lists else _THRESHOLD

    def start(self, graph: DialogGraph, threshold: float) -> Session:
        lists = self.lists.start(graph, threshold) if self.lists else None
        return _JoinedSession(lists, SpanSession(self.spans, graph), self.span_slots, threshold)

    def can_give(self, slot: str, value: str, texts: Sequence[str]) -> bool:
        part = self.lists if self.lists and slot not in self.span_slots else self.spans
        return part.can_give(slot, value, texts)

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        config, arrays = self.lists.dump() if self.lists else ({}, {})
        own = {**self.spans.config, "slots": sorted(self.span_slots)}
        return {**config, _SPANS: own}, {
            **arrays,
            **{f"{_SPANS}.{n}": a for n, a in self.spans.arrays.items()},
        }


@dataclass
class _JoinedSession:
    lists: Session | None
    spans: Session
    span_slots: frozenset[str]
    threshold: float

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        listed = self.lists.step(turn, index) if self.lists else ()
        said = (belief for belief in self.spans.step(turn, index) if belief.confidence >= self.threshold)
        return (
            *(b for b in listed if b.slot not in self.span_slots),
            *(b for b in said if b.slot in self.span_slots),
        )


def restore_joined(
    ontology: Ontology, config: Mapping[str, Any], arrays: Mapping[str, Any]
) -> Ranker | JoinedRanker:
    if _SPANS not in config:
        return Ranker(ontology, config, arrays)
    own = {name.removeprefix(f"{_SPANS}."): a for name, a in arrays.items() if name.startswith(f"{_SPANS}.")}
    others = {name: array for name, array in arrays.items() if not name.startswith(f"{_SPANS}.")}
    lists = Ranker(ontology, config, others) if others else None
    return JoinedRanker(lists, SpanTracker(ontology, config[_SPANS], own), frozenset(config[_SPANS]["slots"]))


def train_joined(
    corpus: Corpus, knowledge: Knowledge, *, seed: int = 0, report: Report = silent, **options: Any
) -> Ranker | JoinedRanker:
    ontology, (learned, held_out) = corpus.ontology, split_episodes(corpus)
    taught = {pair for episode in learned for pair in gold_pairs(episode)}
    specs = {slot: ontology.spec(slot) for slot in ontology.slots}
    # Unless dev says otherwise, spans take the slots that no list bounds, and those of untaught domains.
    known = {"", *(ontology.spec(slot).domain for slot, _ in taught)}
    expected = {s for s, spec in specs.items() if spec.type in _UNBOUNDED or spec.domain not in known}
    lists = None
    if not expected or any(values for slots in ontology.topics.values() for values in slots.values()):
        lists = train_ranker(corpus, knowledge, seed=seed, report=report, **options)
        if not expected:
            return lists
    linker = Linker(knowledge, ontology, edits=Edits(graph=options.get("graph", True)))
    spans = train_spans(learned, ontology, linker, seed, report, options.get("epochs"))

    trial, episodes = _Trial(lists, spans, linker, taught), held_out or learned
    episodes = episodes[:: math.ceil(sum(len(episode.turns) for episode in episodes) / _TURNS_COMPARED)]
    for done, episode in enumerate(episodes):
        report(Progress("Comparing lists and spans", done, len(episodes)))
        trial.track(episode)
    slots = frozenset(slot for slot in specs if not lists or trial.favours_spans(slot, slot in expected))
    scaling = fit_scaling(trial.confidences, trial.right)
    spans = SpanTracker(ontology, {**spans.config, "scaling": scaling}, spans.arrays)
    return JoinedRanker(lists if len(slots) < len(specs) else None, spans, slots)


class _Trial:
    """Both parts side by side, on dialogs that neither has learned from."""

    def __init__(
        self, lists: Ranker | None, spans: SpanTracker, linker: Linker, taught: Collection[tuple[str, str]]
    ) -> None:
        self._lists, self._spans, self._linker, self._taught = lists, spans, linker, taught
        self._leads: list[Counter[str]] = []  # by episode and slot: how many fewer mistakes the spans made
        self.confidences: list[float] = []  # of the spans' values
        self.right: list[bool] = []

    def track(self, episode: Episode) -> None:
        # A list may have been read off these very labels, so what only they hold counts as unlisted.
        spec, graph = self._spans.ontology.spec, DialogGraph(self._linker, Tuning())
        new = {p for p in gold_pairs(episode) if p not in self._taught and spec(p[0]).type in OPEN_TYPES}
        lists = self._lists.start(graph, self._lists.threshold) if self._lists else None
        spans, lead = SpanSession(self._spans, graph, new), Counter[str]()
        for index, (turn, label) in enumerate(zip(episode.turns, episode.labels, strict=True)):
            graph.hear(turn.text)
            turn = replace(turn, topic=episode.topic)
            listed, said = lists.step(turn, index) if lists else (), spans.step(turn, index)
            if label:
                lead.update(_wrong_slots(label, (b for b in listed if (b.slot, key_of(b.value)) not in new)))
                lead.subtract(_wrong_slots(label, said))
                self.confidences += [belief.confidence for belief in said]
                self.right += [(b.slot, value_key(b.value)) in frame_keys(label.frame) for b in said]
        self._leads.append(lead)

    def favours_spans(self, slot: str, expected: bool) -> bool:
        """A lead within one standard error, which one episode's always is, leaves it as expected."""
        leads = [lead[slot] for lead in self._leads]
        return sum(leads) > 0 if abs(sum(leads)) > math.hypot(*leads) else expected


def _wrong_slots(label: Label, beliefs: Iterable[Belief]) -> set[str]:
    frame = make_frame((belief.slot, belief.value) for belief in beliefs)
    return {slot for slot, _ in frame_keys(frame) ^ frame_keys(label.against(frame))}
