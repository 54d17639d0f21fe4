"""Which slots a turn speaks of. A slot's name may start with a domain, as hotel-area does."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from kgdst.linking.base_graph import BaseGraph, starter_graph
from kgdst.linking.text import Token, name_words, stem
from kgdst.ontology import Ontology

SlotSpans: TypeAlias = dict[str, list[tuple[int, int]]]

SUBJECT_SLOT = "INFO"  # DSTC4's slot for what is being asked about, such as the fee
_ONE_QUESTION = (
    "area location where anywhere wherever",
    "price priced cost spend",
    "time when anytime whenever",
)
_PARTIAL_WORD = 4  # letters with which "leave" names the slot leaveat


def split_slot(slot: str) -> tuple[str, str]:
    """The domain and the head: "hotel" and "area" of hotel-area. The domain is often empty."""
    domain, _, head = slot.rpartition("-")
    return domain, head


def name_slots(text: str, tokens: Sequence[Token], base: BaseGraph, ontology: Ontology) -> SlotSpans:
    """Where each domain and head is said: in its own words, or the graph's, as "part of town" for area."""
    by_word, by_node = _names(base, ontology)
    found = defaultdict(list)
    for start, end, names in base.lexicon.matches(text, tokens, [token.word for token in tokens]):
        for part in {part for name in names for part in by_node.get(name.node, ())}:
            found[part].append((start, end))
    for i, token in enumerate(tokens):
        for part in by_word.get(stem(token.word), ()):
            if not any(start <= i < end for start, end in found[part]):
                found[part].append((i, i + 1))
    return dict(found)


@lru_cache(maxsize=16)
def _names(base: BaseGraph, ontology: Ontology) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """The domains and heads that each stem names, and that each node does."""
    by_word, by_node = defaultdict(set), defaultdict(set)
    for part in {part for slot in ontology.slots for part in split_slot(slot) if part}:
        for word in name_words(part):
            cuts = range(_PARTIAL_WORD, len(word) - 1)
            for piece in {word, *(word[:cut] for cut in cuts), *(word[-cut:] for cut in cuts)} - {"of"}:
                by_word[stem(piece)].add(part)
        kinds = [name for name in starter_graph()[1] if name.text.endswith(f" of {part.lower()}")]
        for name in [*base.lexicon.named(part), *kinds]:  # a cuisine is a "type of food"
            if name.relation != "short for":
                by_node[name.node].add(part)
    for words in (list(map(stem, group.split())) for group in _ONE_QUESTION):
        parts = {part for word in words for part in by_word[word]}
        for word in words:
            by_word[word] |= parts
    return by_word, by_node
