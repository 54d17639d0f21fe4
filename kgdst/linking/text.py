"""Tokens, stop words, and the keys under which names are compared."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nltk.tokenize import RegexpTokenizer

FILLERS = frozenset("uh um uhm umm er erm ah eh hm hmm mm mhm huh oh ooh lah leh lor".split())
STOP_WORDS = frozenset(
    """
    a about actually after again all almost alright already also although always am an and another any
    anymore anyone anything anyway anywhere are aren't around as at be because been before being best better
    bit both but by bye can can't cannot cheers come could couldn't did didn't do does doesn't doing don't
    done dont each either else enough even ever every everything excuse fine for from get gets getting give
    go goes going gonna good goodbye got great guess had has have haven't having he he's hello help her here
    hers hey hi him his how however i i'd i'll i'm i've id if im in instead into is isn't it it'll it's its
    just kind know let let's like looking lot lovely make many may maybe me mean might mine more most much
    must my need neither never nice no nope nor not nothing now of off ok okay on once one ones only onto or
    other others our out over own perfect perhaps please pretty probably quite rather really right said same
    say see she she's should so some someone something sometimes somewhere sorry sort sounds still such sure
    take tell than thank thanks that that'll that's thats the their them then there there's these they
    they'd they'll they're they've thing things think this those though through to too try under until up
    upon us very wanna want wanted wants was wasn't we we'd we'll we're we've welcome well were what what's
    whats when where where's whether which while who who's whom whose why will with without won't wonderful
    would wouldn't wow yeah yep yes yet you you'd you'll you're you've your yours
    """.split()
)

# \w alone would cut words at the combining marks of accented, Indic and Thai text.
_LETTERS = r"[\w\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff]+"
_WORD = "|".join(
    (
        r"(?:(?<![\w:.-])-)?\d+(?:[:.]\d+)+[a-z]*",  # 10:15, 2.5km
        r"(?<![\w:.-])-\d+",  # a sign is part of a value: -5 is not 5, nor O- O+, nor C++ C
        rf"{_LETTERS}[+#]+(?!\w)|(?<![\w'-])[^\W\d]{{1,2}}-(?![\w-])",
        rf"%?{_LETTERS}(?:'{_LETTERS})*|&",
    )
)
_PLAIN = str.maketrans("’‘`´_−", "'''' -")
_CLAUSE_END = re.compile(r"[,;!?\n…—]| - |(?<!\b[SM]t)(?<!\b[sm]t)(?<!\b\w)\.(?!\d)")
_PRIVATE = re.compile(
    r"\S*[@＠]\S+|\S+ ?[@＠] ?\S+\.\S+"  # e-mail addresses and handles
    r"|(?<!\S)\S*?(?:\w\w\.(?-i:[a-z]\w|[A-Z]{2})|\w\.\w+[/:]|:/|:\d+/|[?&]\w+=)\S*"  # links and hosts
    r"|(?<!\S)(?:[~.(\"']*/|[^\s/]*/[^\s/]*/|[^\s\\]*\\)\S+"  # paths
    r"|\w*\d(?:[\s().,/–-]{0,3}\d){4,}\w*|\b(?:[^\W\d]*\d){3}\w*",  # telephone, card and passport numbers
    re.IGNORECASE,
)


class Token(NamedTuple):
    word: str  # lower case
    start: int  # in the turn's text
    end: int
    clause: int
    stop: bool
    private: bool  # never leaves this machine


def tokenize(text: str) -> tuple[Token, ...]:
    """The words of a turn, without punctuation and fillers.

    >>> [token.word for token in tokenize("%Uh, I don’t want Thai.") if not token.stop]
    ['thai']
    """
    private = [match.span() for match in _PRIVATE.finditer(text)]
    text = text.translate(_PLAIN)
    clause_ends = [match.start() for match in _CLAUSE_END.finditer(text)]
    tokens = []
    for start, end in _spans(text):
        word = "and" if text[start] == "&" else text[start:end].lower()
        if word not in FILLERS and not word.startswith("%"):
            hidden = any(start < until and since < end for since, until in private)
            stop = word in STOP_WORDS or (
                word != "a-" and word.removesuffix("-") in STOP_WORDS
            )  # "I- I want"
            tokens.append(Token(word, start, end, bisect(clause_ends, start), stop, hidden))
    return tuple(tokens)


def overlapping(tokens: Sequence[Token], start: int, end: int) -> list[int]:
    """The positions of the tokens that have a character from `start` up to `end`."""
    return [i for i, token in enumerate(tokens) if token.start < end and start < token.end]


def neighbours(tokens: Sequence[Token], start: int, end: int) -> tuple[Token | None, Token | None]:
    """The tokens just before and after some others, if they are in the first one's clause."""
    before, after = (
        tokens[i] if 0 <= i < len(tokens) and tokens[i].clause == tokens[start].clause else None
        for i in (start - 1, end)
    )
    return before, after


