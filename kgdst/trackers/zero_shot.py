"""A tracker that needs no training: values are nodes, and the frame is read from their scores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from kgdst.dialog import Turn
from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Reading
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers import cues
from kgdst.trackers.base import Belief, Evidence
from kgdst.trackers.slots import Named, SlotChooser
from kgdst.trackers.votes import ROOT, SUBJECT_SLOT, Vote, votes

_DONTCARE_CONFIDENCE = 0.9


@dataclass(frozen=True)
class ZeroShot:
    ontology: Ontology
    name: str = "zero-shot"
    preset: str = "default"
    threshold: float = 0.4

    def start(self, graph: DialogGraph, threshold: float) -> "_Session":
        return _Session(self.ontology, graph, threshold)


def build(ontology: Ontology) -> ZeroShot:
    return ZeroShot(ontology)


class _Session:
    def __init__(self, ontology: Ontology, graph: DialogGraph, threshold: float) -> None:
        self._ontology, self._graph, self._threshold = ontology, graph, threshold
        self._slots = SlotChooser(graph)
        self._held: dict[tuple[str, str], Belief] = {}
        self._asked: list[str] = []  # the slots that the system has just spoken of
        self._asked_preference = False  # so that a bare "no" means "any"

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        assert turn.topic is not None
        ontology, reading = self._ontology, self._graph.reading()
        fade = self._graph.tuning.discount ** (1 / ROOT)  # f is linear in y, so it fades as y does
        self._held = {key: replace(old, confidence=old.confidence * fade) for key, old in self._held.items()}
        cast = [
            vote for vote in votes(self._graph, ontology, turn.topic) if vote.confidence >= self._threshold
        ]
        named = self._slots.hear(ontology.topics[turn.topic], cast, index)
        said = list(self._values(turn, reading, cast, named, index))

        if turn.speaker == "user" or ontology.both_speakers:
            fresh = []
            for belief, ruled_out in said:
                if ruled_out:
                    self._held = {key: old for key, old in self._held.items() if old.value != belief.value}
                else:
                    fresh.append(belief)
            if not ontology.several:
                fresh += self._indifference(turn, reading, named, {belief.slot for belief in fresh}, index)
            self._hold(fresh, replacing=not ontology.several or cues.is_correction(reading.tokens))
        self._asked, self._asked_preference = [], False
        if turn.speaker == "system":
            offered = Counter(belief.slot for belief, _ in said)  # "Thai or Indian?" asks about the food
            self._asked = [n.slot for n in named] + [slot for slot, count in offered.items() if count > 1]
            self._asked_preference = cues.asks_preference(reading.tokens)
        return tuple(belief for belief in self._held.values() if belief.confidence >= self._threshold)

    def _values(
        self, turn: Turn, reading: Reading, cast: Sequence[Vote], named: Sequence[Named], index: int
    ) -> Iterator[tuple[Belief, bool]]:
        """Each vote in its slot, and whether the turn rules it out."""
        assert turn.topic is not None
        for vote in cast:
            mention = reading.mentions[vote.mention]
            if len(vote.path) > 2 and cues.is_in_a_name(
                turn.text, reading.tokens, mention.start, mention.end
            ):
                continue
            options = _slots_by_node(self._graph.linker.base, self._ontology, turn.topic)[vote.node]
            slot = self._slots.choose(options, self._ontology.topics[turn.topic], mention, named, self._asked)
            if slot is None:
                continue
            belief = Belief(slot, options[slot], vote.confidence, Evidence(index, mention.text, vote.path))
            # "No entry fee" is still about the fee.
            yield belief, slot != SUBJECT_SLOT and cues.is_negated(reading.tokens, mention.start)

    def _indifference(
        self, turn: Turn, reading: Reading, named: Sequence[Named], filled: set[str], index: int
    ) -> list[Belief]:
        """`dontcare` for the slots that a clause waves away, or else for the open ones just asked about."""
        beliefs, settled = [], filled | {slot for slot, _ in self._held}
        for clause, group in groupby(reading.tokens, lambda token: token.clause):
            tokens = list(group)
            here = [n for n in named if reading.tokens[n.position].clause == clause and n.slot not in filled]
            declines = clause == 0 and self._asked_preference and cues.is_refusal(tokens)
            if declines or cues.is_indifferent(tokens):
                slots = [n.slot for n in here] or [slot for slot in self._asked if slot not in settled]
            else:
                slots = [n.slot for n in here if cues.follows_any(reading.tokens, n.position)]
            evidence = Evidence(index, turn.text[tokens[0].start : tokens[-1].end])
            beliefs += [
                Belief(slot, DONTCARE, _DONTCARE_CONFIDENCE, evidence) for slot in self._slots.current(slots)
            ]
        return beliefs

    def _hold(self, fresh: Sequence[Belief], replacing: bool) -> None:
        if replacing:
            slots = {belief.slot for belief in fresh} - {SUBJECT_SLOT}
            self._held = {key: held for key, held in self._held.items() if held.slot not in slots}
        if not self._ontology.several:  # the surest in each slot; of equals, the last said
            fresh = list({b.slot: b for b in sorted(fresh, key=lambda b: round(b.confidence, 1))}.values())
        for belief in fresh:
            old = self._held.get((belief.slot, belief.value))
            if old is None or old.confidence < belief.confidence:
                self._held[belief.slot, belief.value] = belief


@lru_cache(maxsize=128)
def _slots_by_node(base: BaseGraph, ontology: Ontology, topic: str) -> dict[str, dict[str, str]]:
    """Node -> slot -> the value as that slot spells it."""
    slots: dict[str, dict[str, str]] = defaultdict(dict)
    for slot, values in ontology.topics[topic].items():
        for value in values:
            if value in base.value_nodes:
                slots[base.value_nodes[value]].setdefault(slot, value)
    return slots
