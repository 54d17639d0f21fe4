"""Finding the names of the ontology's values and the starter graph's concepts in a turn."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgdst.graph.graph import Origin
from kgdst.linking.text import STOP_WORDS, Token, extend_key, name_key, name_words, neighbours, root, stem
from kgdst.ontology import truth_of

_AROUND_AN_ANSWER = frozenset("actually i in it's maybe ok okay please thanks the then think".split())
_SPELLINGS = [pair for us, uk in (("ter", "tre"), ("or", "our")) for pair in ((us, uk), (uk, us))]
_AFTER_A_SUBJECT = frozenset("is please sounds suits will works would".split())


class Name(NamedTuple):
    """A way to say a node."""

    text: str
    node: str
    relation: str
    weight: float
    origin: Origin
    proper: bool = False  # counts only when written with a capital


class Lexicon:
    def __init__(self) -> None:
        self._names: dict[str, list[Name]] = defaultdict(list)
        self._prefixes: set[str] = set()
        self._words: set[str] = set()
        self._value_words: set[str] = set()

    def add(self, name: Name) -> None:
        words = name_words(name.text)
        if not words:
            return
        key = name_key(name.text)
        self._names[key].append(name)
        self._prefixes.update(key[:length] for length in range(1, len(key)))
        self._words.update(map(stem, words))
        if name.origin == "ontology":
            self._value_words.update(word for word in words if word.isalpha())

    def reserve(self, text: str, node: str, rivals: Container[str]) -> None:
        """Keep a node's own name from also saying any of its rivals."""
        names = self._names.get(name_key(text), [])
        names[:] = [name for name in names if name.node == node or name.node not in rivals]

    def named(self, text: str) -> Sequence[Name]:
        return self._names.get(name_key(text), ())

    def matches(
        self, text: str, tokens: Sequence[Token], words: Sequence[str]
    ) -> Iterator[tuple[int, int, list[Name]]]:
        """Each token span that says a name. `words` are the tokens' words, perhaps respelt."""
        for start in range(len(tokens)):
            key = ""
            for end in range(start + 1, len(tokens) + 1):
                key = extend_key(key, words[end - 1])
                if names := [n for n in self._names.get(key, ()) if _fits(n, text, tokens, start, end)]:
                    yield start, end, names
                if key not in self._prefixes:
                    break

    def listed_form(self, word: str) -> str:
        """The word of a value that this is the adverb of, or the American or British spelling of."""
        if stem(word) in self._words or len(word) < 5:
            return word
        if word.endswith("ly"):
            return self._by_root.get(root(word), word)
        swapped = (word.removesuffix(old) + new for old, new in _SPELLINGS if word.endswith(old))
        return next((other for other in swapped if other in self._value_words), word)

    def respell(self, word: str) -> str:
        """The word of a value's name that an unknown word is a slip away from, else the word itself."""
        if len(word) < 4 or word[-1] in "+#" or stem(word) in self._words:
            return word
        slips = 2 if len(word) >= 10 else 1
        near = process.extractOne(
            word, self._by_initial.get(word[0], []), scorer=OSA.distance, score_cutoff=slips
        )
        # Two slips may change how a word is spelt, but not how it sounds: prednisolone is not prednisone.
        return near[0] if near and (near[1] < 2 or _consonants(word) == _consonants(near[0])) else word

    @cached_property
    def _by_root(self) -> dict[str, str]:
        return {root(word): word for word in sorted(self._value_words)}

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for word in sorted(self._value_words):
            groups[word[0]].append(word)
        return groups


def _fits(name: Name, text: str, tokens: Sequence[Token], position: int, end: int) -> bool:
    """Keys ignore spaces and plurals, which lets in a few accidents that are weeded out here."""
    words, said = name_words(name.text), tokens[position:end]
    if name.proper and not (position and text[said[0].start].isupper()):
        return False
    if len(said) != len(words) and any(token.stop for token in said):  # "the me" is no theme
        return False
    if said[0].clause != said[-1].clause and not any(mark in name.text for mark in ",.!?"):
        return False
    if len(said) == len(words) == 1 and said[0].stop:
        return (
            name.origin == "ontology"
            and said[0].word in STOP_WORDS  # and not one of a greeting
            and words == [said[0].word]
            and _is_meant(name.text, text, tokens, position)
        )
    if len(said) == len(words) == 1:  # "short" is not "shorts"
        return not (words[0].endswith("s") and words[0].startswith(said[0].word + "s"))
    return True


def _is_meant(value: str, text: str, tokens: Sequence[Token], position: int) -> bool:
    """Whether a stop word is the value that it spells: "in May" and "turn right" but not "all right"."""
    token = tokens[position]
    if truth_of(token.word) is not None:  # they answer a question, and name nothing
        return False
    before, after = neighbours(tokens, position, position + 1)
    if all(other is token or other.word in _AROUND_AN_ANSWER for other in tokens):
        return True
    if value != value.lower() and text[token.start : token.end] == value and not text.isupper():
        return before is not None or value.isupper() or (after is not None and after.word in _AFTER_A_SUBJECT)
    ends_phrase = after is None or after.word in {"please", "one", "side"}
    if value.isupper():  # "I like it" is not about IT
        return before is not None and before.word in {"is", "the"} and (ends_phrase or before.word == "the")
    return (
        ends_phrase and before is not None and (not before.stop or before.word in {"in", "the", "is", "was"})
    )


def _consonants(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", re.sub("[aeiouy]", "", word))
