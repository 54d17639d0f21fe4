"""Linking on a user's own graph: a node is observed when its label or an alias is said."""

from collections.abc import Iterable

from kgdst.graph.graph import Node
from kgdst.graph.reading import is_alias
from kgdst.linking.text import name_words
from kgdst.ontology import Fact


class LabelFinder:
    """Finds which of a graph's labels a turn says."""

    def __init__(self, nodes: Iterable[Node], facts: Iterable[Fact] = ()) -> None:
        self._ids: dict[tuple[str, ...], list[str]] = {}
        aliases = [(fact.target, fact.source) for fact in facts if is_alias(fact)]
        for text, node in [*((node.label, node.id) for node in nodes), *aliases]:
            self._ids.setdefault(tuple(name_words(text)), []).append(node)
        self._longest = max(map(len, self._ids))

    def said(self, text: str) -> list[str]:
        """Longest label first, so "island nation" does not also say "nation"."""
        words, ids, start = tuple(name_words(text)), [], 0
        while start < len(words):
            lengths = range(min(self._longest, len(words) - start), 0, -1)
            length = next((n for n in lengths if words[start : start + n] in self._ids), 1)
            ids += self._ids.get(words[start : start + length], [])
            start += length
        return ids
