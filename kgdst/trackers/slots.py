"""Which slots a turn speaks of. A slot may belong to a domain, as hotel-area does to hotel."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from kgdst.linking.base_graph import BaseGraph, starter_graph
from kgdst.linking.text import STOP_WORDS, Token, label_words, stem
from kgdst.ontology import Ontology
from kgdst.settings import DATA

SlotSpans: TypeAlias = dict[str, list[tuple[int, int]]]

SLOT_WORDS = tomllib.loads((DATA / "slot_words.toml").read_text("utf-8"))
_PARTIAL_WORD = 4  # letters with which a word names a slot whose words are run together
_SHAPES = {
    "number": re.compile(r"\b(?:number of|num|how many|count)\b"),
    "date": re.compile(r"\b(?:date|day)\b"),
    "time": re.compile(r"\btime\b"),
}


@lru_cache(maxsize=4096)
def split_slot(ontology: Ontology, slot: str) -> tuple[str, str]:
    """The domain and the head: "hotel" and "area" of hotel-area. The domain is often empty."""
    domain = ontology.spec(slot).domain
    return domain, slot[len(domain) + 1 :] if domain and slot.startswith(domain) else slot


def head_words(ontology: Ontology, slot: str) -> list[str]:
    return [
        word
        for name in (split_slot(ontology, slot)[1], *ontology.spec(slot).names)
        for word in label_words(name)
    ]


@lru_cache(maxsize=4096)
def slot_shape(ontology: Ontology, slot: str) -> str:
    """Its type. A text slot called check_in_date holds words, but those words are a date."""
    spec = ontology.spec(slot)
    texts = (" ".join(head_words(ontology, slot)), spec.description.lower()) if spec.type == "text" else ()
    return next(
        (shape for text in texts for shape, words in _SHAPES.items() if words.search(text)), spec.type
    )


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
    said_as: dict[str, set[str]] = defaultdict(set)
    for slot in ontology.slots:
        domain, head = split_slot(ontology, slot)
        said_as[domain].update(label_words(domain))
        said_as[head].update(head_words(ontology, slot))
    said_as.pop("", None)
    concepts = starter_graph()[1] if ontology.starter else ()
    for part, all_words in said_as.items():
        for word in {w for w in all_words if not (w in STOP_WORDS or w.isdigit())} or all_words:
            cuts = range(_PARTIAL_WORD, len(word) - 1)
            for piece in {word, *(word[:cut] for cut in cuts), *(word[-cut:] for cut in cuts)}:
                by_word[stem(piece)].add(part)
        kinds = [name for name in concepts if name.text.endswith(f" of {part.lower()}")]
        for name in [*base.lexicon.named(part), *kinds]:  # a cuisine is a "type of food"
            if name.relation != "short for":
                by_node[name.node].add(part)
    for words in (list(map(stem, group.split())) for group in SLOT_WORDS["synonyms"]):
        parts = {part for word in words for part in by_word[word]}
        for word in words:
            by_word[word] |= parts
    return by_word, by_node
