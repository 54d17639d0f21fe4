"""Each turn's candidates, and what is known about them, as bags of named features.

Almost no feature names a value. They say how it was mentioned, so what is learned of one holds for all.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from kgdst.dialog import Turn
from kgdst.trackers import cues
from kgdst.trackers.ranker.guesses import Guesses, guess_weights
from kgdst.trackers.ranker.hearing import Heard, Hit
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.paths import SYNONYMS
from kgdst.trackers.ranker.phrases import Phrasebook, spans
from kgdst.trackers.ranker.wording import Bag, SlotNames, Wording

TURN_BAG, EMPTY_BAG = 0, 1  # the first two of every step

_MEMORY = 5  # earlier turns whose values are still candidates


class Source(IntEnum):
    """Why a pair is a candidate."""

    SAID = 0  # this turn names it
    IMPLIED = 1  # this turn names something that leads to it in the graph
    PHRASE = 2  # this turn has a phrase that went with it in training
    PARTIAL = 3  # this turn has a rare word of its name
    OFFERED = 4  # the turn before names it
    EARLIER = 5
    DONTCARE = 6  # a candidate on every turn
    CARRIED = 7  # the state holds it, in this slot or another


class Origin(NamedTuple):
    """The words behind a candidate."""

    turn: int
    heard: Heard
    hit: Hit


class Candidate(NamedTuple):
    pair: int
    source: Source
    context: int  # the bag of the words around it
    own: int  # the bag of everything else
    origin: Origin | None


class Step(NamedTuple):
    bags: list[Bag]
    candidates: list[Candidate]


class Describer:
    """Follows one sub-dialog. It sees the words and never the state, so a corpus is described only once."""

    def __init__(self, inventory: Inventory, names: SlotNames, phrases: Phrasebook, topic: str) -> None:
        self.inventory, self.names, self.topic, self._phrases = inventory, names, topic, phrases
        self._past: deque[Wording] = deque(maxlen=_MEMORY)  # latest first
        self._qualifiers: dict[str, int] = {}  # -> the turn that last named it
        self._guesses = Guesses(inventory)
        self._turns = 0

    def overhear(self, turn: Turn, index: int, heard: Heard) -> None:
        """Take in a turn that cannot change the frame."""
        self._remember(self._wording(heard, turn, index))

    def describe(self, turn: Turn, index: int, heard: Sequence[Heard]) -> Step:
        """`heard` is the turn's text, then the recogniser's other guesses."""
        if self._past and self._past[0].speaker == "u" and not self.inventory.ontology.both_speakers:
            # A user's own last turn asks and offers nothing.
            self.overhear(Turn("", "system"), index, Heard("", (), (), ()))
        texts = [self._wording(one, turn, index) for one in heard]
        weights = guess_weights(turn)
        self._guesses.listen(weights, [{pair for hit, _, pair in t.found if hit.is_direct} for t in texts])
        self._note_qualifiers(texts[0])
        step = Step([self._turn_bag(texts, weights), {}], [])
        sure = self._sure_qualifiers(texts[0])
        slots = {
            slot: self._slot_features(slot, texts[0], sure) for slot in self.inventory.topic_slots[self.topic]
        }
        contexts: dict[int, int] = {}

        def add(pair: int, source: Source, text: Wording, hit: Hit | None, features: list[str]) -> None:
            context = EMPTY_BAG
            if hit is not None:
                bag = text.context(hit.start, hit.end)
                context = contexts.setdefault(id(bag), len(step.bags))
                if context == len(step.bags):
                    step.bags.append(bag)
            kind = "said" if source < Source.OFFERED else source.name
            features = features + [f"{kind} {name}" for name in slots[self.inventory.slot_of[pair]]]
            origin = Origin(text.turn, text.heard, hit) if hit else None
            step.candidates.append(Candidate(pair, source, context, len(step.bags), origin))
            step.bags.append(dict.fromkeys(features, 1.0))

        current = self._current(texts, weights)
        for pair, source, text, hit, features in current:
            add(pair, source, text, hit, features)
        taken = {pair for pair, source, *_ in current if source == Source.SAID}
        for age, text in enumerate(self._past):
            fresh = [entry for entry in text.found if entry[2] not in taken and entry[0].is_direct]
            if age == 0 or (text.speaker == "s" and not self.inventory.ontology.both_speakers):
                for hit, slot, pair in fresh:
                    if (age == 0 or hit.route) and not text.inside(hit):
                        features = [f"age {age}", *(f"past {name}" for name in self._how(text, hit, slot))]
                        features += _reply(text, texts[0]) if age == 0 else []
                        add(pair, Source.EARLIER if age else Source.OFFERED, text, hit, features)
                        taken.add(pair)
        waving = self._indifference(texts, weights)
        for slot in slots.keys() & self.inventory.dontcare.keys():
            head = self.inventory.slots[slot].head
            named = texts[0].names.get(head)
            naming = Hit(*min(named, key=texts[0].distance_to_waving), "") if named else None
            features = self._waiving(texts[0], naming, slots[slot], waving)
            if self._past and self._past[0].waves_away(head):
                features += ["waved before", f"waved before, reply {texts[0].first}"]
            add(self.inventory.dontcare[slot], Source.DONTCARE, texts[0], naming, features)
        self._remember(texts[0])
        return step

    def _current(
        self, texts: Sequence[Wording], weights: Sequence[float]
    ) -> list[tuple[int, Source, Wording, Hit, list[str]]]:
        """This turn's candidates, each from the likeliest guess that has it."""
        first: dict[tuple[int, Source], tuple[int, list[Hit]]] = {}
        mass: dict[tuple[int, Source], float] = defaultdict(float)
        for rank, text in enumerate(texts):
            found: dict[tuple[int, Source], list[Hit]] = defaultdict(list)
            for hit, _, pair in text.found:
                found[pair, Source.SAID if hit.is_direct else Source.IMPLIED].append(hit)
            for start, end, phrase in spans(text.heard.tokens):
                for pair in self._phrases.get(phrase, ()):
                    if self.inventory.slots[self.inventory.slot_of[pair]].topic == self.topic:
                        found[pair, Source.PHRASE].append(Hit(start, end, self.inventory.keys[pair]))
            for position in text.loose_words():
                for pair in self.inventory.named_in_part(self.topic, text.words[position]):
                    found[pair, Source.PARTIAL].append(Hit(position, position + 1, self.inventory.keys[pair]))
            for option, hits in found.items():
                first.setdefault(option, (rank, hits))
                mass[option] += weights[rank]
        current = []
        for (pair, source), (rank, hits) in first.items():
            if source != Source.SAID and first.get((pair, Source.SAID), (len(texts),))[0] <= rank:
                continue
            slot, text = int(self.inventory.slot_of[pair]), texts[rank]
            shared = self._guesses.of_pair(pair, rank, mass[pair, source])
            shared.append(f"value {self.inventory.slots[slot].head} {hits[0].key}")
            for age, past in enumerate(self._past):
                if hits[0].key in past.direct.get(slot, ()):
                    shared.append(f"echoes {past.speaker} {min(age, 2)}")
            for hit in hits:
                current.append((pair, source, text, hit, shared + self._how(text, hit, slot, source)))
        return current

    def _how(self, text: Wording, hit: Hit, slot: int, source: Source = Source.SAID) -> list[str]:
        """How some words name a value."""
        said, about = text.said(hit), self.inventory.slots[slot]
        features = [f"words {said} = {about.head} {hit.key}"]
        if source == Source.PHRASE:
            features.append(f"phrase for {about.head} {hit.key}")
        elif source == Source.PARTIAL:
            features.append(f"part {said}")
        elif hit.route is None:
            features.append("quantity")
        else:
            features += _route_features(text.heard, hit)
        if text.inside(hit):
            features += ["inside", f"inside {about.head}"]
        rivals = text.direct.get(slot, [])
        if rivals and rivals != [hit.key]:
            place = {rivals[0]: "first", rivals[-1]: "last"}.get(hit.key, "among")
            features += [f"{place} of several", f"one of {min(len(rivals), 3)} {source.name}"]
        for start, end in text.names.get(about.head, ()):
            if -3 <= (gap := start - hit.end + 1 if start >= hit.end else min(end - hit.start - 1, 0)) <= 3:
                features.append(f"slot named at {gap}")
        if about.way and (way := cues.direction(text.heard.tokens, hit.start)):
            features.append(f"direction agrees {way == about.way}")
        if about.qualifier and (near := text.nearest_name(self._qualifiers, hit.start)):
            features.append(f"nearest qualifier {near == about.qualifier}")
        return features

    def _slot_features(self, slot: int, text: Wording, sure: Collection[str]) -> list[str]:
        """What this turn and the last have to do with a slot."""
        about, features = self.inventory.slots[slot], []
        if about.head in text.names:
            features.append("named")
        if text.direct.get(slot):
            features.append("filled")
        if about.qualifier in sure:
            features.append("sibling filled")
        if self._past:
            last = self._past[0]
            if about.head in last.names:
                late = last.heard.tokens[last.names[about.head][-1][0]].clause >= last.heard.tokens[-1].clause
                features.append(f"asked late={late} values={min(len(last.direct.get(slot, ())), 2)}")
                features += ["asked", f"asked with {min(len(last.names) - 1, 2)} more"]
            if last.direct.get(slot):
                features.append(f"offered {min(len(last.direct[slot]), 2)}")
        if about.qualifier in self._qualifiers:
            when = self._qualifiers[about.qualifier]
            features.append(f"qualifier latest={when == max(self._qualifiers.values())}")
            features.append(f"qualifier age {min(self._turns - when, 3)}")
        return features

    def _turn_bag(self, texts: Sequence[Wording], weights: Sequence[float]) -> Bag:
        bag: dict[str, float] = defaultdict(float)
        for text, weight in zip(texts, weights, strict=True):
            grams = dict.fromkeys(text.grams("now"))
            for gram in grams:
                bag[gram] += 1.5 * weight / (len(grams) + 4) ** 0.5
        for age, text in enumerate(list(self._past)[:3]):
            names = text.grams("last") if age == 0 else [f"before {word}" for word in text.masked]
            bag.update(dict.fromkeys(names, (1.0 if age == 0 else 0.5) / (len(names) + 4) ** 0.5))
        facts = [f"turn {min(self._turns, 6)}", f"speaker {texts[0].speaker}", *self._guesses.of_turn()]
        if len(self._past) > 2 and self._past[2].masked[:3] == self._past[0].masked[:3]:
            facts.append("asked again")
        bag.update(dict.fromkeys(facts, 0.5))
        if cues.is_correction(texts[0].heard.tokens):
            bag["correction"] = 1.0
        return bag

    def _indifference(self, texts: Sequence[Wording], weights: Sequence[float]) -> list[str]:
        """The signs that this turn waves some slot away."""
        text, signs = texts[0], []
        if mass := sum(weight for guess, weight in zip(texts, weights, strict=True) if guess.indifferent):
            naming = any(map(text.waves_away, text.names))
            signs += [f"indifferent {mass > 0.1} {mass > 0.5}", f"indifferent naming={naming}"]
        if text.words[:1] in (["no"], ["nope"], ["not"]) and self._past:
            signs.append(f"refuses preference={cues.asks_preference(self._past[0].heard.tokens)}")
        return signs

    def _waiving(self, text: Wording, naming: Hit | None, about: list[str], signs: list[str]) -> list[str]:
        """For and against `dontcare` in one slot."""
        features = [*signs, *(f"{sign} {name}" for sign in signs for name in about)]
        if naming:
            features.append(f"waved at {text.distance_to_waving(naming[:2])}")
        elif any(map(text.waves_away, text.names)):
            features += ["waved at another", f"waved at another, asked={'asked' in about}"]
        if "asked" in about and "filled" not in about:
            features += text.opening
        return features

    def _wording(self, heard: Heard, turn: Turn, index: int) -> Wording:
        return Wording(heard, index, turn.speaker, self.topic, self.inventory, self.names)

    def _sure_qualifiers(self, text: Wording) -> set[str]:
        """Those that a value gives away, as "Thai" does restaurant."""
        takers = defaultdict(set)
        for hit, slot, _ in text.found:
            if hit.is_direct and not text.inside(hit):
                takers[hit.key].add(self.inventory.slots[slot].qualifier)
        return {qualifier for found in takers.values() if len(found) == 1 for qualifier in found if qualifier}

    def _note_qualifiers(self, text: Wording) -> None:
        for slot in self.inventory.topic_slots[self.topic]:
            if (qualifier := self.inventory.slots[slot].qualifier) in text.names:
                self._qualifiers[qualifier] = self._turns

    def _remember(self, text: Wording) -> None:
        self._note_qualifiers(text)
        self._past.appendleft(text)
        self._turns += 1


