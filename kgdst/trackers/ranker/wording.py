"""One text as the features see it: the slots that it names, and the words around each value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import TypeAlias

from kgdst.linking.base_graph import BaseGraph, starter_graph
from kgdst.linking.text import name_words, stem
from kgdst.trackers import cues
from kgdst.trackers.ranker.hearing import Heard, Hit
from kgdst.trackers.ranker.inventory import Inventory

Bag: TypeAlias = Mapping[str, float]

_WINDOW = 6
_ONE_QUESTION = (
    "area location where anywhere wherever",
    "price priced cost spend",
    "time when anytime whenever",
)
_PARTIAL_WORD = 4  # letters with which "leave" names the slot leaveat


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
            kinds = [name for name in starter_graph()[1] if name.text.endswith(f" of {part.lower()}")]
            for name in [*base.lexicon.named(part), *kinds]:  # a cuisine is a "type of food"
                if name.relation != "short for":
                    self.by_node[name.node].add(part)
        for words in (list(map(stem, group.split())) for group in _ONE_QUESTION):
            parts = {part for word in words for part in self.by_word[word]}
            for word in words:
                self.by_word[word] |= parts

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


class Wording:
    """A heard text within one topic."""

    def __init__(
        self, heard: Heard, turn: int, speaker: str, topic: str, inventory: Inventory, names: SlotNames
    ) -> None:
        self.heard, self.turn, self.speaker = heard, turn, speaker[0]
        self.words = [token.word for token in heard.tokens]
        self.names = names.find(heard)
        self.found: list[tuple[Hit, int, int]] = []  # with each slot that takes it, and the pair
        self.direct: dict[int, list[str]] = defaultdict(list)  # slot -> the keys that are named outright
        self.masked = self.words[:]  # with each value's kind in place of its words
        for hit in sorted(heard.hits, key=lambda hit: hit.end - hit.start):
            takers = list(inventory.takers(topic, hit.key, self.said(hit)))
            self.found += [(hit, slot, pair) for slot, pair in takers]
            if hit.route is None:
                self.masked[hit.start] = "<time>" if ":" in hit.key else "<number>"
            elif takers and hit.route.is_direct:
                kind = f"<{inventory.slots[takers[0][0]].head}>"
                self.masked[hit.start : hit.end] = [kind] * (hit.end - hit.start)
        self.found.sort(key=lambda entry: entry[0].start)
        self._spans = {hit[:2] for hit, _, _ in self.found if hit.is_direct}
        for hit, slot, _ in self.found:
            if hit.is_direct and not self.inside(hit) and hit.key not in self.direct[slot]:
                self.direct[slot].append(hit.key)
        self._contexts: dict[tuple[int, int], Bag] = {}

    @cached_property
    def _clauses(self) -> dict[int, slice]:
        starts: dict[int, int] = {}
        return {
            t.clause: slice(starts.setdefault(t.clause, i), i + 1) for i, t in enumerate(self.heard.tokens)
        }

    @cached_property
    def indifferent(self) -> dict[int, slice]:
        """The clauses that wave something away."""
        return {n: span for n, span in self._clauses.items() if cues.is_indifferent(self.heard.tokens[span])}

    @property
    def first(self) -> str:
        return self.masked[0] if self.masked else "$"

    @cached_property
    def opening(self) -> list[str]:
        """How it starts, which is where a question is answered."""
        first = [*self.masked[next(iter(self._clauses.values()), slice(0))][:_WINDOW], "$"]
        return [
            f"opens {first[0]}",
            *(f"answer {w}" for w in first),
            *(f"answer {a} {b}" for a, b in pairwise(first)),
        ]

    def distance_to_waving(self, span: tuple[int, int]) -> int:
        """In clauses, up to 2, from one that waves something away. "Any area" does so itself."""
        tokens = self.heard.tokens
        if cues.follows_any(tokens[max(span[0] - 3, 0) : span[0]], 3):
            return 0
        return min([2, *(abs(clause - tokens[span[0]].clause) for clause in self.indifferent)])

    def waves_away(self, part: str) -> bool:
        return any(self.distance_to_waving(span) == 0 for span in self.names.get(part, ()))

    def nearest_name(self, parts: Iterable[str], position: int) -> str | None:
        gaps = [(abs(start - position), part) for part in parts for start, _ in self.names.get(part, ())]
        return min(gaps)[1] if gaps else None

    def loose_words(self) -> list[int]:
        """The places of the words that are in no name of a value or a slot."""
        spans = [*self._spans, *(span for spans in self.names.values() for span in spans)]
        covered = {position for span in spans for position in range(*span)}
        return [i for i, token in enumerate(self.heard.tokens) if not token.stop and i not in covered]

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
        clause = self._clauses[tokens[start].clause]
        bag |= {f"{who}~ {word}": 0.3 for word in self.masked[clause][: 4 * _WINDOW]}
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
        if tokens[start].clause in self.indifferent:
            near.append(f"{who} indifferent clause")
        return bag | dict.fromkeys(near, 1.0)
