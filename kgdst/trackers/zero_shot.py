"""A tracker that needs no training: each mention votes for its best candidate, and small words steer it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import tokenize
from kgdst.ontology import DONTCARE, Ontology, value_key
from kgdst.quantities import quantity_of
from kgdst.trackers import cues
from kgdst.trackers.assignment import assign_values
from kgdst.trackers.base import Belief, Evidence, is_tracked
from kgdst.trackers.candidates import ROOT, Candidate
from kgdst.trackers.open_values import (
    SAID,
    UNSURE,
    free_phrases,
    quantity_candidates,
    yes_and_no,
)
from kgdst.trackers.slot_choice import ASKED, SlotChooser
from kgdst.trackers.slots import slot_shape, split_slot


@dataclass(frozen=True)
class ZeroShot:
    ontology: Ontology
    name: str = "zero-shot"
    preset: str = "default"
    threshold: float = 0.4

    def start(self, graph: DialogGraph, threshold: float) -> "_ZeroShotSession":
        return _ZeroShotSession(self.ontology, graph, threshold)

    def can_give(self, slot: str, value: str, texts: Sequence[str]) -> bool:
        """Whether a value is listed, or is among those that these turns could bring."""
        ontology, key = self.ontology, value_key(value)
        for topic in (topic for topic, slots in ontology.topics.items() if slot in slots):
            values = [DONTCARE, *ontology.topics[topic][slot], *(yes_and_no(ontology, topic, slot) or ())]
            if ontology.spec(slot).type == "wikidata" or key in map(value_key, values):
                return True
            for text in (Turn.parse(line).text for line in texts):
                tokens = tokenize(text)
                found = quantity_candidates(text, tokens, ontology, topic, [slot])
                values = [option.value for options in found for option in options]
                if slot_shape(ontology, slot) == "text":
                    values += (phrase.text for phrase in free_phrases(text, tokens, ()))
                if key in map(value_key, values):
                    return True
        return False


def build(ontology: Ontology) -> ZeroShot:
    return ZeroShot(ontology)


class _ZeroShotSession:
    def __init__(self, ontology: Ontology, graph: DialogGraph, threshold: float) -> None:
        self._ontology, self._graph, self._threshold = ontology, graph, threshold
        self._held: dict[tuple[str, str], Belief] = {}
        self._slots = SlotChooser(ontology, graph.linker.base)
        self._offered: list[Belief] = []  # what the system has just proposed for slots with no list
        self._asked_preference = False  # so that a bare "no" means "any"

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        ontology, tokens = self._ontology, self._graph.reading().tokens
        fade = self._graph.tuning.discount ** (1 / ROOT)  # f is linear in y, so it fades as y does
        self._held = {key: replace(old, confidence=old.confidence * fade) for key, old in self._held.items()}
        self._slots.hear(turn, tokens, index)
        said = assign_values(self._graph, ontology, turn, self._slots, self._threshold)
        beliefs = [Belief(c.slot, c.value, c.score, Evidence(index, c.mention.text, c.path)) for c in said]

        if is_tracked(turn, ontology):
            self._hold(self._offered if cues.answer(tokens) else [], correcting=False)
            fresh = []
            for candidate, belief in zip(said, beliefs, strict=True):
                about = ontology.spec(belief.slot).asked_about  # "no fee" is about fees
                if not about and cues.is_negated(tokens, candidate.mention.start):
                    self._refuse(candidate)
                else:
                    fresh.append(belief)
            fresh += self._yes_or_no(turn, index, said)
            fresh += self._dontcare(turn, index, {belief.slot for belief in fresh})
            self._hold(fresh or self._unlisted(turn, index, said), cues.is_correction(tokens))
        self._slots.asked, self._offered, self._asked_preference = {}, [], False
        if turn.speaker == "system":
            self._slots.note_question(said)
            unlisted = [c.stated or not c.path or ontology.spec(c.slot).type != "choice" for c in said]
            self._offered = list(compress(beliefs, unlisted))
            self._asked_preference = cues.asks_preference(tokens)
        return tuple(belief for belief in self._held.values() if belief.confidence >= self._threshold)

    def _yes_or_no(self, turn: Turn, index: int, said: Sequence[Candidate]) -> list[Belief]:
        """A reply to a question about such a slot, or the slot's own name: "with parking", "no wifi"."""
        tokens, found = self._graph.reading().tokens, {}
        taken, dontcare = (
            {i for candidate in said for i in candidate.mention.positions},
            cues.Dontcare(tokens),
        )
        for slot, at in self._slots.named:
            if not (at in taken or cues.is_inquiry(tokens, at) or dontcare.distance(at) == 0):
                found[slot] = not cues.is_negated(tokens, at), turn.text[tokens[at].start : tokens[at].end]
        if (answer := cues.answer(tokens)) is not None and not (dontcare.clauses or self._asked_preference):
            asked = (slot for slot, strength in self._slots.asked.items() if strength >= ASKED)
            found |= dict.fromkeys(asked, (answer, turn.text[: tokens[0].end].strip()))
        beliefs = []
        for slot in self._meant(found):
            if values := yes_and_no(self._ontology, str(turn.topic), slot):
                yes, words = found[slot]
                beliefs.append(Belief(slot, values[not yes], SAID, Evidence(index, words)))
        return beliefs

    def _unlisted(self, turn: Turn, index: int, said: Sequence[Candidate]) -> list[Belief]:
        """A correction replaces the last choice even if no list has it: "make it the roof terrace"."""
        tokens, ontology = self._graph.reading().tokens, self._ontology
        held = [b for b in self._held.values() if b.evidence and b.slot not in ontology.several]
        held = [belief for belief in held if self._slots.shape(belief.slot) in {"choice", "text"}]
        named = [belief for belief in held if any(belief.slot == slot for slot, _ in self._slots.named)]
        latest = max((belief.evidence.turn for belief in held if belief.evidence), default=0)
        meant = named or [belief for belief in held if belief.evidence and belief.evidence.turn == latest]
        for phrase in free_phrases(turn.text, tokens, ()) if len(meant) == 1 and not said else ():
            start, end = phrase.start, phrase.end
            is_a_thing = tokens[start - 1].word in {"the", "a"} or cues.is_a_name(
                turn.text, tokens, start, end
            )
            if (
                (is_a_thing or named)
                and cues.follows_correction(tokens, start, end)
                and not quantity_of(phrase.text)
            ):
                details = {"listed": "no"} if self._slots.shape(meant[0].slot) == "choice" else {}
                return [Belief(meant[0].slot, phrase.text, UNSURE, Evidence(index, phrase.text), details)]
        return []

    def _dontcare(self, turn: Turn, index: int, filled: set[str]) -> list[Belief]:
        """For the slots that the turn says do not matter, or else for the open ones just asked about."""
        tokens = self._graph.reading().tokens
        dontcare, settled = cues.Dontcare(tokens), filled | {slot for slot, _ in self._held}
        slots = [slot for slot, at in self._slots.named if slot not in filled and dontcare.distance(at) == 0]
        if not slots and (dontcare.clauses or (self._asked_preference and cues.is_refusal(tokens))):
            slots = [slot for slot in self._slots.asked if slot not in settled]
        evidence, several = Evidence(index, dontcare.words(turn.text)), self._ontology.several
        return [Belief(slot, DONTCARE, SAID, evidence) for slot in self._meant(slots) if slot not in several]

    def _meant(self, slots: Iterable[str]) -> Iterable[str]:
        """Of slots that differ only in their domain, the one last spoken of."""
        ranked = sorted(slots, key=self._slots.recency)
        return {split_slot(self._ontology, slot)[1]: slot for slot in ranked}.values()

    def _refuse(self, refused: Candidate) -> None:
        """To refuse a red kettle is not to refuse red, unless it was only held for that kettle."""
        for key, held in list(self._held.items()):
            path = held.evidence.path if held.evidence else ()
            if held.value == refused.value and (not refused.stated or path[1:] == refused.path[1:]):
                del self._held[key]

    def _hold(self, fresh: Sequence[Belief], correcting: bool) -> None:
        """A slot of one value takes the surest, and of equals the last said. In the others, values add up."""
        several = self._ontology.several
        surest = {belief.slot: belief for belief in sorted(fresh, key=lambda b: round(b.confidence, 1))}
        kept = {slot for slot in surest if not correcting or self._ontology.spec(slot).asked_about}
        replaced = surest.keys() - (several & kept)
        self._held = {key: held for key, held in self._held.items() if held.slot not in replaced}
        for belief in fresh:
            old = self._held.get((belief.slot, belief.value))
            wins = belief.slot in several or belief is surest[belief.slot]
            if wins and (old is None or old.confidence < belief.confidence):
                self._held[belief.slot, belief.value] = belief
