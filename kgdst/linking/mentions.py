"""Which stretches of a turn name something."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from kgdst.linking.lexicon import Lexicon, Name
from kgdst.linking.presets import Preset
from kgdst.linking.senses import PREPOSITIONS, Context, RankedSense, rank_senses
from kgdst.linking.text import Token, neighbours, root, singulars, tokenize
from kgdst.wikidata.queries import Sense
from kgdst.wikidata.spelling import spellings

Span = tuple[int, int]
T = TypeVar("T")

LONGEST_PHRASE = 4
LONGEST_NAME = 80  # characters; nothing longer is looked up
_MISSPELT = 0.6
_SHORTEST_MISSPELLING = 6  # one slip in a shorter word, standing alone, too often makes another word
_JOINERS = frozenset("a and by for in of on the with".split())
# In lower case: "golden gate bridge", "fish and chips", "bay of bengal", "toad in the hole".
_NAME_SHAPES = frozenset(
    {"X X", "X X X", "X and X", "X of X", "X X of X", "X of X X", "X of the X", "X in the X", "X by the X"}
)
_COURTESY = re.compile(
    r"\b(?:good (?:morning|afternoon|evening|night|day)|^(?:morning|afternoon|evening)(?=[!,])"
    r"|have an? (?:good|great|nice|lovely|pleasant|safe|wonderful) \w+|enjoy your \w+|your time)\b",
    re.IGNORECASE,
)


class NamedSpan(NamedTuple):
    """A span of tokens, with what it may name here and in Wikidata."""

    start: int
    end: int
    names: tuple[Name, ...]
    senses: tuple[RankedSense, ...]


class Phrases:
    """A turn, cut into tokens, and the names to look up for it."""

    def __init__(self, text: str, preset: Preset) -> None:
        self.text, self._preset = text, preset
        # "Good morning" names no time of day.
        polite = [match.span() for match in _COURTESY.finditer(text)]
        self.tokens = tuple(
            token._replace(stop=True) if any(start <= token.start < end for start, end in polite) else token
            for token in tokenize(text)
        )
        # "In Nice" and "the US" are no stop words.
        self.tokens = tuple(
            token._replace(stop=False) if i and _is_a_name(text, self.tokens[i - 1], token) else token
            for i, token in enumerate(self.tokens)
        )
        self.keys: dict[Span, list[str]] = {span: self._keys(span) for span in self._spans()}

    def typed(self, span: Span) -> str:
        return self.text[self.tokens[span[0]].start : self.tokens[span[1] - 1].end]

    def words(self, span: Span) -> str:
        return " ".join(token.word for token in self.tokens[span[0] : span[1]])

    def named_spans(self, found: Mapping[str, Sequence[Sense]], lexicon: Lexicon) -> list[NamedSpan]:
        """Longest names first; then each content word that is left stands alone, matched or not.

        A Wikidata name may lie over a shorter one of ours, so "Yorkshire pudding" is also a pudding.
        """
        ranked = {span: self._rank(span, found) for span in self.keys}
        known = {span for span, senses in ranked.items() if senses and senses[0].score > 0}
        local = _longest_first(self._local_names(lexicon, ranked))
        remote = _longest_first(
            {
                (start, end): None
                for start, end in known
                if end - start > 1 and not any(since <= start and end <= until for since, until in local)
            }
        )
        spans = {*local, *remote}
        covered = {position for span in spans for position in range(*span)}
        spans |= {
            (i, i + 1)
            for i, token in enumerate(self.tokens)
            if not (token.stop or token.private or i in covered)
        }
        return [NamedSpan(*span, local.get(span, ()), ranked.get(span, ())) for span in sorted(spans)]

    def _spans(self) -> Iterator[Span]:
        for start, first in enumerate(self.tokens):
            if first.stop or not first.word[0].isalpha():
                continue
            for end, last in enumerate(self.tokens[start : start + LONGEST_PHRASE], start + 1):
                if last.private or last.clause != first.clause or last.end - first.start > LONGEST_NAME:
                    break
                if not last.stop and self._may_be_a_name(start, end):
                    yield start, end
                if not self._preset.phrases or (last.stop and last.word not in _JOINERS):
                    break

    def _may_be_a_name(self, start: int, end: int) -> bool:
        """Each phrase that is sent tells more of what was said, so only likely shapes of a name are."""
        tokens = self.tokens[start:end]
        if len(tokens) == 1 or (self.text[tokens[0].start].isupper() and self._capitals[end - 1]):
            return True
        shape = " ".join(token.word if token.stop else "X" for token in tokens)
        return shape in _NAME_SHAPES and not any(token.word[0].isdigit() for token in tokens[:-1])

    def _keys(self, span: Span) -> list[str]:
        words = self.words(span)
        keys = [words, *singulars(words)] if self._preset.phrases else [words]
        # As typed too, for "MRT", "McDonald's" and "ice-cream", if only hyphens lie between the words.
        typed = self.typed(span).replace("’", "'")
        if typed.lower().replace("-", " ") == words:
            keys += [typed.lower()] if "-" in typed else []
            keys += [typed] if typed not in spellings(typed.lower()) else []
        return keys

    def _rank(self, span: Span, found: Mapping[str, Sequence[Sense]]) -> tuple[RankedSense, ...]:
        senses = [sense for key in self.keys[span] for sense in found.get(key, ())]
        if not self._preset.phrases:
            senses = [sense for sense in senses if sense.via == "label"]
        if not senses:
            return ()
        return tuple(rank_senses(self.typed(span), senses, self.context(*span)))

    def context(self, start: int, end: int) -> Context:
        tokens, capitals = self.tokens, self._capitals
        before, after = (token.word if token else "" for token in neighbours(tokens, start, end))
        return Context(
            capital=any(capitals[start:end]),
            cased=any(capitals),
            before=before,
            after=after,
            capital_after=bool(after) and capitals[end],
            counted=next((t.word for t in reversed(tokens[max(start - 2, 0) : start]) if t.stop), "")
            in {"a", "an"},
            roots=frozenset(root(t.word) for t in (*tokens[:start], *tokens[end:]) if not t.stop)
            - {root(t.word) for t in tokens[start:end]},
        )

    @cached_property
    def _capitals(self) -> list[bool]:
        """For each token, whether it has a capital that tells: not a sentence's first, nor one of all."""
        shouting, telling = self.text.isupper() and len(self.tokens) > 1, []
        for token in self.tokens:
            opens = self.text[: token.start].rstrip()[-1:] in ".!?"
            letters = self.text[token.start + opens : token.end]
            telling.append(letters != letters.lower() and not (token.stop or shouting))
        return telling

    def _local_names(
        self, lexicon: Lexicon, ranked: Mapping[Span, Sequence[RankedSense]]
    ) -> dict[Span, tuple[Name, ...]]:
        words = [token.word for token in self.tokens]
        names = {
            (start, end): tuple(named) for start, end, named in lexicon.matches(self.text, self.tokens, words)
        }
        listed = [token.word if token.stop else lexicon.listed_form(token.word) for token in self.tokens]
        for start, end, named in lexicon.matches(self.text, self.tokens, listed) if listed != words else ():
            if forms := tuple(
                name._replace(relation="form of") for name in named if name.origin == "ontology"
            ):
                names.setdefault((start, end), forms)
        respelt = [
            word
            if token.stop
            or any(entry.score > 0 or entry.sense.name == word for entry in ranked.get((i, i + 1), ()))
            else lexicon.respell(word)
            for i, (token, word) in enumerate(zip(self.tokens, words, strict=True))
        ]
        if respelt != words:
            for start, end, named in lexicon.matches(self.text, self.tokens, respelt):
                slips = tuple(
                    name._replace(relation="misspelling of", weight=name.weight * _MISSPELT)
                    for name in named
                    if name.origin == "ontology" and not name.proper
                )
                if slips and (end - start > 1 or len(words[start]) >= _SHORTEST_MISSPELLING):
                    names.setdefault((start, end), slips)
        return names


def _is_a_name(text: str, before: Token, token: Token) -> bool:
    introduced = text[before.start : token.start].removesuffix(" ") in PREPOSITIONS | {"the"}
    return introduced and text[token.start].isupper() and len(token.word) > 1 and "'" not in token.word


def _longest_first(spans: Mapping[Span, T]) -> dict[Span, T]:
    """A choice of spans that do not overlap."""
    taken: set[int] = set()
    chosen = {}
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if taken.isdisjoint(range(*span)):
            taken.update(range(*span))
            chosen[span] = spans[span]
    return chosen
