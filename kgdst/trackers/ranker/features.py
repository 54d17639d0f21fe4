"""The (slot, value) pairs that a turn proposes, and what is known about them, as bags of named features.

Almost no feature names a value. They say how it was mentioned, so what is learned of one holds for all.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from math import exp
from typing import NamedTuple

from kgdst.dialog import Turn
from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.text import stem
from kgdst.trackers import cues
from kgdst.trackers.base import is_tracked
from kgdst.trackers.candidates import SYNONYMS
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.nbest import NBestHistory
from kgdst.trackers.ranker.phrases import Phrasebook, spans
from kgdst.trackers.ranker.utterance import Bag, Utterance, ValueMention

_MEMORY = 5  # earlier turns whose values are still proposed
_LEVELS = (0.17, 0.24, 0.32, 0.35, 0.38, 0.6, 0.75)  # of a propagated score


class Reason(IntEnum):
    """Why a pair is proposed."""

    SAID = 0  # this turn names it
    IMPLIED = 1  # the score of something in this turn flows into it
    PHRASE = 2  # this turn has a phrase that went with it in training
    PARTIAL = 3  # this turn has a rare word of its name
    OFFERED = 4  # the turn before names it
    EARLIER = 5
    DONTCARE = 6  # proposed on every turn
    CARRIED = 7  # the state holds it, in this slot or another


class Spoken(NamedTuple):
    """An utterance in its place in the dialog."""

    text: Utterance
    turn: int
    who: str  # "u" or "s"


class Proposal(NamedTuple):
    pair: int
    reason: Reason
    spoken: Spoken
    mention: ValueMention | None
    features: list[str]


class Featuriser:
    """Follows one sub-dialog. It sees the words and never the state, so a corpus is featurised only once."""

    def __init__(self, inventory: Inventory, phrases: Phrasebook, base: BaseGraph, topic: str) -> None:
        self._inventory, self._phrases, self._topic = inventory, phrases, topic
        self._slots = {i: slot for i, slot in enumerate(inventory.slots) if slot.topic == topic}
        self._open: set[int] = set()  # the slots that this turn may fill
        self._past: list[Spoken] = []  # latest first
        self._domains: dict[str, int] = {}  # -> the turn that last named it
        self._nbest = NBestHistory(inventory)
        self._silence = Utterance("", (), (), base, inventory, topic)

    def step(self, turn: Turn, index: int, nbest: Sequence[Utterance]) -> tuple[Bag, list[Proposal]]:
        """The whole turn's bag, and its proposals. A turn that cannot change the frame has none."""
        ontology, now = self._inventory.ontology, Spoken(nbest[0], index, turn.speaker[0])
        if now.who == "u" and self._past and self._past[0].who == "u" and not ontology.both_speakers:
            self._past.insert(0, Spoken(self._silence, index, "s"))  # one's own turn asks and offers nothing
        domains = {slot.domain for slot in self._slots.values()}
        self._domains |= dict.fromkeys(now.text.names.keys() & domains, len(self._past))
        bag, proposals = {}, []
        if is_tracked(turn, ontology):
            self._nbest.add(turn, nbest)
            self._open = {i for i, slot in self._slots.items() if ontology.in_play(slot.name, turn.domains)}
            bag, about = self._turn_bag(now), self._slot_features(now.text)
            proposals = list(self._current(now, nbest))
            proposals += self._earlier(now.text, {p.pair for p in proposals if p.reason == Reason.SAID})
            proposals += self._dontcare(now, about)
            for pair, reason, _, _, features in proposals:
                kind = "said" if reason < Reason.OFFERED else reason.name
                features += [f"{kind} {name}" for name in about[self._inventory.slot_of[pair]]]
        self._past.insert(0, now)
        return bag, proposals

    def _mentioned(self, text: Utterance, is_best: bool) -> Iterator[tuple[int, Reason, ValueMention]]:
        inventory = self._inventory
        for mention, _, pair in text.found:
            if mention.named or is_best:
                yield pair, Reason.SAID if mention.named else Reason.IMPLIED, mention
        for start, end, phrase in spans(text.words):
            for pair in self._phrases.get(phrase, ()):
                if inventory.slot_of[pair] in self._slots:
                    yield pair, Reason.PHRASE, ValueMention(start, end, inventory.keys[pair])
        for position in text.loose_words():
            for pair in inventory.partial.get((self._topic, stem(text.words[position])), ()):
                yield pair, Reason.PARTIAL, ValueMention(position, position + 1, inventory.keys[pair])

    def _current(self, now: Spoken, nbest: Sequence[Utterance]) -> Iterator[Proposal]:
        """This turn's, each from the likeliest hypothesis that has it."""
        found: dict[tuple[int, Reason], dict[int, list[ValueMention]]] = defaultdict(dict)  # by rank
        for rank, text in enumerate(nbest):
            for pair, reason, mention in self._mentioned(text, rank == 0):
                if self._inventory.slot_of[pair] in self._open:
                    found[pair, reason].setdefault(rank, []).append(mention)
        for (pair, reason), mentions in found.items():
            rank, slot, key = min(mentions), int(self._inventory.slot_of[pair]), self._inventory.keys[pair]
            if reason != Reason.SAID and any(said <= rank for said in found.get((pair, Reason.SAID), ())):
                continue
            shared = self._nbest.pair_features(pair, rank, sum(self._nbest.latest[r][1] for r in mentions))
            shared.append(f"value {self._slots[slot].head} {key}")
            for age, past in enumerate(self._past[:_MEMORY]):
                if key in past.text.named.get(slot, ()):
                    shared.append(f"echoes {past.who} {min(age, 2)}")
            for mention in mentions[rank]:
                features = shared + self._how(nbest[rank], mention, slot, reason)
                yield Proposal(pair, reason, now._replace(text=nbest[rank]), mention, features)

    def _earlier(self, reply: Utterance, taken: set[int]) -> Iterator[Proposal]:
        """What the last turn named, and what the system did before that."""
        for age, past in enumerate(self._past[:_MEMORY]):
            if age and (past.who == "u" or self._inventory.ontology.both_speakers):
                continue
            for mention, slot, pair in [
                e for e in past.text.found if e[1] in self._open and e[2] not in taken
            ]:
                if mention.named and (age == 0 or mention.candidate) and not past.text.inside(mention):
                    features = [f"past {how}" for how in self._how(past.text, mention, slot, Reason.SAID)]
                    features += [f"age {age}", *(() if age else _reply(past.text, reply))]
                    yield Proposal(pair, Reason.EARLIER if age else Reason.OFFERED, past, mention, features)
                    taken.add(pair)

    def _dontcare(self, now: Spoken, about: dict[int, list[str]]) -> Iterator[Proposal]:
        text, last, signs = now.text, self._past[0].text if self._past else None, []
        naming = any(map(text.says_dontcare, text.names))
        if mass := sum(weight for other, weight in self._nbest.latest if other.dontcare.clauses):
            signs += [f"indifferent {mass > 0.1} {mass > 0.5}", f"indifferent naming={naming}"]
        if last and text.words[:1] in (["no"], ["nope"], ["not"]):
            signs.append(f"refuses preference={cues.asks_preference(last.tokens)}")
        for slot in self._open & self._inventory.dontcare.keys():
            head, mention = self._slots[slot].head, None
            features = [*signs, *(f"{sign} {name}" for sign in signs for name in about[slot])]
            if head in text.names:
                mention = ValueMention(*min(text.names[head], key=lambda s: text.dontcare.distance(s[0])), "")
                features.append(f"dontcare at {text.dontcare.distance(mention.start)}")
            elif naming:
                features += ["dontcare at another", f"dontcare at another, asked={'asked' in about[slot]}"]
            if "asked" in about[slot] and "filled" not in about[slot]:
                features += text.opening()
            if last and last.says_dontcare(head):
                features += ["dontcare before", f"dontcare before, reply {text.first}"]
            yield Proposal(self._inventory.dontcare[slot], Reason.DONTCARE, now, mention, features)

    def _how(self, text: Utterance, mention: ValueMention, slot: int, reason: Reason) -> list[str]:
        """How some words mention a value."""
        (start, end, key, candidate, _), (_, _, domain, head, _) = mention, self._slots[slot]
        features = [f"words {text.said(mention)} = {head} {key}"]
        if reason == Reason.PHRASE:
            features.append(f"phrase for {head} {key}")
        elif reason == Reason.PARTIAL:
            features.append(f"part {text.said(mention)}")
        else:
            features += _path_features(text, mention) if candidate else ["quantity"]
        if text.inside(mention):
            features += ["inside", f"inside {head}"]
        if (rivals := text.named.get(slot)) and rivals != [key]:
            place = {rivals[0]: "first", rivals[-1]: "last"}.get(key, "among")
            features += [f"{place} of several", f"one of {min(len(rivals), 3)} {reason.name}"]
        for since, until in text.names.get(head, ()):
            if abs(gap := since - end + 1 if since >= end else min(until - start - 1, 0)) <= 3:
                features.append(f"slot named at {gap}")
        if cues.slot_direction(head) and (way := cues.direction(text.tokens, start)):
            features.append(f"direction agrees {way == cues.slot_direction(head)}")
        gaps = [(abs(at - start), other) for other in self._domains for at, _ in text.names.get(other, ())]
        if domain and gaps:
            features.append(f"nearest domain {min(gaps)[1] == domain}")
        return features

    def _slot_features(self, text: Utterance) -> dict[int, list[str]]:
        """What this turn and the last have to do with each slot."""
        domains = defaultdict(set)
        for slot, keys in text.named.items():
            for key in keys:
                domains[key].add(self._slots[slot].domain)
        found, last = {}, self._past[0].text if self._past else self._silence
        for slot in self._open:
            _, _, domain, head, _ = self._slots[slot]
            sibling = domain and {domain} in domains.values()  # "Thai" gives away the restaurant
            facts = {"named": head in text.names, "filled": text.named.get(slot), "sibling filled": sibling}
            features = found[slot] = [name for name in facts if facts[name]]
            if offered := min(len(last.named.get(slot, ())), 2):
                features.append(f"offered {offered}")
            if head in last.names:
                late = last.tokens[last.names[head][-1][0]].clause >= last.tokens[-1].clause
                features += ["asked", f"asked with {min(len(last.names) - 1, 2)} more"]
                features.append(f"asked late={late} values={offered}")
            if domain in self._domains:
                features.append(f"domain latest={self._domains[domain] == max(self._domains.values())}")
                features.append(f"domain age {min(len(self._past) - self._domains[domain], 3)}")
        return found

    def _turn_bag(self, now: Spoken) -> dict[str, float]:
        bag: dict[str, float] = defaultdict(float)
        for text, weight in self._nbest.latest:
            for gram in (grams := dict.fromkeys(text.grams("now"))):
                bag[gram] += 1.5 * weight / (len(grams) + 4) ** 0.5
        past = [spoken.text for spoken in self._past[:3]]
        for age, text in enumerate(past):
            names = text.grams("last") if age == 0 else [f"before {word}" for word in text.masked]
            bag.update(dict.fromkeys(names, (1.0 if age == 0 else 0.5) / (len(names) + 4) ** 0.5))
        facts = [f"turn {min(len(self._past), 6)}", f"speaker {now.who}", *self._nbest.turn_features()]
        if len(past) > 2 and past[2].masked[:3] == past[0].masked[:3]:
            facts.append("asked again")
        if cues.is_correction(now.text.tokens):
            bag["correction"] = 1.0
        return bag | dict.fromkeys(facts, 0.5)


