"""Which of the ontology's values a text may name, and in which words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kgdst.dialog import Turn
from kgdst.graph.graph import WORD, Edge
from kgdst.linking.linker import Linker, Reading
from kgdst.linking.text import Token, tokenize
from kgdst.ontology import Ontology
from kgdst.trackers.ranker.paths import Route, atlas
from kgdst.trackers.ranker.quantities import quantities

MOST_HYPOTHESES = 10


class Hit(NamedTuple):
    """Some tokens, and a value that they may name."""

    start: int
    end: int
    key: str
    route: Route | None = None  # a quantity or a learned phrase has none

    @property
    def is_direct(self) -> bool:
        return self.route is None or self.route.is_direct


class Heard(NamedTuple):
    """One text: a turn's, or one of the recogniser's guesses at it."""

    text: str
    tokens: tuple[Token, ...]
    hits: tuple[Hit, ...]
    concepts: tuple[tuple[int, int, str], ...]  # spans with the base graph's node that they name


def is_tracked(turn: Turn, ontology: Ontology) -> bool:
    """Whether a turn can change the frame. The others are only context, so they are not looked up."""
    return turn.speaker == "user" or ontology.both_speakers


def other_guesses(turn: Turn) -> Sequence[tuple[str, float]]:
    return [guess for guess in turn.hypotheses[:MOST_HYPOTHESES] if guess[0] != turn.text]


def hear(linker: Linker, text: str, reading: Reading | None = None) -> Heard:
    """The values that a text names and, given its `reading`, those that its words imply."""
    tokens = reading.tokens if reading else tokenize(text)
    words = [token.word for token in tokens]
    patches = {(m.start, m.end): (m.node, m.patch.edges) for m in reading.mentions} if reading else {}
    linked = set(patches)
    concepts = []
    for start, end, edges in _named(linker, text, tokens, words):
        patches.setdefault((start, end), (edges[0].source, edges))
        concepts += [(start, end, edge.target) for edge in edges]
    routes = atlas(linker.base, linker.graph).routes
    hits = {(start, end, key): Hit(start, end, key) for start, end, key in quantities(words)}
    counted = {position for hit in hits.values() if hit.end - hit.start > 1 for position in range(*hit[:2])}
    for (start, end), patch in patches.items():
        for route in () if counted.issuperset(range(start, end)) else routes(*patch):
            # Words that the user has cut off from a value do not come back to it through a synonym.
            cut = frozenset((patch[0], route.links[-1].target)) in linker.edits.cuts
            if (route.is_direct and not cut) or (not route.is_direct and (start, end) in linked):
                hits.setdefault((start, end, route.key), Hit(start, end, route.key, route))
    return Heard(text, tokens, _distinct(hits.values()), tuple(concepts))


def _distinct(hits: Iterable[Hit]) -> tuple[Hit, ...]:
    """Where several name one value, as in "Thai food", keep the best, so that the evidence is the cause."""

    def merit(hit: Hit) -> tuple[bool, float, int]:
        strength, length = hit.route.strength if hit.route else 1.0, hit.end - hit.start
        return hit.is_direct, strength, -length if hit.is_direct else length

    kept, taken = [], set[tuple[str, int]]()
    for hit in sorted(hits, key=merit, reverse=True):
        places = {(hit.key, position) for position in range(hit.start, hit.end)}
        if taken.isdisjoint(places):
            kept.append(hit)
            taken |= places
    return tuple(sorted(kept, key=lambda hit: hit[:3]))


def _named(
    linker: Linker, text: str, tokens: Sequence[Token], words: Sequence[str]
) -> Iterator[tuple[int, int, tuple[Edge, ...]]]:
    """Every name in the base graph, even one inside a longer name, less those that the user has unlinked."""
    edits = linker.edits
    for start, end, names in linker.base.lexicon.matches(text, tokens, words):
        said = " ".join(words[start:end])
        edges = tuple(
            Edge(WORD + said, name.relation, name.node, name.weight, name.origin)
            for name in names
            if edits.senses.get(said, name.node) == name.node
            and frozenset((WORD + said, name.node)) not in edits.cuts
        )
        if edges:
            yield start, end, edges
