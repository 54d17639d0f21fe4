"""Which of the items that bear a name a speaker most likely means, and why: by fame, case and fit."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgdst.linking.kinds import OTHER, Kind, kind_of
from kgdst.linking.text import STOP_WORDS, name_words, root
from kgdst.wikidata.queries import Sense

RULED_OUT = -10.0
_FAMOUS = 80  # sitelinks at which even "uk" and "star wars" are names
_DETERMINERS = frozenset("a an any her his many much my our some their these this those your".split())
PREPOSITIONS = frozenset("around at by from in into near on through to".split())


class Context(NamedTuple):
    """What the turn says around a mention."""

    capital: bool = False  # it has a capital letter that is not just its sentence's first
    cased: bool = False  # other words do, so this speaker writes names with capitals
    before: str = ""  # the word before it in its clause
    after: str = ""
    capital_after: bool = False
    counted: bool = False  # "a" or "an" opens its noun phrase
    roots: frozenset[str] = frozenset()  # of the turn's other content words

    @property
    def ends_phrase(self) -> bool:
        return not self.after or self.after in STOP_WORDS


class RankedSense(NamedTuple):
    sense: Sense
    score: float  # a sense is used only if this is positive
    reasons: tuple[tuple[str, float], ...]  # they sum to the score


def rank_senses(typed: str, senses: Iterable[Sense], context: Context | None = None) -> list[RankedSense]:
    """One entry an item, likeliest first."""
    best: dict[str, RankedSense] = {}
    for sense in senses:
        reasons = tuple(_reasons(typed, sense, context or Context()))
        ranked = RankedSense(sense, sum(points for _, points in reasons), reasons)
        if sense.item.id not in best or ranked.score > best[sense.item.id].score:
            best[sense.item.id] = ranked
    return sorted(best.values(), key=lambda ranked: -ranked.score)


def is_proper(sense: Sense) -> bool:
    """Wikidata writes common nouns in lower case. "BBQ" is one too, as its item is "barbecue"."""
    return all(text != text.lower() for text in (sense.name, sense.item.label))


def _reasons(typed: str, sense: Sense, context: Context) -> Iterator[tuple[str, float]]:
    proper = is_proper(sense)
    kind = kind_of(sense.item.description, sense.classes)
    if not (proper or kind.common or kind_of("", sense.classes) is kind):
        kind = OTHER  # "village" and "song" are no village and no song
    proper |= not (kind.common or kind is OTHER)
    fame = math.log1p(sense.sitelinks)
    yield "well known", fame
    yield {"label": ("its own name", 1.0), "demonym": ("its people's name", 1.5)}.get(
        sense.via, ("an alias", 0.5)
    )
    yield from _case(proper, context)
    yield from _fit(sense, kind, proper, context)
    objection = _objection(typed, sense, kind, context) if proper else None
    if objection := "a code" if _is_code(typed, sense) else objection:
        yield objection, RULED_OUT - fame  # no fame makes up for it


def _case(proper: bool, context: Context) -> Iterator[tuple[str, float]]:
    """Lower case says little, as people type that way and speech has no case."""
    if context.capital and proper:
        yield "letter case agrees", 2.5
    elif not (context.capital or proper):
        yield "letter case agrees", 2.5 if context.cased else 0.8


def _fit(sense: Sense, kind: Kind, proper: bool, context: Context) -> Iterator[tuple[str, float]]:
    if not kind.cues.isdisjoint(context.roots):
        yield "the turn is about such things", 2.0
    told = (
        word for word in name_words(f"{sense.item.label} {sense.item.description}") if word not in STOP_WORDS
    )
    if not context.roots.isdisjoint(map(root, told)):
        yield "the turn shares a word with its description", 1.5
    if context.ends_phrase and not proper and context.before in _DETERMINERS:
        yield "used as a common noun", 1.0
    elif context.ends_phrase and proper and context.before in PREPOSITIONS:
        yield "used as a name", 1.0


def _is_code(typed: str, sense: Sense) -> bool:
    """Wikidata lists codes among the aliases: PER for Peru, "de" for German. NYC is no code."""
    if sense.via != "alias" or typed.isupper() or len(sense.name) > 4:
        return False
    label = sense.item.label
    if label.islower():
        return len(sense.name) <= 2
    if sense.name.isupper():
        initials = "".join(word[0] for word in label.split() if word[0].isupper())
        return len(initials) < 2 or not sense.name.startswith(initials)
    return len(sense.name) <= 2 + sense.name.islower() and "Q16521" not in sense.classes


def _objection(typed: str, sense: Sense, kind: Kind, context: Context) -> str | None:
    """Why the words are no name. Nearly every word names something, so a name has to earn its place."""
    cued, phrase = not kind.cues.isdisjoint(context.roots), " " in typed
    if sense.via == "demonym":
        return None
    if context.capital and (cued or phrase or not kind.work):
        return None
    if len(typed) == 1 or (len(typed) == 2 and not (context.ends_phrase and sense.sitelinks >= _FAMOUS)):
        return "too short for a name"
    if len(name_words(typed)[-1]) > len(name_words(sense.name)[-1]) and not typed.endswith("'s"):
        return "a name, but the word is a plural"
    needed = kind.cued_fame if cued else kind.fame
    if phrase:  # two words seldom name something by chance, but titles are made of everyday phrases
        needed = min(needed, _FAMOUS) if kind.work else needed // 2 if needed > 40 else 0
    if sense.sitelinks >= needed:
        return None
    return "a title, and the turn is not about one" if kind.work and not cued else "too little known a name"