def proposal_bag(proposal: Proposal) -> Bag:
    """Its features, and its propagated score as soft steps, so that any change of λ or of an edge is felt."""
    bag = dict.fromkeys(proposal.features, 1.0)
    if proposal.mention and proposal.mention.candidate and not proposal.mention.named:
        score = proposal.mention.candidate.score
        bag |= {f"score under {level}": 1 / (1 + exp(50 * (score - level))) for level in _LEVELS}
    return bag


def _path_features(text: Utterance, mention: ValueMention) -> list[str]:
    """One feature a relation, so that training learns how far to trust each property."""
    (start, end, key, candidate, named), features = mention, []
    assert candidate is not None
    if named:
        return [f"by {' '.join(hop.relation for hop in candidate.path[:2])}", f"length {min(end - start, 3)}"]
    for other in text.mentions:
        if other.candidate and other.key != key and other.start < end and start < other.end:
            if other.end - other.start != end - start:
                features.append(f"overlaps a longer {other.end - other.start > end - start}")
            elif other.candidate.score > candidate.score and other.candidate.path[0].relation != "short for":
                features.append(f"behind a name {other.named}")
    # A runner-up, unless to a mere part of a name, is mostly wrong and would give its properties a bad name.
    if not any(name.startswith("behind") for name in features):
        features.append(f"leads {candidate.score >= 0.32} {candidate.score >= 0.38}")
        steps = (hop for hop in candidate.path if hop.relation not in SYNONYMS)
        features += [f"via {hop.relation}{' backward' * hop.backward}" for hop in steps]
    return features


def _reply(offer: Utterance, reply: Utterance) -> list[str]:
    """How a turn answers the one that offered a value."""
    ways = ["", f" to {offer.first} {offer.masked[-1]}", f" to question {offer.text.rstrip().endswith('?')}"]
    return [f"reply {reply.first}{way}" for way in ways]
