"""What a turn adds to y: its words and phrases, linked to the graph or plain."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kgdst.dialog import Progress, Report, Turn
from kgdst.graph.graph import Graph
from kgdst.linking.linker import Linker, Patch, Reading
from kgdst.linking.text import stem, tokenize

HYPOTHESES = 5  # of an n-best list; the rest carry little probability
_TEXTS_AT_ONCE = 5000


class Term(NamedTuple):
    text: str  # in lower case
    key: str  # in the vocabulary; in a graph, its node
    patch: Patch = Patch((), ())  # what it adds to the graph


def plain_terms(text: str) -> list[Term]:
    """The same content words as the graph observes, with plurals folded, and with no knowledge."""
    return [Term(t.word, stem(t.word)) for t in tokenize(text) if not (t.stop or t.private)]


def linked_terms(reading: Reading) -> list[Term]:
    return [Term(m.patch.nodes[0].label, m.node, m.patch) for m in reading.mentions]


def with_patches(graph: Graph, turns: Iterable[Iterable[Term]]) -> Graph:
    grown = graph.copy()
    for term in dict.fromkeys(term for turn in turns for term in turn):
        grown.add(*term.patch)
    return grown


def n_best(turn: Turn) -> Sequence[tuple[str, float]]:
    return turn.hypotheses[:HYPOTHESES] or ((turn.text, 1.0),)


def observe(turn: Turn, terms_of: Callable[[str], Sequence[Term]]) -> dict[Term, float]:
    """The probability that each term was said: 1, unless a speech recogniser was unsure."""
    observed: dict[Term, float] = {}
    for text, probability in n_best(turn):
        for term in {term.key: term for term in terms_of(text)}.values():
            observed[term] = observed.get(term, 0.0) + probability
    return observed


def read_terms(turns: Sequence[Turn], linker: Linker | None, report: Report) -> dict[str, list[Term]]:
    """The terms of every text in the turns' n-best lists. With no linker, they are plain words."""
    texts = list(dict.fromkeys(text for turn in turns for text, _ in n_best(turn)))
    terms_of, distinct = {}, dict[Term, Term]()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        found = map(linked_terms, linker.read_many(some, report)) if linker else map(plain_terms, some)
        for text, terms in zip(some, found, strict=True):
            terms_of[text] = [distinct.setdefault(term, term) for term in terms]  # one copy of each patch
        report(Progress("Reading turns", len(terms_of), len(texts)))
    return terms_of
