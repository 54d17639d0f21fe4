"""The utterances to induce from: a corpus's, or the lines of a text file."""

from collections.abc import Iterable
from pathlib import Path

from kgdst.corpora import DOWNLOADS, load_corpus
from kgdst.corpora.source import read_limited
from kgdst.corpora.text import parse_utterances
from kgdst.dialog import Corpus, Turn
from kgdst.errors import InputError

_CORPUS_FILES = {".csv", ".tsv", ".json", ".zip", ".gz", ".xz", ".tgz", ".tar", ".xlsx"}


def is_corpus(source: str | Path) -> bool:
    """A name, a folder or a file with a corpus's ending is a corpus. Any other file is plain text."""
    path = Path(source)
    return source in ("sample", *DOWNLOADS) or path.is_dir() or path.suffix.lower() in _CORPUS_FILES


def load_utterances(
    source: str | Path, split: str | None = None, transcripts: bool = False, name: str | None = None
) -> list[str]:
    """`name` is what to call the source in messages."""
    if is_corpus(source):
        return corpus_utterances(load_corpus(source, transcripts=transcripts, name=name), split)
    name = name or str(source)
    if split is not None:
        raise InputError(f"{name}: plain text has no splits. Leave out the split.")
    return spoken(parse_utterances(read_limited(Path(source), name), name))


def corpus_utterances(corpus: Corpus, split: str | None = None) -> list[str]:
    """The text of one split: by default train, or else the first there is. No label is read."""
    present = [name for name, dialogs in corpus.splits.items() if dialogs]
    dialogs = corpus.split(split or ("train" if "train" in present else present[0]))
    return spoken((turn for dialog in dialogs for turn in dialog.turns), corpus.ontology.both_speakers)


def spoken(turns: Iterable[Turn], both_speakers: bool = False) -> list[str]:
    """The users' turns. A system's prompts are left out, as they were written from an ontology."""
    return [turn.text for turn in turns if both_speakers or turn.speaker == "user"]
