"""The `induce` extra: what it needs, whether it is here, and how to get it."""

import importlib
import subprocess
import sys
import warnings
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import KgdstError

MODEL = "en_core_web_sm"
FRAMENET = "framenet_v17"
WORDNET = "wordnet"


@dataclass(frozen=True)
class Requirement:
    name: str
    arguments: tuple[str, ...]  # for `python -m`

    @property
    def command(self) -> str:
        return " ".join(("python", "-m", *(f'"{a}"' if "<" in a else a for a in self.arguments)))


SPACY = Requirement("spaCy", ("pip", "install", "spacy>=3.8,<4"))
ENGLISH = Requirement("spaCy's English model", ("spacy", "download", MODEL))
FRAMES = Requirement("FrameNet 1.7", ("nltk.downloader", "--exit-on-error", FRAMENET))
SYNONYMS = Requirement("WordNet", ("nltk.downloader", "--exit-on-error", WORDNET))


def missing() -> list[Requirement]:
    """What is still to be installed, in the order to install it."""
    importlib.invalidate_caches()  # it may have arrived since we last looked
    present = {
        SPACY: find_spec("spacy"),
        ENGLISH: find_spec(MODEL),
        FRAMES: find_corpus(FRAMENET),
        SYNONYMS: find_corpus(WORDNET),
    }
    return [requirement for requirement, found in present.items() if found is None]


def require() -> None:
    if needed := missing():
        names = ", ".join(requirement.name for requirement in needed)
        commands = "".join(f"\n  {requirement.command}" for requirement in needed)
        raise KgdstError(f"Slot induction needs what is not installed yet: {names}. Run:{commands}")


def download(report: Report = silent) -> None:
    """Run the libraries' own download commands for whatever is missing."""
    needed = missing()
    for done, requirement in enumerate(needed):
        report(Progress(f"Downloading {requirement.name}", done, len(needed)))
        command = [sys.executable, "-m", *requirement.arguments]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if requirement in missing():  # NLTK's downloader exits with 0 even when it fails
            said = (result.stderr.strip() or result.stdout.strip()).rpartition("\n")[2][:300]
            raise KgdstError(
                f"{requirement.name} could not be downloaded ({said}). "
                f"Check the connection, or run this in a terminal: {requirement.command}"
            )


def find_corpus(name: str) -> Any:
    """NLTK's pointer to a corpus, or None."""
    import nltk

    try:
        return nltk.data.find(f"corpora/{name}/")  # with the slash, NLTK looks in the zip as well
    except LookupError:
        return None


@cache
def english() -> Any:
    """spaCy's pipeline, loaded once."""
    import spacy

    return spacy.load(MODEL, exclude=["ner"])


@cache
def wordnet() -> Any:
    """NLTK's WordNet reader, loaded once."""
    from nltk.corpus.reader import WordNetCorpusReader

    class EnglishOnly(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = WORDNET) -> None:
            """Skip the table for other languages, which takes seconds to build."""

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishOnly(find_corpus(WORDNET), None)
