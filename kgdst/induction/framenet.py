"""FrameNet 1.7, boiled down once to what frame identification needs.

NLTK finds and opens the corpus, zipped or not. Its own reader takes minutes over the 800 MB of XML, so the
few fields that we need are taken with lxml.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
from lxml import etree

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import KgdstError
from kgdst.files import replacing
from kgdst.induction.resources import FRAMENET, FRAMES, find_corpus
from kgdst.settings import Settings

FORMAT = 1
WINDOW = 4  # words on each side of a target that count as its context
KEPT = 40  # context words kept for each lexical unit

_XML = {"": "http://framenet.icsi.berkeley.edu"}  # the namespace of every tag
_SOURCE = re.compile(r"^(COD|FN):")  # of a definition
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
    except (OSError, BadZipFile, etree.XMLSyntaxError) as error:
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
    running = Counter(
        annotation.get("luID")
        for document in _documents(root)
        for annotation in document.iterfind("sentence/annotationSet", _XML)
    )
    listed = [entry.attrib for entry in _parse(root, "luIndex.xml").iterfind("lu", _XML)]
    units, words = [], Counter[str]()
    for done, entry in enumerate(listed):
        if done % 200 == 0:
            report(Progress("Indexing FrameNet (only this once)", done, len(listed)))
        if entry["status"] == "Problem":
            continue
        xml = _parse(root, f"lu/lu{entry['ID']}.xml")
        context = Counter(_words(_SOURCE.sub("", xml.findtext("definition", "", _XML))))
        following: Counter[str] = Counter()
        sentences = 0
        for before, target, after in _annotated(xml):
            sentences += 1
            words.update(before + target + after)
            context.update(before[-WINDOW:] + after[:WINDOW])
            following.update(after[:1])
        name, _, pos = entry["name"].rpartition(".")
        frame, lemma, uses = entry["frameName"], _GLOSS.sub("", name).strip().lower(), running[entry["ID"]]
        transparent = xml.find("semType[@name='Transparent Noun']", _XML) is not None
        units.append(Unit(frame, lemma, pos, transparent, uses, sentences, context, following))
    common = {word for word, _ in words.most_common(100)}  # "the" and "of" say nothing about a sense
    for unit in units:
        kept = Counter({word: n for word, n in unit.context.items() if word not in common}).most_common(KEPT)
        unit.context.clear()
        unit.context.update(dict(kept))
    return FrameNet(FORMAT, units, {word: count for word, count in words.items() if count > 1}, words.total())


def _documents(root: Any) -> Iterator[etree._Element]:
    from nltk.corpus.reader.util import find_corpus_fileids

    return (_parse(root, file) for file in find_corpus_fileids(root, r"fulltext/.*\.xml"))


def _annotated(unit: etree._Element) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """The words before, in and after the target of each annotated sentence."""
    for sentence in unit.iterfind("subCorpus/sentence", _XML):
        target = sentence.find("annotationSet/layer[@name='Target']/label[@start]", _XML)
        if target is not None:
            text = sentence.findtext("text", "", _XML)
            start, stop = int(target.attrib["start"]), int(target.attrib["end"]) + 1
            yield _words(text[:start]), _words(text[start:stop]), _words(text[stop:])


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _parse(root: Any, file: str) -> etree._Element:
    with root.join(file).open() as stream:
        return etree.fromstring(stream.read(), etree.XMLParser(remove_blank_text=True))