def _spans(text: str) -> list[tuple[int, int]]:
    """`span_tokenize` is lazy, and its time limit would count a garbage collection between two tokens."""
    from nltk.tokenize.util import align_tokens

    return list(align_tokens(_tokenizer().tokenize(text), text))


@cache
def _tokenizer() -> "RegexpTokenizer":
    from nltk.tokenize import RegexpTokenizer  # takes a second, so not before there is a turn

    return RegexpTokenizer(_WORD)


def name_words(name: str) -> list[str]:
    """The words of a name, cut as a turn's are."""
    words: list[str] = _tokenizer().tokenize(name.translate(_PLAIN).lower().replace("&", " and "))
    return words


def label_words(label: str) -> list[str]:
    """The words of a name as a programmer writes it.

    >>> label_words("fromCity"), label_words("check-in_date")
    (['from', 'city'], ['check', 'in', 'date'])
    """
    return name_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))


@lru_cache(maxsize=200_000)
def root(word: str) -> str:
    """What a word shares with all its forms, by NLTK's Snowball stemmer. Too loose to compare names by.

    >>> root("flying") == root("flies"), root("parking") == root("park")
    (True, True)
    """
    from nltk.stem.snowball import EnglishStemmer

    return str(EnglishStemmer().stem(word))


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """What a word shares with its plural and its unaccented spelling. Only for comparing.

    >>> stem("cafés") == stem("cafe"), stem("beaches") == stem("beach"), stem("fare") == stem("far")
    (True, True, False)
    """
    word = re.sub("[\u0300-\u036f']", "", unicodedata.normalize("NFKD", word))
    if len(word) <= 3:
        return word
    return re.sub(r"(ss|x|ch|sh|o|us)es?$|(?<!s)s$", r"\1", re.sub("ies?$", "y", word))


@lru_cache(maxsize=200_000)
def name_key(name: str) -> str:
    """A name without letter case, spaces, hyphens, accents or plurals.

    >>> name_key("Opening hours") == name_key("opening-hour")
    True
    """
    return reduce(extend_key, name_words(name), "")


def extend_key(key: str, word: str) -> str:
    """A name's key, one word on. Numbers stay apart, so that 1/2 is not 12."""
    return key + " " * (key[-1:].isdigit() and word[0].isdigit()) + stem(word)


def singulars(phrase: str) -> list[str]:
    """Spellings that a plural phrase may have in the singular. Unlike stems, these are real words.

    >>> singulars("art galleries"), singulars("beaches"), singulars("bus")
    (['art gallery', 'art gallerie'], ['beach', 'beache'], [])
    """
    if phrase.endswith("'s"):
        return [phrase[:-2]]
    if len(phrase) <= 3 or not phrase.endswith("s") or phrase.endswith(("ss", "ous")):
        return []
    if phrase.endswith("ies"):
        return [phrase[:-3] + "y", phrase[:-1]]
    if phrase.endswith(("sses", "xes", "ches", "shes", "oes", "uses")):
        return [phrase[:-2], phrase[:-1]]
    return [phrase[:-1]]
