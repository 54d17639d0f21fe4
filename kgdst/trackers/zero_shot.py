"""A tracker that needs no training: the ontology's values are nodes, and the frame is read from their scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from kgdst.dialog import DONTCARE, Ontology, Turn
from kgdst.knowledge.base_graph import BaseGraph
from kgdst.knowledge.dialog_graph import DialogGraph
from kgdst.knowledge.linker import Mention, Reading
from kgdst.knowledge.text import name_key
from kgdst.trackers import cues
from kgdst.trackers.base import Belief, Evidence, Hop
from kgdst.trackers.votes import ROOT, Vote, closeness, votes

_SUBJECT_SLOT = "INFO"  # DSTC4's slot for what is being asked about: "no entry fee" is still about the fee
_NAMES_A_SLOT = 0.7
_DONTCARE_CONFIDENCE = 0.9


@dataclass(frozen=True)
class ZeroShot:
    ontology: Ontology
    name: str = "zero-shot"
    preset: str = "default"
    threshold: float = 0.5

    def start(self, graph: DialogGraph, threshold: float) -> "_Session":
        return _Session(self.ontology, graph, threshold)


def build(ontology: Ontology) -> ZeroShot:
    return ZeroShot(ontology)


class _Session:
    def __init__(self, ontology: Ontology, graph: DialogGraph, threshold: float) -> None:
        self._ontology, self._graph, self._threshold = ontology, graph, threshold
        self._held: dict[tuple[str, str], Belief] = {}
        self._asked: list[str] = []  # the slots that the system last asked about
        self._last_heard: dict[str, int] = {}  # a word of a slot's name -> the turn that last said it

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        assert turn.topic is not None
        fade = self._graph.tuning.discount ** (1 / ROOT)  # f is linear in y, so it fades as y does
        self._held = {
            key: replace(held, confidence=held.confidence * fade) for key, held in self._held.items()
        }
        reading = self._graph.readings[-1]
        cast = [v for v in votes(self._graph, self._ontology, turn.topic) if v.confidence >= self._threshold]
        named = self._named_slots(reading, cast, turn.topic, index)
        if turn.speaker == "user" or self._ontology.both_speakers:
            fresh = self._apply_votes(reading, cast, named, turn.topic, index)
            if not self._ontology.several_values:
                fresh += self._indifference(turn, reading, named, {belief.slot for belief in fresh}, index)
            self._hold(
                fresh, replacing=not self._ontology.several_values or cues.is_correction(reading.tokens)
            )
        self._asked = [slot for _, slot in named] if turn.speaker == "system" else []
        return tuple(belief for belief in self._held.values() if belief.confidence >= self._threshold)

    def _apply_votes(
        self,
        reading: Reading,
        cast: Sequence[Vote],
        named: Sequence[tuple[Mention, str]],
        topic: str,
        index: int,
    ) -> list[Belief]:
        """Drop what the turn rules out, and return what it asserts."""
        fresh = []
        for vote in cast:
            mention = reading.mentions[vote.mention]
            options = _slots_by_node(self._graph.linker.base, self._ontology, topic)[vote.node]
            slot = max(options, key=lambda slot: self._fit(slot, topic, reading, mention, named))
            if slot != _SUBJECT_SLOT and cues.is_negated(reading.tokens, mention.start):
                for key in options.items():
                    self._held.pop(key, None)
            else:
                graph = self._graph.scores.graph
                path = tuple(Hop(e.source, e.relation, e.target, graph[e.target].label) for e in vote.path)
                fresh.append(
                    Belief(slot, options[slot], vote.confidence, Evidence(index, mention.text, path))
                )
        return fresh

    def _fit(
        self, slot: str, topic: str, reading: Reading, mention: Mention, named: Sequence[tuple[Mention, str]]
    ) -> tuple[float, ...]:
        """Orders the slots that share a value: by "from" and "to", by being named, then the narrowest first."""
        way, slot_way = cues.direction(reading.tokens, mention.start), cues.slot_direction(slot)
        return (
            way is not None and way == slot_way,
            any(other == slot and abs(by.start - mention.start) <= 2 for by, other in named),
            sum(self._last_heard.get(part, -1) for part in _parts(slot)[:-1]),  # "hotel" of hotel-area
            slot in self._asked,
            -len(self._ontology.topics[topic][slot]),
            slot_way == "to",
        )

    def _named_slots(
        self, reading: Reading, cast: Sequence[Vote], topic: str, index: int
    ) -> list[tuple[Mention, str]]:
        """The mentions that name a slot, as "part of town" names area."""
        base, confidence = self._graph.linker.base, {vote.mention: vote.confidence for vote in cast}
        slots = self._ontology.topics[topic]
        sayers = {}
        for part in {part for slot in slots for part in _parts(slot)}:
            nodes = [
                base.graph.index[name.node]
                for name in base.lexicon.named(part)
                if name.relation != "short for"
            ]
            near = closeness(self._graph, nodes).max(axis=0, initial=0)
            sayers[part] = [
                mention
                for i, mention in enumerate(reading.mentions)
                if name_key(mention.text) == name_key(part)
                or near[i] >= max(_NAMES_A_SLOT, confidence.get(i, 0))
            ]
            if sayers[part]:
                self._last_heard[part] = index
        return [(mention, slot) for slot in slots for part in _parts(slot)[-1:] for mention in sayers[part]]

    def _indifference(
        self, turn: Turn, reading: Reading, named: Sequence[tuple[Mention, str]], filled: set[str], index: int
    ) -> list[Belief]:
        """`dontcare` for the slots that a clause waves away, or else for those just asked about."""
        beliefs = []
        for clause, group in groupby(reading.tokens, lambda token: token.clause):
            tokens = list(group)
            here = [
                (m, slot)
                for m, slot in named
                if reading.tokens[m.start].clause == clause and slot not in filled
            ]
            if cues.is_indifferent(tokens):
                held = {slot for slot, _ in self._held}
                slots = [slot for _, slot in here] or [
                    slot for slot in self._asked if slot not in held | filled
                ]
            else:  # "any area", "any kind of food"
                slots = [slot for m, slot in here if cues.follows_any(reading.tokens, m.start)]
            evidence = Evidence(index, turn.text[tokens[0].start : tokens[-1].end])
            beliefs += [
                Belief(slot, DONTCARE, _DONTCARE_CONFIDENCE, evidence) for slot in self._current(slots)
            ]
        return beliefs

    def _current(self, slots: Sequence[str]) -> list[str]:
        """Of slots that share a last word, as hotel-area and restaurant-area do, the one last spoken of."""
        latest = {}
        for slot in sorted(
            slots, key=lambda slot: sum(self._last_heard.get(p, -1) for p in _parts(slot)[:-1])
        ):
            latest[_parts(slot)[-1]] = slot
        return list(latest.values())

    def _hold(self, fresh: Sequence[Belief], replacing: bool) -> None:
        if replacing:
            slots = {belief.slot for belief in fresh} - {_SUBJECT_SLOT}
            self._held = {key: held for key, held in self._held.items() if held.slot not in slots}
        if not self._ontology.several_values:  # the surest in each slot; of equals, the last said
            fresh = list({b.slot: b for b in sorted(fresh, key=lambda b: round(b.confidence, 1))}.values())
        for belief in fresh:
            old = self._held.get((belief.slot, belief.value))
            if old is None or old.confidence < belief.confidence:
                self._held[belief.slot, belief.value] = belief


@lru_cache(maxsize=1024)
def _parts(slot: str) -> tuple[str, ...]:
    """A slot's name, with any qualifier apart.

    >>> _parts("hotel-pricerange"), _parts("price range")
    (('hotel', 'pricerange'), ('price range',))
    """
    return tuple(slot.split("-"))


@lru_cache(maxsize=128)
def _slots_by_node(base: BaseGraph, ontology: Ontology, topic: str) -> dict[str, dict[str, str]]:
    """Node -> slot -> the value as that slot spells it."""
    slots: dict[str, dict[str, str]] = defaultdict(dict)
    for slot, values in ontology.topics[topic].items():
        for value in values:
            if value in base.value_nodes:
                slots[base.value_nodes[value]].setdefault(slot, value)
    return slots
