"""One text as the features see it: the values and slots that it mentions, and the words around them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple, TypeAlias

from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.linker import Linker
from kgdst.linking.text import Token, overlapping
from kgdst.quantities import find_quantities
from kgdst.trackers import cues
from kgdst.trackers.candidates import Candidate
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.slots import name_slots

Bag: TypeAlias = Mapping[str, float]

_WINDOW = 6


class ValueMention(NamedTuple):
    """Some tokens, and a value that they may mean."""

    start: int
    end: int
    key: str
    candidate: Candidate | None = None  # a number, a time or a learned phrase needs no graph
    named: bool = True  # else only implied


class Utterance:
    def __init__(
        self,
        text: str,
        tokens: Sequence[Token],
        candidates: Iterable[Candidate],
        base: BaseGraph,
        inventory: Inventory,
        topic: str,
    ) -> None:
        self.text, self.tokens, self.words = text, tokens, [token.word for token in tokens]
        self.names, self.dontcare = name_slots(text, tokens, base, inventory.ontology), cues.Dontcare(tokens)
        mentions = {mention[:3]: mention for mention in _quantities(text, tokens)}
        counted = {i for start, end, _ in mentions if end - start > 1 for i in range(start, end)}
        for found in (found for found in candidates if found.value in inventory.key_of):
            place = found.mention.start, found.mention.end, inventory.key_of[found.value]
            if not counted.issuperset(range(*place[:2])):  # "5 pm" is not 5
                mentions.setdefault(place, ValueMention(*place, found, found.is_named))
        self.mentions = [mentions[place] for place in sorted(mentions)]
        self.found: list[tuple[ValueMention, int, int]] = []  # with each slot that takes it, and the pair
        self.masked = self.words[:]  # with each value's kind in place of its words
        for mention in sorted(self.mentions, key=lambda mention: mention.end - mention.start):
            takers = inventory.takers(topic, mention.key, self.said(mention))
            self.found += [(mention, slot, pair) for slot, pair in takers.items()]
            if mention.candidate is None:
                self.masked[mention.start] = "<time>" if ":" in mention.key else "<number>"
            elif takers and mention.named:
                kind = f"<{inventory.slots[min(takers)].head}>"
                self.masked[mention.start : mention.end] = [kind] * (mention.end - mention.start)
        self.found.sort(key=lambda entry: entry[0].start)
        self.spans = {mention[:2] for mention, _, _ in self.found if mention.named}
        self.named: dict[int, list[str]] = defaultdict(list)  # slot -> the keys that are named outright
        for mention, slot, _ in self.found:
            if mention.named and not self.inside(mention) and mention.key not in self.named[slot]:
                self.named[slot].append(mention.key)
        self.first = self.masked[0] if self.masked else "$"

    def said(self, mention: ValueMention) -> str:
        return " ".join(self.words[mention.start : mention.end])

    def inside(self, mention: ValueMention) -> bool:
        """Whether a longer name of a value lies over it, as "4 Seasons" does over 4."""
        return any(start <= mention.start and mention.end <= end for start, end in self.spans - {mention[:2]})

    def says_dontcare(self, head: str) -> bool:
        return any(self.dontcare.distance(start) == 0 for start, _ in self.names.get(head, ()))

    def loose_words(self) -> list[int]:
        """The places of the words that are in no name of a value or a slot."""
        spans = [*self.spans, *(span for spans in self.names.values() for span in spans)]
        covered = {position for span in spans for position in range(*span)}
        return [i for i, token in enumerate(self.tokens) if not token.stop and i not in covered]

    def clause(self, position: int) -> list[str]:
        """The masked words of the clause that a token is in."""
        return [self.masked[i] for i, t in enumerate(self.tokens) if t.clause == self.tokens[position].clause]

    def grams(self, prefix: str) -> list[str]:
        words = [word for word, _ in groupby(["^", *self.masked, "$"])]
        return [f"{prefix} {gram}" for gram in [*words[1:-1], *map(" ".join, pairwise(words))]]

    def opening(self) -> list[str]:
        """How it starts, which is where a question is answered."""
        words = [*self.clause(0)[:_WINDOW], "$"]
        grams = [*words, *map(" ".join, pairwise(words))]
        return [f"opens {words[0]}", *(f"answer {gram}" for gram in grams)]

    def context(self, start: int, end: int, who: str) -> Bag:
        """The words around a mention. `who` is the speaker's initial."""
        left = [*self.masked[max(start - _WINDOW, 0) : start][::-1], "^", "^", "^"]
        right = [*self.masked[end : end + _WINDOW], "$", "$"]
        bag = {f"{who}< {word}": 0.4 for word in left[:-3]} | {f"{who}> {word}": 0.4 for word in right[:-2]}
        bag |= {f"{who}~ {word}": 0.3 for word in self.clause(start)[: 4 * _WINDOW]}
        mark = next((mark for mark in self.text[self.tokens[start].start :] if mark in ".?!"), "")
        near = [f"-1 {left[0]}", f"-2 {left[1]}", f"-21 {left[1]} {left[0]}", f" mark {mark}"]
        near += [f"+1 {right[0]}", f"+2 {right[1]}", f"+12 {right[0]} {right[1]}"]
        near.append(f"-321 {left[2]} {left[1]} {left[0]}")
        if cues.is_negated(self.tokens, start):
            near.append(" negated")
        if self.tokens[start].clause in self.dontcare.clauses:
            near.append(" indifferent clause")
        return bag | {who + name: 1.0 for name in near}


def local_linker(linker: Linker) -> Linker:
    """For other hypotheses and untracked turns. Only what they name counts, so they are not looked up."""
    local = copy(linker)
    local.edits = replace(linker.edits, graph=False)  # it keeps the base graph that it has
    return local


def _quantities(text: str, tokens: Sequence[Token]) -> Iterator[ValueMention]:
    for start, end, kind, value, sure in find_quantities(text):
        said = overlapping(tokens, start, end)
        if said and value and sure and kind != "date":
            yield ValueMention(said[0], said[-1] + 1, value)
