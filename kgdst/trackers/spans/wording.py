"""How a turn puts each of its spans, and how near it comes to naming a slot there.

A feature with a colon in it holds a word. Training drops those at times, as new words will be unknown.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import TypeAlias

from kgdst.dialog import Turn
from kgdst.linking.text import Token, root
from kgdst.trackers import cues
from kgdst.trackers.slot_choice import SlotChooser
from kgdst.trackers.spans.profiles import SlotProfile
from kgdst.trackers.spans.proposals import Span, opens_clause

_REACH = 7  # how many words before a span may say whose it is


class Bearing(IntEnum):
    """How a slot is linked to a proposal. Each has a learned worth that all slots share."""

    # Where a word of the slot's name or description stands.
    TWO_BEFORE, BEFORE, AFTER, TWO_AFTER, INSIDE, NEAR, NEAREST, OUTDONE = range(8)
    LISTED, IMPLIED, SAME_SHAPE, SAME_WAY, OTHER_WAY, ASKED, MOST_ASKED = range(8, 15)
    # To the slot that holds the value now, or to what the slot itself holds.
    SAME_DOMAIN, ALIKE, STALE = range(15, 18)


Link: TypeAlias = tuple[str, Bearing, float]  # a slot, and how strongly it is so linked


class Wording:
    """Of the turn that `chooser` has just heard. `asked` is how much the turn before spoke of each slot."""

    def __init__(
        self,
        turn: Turn,
        tokens: Sequence[Token],
        chooser: SlotChooser,
        slots: Mapping[str, SlotProfile],
        asked: Mapping[str, float],
    ) -> None:
        self._speaker, self._tokens, self._asked, text = turn.speaker, tokens, asked, turn.text
        self.words = [re.sub(r"\d", "0", root(token.word)) for token in tokens]
        self._by_position = dict(enumerate(self.words))
        self.grams = list(dict.fromkeys([*self.words, *map(" ".join, pairwise(self.words))]))
        self._shapes = ["", *(_shape(text[token.start : token.end], token.stop) for token in tokens), ""]
        self._gaps = ["^", *(text[a.end : b.start].strip()[:1] for a, b in pairwise(tokens)), "$"]
        self._ways = [cues.direction(tokens, i) for i in range(len(tokens))]
        self._negated = [cues.is_negated(tokens, i) for i in range(len(tokens))]
        self._directed = [(slot, way) for slot in slots if (way := chooser.direction(slot))]
        self._hints, self._shaped = defaultdict(list), defaultdict(list)  # by token, and by shape
        for slot, profile in slots.items():
            self._shaped[profile.shape].append(slot)
            for position, weight in chooser.hints.get(slot, {}).items():
                self._hints[position].append((slot, weight))

    def features(self, span: Span, listed: bool) -> list[str]:
        start, end, shapes, gaps, tokens = span.start, span.end, self._shapes, self._gaps, self._tokens
        words = self._by_position
        around = {"-3": start - 3, "-2": start - 2, "-1": start - 1, "+1": end, "+2": end + 1}
        return [
            f"{self._speaker} said {span.shapes},{span.is_name},{listed}",
            f"words={end - start},{tokens[end - 1].clause - tokens[start].clause}",
            f"shape={''.join(dict.fromkeys(shapes[start + 1 : end + 1]))}",
            f"left={shapes[start]}{gaps[start]}{shapes[start + 1]}{opens_clause(tokens, start)}",
            f"right={shapes[end]}{gaps[end]}{shapes[end + 1]}",
            f"way={self._ways[start]},{self._negated[start]}",
            *(f"{place}:{words.get(i, '')}" for place, i in around.items()),
            f"first:{words[start]}",
            f"last:{words[end - 1]}",
            *(f"within:{word}" for word in self.words[start + 1 : end - 1]),
        ]

    def links(self, span: Span, listed: bool) -> Iterator[Link]:
        start, end = span.start, span.end
        places = [*enumerate((start - 2, start - 1, end, end + 1))]
        for bearing, position in (*places, *((Bearing.INSIDE, i) for i in range(start, end))):
            yield from ((slot, Bearing(bearing), weight) for slot, weight in self._hints.get(position, ()))
        for slot, way in self._directed if self._ways[start] else ():
            yield slot, Bearing.SAME_WAY if way == self._ways[start] else Bearing.OTHER_WAY, 1
        if span.is_name or listed:
            yield from self._contest(span, [slot for shape in span.shapes for slot in self._shaped[shape]])

    def _contest(self, span: Span, slots: Sequence[str]) -> Iterator[Link]:
        """Between the slots whose values look like the span: two dates, say, or two cities."""
        near: dict[str, float] = defaultdict(float)
        for position in (*range(max(span.start - _REACH, 0), span.start), span.end, span.end + 1):
            for slot, weight in self._hints.get(position, ()):
                if self._tokens[position].clause == self._tokens[span.start].clause:
                    near[slot] += weight * 0.8 ** max(span.start - 1 - position, 3 * (position - span.end))
        nearest = max((near[slot] for slot in slots), default=0)
        most = max((self._asked.get(slot, 0) for slot in slots), default=0)
        for slot in slots:
            yield from ((slot, Bearing.SAME_SHAPE, 1), (slot, Bearing.NEAR, near[slot]))
            if nearest:
                yield slot, Bearing.NEAREST if near[slot] == nearest else Bearing.OUTDONE, min(nearest, 1)
            if asked := self._asked.get(slot):
                yield from ((slot, Bearing.ASKED, asked / most), (slot, Bearing.MOST_ASKED, asked == most))


def _shape(word: str, stop: bool) -> str:
    return "0" if word[0].isdigit() else ("Ss" if stop else "Xx")[word.islower()]
