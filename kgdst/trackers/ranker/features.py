"""Each turn's candidates, and what is known about them, as bags of named features.

Almost no feature names a value. They say how it was mentioned, so what is learned of one holds for all.
"""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import groupby, pairwise
from math import log2
from typing import NamedTuple, TypeAlias

from kgdst.dialog import Turn
from kgdst.knowledge.base_graph import BaseGraph
from kgdst.knowledge.text import name_words, stem
from kgdst.trackers import cues
from kgdst.trackers.ranker.hearing import Heard, Hit, other_guesses
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.phrases import Phrasebook, spans

Bag: TypeAlias = Mapping[str, float]
TURN_BAG, EMPTY_BAG = 0, 1  # the first two of every step

_MEMORY = 5  # earlier turns whose values are still candidates
_WINDOW = 6
_PARTIAL_WORD = 4  # letters with which "leave" names the slot leaveat


class Source(IntEnum):
    """Why a pair is a candidate."""

    SAID = 0  # this turn names it
    IMPLIED = 1  # this turn names something that leads to it in the graph
    PHRASE = 2  # this turn has a phrase that went with it in training
    OFFERED = 3  # the turn before names it
    EARLIER = 4
    DONTCARE = 5  # a candidate on every turn
    CARRIED = 6  # the state holds it, in this slot or another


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


class SlotNames:
    """The words by which a speaker names a slot: its own, and the graph's, as "part of town" for area."""

    def __init__(self, inventory: Inventory, base: BaseGraph) -> None:
        self.by_word: dict[str, set[str]] = defaultdict(set)
        self.by_node: dict[str, set[str]] = defaultdict(set)
        for part in {part for slot in inventory.slots for part in (slot.qualifier, slot.head) if part}:
            for word in map(stem, name_words(part)):
                cuts = range(_PARTIAL_WORD, len(word) - 1)
                for piece in {word, *(word[:cut] for cut in cuts), *(word[-cut:] for cut in cuts)} - {"of"}:
                    self.by_word[piece].add(part)
            for name in base.lexicon.named(part):
                if name.relation != "short for":
                    self.by_node[name.node].add(part)

    def find(self, heard: Heard) -> dict[str, list[tuple[int, int]]]:
        found = defaultdict(list)
        for start, end, node in heard.concepts:
            for part in self.by_node.get(node, ()):
                found[part].append((start, end))
        for i, token in enumerate(heard.tokens):
            for part in self.by_word.get(stem(token.word), ()):
                if not any(start <= i < end for start, end in found[part]):
                    found[part].append((i, i + 1))
        return dict(found)


slot_names = lru_cache(maxsize=16)(SlotNames)


