"""Dialog corpora in one data model. `load_corpus` tells the formats apart by their content."""

import os
from dataclasses import replace
from pathlib import Path

from kgdst.corpora import convlab
from kgdst.corpora.download import DOWNLOADS, corpus_folder, download_corpus
from kgdst.corpora.ontology import OntologySource, default_ontology, load_ontology
from kgdst.corpora.recognition import read_corpus
from kgdst.corpora.source import open_source, used_paths
from kgdst.corpora.statistics import corpus_statistics
from kgdst.corpora.table import read_table, table_template, write_table
from kgdst.corpora.text import read_utterances
from kgdst.corpora.woz import upstream_ontology
from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.settings import DATA

__all__ = [
    "DOWNLOADS",
    "corpus_folder",
    "corpus_path",
    "corpus_statistics",
    "download_corpus",
    "load_corpus",
    "read_table",
    "read_utterances",
    "table_template",
    "write_table",
]


def load_corpus(
    source: str | Path,
    *,
    transcripts: bool = False,
    ontology: OntologySource | None = None,
    name: str | None = None,
) -> Corpus:
    """Read a folder, a zip or a file, or a corpus by name, such as sample or woz. A `Path` is never a name.

    `transcripts` takes DSTC2's transcripts in place of the recogniser's n-best lists. `ontology` replaces
    the corpus's own. `name` is what to call it in messages, such as the name that an upload had.
    """
    path = corpus_path(source)
    given = [Path(ontology)] if isinstance(ontology, Path | str) else []
    ontology = None if ontology is None else load_ontology(ontology)
    if source == "sample":
        ontology = ontology or default_ontology()
    with open_source(path, name or str(source).rstrip("/")) as files:
        outside = None if ontology or files.single else upstream_ontology(path)
        found = read_corpus(files, transcripts, load_ontology(outside) if outside else ontology)
    inputs = (*used_paths(files, path), *given, *([outside] if outside else []))
    return replace(found, name=name or path.resolve().name, files=inputs, notes=tuple(files.notes))


def corpus_path(source: str | Path) -> Path:
    """Where a corpus lies, given its name or its path."""
    if not str(source).strip() or "\0" in str(source):
        names = ", ".join(("sample", *DOWNLOADS))
        raise InputError(f"No corpus was named. Give a folder, a zip or a table, or one of: {names}.")
    if source == "sample":
        return DATA / "sample"
    if source in DOWNLOADS and corpus_folder(str(source)).is_dir():
        return corpus_folder(str(source))
    if source in DOWNLOADS and not Path(source).exists():
        raise InputError(f"{source} has not been downloaded. Run `kgdst corpus get {source}`.")
    # ConvLab keeps each corpus in a zip, beside a sample of ten dialogs that must not be taken for it.
    packed, sample = (Path(source, file) for file in (convlab.ARCHIVE, convlab.SAMPLE))
    return packed if os.path.isfile(packed) and os.path.isfile(sample) else Path(source)  # noqa: PTH113
