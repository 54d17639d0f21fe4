"""Learning the phrases for a value that no graph knows: "wifi" for yes, or a recogniser's slips."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from kgdst.linking.text import Token

Phrasebook: TypeAlias = Mapping[str, Sequence[int]]
"""A phrase -> the pairs that it may stand for."""

_LONGEST = 2
_FEWEST_USES = 4
_LOWEST_PRECISION = 0.08


class Passage(NamedTuple):
    """A stretch of dialog that brought some pairs into the frame, or none."""

    phrases: frozenset[str]
    unexplained: frozenset[int]  # the new pairs that no word led to
    settled: frozenset[int]  # the pairs that needed no phrase: held already, or named


def spans(tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
    for start, token in enumerate(tokens):
        phrase = token.word
        yield start, start + 1, phrase
        for end, following in enumerate(tokens[start + 1 : start + _LONGEST], start + 2):
            phrase += " " + following.word
            yield start, end, phrase


def learn_phrases(passages: Iterable[Passage]) -> Phrasebook:
    """For each pair, the few phrases that best cover the passages where nothing else explains it."""
    uses: dict[str, list[Passage]] = defaultdict(list)
    missed: dict[int, list[frozenset[str]]] = defaultdict(list)
    for passage in passages:
        for phrase in passage.phrases:
            uses[phrase].append(passage)
        for pair in passage.unexplained:
            missed[pair].append(passage.phrases)
    book = defaultdict(list)
    for pair, left in sorted(missed.items()):
        counts = Counter(phrase for phrases in left for phrase in phrases)
        chances = {
            phrase: sum(pair not in passage.settled for passage in uses[phrase])
            for phrase, count in counts.items()
            if count >= _FEWEST_USES and len(uses[phrase]) * _LOWEST_PRECISION < 10 * count
        }
        while chances:
            phrase = max(chances, key=lambda phrase: (counts[phrase] ** 1.5 / (chances[phrase] + 3), phrase))
            if counts[phrase] >= max(_FEWEST_USES, _LOWEST_PRECISION * chances[phrase]):
                book[phrase].append(pair)
                left = [phrases for phrases in left if phrase not in phrases]
                counts = Counter(phrase for phrases in left for phrase in phrases)
            del chances[phrase]
    return dict(book)