class _Text:
    """A heard text within one topic."""

    def __init__(self, heard: Heard, turn: int, speaker: str, describer: "Describer") -> None:
        self.heard, self.turn, self.speaker = heard, turn, speaker[0]
        self.words = [token.word for token in heard.tokens]
        self.names = describer.names.find(heard)
        self.found: list[tuple[Hit, int, int]] = []  # with each slot that takes it, and the pair
        self.direct: dict[int, list[str]] = defaultdict(list)  # slot -> the keys that are named outright
        self.masked = self.words[:]  # with each value's kind in place of its words
        inventory = describer.inventory
        for hit in sorted(heard.hits, key=lambda hit: hit.end - hit.start):
            takers = list(inventory.takers(describer.topic, hit.key, self.said(hit)))
            self.found += [(hit, slot, pair) for slot, pair in takers]
            if hit.route is None:
                self.masked[hit.start] = "<time>" if ":" in hit.key else "<number>"
            elif takers and hit.route.is_direct:
                kind = f"<{inventory.slots[takers[0][0]].head}>"
                self.masked[hit.start : hit.end] = [kind] * (hit.end - hit.start)
        self.found.sort(key=lambda entry: entry[0].start)
        self._spans = {hit[:2] for hit, _, _ in self.found if _is_direct(hit)}
        for hit, slot, _ in self.found:
            if _is_direct(hit) and not self.inside(hit) and hit.key not in self.direct[slot]:
                self.direct[slot].append(hit.key)
        self._contexts: dict[tuple[int, int], Bag] = {}

    def said(self, hit: Hit) -> str:
        return " ".join(self.words[hit.start : hit.end])

    def inside(self, hit: Hit) -> bool:
        """Whether a longer name of a value lies over it, as "north american" does over "north"."""
        return any(s <= hit.start and hit.end <= e and e - s > hit.end - hit.start for s, e in self._spans)

    def grams(self, prefix: str) -> list[str]:
        words = [word for word, _ in groupby(["^", *self.masked, "$"])]
        return [f"{prefix} {word}" for word in words[1:-1]] + [
            f"{prefix} {a} {b}" for a, b in pairwise(words)
        ]

    def context(self, start: int, end: int) -> Bag:
        if (start, end) not in self._contexts:
            self._contexts[start, end] = self._context(start, end)
        return self._contexts[start, end]

    def _context(self, start: int, end: int) -> Bag:
        tokens, who = self.heard.tokens, self.speaker
        left = [*self.masked[max(start - _WINDOW, 0) : start][::-1], "^", "^", "^"]
        right = [*self.masked[end : end + _WINDOW], "$", "$"]
        bag = {f"{who}< {word}": 0.4 for word in left[:-3]} | {f"{who}> {word}": 0.4 for word in right[:-2]}
        clause = [
            word for word, t in zip(self.masked, tokens, strict=True) if t.clause == tokens[start].clause
        ]
        bag |= {f"{who}~ {word}": 0.3 for word in clause[: 4 * _WINDOW]}
        mark = next((mark for mark in self.heard.text[tokens[start].start :] if mark in ".?!"), "")
        near = [
            f"{who}-1 {left[0]}",
            f"{who}-2 {left[1]}",
            f"{who}-21 {left[1]} {left[0]}",
            f"{who}-321 {left[2]} {left[1]} {left[0]}",
            f"{who}+1 {right[0]}",
            f"{who}+2 {right[1]}",
            f"{who}+12 {right[0]} {right[1]}",
            f"{who} mark {mark}",
        ]
        if cues.is_negated(tokens, start):
            near.append(f"{who} negated")
        if cues.follows_any(tokens[max(start - 3, 0) : start], 3):
            near.append(f"{who} after any")
        if cues.is_indifferent([token for token in tokens if token.clause == tokens[start].clause]):
            near.append(f"{who} indifferent clause")
        return bag | dict.fromkeys(near, 1.0)


