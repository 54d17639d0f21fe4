"""FrameNet 1.7, boiled down once to what frame identification needs.

NLTK finds and opens the corpus, zipped or not. Its reader builds a tree for each of 800 MB of XML files,
which takes minutes, so the few fields we need are matched in the text instead.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import KgdstError
from kgdst.files import replacing
from kgdst.induction.resources import FRAMENET, FRAMES, find_corpus
from kgdst.settings import Settings

FORMAT = 1
WINDOW = 4  # words on each side of a target that count as its context
KEPT = 40  # context words kept for each lexical unit

_UNIT = re.compile(r'<lu [^>]*?frameName="([^"]+)" status="([^"]+)" name="([^"]+)\.(\w+)" ID="(\d+)"')
_TARGET = re.compile(r'end="(\d+)" start="(\d+)" name="Target"')
_DEFINITION = re.compile(r"<definition>(?:COD:|FN:)?(.*?)</definition>", re.DOTALL)
_GLOSS = re.compile(r"[ _]*[(\[].*?[)\]]")  # as in "light [weight]"
_WORD = re.compile(r"[a-z]+")


class Unit(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A lexical unit: one sense of a word, and how FrameNet's annotators saw it used."""

    frame: str
    lemma: str  # several words for such as "pick up"
    pos: str  # FrameNet's tag: n, v, a, adv, prep, num...
    transparent: bool  # a noun that leaves the meaning to its dependent, as in "a kind of cheese"
    in_running_text: int  # uses in the fully annotated documents, the only fair sample of senses
    sentences: int
    context: dict[str, int]  # words of its definition, and those near it in its sentences
    following: dict[str, int]  # the very next word, which tells "look for" from "look like"


class FrameNet(msgspec.Struct, frozen=True):
    format: int
    units: list[Unit]
    words: dict[str, int]  # how often each word occurs in the annotated sentences: general English
    total: int

    def share(self, word: str) -> float:
        """The word's share of general English; never zero."""
        return (self.words.get(word, 0) + 1) / self.total


def load_framenet(report: Report = silent) -> FrameNet:
    """The index, which is built on first use and kept in `KGDST_HOME`."""
    path = Settings.from_env().home / "induction" / f"{FRAMENET}.{FORMAT}.json"
    with suppress(OSError, msgspec.DecodeError):  # a missing or damaged index is simply built again
        return _read(path)
    try:
        index = build_index(find_corpus(FRAMENET), report)
    except (OSError, BadZipFile, UnicodeError) as error:
        raise KgdstError(
            f"FrameNet could not be read ({error}). Delete it and get it again: {FRAMES.command}"
        ) from error
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(index))
    return index


@lru_cache(maxsize=1)
def _read(path: Path) -> FrameNet:
    return msgspec.json.decode(path.read_bytes(), type=FrameNet)


def build_index(root: Any, report: Report = silent) -> FrameNet:
    """Read the corpus under `root`, an NLTK path pointer."""
    running: Counter[str] = Counter()
    for document in _documents(root):
        running.update(re.findall(r'luID="(\d+)"', document))
    listed = _UNIT.findall(_text(root, "luIndex.xml"))
    units, words = [], Counter[str]()
    for done, (frame, status, name, pos, number) in enumerate(listed):
        if done % 200 == 0:
            report(Progress("Indexing FrameNet (only this once)", done, len(listed)))
        if status == "Problem":
            continue
        xml = _text(root, f"lu/lu{number}.xml")
        definition = _DEFINITION.search(xml)
        context = Counter(_words(definition[1]) if definition else ())
        following: Counter[str] = Counter()
        sentences = 0
        for before, target, after in _annotated(xml):
            sentences += 1
            words.update(before + target + after)
            context.update(before[-WINDOW:] + after[:WINDOW])
            following.update(after[:1])
        lemma = _GLOSS.sub("", html.unescape(name)).strip().lower()
        transparent = '<semType name="Transparent Noun"' in xml
        units.append(Unit(frame, lemma, pos, transparent, running[number], sentences, context, following))
    common = {word for word, _ in words.most_common(100)}  # "the" and "of" say nothing about a sense
    for unit in units:
        kept = Counter({word: n for word, n in unit.context.items() if word not in common}).most_common(KEPT)
        unit.context.clear()
        unit.context.update(dict(kept))
    return FrameNet(FORMAT, units, {word: count for word, count in words.items() if count > 1}, words.total())


def _documents(root: Any) -> Iterator[str]:
    from nltk.corpus.reader.util import find_corpus_fileids

    return (_text(root, file) for file in find_corpus_fileids(root, r"fulltext/.*\.xml"))


def _annotated(xml: str) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """The words before, in and after the target of each annotated sentence."""
    for sentence in xml.split("<text>")[1:]:
        end = sentence.find('name="Target"/>')
        if end >= 0 and (target := _TARGET.search(sentence, max(0, end - 40))):
            text = html.unescape(sentence[: sentence.index("</text>")])
            start, stop = int(target[2]), int(target[1]) + 1
            yield _words(text[:start]), _words(text[start:stop]), _words(text[stop:])


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _text(root: Any, file: str) -> str:
    with root.join(file).open() as stream:
        return str(stream.read(), "utf-8")
