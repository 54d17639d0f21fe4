"""The small words that a graph of concepts cannot see: negation, correction, dontcare, direction."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, zip_longest

from kgdst.linking.text import Token, label_words, name_words

_NEGATORS = frozenset(
    "not no non nothing never neither without except don't dont doesn't didn't won't wouldn't can't cannot "
    "hate dislike avoid skip forget cancel scrap allergic".split()
)
_NEGATING_PAIRS = frozenset(
    {("instead", "of"), ("rather", "than"), ("other", "than"), ("apart", "from"), ("anything", "but")}
    | {("tired", "of"), ("sick", "of"), ("enough", "of"), ("never", "mind"), ("out", "of")}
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
_REPLACING = re.compile(r"\b(?:make (?:it|that)|(?:change|switch)(?: \w+){0,2} to|i meant?)$")
_NO = re.compile(r"(?:\w+ )?(?:no|nope|nah|not|never)\b|(?:it|i|we|they) (?:\w+n't|\w+ not)\b|it's not\b")
_YES = re.compile(
    r"(?:yes|yeah|yep|yup|sure|correct|ok|okay|of course|absolutely|definitely|perfect|please do)\b"
    r"|(?:it|i|we|they) (?:is|am|are|do|does|have|would)$"
    r"|(?:that |that's )?(?:sounds|works|right|fine|good|great)\b"
)
_INQUIRY = re.compile(
    r"^(?:is|are|does|did|was)\b|\b(?:(?:do|are|if|whether) (?:they|there)|(?:does|is|if) it)\b"
)
_QUESTIONS = {
    "how many": "number",
    "what time": "time",
    "what day": "date",
    "which day": "date",
    "when ": "date",
}
_ANY = re.compile(r"\b(?:any|all)(?: (?:kind|type|sort)s? of)?$")
_LOCATIVES = frozenset("near nearby in at around by beside behind opposite inside of".split())
_DIRECTIONS = {
    "from": frozenset("from departure departing origin source leave leaving start".split()),
    "to": frozenset("to destination reach towards into arrival until till end".split()),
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


@lru_cache(maxsize=4096)
def slot_direction(slot: str) -> str | None:
    """The same for a slot's name.

    >>> slot_direction("FROM"), slot_direction("train-destination"), slot_direction("food")
    ('from', 'to', None)
    """
    return next((way for way, words in _DIRECTIONS.items() if not words.isdisjoint(label_words(slot))), None)


@lru_cache(maxsize=4096)
def described_direction(description: str) -> str | None:
    """The same for a slot's description, where "to" tells only at the end: "The city to fly from"."""
    *words, last = name_words(description) or [""]
    return slot_direction(last) or slot_direction(" ".join(word for word in words if word not in _DIRECTIONS))


def question(text: str, tokens: Sequence[Token]) -> list[int]:
    """The tokens of a turn's questions. With no question mark, as in speech, any of it may be one."""
    asking = [i for i, token in enumerate(tokens) if re.match(r"(?:[^.!]|\.\S)*\?", text[token.start :])]
    return asking or list(range(len(tokens)))


def asked_direction(tokens: Sequence[Token]) -> str | None:
    """The way that a question asks about, as "Where are you travelling from?" does."""
    words = [token.word for token in tokens]
    ends = [t.word for t, after in zip_longest(tokens, tokens[1:]) if not after or after.clause != t.clause]
    asking = [word for word, after in pairwise(words) if after in {"where", "which", "what"}]
    return slot_direction(" ".join([*ends, *asking])) or ("to" if {"where", "going"} <= set(words) else None)


def asked_shape(tokens: Sequence[Token]) -> str | None:
    text = _joined(tokens)
    return next((shape for words, shape in _QUESTIONS.items() if words in text), None)


def answer(tokens: Sequence[Token]) -> bool | None:
    """Whether a turn opens with a yes or with a no."""
    opening = _joined(token for token in tokens if token.clause == tokens[0].clause)
    return False if _NO.match(opening) else True if _YES.match(opening) else None


def is_inquiry(tokens: Sequence[Token], position: int) -> bool:
    """Whether a token's clause asks if something is so, and so does not ask for it."""
    before = _joined(token for token in tokens[:position] if token.clause == tokens[position].clause)
    return bool(_INQUIRY.search(before))


def ends_phrase(tokens: Sequence[Token], end: int) -> bool:
    return end == len(tokens) or tokens[end].stop or tokens[end].clause != tokens[end - 1].clause


def is_a_name(text: str, tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether some tokens are quoted, a code or an address, or have a capital that opens no sentence."""
    before = text[: tokens[start].start].rstrip()[-1:]
    capitals = [text[token.start].isupper() for token in tokens[start:end]][before in ".!?" :]
    return tokens[start].private or any(capitals) or before in {'"', "“"}


def introduces(tokens: Sequence[Token], name: int, value: int) -> bool:
    """Whether one token presents another as its value, as in "my name is kim"."""
    between = _joined(tokens[name + 1 : value])
    return name < value and (
        between in {"is", "was", "is the", "will be"} or (not between and tokens[name].word.endswith("'s"))
    )


def follows_correction(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether some tokens are what a correction puts in the old value's place."""
    before = _joined(token for token in tokens[:start] if token.word not in {"the", "a", "an"})
    return bool(_REPLACING.search(before)) or _joined(tokens[end:]) == "instead"


def _word_before(tokens: Sequence[Token], position: int) -> str:
    return next((t.word for t in reversed(tokens[:position]) if t.word not in {"the", "my", "our", "a"}), "")


def _joined(tokens: Iterable[Token]) -> str:
    return " ".join(token.word for token in tokens)
