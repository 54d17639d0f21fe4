"""Finding the names of the ontology's values and the starter graph's concepts in a turn."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgdst.graph.graph import Origin
from kgdst.linking.text import Token, extend_key, name_key, name_words, stem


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
                if key in self._names:
                    said = tokens[start:end]
                    if names := [name for name in self._names[key] if _fits(name, text, said, start)]:
                        yield start, end, names
                if key not in self._prefixes:
                    break

    def respell(self, word: str) -> str:
        """The word of a value's name that an unknown word is a slip away from, else the word itself."""
        if len(word) < 4 or word[-1] in "+#" or stem(word) in self._words:
            return word
        slips = 2 if len(word) >= 10 else 1
        near = process.extractOne(
            word, self._by_initial.get(word[0], []), scorer=OSA.distance, score_cutoff=slips
        )
        return near[0] if near else word

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for word in sorted(self._value_words):
            groups[word[0]].append(word)
        return groups


def _fits(name: Name, text: str, said: Sequence[Token], position: int) -> bool:
    """Keys ignore spaces and plurals, which lets in a few accidents that are weeded out here."""
    words = name_words(name.text)
    if name.proper and not (position and text[said[0].start].isupper()):
        return False
    if len(said) != len(words) and any(token.stop for token in said):  # "the me" is no theme
        return False
    if said[0].clause != said[-1].clause and not any(mark in name.text for mark in ",.!?"):
        return False
    if len(said) == len(words) == 1:  # "short" is not "shorts"
        return not said[0].stop and not (words[0].endswith("s") and words[0].startswith(said[0].word + "s"))
    return True
