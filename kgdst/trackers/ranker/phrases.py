"""Learning what no graph knows: "wifi" for yes, a recogniser's slips, and "on the same day"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

Phrasebook: TypeAlias = Mapping[str, Sequence[int]]
"""A phrase -> the pairs that it may stand for."""

_LONGEST = 2
_FEWEST_CARRIES = 5
_MANY = 5000  # passages, among which a phrase can meet a value two or three times by chance
_LOWEST_PRECISION = 0.08


class Passage(NamedTuple):
    """A stretch of dialog that brought some pairs into the frame, or none."""

    phrases: set[str]
    unexplained: set[int]  # the new pairs that no word led to
    settled: set[int]  # the pairs that needed no phrase: held already, or named
    moves: list[tuple[int, int]]  # the (from, to) slots of each value that moved unsaid


def spans(words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
            yield start, end, " ".join(words[start:end])


def learn_phrases(passages: Sequence[Passage]) -> Phrasebook:
    """For each pair, the few phrases that best cover the passages where nothing else explains it."""
    uses: dict[str, list[Passage]] = defaultdict(list)
    missed: dict[int, list[set[str]]] = defaultdict(list)
    for passage in passages:
        for phrase in passage.phrases:
            uses[phrase].append(passage)
        for pair in passage.unexplained:
            missed[pair].append(passage.phrases)
    book, fewest_uses = defaultdict(list), 4 if len(passages) > _MANY else 2
    for pair, left in sorted(missed.items()):
        counts = Counter(phrase for phrases in left for phrase in phrases)
        chances = {
            phrase: sum(pair not in passage.settled for passage in uses[phrase])
            for phrase, count in counts.items()
            if count >= fewest_uses and len(uses[phrase]) * _LOWEST_PRECISION < 10 * count
        }
        while chances:
            phrase = max(chances, key=lambda phrase: (counts[phrase] ** 1.5 / (chances[phrase] + 3), phrase))
            if counts[phrase] >= max(fewest_uses, _LOWEST_PRECISION * chances[phrase]):
                book[phrase].append(pair)
                left = [phrases for phrases in left if phrase not in phrases]
                counts = Counter(phrase for phrases in left for phrase in phrases)
            del chances[phrase]
    return dict(book)


def learn_carries(passages: Iterable[Passage]) -> set[tuple[int, int]]:
    """The (from, to) slots between which a value passes unsaid."""
    counts = Counter(move for passage in passages for move in passage.moves if move[0] != move[1])
    return {move for move, count in counts.items() if count >= _FEWEST_CARRIES}
