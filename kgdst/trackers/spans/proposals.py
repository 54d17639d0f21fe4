"""The words of a turn that could be a value, and what each kind of slot would make of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from kgdst.linking.text import Token, name_key, name_words
from kgdst.ontology import DONTCARE, Ontology
from kgdst.quantities import find_quantities, quantity_of
from kgdst.trackers.open_values import listed_quantities

OPEN_TYPES = frozenset({"text", "number", "time", "date"})
_LONGEST = 12  # words
_FEW = 12  # a choice of no more values than this is offered them all, said or not

key_of = lru_cache(maxsize=200_000)(name_key)


class Span(NamedTuple):
    words: str
    by_type: Mapping[str, str]  # its value in any slot of a type: "7 pm" as text, 19:00 as a time
    by_slot: Mapping[str, str]  # and in the slots that list it
    start: int = 0  # in the turn's tokens
    end: int = 0
    is_name: bool = False  # a whole name or quantity, as a system would offer one

    @property
    def shapes(self) -> list[str]:
        """A bare 7 is a number or a time. What is no quantity is text."""
        return sorted(self.by_type.keys() - {"text"}) or ["text"]

    def value(self, slot: str, kind: str) -> str | None:
        return self.by_slot.get(slot) or self.by_type.get(kind)


class SpanFinder:
    """For one topic."""

    def __init__(self, ontology: Ontology, topic: str) -> None:
        slots = ontology.topics[topic]
        self.types = {slot: ontology.spec(slot, topic).type for slot in slots}
        rows = (row for table in ontology.knowledge.values() for row in table if ontology.rows_imply)
        self.stated = {fact.target for fact in ontology.facts}  # what the user's own graph may imply
        self.stated.update(cell for row in rows for cells in row.values() for cell in cells)
        self.options: dict[str, list[str]] = {}
        self._listed: dict[object, dict[str, str]] = defaultdict(dict)  # a key or quantity -> slot -> value
        self._firsts, self._lasts = set[str](), set[str]()  # the words that listed values begin and end with
        for slot, listed in slots.items():
            values, aliases = [v for v in listed if v != DONTCARE], ontology.spec(slot, topic).aliases
            self.options[slot] = values if self.types[slot] not in OPEN_TYPES and len(values) <= _FEW else []
            for value in values:
                for name in filter(name_words, (value, *aliases.get(value, ()))):
                    self._listed[key_of(name)].setdefault(slot, value)
                    self._firsts.add(name_words(name)[0])
                    self._lasts.add(name_words(name)[-1])
            for quantity, value in listed_quantities(ontology, topic, slot).items():
                self._listed[quantity][slot] = value

    def find(self, text: str, tokens: Sequence[Token]) -> list[Span]:
        """Runs of words, and quantities. A stop word may be at an edge only as in some listed value."""
        found, capital = {}, [text[t.start].isupper() or text[t.start].isdigit() for t in tokens]
        firsts = [i for i, t in enumerate(tokens) if not t.stop or capital[i] or t.word in self._firsts]
        lasts = {i for i, t in enumerate(tokens) if not t.stop or capital[i] or t.word in self._lasts}
        for start in firsts:
            for end in range(start + 1, min(start + _LONGEST, len(tokens)) + 1):
                if end - 1 in lasts and tokens[end - 1].clause - tokens[start].clause < 3:
                    words = _with_signs(text, tokens[start].start, tokens[end - 1].end)
                    found[start, end] = self._span(
                        words, {}, start, end, _is_name(tokens, capital, start, end)
                    )
        for first, last, kind, value, _ in find_quantities(text):
            if inside := [i for i, token in enumerate(tokens) if token.start < last and first < token.end]:
                place = inside[0], inside[-1] + 1
                known = found[place].by_type if place in found else {}
                words = known.get("text", text[first:last])
                found[place] = self._span(words, {**known, kind: value or ""}, *place, is_name=True)
        return list(found.values())

    def held(self, value: str) -> Span:
        """One slot's value, as another slot could take it."""
        quantity = quantity_of(value)
        return self._span(value, {quantity.type: quantity.value or ""} if quantity else {})

    def _span(
        self, words: str, quantities: Mapping[str, str], start: int = 0, end: int = 0, is_name: bool = False
    ) -> Span:
        listed = {
            s: v for key in (*quantities.items(), key_of(words)) for s, v in self._listed.get(key, {}).items()
        }
        for slot, value in listed.items():
            if self.types[slot] in {"text", "date"} and key_of(value) == key_of(words):
                listed[slot] = words  # these hold the words as said, unless they are an alias
        return Span(words, {"text": words, **quantities}, listed, start, end, is_name)


@lru_cache(maxsize=64)
def span_finder(ontology: Ontology, topic: str) -> SpanFinder:
    return SpanFinder(ontology, topic)


def _with_signs(text: str, start: int, end: int) -> str:
    """Tokens leave out the marks of "$20", "7 p.m." and "Home (Live)"."""
    start -= start > 0 and text[start - 1] in "$£€#"
    after = text[end : end + 1]
    end += (after == ")" and "(" in text[start:end]) or (after == "." and text[end - 2 : end - 1] == ".")
    return text[start:end]


def _is_name(tokens: Sequence[Token], capital: Sequence[bool], start: int, end: int) -> bool:
    """It has a capital or a digit at each end, few words with none, and cuts no such run in two."""

    def joined(i: int) -> bool:  # to the token before it, which is not just the first of a clause
        inside = 0 < i < len(tokens) and tokens[i - 1].clause == tokens[i].clause
        return inside and capital[i - 1] and capital[i] and not tokens[i - 1].stop

    plain = [
        token
        for token, is_capital in zip(tokens[start:end], capital[start:end], strict=True)
        if not is_capital
    ]
    few = len(plain) <= 3 and sum(not token.stop for token in plain) <= 1
    said = not all(token.stop for token in tokens[start:end]) or not opens_clause(tokens, start)
    cut = (joined(start) and not opens_clause(tokens, start - 1)) or joined(end)
    return capital[start] and capital[end - 1] and few and said and not cut


def opens_clause(tokens: Sequence[Token], position: int) -> bool:
    return position == 0 or tokens[position - 1].clause != tokens[position].clause
