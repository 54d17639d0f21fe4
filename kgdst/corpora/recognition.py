"""Telling a corpus's format from its content, and handing it to that format's reader."""

from dataclasses import replace

from kgdst.corpora import convlab, dstc2, dstc4, schema_guided, table, woz
from kgdst.corpora.source import CorpusFiles
from kgdst.corpora.spelling import Speller
from kgdst.dialog import Corpus
from kgdst.errors import InputError
from kgdst.files import parse_json
from kgdst.ontology import Ontology

_TABLES = ("*.csv", "*.tsv", "*.xlsx")
_PACKED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!")
_JSON_FILES_TRIED = 100
_SCORED_AS_WRITTEN = (
    "dstc4",
    "sgd",
    "multiwoz",
    "convlab",
)  # their official scores go by the files' spelling
_MEND = "Give a DSTC4, DSTC2, WOZ, MultiWOZ, SGD or ConvLab folder or zip, or a CSV, TSV or .xlsx table."


def read_corpus(source: CorpusFiles, transcripts: bool, ontology: Ontology | None) -> Corpus:
    """With its labels spelled as in its ontology."""
    corpus = _read(source, transcripts, ontology)
    speller = Speller(corpus.ontology, [d for dialogs in corpus.splits.values() for d in dialogs])
    official = corpus.format in _SCORED_AS_WRITTEN
    splits = {name: tuple(speller.dialog(d, official) for d in ds) for name, ds in corpus.splits.items()}
    return replace(corpus, splits=splits)


def _read(source: CorpusFiles, transcripts: bool, ontology: Ontology | None) -> Corpus:
    if source.single:
        data = source.read(source.files[0])
        if data.startswith(_PACKED) or data[257:263] == b"ustar\0":
            raise InputError(f"{source.name}: this archive is not a zip. Unpack it, then give the folder.")
        starts_as_json = data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"[", b"{"))
        if source.named(*_TABLES) or not (starts_as_json or source.named("*.json")):
            return Corpus(source.name, "table", *table.read(source, source.files, ontology))
    elif logs := source.named("log.json"):
        if b'"asr-hyps"' in source.read(logs[0]) or source.named("ontology_dstc2.json"):
            return Corpus(source.name, "dstc2", *dstc2.read(source, transcripts, ontology))
        return Corpus(source.name, "dstc4", *dstc4.read(source, ontology))

    files = list(source.files) if source.single else source.named("*.json")
    if file := convlab.find_dialogs(source):
        return convlab.read(source, file, ontology)
    if found := _holding(source, files, "dialogue_idx", woz.FILES):
        return Corpus(source.name, "woz", *woz.read(source, found, ontology))
    if found := _holding(source, files, "dialogue_id", ("dialogues_*.json",)):
        return schema_guided.read(source, found, ontology)
    if source.single:
        parse_json(source.read(files[0]), source.name)  # if it is damaged, say where
        raise InputError(f"{source.name}: this JSON file is not a corpus by itself. {_MEND}")
    if tables := _tables(source):
        return Corpus(source.name, "table", *table.read(source, tables, ontology))
    if packed := source.named("*.zip", "*.xz", "*.gz"):
        raise InputError(f"{source.place(packed[0])}: this is still packed. Unpack it, then try again.")
    raise InputError(f"{source.name}: there is no corpus in it. {_MEND}")


def _tables(source: CorpusFiles) -> list[str]:
    """A workbook that lies beside its own export as text would give each dialog twice."""
    exports = {file.rpartition(".")[0]: file for file in source.named("*.csv", "*.tsv")}
    tables = source.named(*_TABLES)
    for workbook in source.named("*.xlsx"):
        if export := exports.get(workbook.rpartition(".")[0]):
            tables.remove(workbook)
            source.notes.append(f"{source.place(workbook)} is not read, as {export} is taken for its export.")
    return tables


def _holding(source: CorpusFiles, files: list[str], key: str, usual_names: tuple[str, ...]) -> list[str]:
    """The files of dialogs that have this key. A usual name is enough, so damage is reported."""
    if named := replace(source, files=tuple(files)).named(*usual_names):
        return named
    if len(files) > _JSON_FILES_TRIED:
        return []
    return [file for file in files if f'"{key}"'.encode() in source.peek(file)]
