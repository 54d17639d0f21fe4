"""Which of the items that bear a name a speaker most likely means, and why."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from kgdst.wikidata.queries import Sense

# Titles borrow everyday phrases: films, songs, albums, bands, books, games, series, paintings, magazines.
_TITLE_CLASSES = frozenset(
    "Q11424 Q7366 Q134556 Q482994 Q105543609 Q215380 Q5741069 Q7725634 Q47461344 Q571 Q7889 Q5398426 "
    "Q15416 Q21191270 Q3305213 Q41298 Q11032 Q13442814 Q18127 Q15632617 Q15773347".split()
)
_TITLE_WORDS = re.compile(
    r"\b(?:(?:film|song|single|album|EP|novel|book|poem|play|painting|story|musical|opera) (?:directed )?by"
    r"|\d{4} (?:[\w-]+ ){0,4}(?:film|song|single|album|novel|video game)|episode of|(?:TV|television) series"
    r"|(?:rock|pop|metal|punk) band|record label|fictional character)\b"
)
_SMALL_NAME = re.compile(
    r"\b(?:municipality|commune|comune|village|town|parish|county|river|company|manufacturer|brand|club|model)\b"
)


class RankedSense(NamedTuple):
    sense: Sense
    score: float  # a sense is used only if this is positive
    reasons: tuple[tuple[str, float], ...]  # they sum to the score


def rank_senses(typed: str, opens_sentence: bool, senses: Iterable[Sense]) -> list[RankedSense]:
    """One entry an item, likeliest first. A sentence's first capital tells nothing about a name."""
    capital = typed[opens_sentence:] != typed[opens_sentence:].lower()
    best: dict[str, RankedSense] = {}
    for sense in senses:
        reasons = tuple(_reasons(typed, capital, sense))
        ranked = RankedSense(sense, sum(points for _, points in reasons), reasons)
        if sense.item.id not in best or ranked.score > best[sense.item.id].score:
            best[sense.item.id] = ranked
    return sorted(best.values(), key=lambda ranked: -ranked.score)


def _reasons(typed: str, capital: bool, sense: Sense) -> Iterable[tuple[str, float]]:
    yield "well known", math.log1p(sense.sitelinks)
    yield {"label": ("its own name", 2.0), "demonym": ("its people's name", 3.0)}.get(
        sense.via, ("an alias", 0.5)
    )
    proper = sense.name != sense.name.lower()
    if proper == capital:
        yield "letter case agrees", 1.0 if capital else 3.0
    elif proper and sense.via == "alias" and " " not in typed:
        yield "a common word, only an alias of a name", -10.0
    elif proper and " " not in typed and _SMALL_NAME.search(sense.item.description):
        yield "a common word that also names a small place or a firm", -10.0
    if not typed.isupper() and (sense.name.isupper() or (sense.via == "alias" and len(typed) <= 2)):
        yield "an abbreviation", -10.0
    if not _TITLE_CLASSES.isdisjoint(sense.classes) or _TITLE_WORDS.search(sense.item.description):
        yield "a title", -4.0 if capital else -10.0
    elif "Q5" in sense.classes:
        yield "a person", -2.0 if capital else -4.0
