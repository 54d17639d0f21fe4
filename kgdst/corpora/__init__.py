"""Dialog corpora in one data model. `load_corpus` tells the formats apart by their content."""

from pathlib import Path

from kgdst.corpora import dstc2, dstc4, schema_guided, woz
from kgdst.corpora.assembly import Splits
from kgdst.corpora.ontology import default_ontology
from kgdst.corpora.source import Source, open_source
from kgdst.dialog import Corpus, Ontology
from kgdst.errors import InputError
from kgdst.settings import DATA, Settings


def load_corpus(source: str | Path, *, transcripts: bool = False) -> Corpus:
    if source == "sample":
        with open_source(DATA / "sample", "sample") as files:
            return Corpus("sample", "dstc4", *dstc4.read(files, default_ontology()))
    path = Settings.from_env().home / "corpora" / source if source in ("woz", "multiwoz") else Path(source)
    with open_source(path, str(source)) as files:
        return Corpus(path.name, *_read(files, transcripts))


def _read(source: Source, transcripts: bool) -> tuple[str, Ontology, Splits]:
    if logs := source.named("log.json"):
        if b'"utterances"' in source.read(logs[0]):
            return "dstc4", *dstc4.read(source)
        return "dstc2", *dstc2.read(source, transcripts)
    if files := source.named("woz_*.json"):
        return "woz", *woz.read(source, files)
    if files := source.named("dialogues_*.json"):
        return schema_guided.read(source, files)
    raise InputError(f"{source.name}: no corpus found.")
