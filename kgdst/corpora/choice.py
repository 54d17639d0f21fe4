"""A corpus as a page chose it: plain data that another process can load it from."""

from dataclasses import dataclass
from pathlib import Path

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus


@dataclass(frozen=True)
class CorpusChoice:
    name: str
    path: str | None = None  # None for a corpus that is known by its name
    transcripts: bool = False

    @property
    def source(self) -> str | Path:
        return Path(self.path) if self.path else self.name

    @property
    def is_sample(self) -> bool:
        return self.source == "sample"

    def load(self) -> Corpus:
        return load_corpus(self.source, transcripts=self.transcripts, name=self.name)
