"""Utterances to content words and the typed dependencies between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgdst.dialog import Progress, Report, silent
from kgdst.induction.framenet import WINDOW
from kgdst.induction.resources import english, wordnet

# spaCy's tags for content words, in FrameNet's terms. Every other word is a function word.
PARTS_OF_SPEECH = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "adv", "NUM": "num"}


class Word(NamedTuple):
    lemma: str
    form: str  # as it was said, in lower case
    pos: str
    position: int  # among all the utterance's tokens


class Dependency(NamedTuple):
    head: int  # index into `Parse.words`
    dependent: int
    relation: str  # with the preposition folded in, as Levy and Goldberg do: "prep_in"


@dataclass(frozen=True)
class Parse:
    text: str
    count: int  # how many utterances had this very text
    tokens: tuple[str, ...]
    words: tuple[Word, ...]
    links: tuple[Dependency, ...]

    def context(self, word: Word) -> tuple[str, ...]:
        at = word.position
        return self.tokens[max(0, at - WINDOW) : at] + self.tokens[at + 1 : at + 1 + WINDOW]

    def neighbour(self, word: Word, step: int) -> str:
        """The token `step` places after the word, or "" past either end."""
        at = word.position + step
        return self.tokens[at] if 0 <= at < len(self.tokens) else ""


class _TaggedToken(NamedTuple):
    form: str
    lemma: str
    pos: str  # "" for a function word
    head: int
    relation: str


def parse(texts: Iterable[str], report: Report = silent) -> list[Parse]:
    """Parse each distinct text once."""
    counts = Counter(map(tidy, texts))
    distinct = sorted(filter(None, counts), key=lambda text: (len(text), text))  # the input's order is moot
    tagged = []
    for done, document in enumerate(english().pipe(distinct, batch_size=128)):
        if done % 128 == 0:
            report(Progress("Parsing", done, len(distinct)))
        tagged.append([_token(token) for token in document])
    report(Progress("Parsing", len(distinct), len(distinct)))

    # The tagger slips on speech, so each form is read the way it was mostly read in this corpus.
    readings: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for tokens in tagged:
        for token in tokens:
            readings[token.form][token.lemma, token.pos] += 1
    usual = {form: _possible(*votes.most_common(1)[0][0]) for form, votes in readings.items()}
    return [_parse(text, counts[text], tokens, usual) for text, tokens in zip(distinct, tagged, strict=True)]


def tidy(text: str) -> str:
    """The text as `Parse.text` holds it."""
    return " ".join(text.replace("’", "'").split())


def _token(token: Any) -> _TaggedToken:
    pos = PARTS_OF_SPEECH.get(token.pos_, "")
    if token.like_num:
        pos = "num"
    elif (token.is_stop and pos != "n") or len(token) < 2 or not token.text[0].isalnum() or token.like_url:
        pos = ""
    return _TaggedToken(token.lower_, token.lemma_.lower(), pos, token.head.i, token.dep_)


def _possible(lemma: str, pos: str) -> tuple[str, str]:
    """Overrule the tagger where it makes a verb of a word that cannot be one, such as "Turkish"."""
    if pos == "v" and not wordnet().lemmas(lemma, "v"):
        pos = next((other for other in ("a", "n") if wordnet().lemmas(lemma, other)), pos)
    return lemma, pos


def _parse(text: str, count: int, tokens: list[_TaggedToken], usual: dict[str, tuple[str, str]]) -> Parse:
    words = tuple(
        Word(usual[token.form][0], token.form, usual[token.form][1], position)
        for position, token in enumerate(tokens)
        if usual[token.form][1]
    )
    return Parse(text, count, tuple(token.form for token in tokens), words, tuple(_links(tokens, words)))


def _links(tokens: list[_TaggedToken], words: tuple[Word, ...]) -> Iterator[Dependency]:
    index = {word.position: number for number, word in enumerate(words)}
    for position, dependent in index.items():
        head, relation = tokens[position].head, tokens[position].relation
        if relation == "pobj":
            head, relation = tokens[head].head, f"prep_{tokens[head].form}"
        if head != position and head in index:
            yield Dependency(index[head], dependent, relation)
