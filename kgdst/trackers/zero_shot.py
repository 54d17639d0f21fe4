"""A tracker that needs no training: each mention votes for its best candidate, and small words steer it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers import cues
from kgdst.trackers.base import Belief, Evidence, is_tracked
from kgdst.trackers.candidates import ROOT, Candidate, find_candidates
from kgdst.trackers.slots import SUBJECT_SLOT, name_slots, split_slot

_DONTCARE_CONFIDENCE = 0.9
_TIE = 0.98  # with a runner-up this close, a mention has no opinion


@dataclass(frozen=True)
class ZeroShot:
    ontology: Ontology
    name: str = "zero-shot"
    preset: str = "default"
    threshold: float = 0.4

    def start(self, graph: DialogGraph, threshold: float) -> "_ZeroShotSession":
        return _ZeroShotSession(self.ontology, graph, threshold)


def build(ontology: Ontology) -> ZeroShot:
    return ZeroShot(ontology)


def votes(candidates: Iterable[Candidate], threshold: float) -> Iterator[list[Candidate]]:
    """Each mention's best value, in every slot that has it, and each that the user's facts say it implies.

    So "National Museum" is also a Museum only if they say so.
    """
    for _, group in groupby(candidates, lambda candidate: candidate.mention):
        found = list(group)
        if guessed := [candidate for candidate in found if not candidate.stated]:
            yield from _best(guessed, threshold)
        stated = [candidate for candidate in found if candidate.stated and candidate.score >= threshold]
        for path in dict.fromkeys(candidate.path for candidate in stated):
            yield [candidate for candidate in stated if candidate.path == path]


def _best(candidates: Sequence[Candidate], threshold: float) -> Iterator[list[Candidate]]:
    best, *others = candidates
    rivals = [other for other in others if other.path != best.path and other.score > _TIE * best.score]
    if best.score >= threshold and not (rivals and len(rivals[0].path) == len(best.path) > 1):
        yield [best, *(other for other in others if other.path == best.path)]


class _ZeroShotSession:
    def __init__(self, ontology: Ontology, graph: DialogGraph, threshold: float) -> None:
        self._ontology, self._graph, self._threshold = ontology, graph, threshold
        self._held: dict[tuple[str, str], Belief] = {}
        self._last_named: dict[str, int] = {}  # a domain -> the turn that last said it
        self._named: list[tuple[str, int]] = []  # the slots that this turn names, each with its token
        self._asked: list[str] = []  # the slots that the system has just spoken of
        self._asked_preference = False  # so that a bare "no" means "any"

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        assert turn.topic is not None
        ontology, tokens = self._ontology, self._graph.reading().tokens
        fade = self._graph.tuning.discount ** (1 / ROOT)  # f is linear in y, so it fades as y does
        self._held = {key: replace(old, confidence=old.confidence * fade) for key, old in self._held.items()}
        names = name_slots(turn.text, tokens, self._graph.linker.base, ontology)
        self._last_named.update(dict.fromkeys(names, index))
        slots = ontology.topics[turn.topic]
        self._named = [(slot, start) for slot in slots for start, _ in names.get(split_slot(slot)[1], ())]
        cast = votes(find_candidates(self._graph, ontology, turn.topic), self._threshold)
        said = [choice for options in cast if (choice := self._choose(options, turn))]

        if is_tracked(turn, ontology):
            fresh = []
            for slot, value, mention, score, path, _ in said:
                if slot != SUBJECT_SLOT and cues.is_negated(tokens, mention.start):  # "no fee" is about fees
                    self._held = {key: old for key, old in self._held.items() if old.value != value}
                else:
                    fresh.append(Belief(slot, value, score, Evidence(index, mention.text, path)))
            fresh += self._dontcare(turn, index, {belief.slot for belief in fresh})
            self._hold(fresh, cues.is_correction(tokens))
        self._asked, self._asked_preference = [], False
        if turn.speaker == "system":
            offered = Counter(candidate.slot for candidate in said)  # "Thai or Indian?" asks about the food
            self._asked = [slot for slot, _ in self._named] + [slot for slot in offered if offered[slot] > 1]
            self._asked_preference = cues.asks_preference(tokens)
        return tuple(belief for belief in self._held.values() if belief.confidence >= self._threshold)

    def _choose(self, options: Sequence[Candidate], turn: Turn) -> Candidate | None:
        """A value's slot: by "from" and "to", by what is being spoken of, and at last the narrowest."""
        tokens, mention = self._graph.reading().tokens, options[0].mention
        way, values = cues.direction(tokens, mention.start), self._ontology.topics[str(turn.topic)]
        beside = {slot for slot, position in self._named if mention.start - 2 <= position <= mention.end + 1}

        def fit(option: Candidate) -> tuple[float, ...]:
            slot, slot_way = option.slot, cues.slot_direction(option.slot)
            hints = way is not None and way == slot_way, slot in beside, self._recency(slot)
            return *hints, slot in self._asked, -len(values[slot]), slot_way == "to"

        best = max(options, key=fit)
        if len(best.path) > 2 and cues.is_in_a_name(turn.text, tokens, mention.start, mention.end):
            return None
        hinted = best.slot in beside or best.slot in self._asked or len(options) == 1
        return best if hinted or not mention.text.isdigit() else None  # a bare number could count anything

    def _dontcare(self, turn: Turn, index: int, filled: set[str]) -> list[Belief]:
        """For the slots that the turn says do not matter, or else for the open ones just asked about."""
        tokens = self._graph.reading().tokens
        dontcare, settled = cues.Dontcare(tokens), filled | {slot for slot, _ in self._held}
        slots = [slot for slot, at in self._named if slot not in filled and dontcare.distance(at) == 0]
        if not slots and (dontcare.clauses or (self._asked_preference and cues.is_refusal(tokens))):
            slots = [slot for slot in self._asked if slot not in settled]
        # Of slots that differ only in their domain, the one last spoken of is meant.
        meant = {split_slot(slot)[1]: slot for slot in sorted(slots, key=self._recency)}.values()
        evidence, several = Evidence(index, dontcare.words(turn.text)), self._ontology.several
        return [
            Belief(slot, DONTCARE, _DONTCARE_CONFIDENCE, evidence) for slot in meant if slot not in several
        ]

    def _recency(self, slot: str) -> int:
        return self._last_named.get(split_slot(slot)[0], -1)

    def _hold(self, fresh: Sequence[Belief], correcting: bool) -> None:
        """A slot of one value takes the surest, and of equals the last said. In the others, values add up."""
        several = self._ontology.several
        surest = {belief.slot: belief for belief in sorted(fresh, key=lambda b: round(b.confidence, 1))}
        replaced = surest.keys() - (several & {SUBJECT_SLOT} if correcting else several)
        self._held = {key: held for key, held in self._held.items() if held.slot not in replaced}
        for belief in fresh:
            old = self._held.get((belief.slot, belief.value))
            wins = belief.slot in several or belief is surest[belief.slot]
            if wins and (old is None or old.confidence < belief.confidence):
                self._held[belief.slot, belief.value] = belief
