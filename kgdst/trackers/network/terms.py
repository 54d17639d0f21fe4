"""What a turn adds to y, and what the three kinds of features have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgdst.dialog import Turn
from kgdst.linking.linker import Patch, Reading
from kgdst.linking.presets import Edits
from kgdst.linking.text import stem, tokenize
from kgdst.ontology import Ontology
from kgdst.trackers.network.options import Options

Matrix: TypeAlias = NDArray[np.float32]

HYPOTHESES = 5  # of an n-best list; the rest carry little probability


class Term(NamedTuple):
    """An observed word or phrase."""

    text: str  # in lower case
    key: str  # in the vocabulary
    patch: Patch | None = None


class Features(Protocol):
    """Features are linear in y, so a turn's are a weighted sum of its terms' descriptions."""

    @property
    def vocabulary(self) -> Sequence[str]: ...

    @property
    def width(self) -> int: ...

    def describe(self, term: Term, edits: Edits) -> Matrix:
        """(width,): an entry for each word of the vocabulary, and then any others."""

    def describe_all(self, terms: Sequence[Term]) -> Matrix:
        """(terms, width), with no edits."""

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]: ...


def plain_terms(text: str) -> list[Term]:
    """The same content words as the graph observes, with plurals folded, and with no knowledge."""
    return [
        Term(token.word, stem(token.word)) for token in tokenize(text) if not (token.stop or token.private)
    ]


def linked_terms(reading: Reading) -> list[Term]:
    return [Term(m.patch.nodes[0].label, m.node, m.patch) for m in reading.mentions]


def versions(turn: Turn) -> Sequence[tuple[str, float]]:
    """What may have been said, with its probability."""
    return turn.hypotheses[:HYPOTHESES] or ((turn.text, 1.0),)


def observe(turn: Turn, terms_of: Callable[[str], Sequence[Term]]) -> dict[Term, float]:
    """The probability that each term was said: 1, unless a speech recogniser was unsure."""
    observed: dict[Term, float] = {}
    for text, probability in versions(turn):
        for term in {term.key: term for term in terms_of(text)}.values():
            observed[term] = observed.get(term, 0.0) + probability
    return observed


def channels(ontology: Ontology, options: Options) -> dict[str, int]:
    """Which y each speaker's words go to."""
    return {"user": 0, "system": int(options.speakers_apart and not ontology.both_speakers)}