class Describer:
    """Follows one sub-dialog. It sees the words alone, never the state, so a corpus is described only once."""

    def __init__(self, inventory: Inventory, names: SlotNames, phrases: Phrasebook, topic: str) -> None:
        self.inventory, self.names, self.topic, self._phrases = inventory, names, topic, phrases
        self._past: deque[_Text] = deque(maxlen=_MEMORY)  # latest first
        self._qualifiers: dict[str, int] = {}  # -> the turn that last named it
        self._turns = 0

    def overhear(self, turn: Turn, index: int, heard: Heard) -> None:
        """Take in a turn that cannot change the frame."""
        self._remember(_Text(heard, index, turn.speaker, self))

    def describe(self, turn: Turn, index: int, heard: Sequence[Heard]) -> Step:
        """`heard` is the turn's text, then the recogniser's other guesses."""
        texts = [_Text(one, index, turn.speaker, self) for one in heard]
        others = [probability for _, probability in other_guesses(turn)]
        weights = [dict(turn.hypotheses).get(turn.text, 1.0), *others]
        self._note_qualifiers(texts[0])
        step = Step([self._turn_bag(texts, weights), {}], [])
        slots = {slot: self._slot_features(slot, texts[0]) for slot in self.inventory.topic_slots[self.topic]}
        contexts: dict[int, int] = {}

        def add(pair: int, source: Source, text: _Text, hit: Hit | None, features: list[str]) -> None:
            context = EMPTY_BAG
            if hit is not None:
                bag = text.context(hit.start, hit.end)
                context = contexts.setdefault(id(bag), len(step.bags))
                if context == len(step.bags):
                    step.bags.append(bag)
            kind = "said" if source <= Source.PHRASE else source.name
            features = features + [f"{kind} {name}" for name in slots[self.inventory.slot_of[pair]]]
            origin = Origin(text.turn, text.heard, hit) if hit else None
            step.candidates.append(Candidate(pair, source, context, len(step.bags), origin))
            step.bags.append(dict.fromkeys(features, 1.0))

        current = self._current(texts, weights)
        for pair, source, text, hit, features in current:
            add(pair, source, text, hit, features)
        taken = {pair for pair, source, *_ in current if source == Source.SAID}
        for age, text in enumerate(self._past):
            fresh = [entry for entry in text.found if entry[2] not in taken and _is_direct(entry[0])]
            if age == 0 or (text.speaker == "s" and not self.inventory.ontology.both_speakers):
                for hit, slot, pair in fresh:
                    if (age == 0 or hit.route) and not text.inside(hit):
                        features = [f"age {age}", *(f"past {name}" for name in self._how(text, hit, slot))]
                        add(pair, Source.EARLIER if age else Source.OFFERED, text, hit, features)
                        taken.add(pair)
        indifferent = self._indifference(texts, weights)
        for slot in slots:
            if slot in self.inventory.dontcare:
                named = texts[0].names.get(self.inventory.slots[slot].head)
                naming = Hit(*named[-1], "") if named else None
                features = [*indifferent, *(f"{cue} {name}" for cue in indifferent for name in slots[slot])]
                add(self.inventory.dontcare[slot], Source.DONTCARE, texts[0], naming, features)
        self._remember(texts[0])
        return step

    def _current(
        self, texts: Sequence[_Text], weights: Sequence[float]
    ) -> list[tuple[int, Source, _Text, Hit, list[str]]]:
        """This turn's candidates, each from the likeliest guess that has it."""
        first: dict[tuple[int, Source], tuple[int, list[Hit]]] = {}
        mass: dict[tuple[int, Source], float] = defaultdict(float)
        for rank, text in enumerate(texts):
            found: dict[tuple[int, Source], list[Hit]] = defaultdict(list)
            for hit, _, pair in text.found:
                found[pair, Source.SAID if _is_direct(hit) else Source.IMPLIED].append(hit)
            for start, end, phrase in spans(text.heard.tokens):
                for pair in self._phrases.get(phrase, ()):
                    if self.inventory.slots[self.inventory.slot_of[pair]].topic == self.topic:
                        found[pair, Source.PHRASE].append(Hit(start, end, self.inventory.keys[pair]))
            for option, hits in found.items():
                first.setdefault(option, (rank, hits))
                mass[option] += weights[rank]
        current = []
        for (pair, source), (rank, hits) in first.items():
            if source != Source.SAID and first.get((pair, Source.SAID), (len(texts),))[0] <= rank:
                continue
            slot, text = int(self.inventory.slot_of[pair]), texts[rank]
            shared = []
            if len(texts) > 1:
                shared += [f"guess {min(rank, 4)}", f"mass {_level(mass[pair, source])}"]
                shared += [f"mass over {i}" for i in (0.03, 0.1, 0.3, 0.6, 0.9) if mass[pair, source] > i]
            for age, past in enumerate(self._past):
                if hits[0].key in past.direct.get(slot, ()):
                    shared.append(f"echoes {past.speaker} {min(age, 2)}")
            for hit in hits:
                current.append((pair, source, text, hit, shared + self._how(text, hit, slot, source)))
        return current

    def _how(self, text: _Text, hit: Hit, slot: int, source: Source = Source.SAID) -> list[str]:
        """How some words name a value."""
        said, about = text.said(hit), self.inventory.slots[slot]
        features = [f"words {said} = {about.head} {hit.key}"]
        if source == Source.PHRASE:
            features.append(f"phrase for {about.head} {hit.key}")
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
        if way := cues.slot_direction(about.head):
            if said_way := cues.direction(text.heard.tokens, hit.start):
                features.append(f"direction agrees {way == said_way}")
        return features

    def _slot_features(self, slot: int, text: _Text) -> list[str]:
        """What this turn and the last have to do with a slot."""
        about, features = self.inventory.slots[slot], []
        if about.head in text.names:
            features.append("named")
        if text.direct.get(slot):
            features.append("filled")
        if self._past:
            last = self._past[0]
            if about.head in last.names:
                late = last.heard.tokens[last.names[about.head][-1][0]].clause >= last.heard.tokens[-1].clause
                features.append(f"asked late={late} values={min(len(last.direct.get(slot, ())), 2)}")
                features.append("asked")
            if last.direct.get(slot):
                features.append(f"offered {min(len(last.direct[slot]), 2)}")
        if about.qualifier in self._qualifiers:
            when = self._qualifiers[about.qualifier]
            features.append(f"qualifier latest={when == max(self._qualifiers.values())}")
            features.append(f"qualifier age {min(self._turns - when, 3)}")
        return features

    def _turn_bag(self, texts: Sequence[_Text], weights: Sequence[float]) -> Bag:
        bag: dict[str, float] = defaultdict(float)
        for text, weight in zip(texts, weights, strict=True):
            grams = dict.fromkeys(text.grams("now"))
            for gram in grams:
                bag[gram] += 1.5 * weight / (len(grams) + 4) ** 0.5
        for age, text in enumerate(list(self._past)[:3]):
            names = text.grams("last") if age == 0 else [f"before {word}" for word in text.masked]
            bag.update(dict.fromkeys(names, (1.0 if age == 0 else 0.5) / (len(names) + 4) ** 0.5))
        bag[f"turn {min(self._turns, 6)}"] = bag[f"speaker {texts[0].speaker}"] = 0.5
        if cues.is_correction(texts[0].heard.tokens):
            bag["correction"] = 1.0
        return bag

    def _indifference(self, texts: Sequence[_Text], weights: Sequence[float]) -> list[str]:
        mass = sum(
            w for text, w in zip(texts, weights, strict=True) if cues.is_indifferent(text.heard.tokens)
        )
        if not mass:
            return []
        heads = {self.inventory.slots[slot].head for slot in self.inventory.topic_slots[self.topic]}
        naming = "naming" if heads & texts[0].names.keys() else "bare"
        return [f"indifferent {mass > 0.1} {mass > 0.5}", f"indifferent {naming}"]

    def _note_qualifiers(self, text: _Text) -> None:
        for slot in self.inventory.topic_slots[self.topic]:
            if (qualifier := self.inventory.slots[slot].qualifier) in text.names:
                self._qualifiers[qualifier] = self._turns

    def _remember(self, text: _Text) -> None:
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
    features = [f"via {link.relation}{' backward' * link.backward}" for link in route.links]
    features += [f"weaker than {level}" for level in (0.5, 0.35, 0.25, 0.15, 0.08) if route.strength < level]
    for other in heard.hits:
        if other.route and other.key != hit.key and other.start < hit.end and hit.start < other.end:
            if other.end - other.start != hit.end - hit.start:
                features.append(f"overlaps a longer {other.end - other.start > hit.end - hit.start}")
            elif other.route.is_direct:
                features.append("names another")
            elif (other.route.strength, other.route.total) > (route.strength, route.total):
                features.append("implies another more")
    return features


def _is_direct(hit: Hit) -> bool:
    return hit.route is None or hit.route.is_direct


def _level(probability: float) -> int:
    return min(int(-log2(max(probability, 1e-6))), 7)
