"""The small words that a graph of concepts cannot see: negation, correction, dontcare, direction."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from kgdst.linking.text import Token, name_words

_NEGATORS = frozenset(
    "not no nothing never neither without except don't dont doesn't didn't won't wouldn't can't cannot "
    "hate dislike avoid skip forget cancel scrap allergic".split()
)
_NEGATING_PAIRS = frozenset(
    {("instead", "of"), ("rather", "than"), ("other", "than"), ("apart", "from"), ("anything", "but")}
    | {("tired", "of"), ("sick", "of"), ("enough", "of"), ("never", "mind")}
)
# A negation carries over stop words and these, and over nothing else: "I don't feel like eating Thai".
_CARRIERS = frozenset(
    "eat eating drink visit visiting stay staying feel fan keen interested big mood taking".split()
)
_BARRIERS = frozenset(
    "but i i'd i'll i'm we we'd know sure only just so then how what please there you".split()
)
_CORRECTION = re.compile(
    r"\b(?:instead|rather|make (?:it|that)|(?:change|switch)(?: \w+)? to|second thought|i meant?)\b"
)
_DONTCARE = re.compile(
    r"\b(?:(?:don'?t|do not|doesn'?t|does not) (?:really )?(?:care|mind|matter)|no (?:\w+ )?preference"
    r"|(?:don'?t|do not) have an? (?:\w+ )?preference|no matter|regardless|whatever|either one|anywhere"
    r"|not (?:picky|fussy|important|particular|an issue|a concern)|(?:isn't|no) (?:important|object|an issue)"
    r"|(?:any|anything|either)(?: \w+){0,3} (?:fine|ok|okay|good|do|works?)"
    r"|any$|^anything$|^either$|surprise me)\b"
)
_ANY = re.compile(r"\b(?:any|all)(?: (?:kind|type|sort)s? of)?$")
_LOCATIVES = frozenset("near nearby in at around by beside behind opposite inside of".split())
_DIRECTIONS = {
    "from": frozenset("from departure departing origin source leave leaving".split()),
    "to": frozenset("to destination reach towards into".split()),
}


def is_negated(tokens: Sequence[Token], position: int) -> bool:
    """Whether the mention that starts at a token is being ruled out."""
    for i in range(position - 1, max(position - 8, -1), -1):
        word, before = tokens[i].word, tokens[i - 1].word if i else ""
        if tokens[i].clause != tokens[position].clause:
            return False
        if (before, word) in _NEGATING_PAIRS:
            return True
        if word in _NEGATORS:
            return before != "why" and (word != "no" or position - i == 1 or tokens[i + 1].word == "more")
        if word in {"or", "nor"} and i > 1:  # "not Thai or Indian"
            return is_negated(tokens, i - 1)
        if word in _BARRIERS or not (tokens[i].stop or word in _CARRIERS):
            return False
    return False


def is_correction(tokens: Sequence[Token]) -> bool:
    return bool(_CORRECTION.search(_joined(tokens)))


class Dontcare:
    """Where a turn says that anything will do."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        clauses = groupby(tokens, lambda token: token.clause)
        self.clauses = [number for number, clause in clauses if _DONTCARE.search(_joined(clause))]

    def distance(self, position: int) -> int:
        """From a token to such a clause, in clauses, up to 2. "Any area" says so itself."""
        if _ANY.search(_joined(self._tokens[max(position - 3, 0) : position])):
            return 0
        return min([2, *(abs(clause - self._tokens[position].clause) for clause in self.clauses)])

    def words(self, text: str) -> str:
        """Those clauses, or else the whole turn."""
        said = [token for token in self._tokens if token.clause in self.clauses]
        return text[said[0].start : said[-1].end] if said else text


def asks_preference(tokens: Sequence[Token]) -> bool:
    return any(
        token.word in {"preference", "preferences", "particular", "specific", "matter"} for token in tokens
    )


def is_refusal(tokens: Sequence[Token]) -> bool:
    return _joined(token for token in tokens if token.clause == 0) in {"no", "nope", "not really"}


def is_landmark(tokens: Sequence[Token], position: int) -> bool:
    """Whether a mention only says where something else is, as in "near the zoo"."""
    return _word_before(tokens, position) in _LOCATIVES


def is_in_a_name(text: str, tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether a mention is only part of a run of capitalised words, as in "Pizza Hut"."""

    def capitalised(i: int) -> bool:
        token = tokens[i]
        return (
            not token.stop
            and token.clause == tokens[start].clause
            and text[token.start : token.end].istitle()
        )

    return capitalised(start) and any(capitalised(i) for i in (start - 1, end) if 0 < i < len(tokens))


def direction(tokens: Sequence[Token], position: int) -> str | None:
    """Whether the mention that starts at a token is where a trip comes "from" or goes "to"."""
    return next((way for way, words in _DIRECTIONS.items() if _word_before(tokens, position) in words), None)


def slot_direction(slot: str) -> str | None:
    """The same for a slot's name.

    >>> slot_direction("FROM"), slot_direction("train-destination"), slot_direction("food")
    ('from', 'to', None)
    """
    return next((way for way, words in _DIRECTIONS.items() if not words.isdisjoint(name_words(slot))), None)


def _word_before(tokens: Sequence[Token], position: int) -> str:
    return next((t.word for t in reversed(tokens[:position]) if t.word not in {"the", "my", "our", "a"}), "")


def _joined(tokens: Iterable[Token]) -> str:
    return " ".join(token.word for token in tokens)
