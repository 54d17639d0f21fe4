"""A corpus as a page chose it: plain data that another process can load it from."""

from dataclasses import dataclass
from pathlib import Path

from kgdst.corpora import corpus_path, load_corpus
from kgdst.corpora.source import fingerprint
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

    def fingerprint(self) -> str:
        """Changes when the corpus's files do, so what is derived from them can be cached under it."""
        return fingerprint(corpus_path(self.source))

    def load(self) -> Corpus:
        return load_corpus(self.source, transcripts=self.transcripts, name=self.name)
