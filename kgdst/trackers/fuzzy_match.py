"""Fuzzy string matching of one text against many values."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, Levenshtein

_BUCKETS = 1021  # letter pairs are hashed; a collision only lets one more value through the sieve


class Match(NamedTuple):
    ratio: int  # 0 to 100
    words: str  # the stretch of the text that matched


def partial_ratio(value: str, text: str) -> Match:
    """The partial ratio of fuzzywuzzy, which the official script calls.

    It tries only the stretches that an alignment suggests, so it can fall below rapidfuzz's.

    >>> partial_ratio("Chinatown", "we like China town")
    Match(ratio=89, words='China tow')
    """
    short, long = (value, text) if len(value) <= len(text) else (text, value)
    starts = (max(0, block.b - block.a) for block in Levenshtein.editops(short, long).as_matching_blocks())
    stretches = [long[start : start + len(short)] for start in starts]
    best = max(stretches, key=lambda stretch: Indel.normalized_similarity(short, stretch))
    ratio = round(100 * Indel.normalized_similarity(short, best)) if short else 0
    return Match(ratio, best if long is text else text)


class Matcher:
    """Finds every value whose partial ratio passes, without comparing the text with each of them.

    A near spelling shares many adjacent letter pairs with one value-sized stretch of the text. Counting
    those for all values at once sieves out most, and never one that would have passed.
    """

    def __init__(self, values: Iterable[str]) -> None:
        ordered = sorted(set(values), key=lambda value: (len(value), value))
        by_size = groupby(ordered, key=lambda value: max(len(value) - 1, 7).bit_length())
        self._sieves = [_Sieve(list(group)) for _, group in by_size]

    def search(self, text: str, above: int) -> dict[str, Match]:
        pairs = _pairs(text)
        likely = [value for sieve in self._sieves for value in sieve.keep(pairs, len(text), above)]
        # rapidfuzz's ratio is never lower and much quicker, so it goes first.
        close = process.extract(text, likely, scorer=fuzz.partial_ratio, score_cutoff=above, limit=None)
        matches = {value: partial_ratio(value, text) for value, _, _ in close}
        return {value: match for value, match in matches.items() if match.ratio > above}


class _Sieve:
    """Values of about one length, shortest first."""

    def __init__(self, values: Sequence[str]) -> None:
        self._values = values
        self._lengths = np.array([len(value) for value in values])
        has_pair = np.zeros((_BUCKETS + 1, 8 * math.ceil(len(values) / 8)), dtype=np.uint8)
        for column, value in enumerate(values):
            has_pair[_pairs(value), column] = 1
        # Summed as 64-bit words, eight values' counts advance in one addition.
        self._has_pair = has_pair.view(np.uint64)

    def keep(self, pairs: NDArray[np.intp], text_length: int, above: int) -> Sequence[str]:
        stretch = min(len(self._values[-1]), text_length)
        if not 1 < stretch <= 255:  # there are no pairs, or a count would not fit its byte
            return self._values
        running = self._has_pair.take(pairs, axis=0).cumsum(axis=0)
        in_stretch = running[stretch - 1 :] - running[: 1 - stretch]
        shared = in_stretch.view(np.uint8).max(axis=0)[: len(self._values)]
        needed = _pairs_needed(above, stretch).take(self._lengths, mode="clip")
        return [self._values[column] for column in (shared >= needed).nonzero()[0].tolist()]


def _pairs(text: str) -> NDArray[np.intp]:
    """The bucket of the pair that ends at each letter. The first letter gets a spare one."""
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<i4")
    pairs = np.full(len(text), _BUCKETS, dtype=np.intp)
    pairs[1:] = (letters[:-1] * 89 + letters[1:]) % _BUCKETS
    return pairs


@lru_cache(maxsize=1024)
def _pairs_needed(above: int, longest: int) -> NDArray[np.intp]:
    """For each length, the fewest letter pairs that a string shares with a stretch that it matches.

    If they have `common` letters in order, these make `common - 1` pairs, and each letter left over on
    either side parts at most one. A stretch is shorter than the string only at the text's end.
    """

    def needed(length: int) -> Iterator[int]:
        for stretch in range(length + 1):
            common = math.ceil((above + 0.49) * (length + stretch) / 200)
            if common <= stretch:
                yield common - 1 - (length - common) - (stretch - common)

    return np.array([min(needed(length), default=length) for length in range(longest + 1)], dtype=np.intp)
