"""Remembering which names named nothing, without keeping the names.

A word is kept as a few bits of its hash: so few that one in some hundreds of all other words has them too.
A phrase is not kept at all, since even its hash would tell which words stood together.
"""

import hashlib
from collections.abc import Collection, Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta

_SPARE_BITS = 8  # so at most 1 in 256 other words matches


class Digest(NamedTuple):
    bits: Annotated[int, Meta(ge=_SPARE_BITS, le=62)]
    value: int


def digests_of(names: Iterable[str]) -> set[Digest]:
    """Never empty, so that a cache which has imported some can tell."""
    words = {"", *(name for name in names if not _is_phrase(name))}
    return {_digest(word, _SPARE_BITS + len(words).bit_length()) for word in words}


def unnamed(digests: Collection[Digest], names: Iterable[str]) -> list[str]:
    """Those of the names to take as naming nothing.

    >>> unnamed(digests_of(["zorp", "zorp please"]), ["zorp", "quimble", "any phrase"])
    ['zorp', 'any phrase']
    """
    widths = {digest.bits for digest in digests}
    return [name for name in names if any(_is_phrase(name) or _digest(name, n) in digests for n in widths)]


def _is_phrase(name: str) -> bool:
    return " " in name or "-" in name.strip("-")


def _digest(word: str, bits: int) -> Digest:
    return Digest(bits, int.from_bytes(hashlib.sha256(word.encode()).digest()[:8]) % 2**bits)