def _route_features(heard: Heard, hit: Hit) -> list[str]:
    """One feature a relation, so that a path's score is made of a learned weight for each property on it."""
    route = hit.route
    assert route is not None
    if route.is_direct:
        return [
            f"by {' '.join(link.relation for link in route.links[:2])}",
            f"length {min(hit.end - hit.start, 3)}",
        ]
    features = [f"weaker than {level}" for level in (0.5, 0.35, 0.25, 0.15, 0.08) if route.strength < level]
    leads = True
    for other in heard.hits:
        if other.route and other.key != hit.key and other.start < hit.end and hit.start < other.end:
            if other.end - other.start != hit.end - hit.start:
                features.append(f"overlaps a longer {other.end - other.start > hit.end - hit.start}")
            elif (other.route.strength, other.route.total) > (route.strength, route.total):
                features.append(f"behind a name {other.route.is_direct}")
                leads = False
    if leads:  # a runner-up is mostly wrong whatever its path, and would give its properties a bad name
        features.append(f"leads {route.strength >= 0.25} {route.strength >= 0.5}")
        steps = (link for link in route.links if link.relation not in SYNONYMS)
        features += [f"via {link.relation}{' backward' * link.backward}" for link in steps]
    return features


def _reply(offer: Wording, reply: Wording) -> list[str]:
    """How a turn answers the one that offered a value."""
    asks = offer.heard.text.rstrip().endswith("?")
    ways = ["", f" to {offer.first} {offer.masked[-1]}", f" to question {asks}"]
    return [f"reply {reply.first}{way}" for way in ways]
