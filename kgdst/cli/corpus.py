"""`kgdst corpus`: download, check and start a corpus."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kgdst.cli.common import CorpusArgument, JsonOption, notice, progress_bar
from kgdst.dialog import Corpus
from kgdst.settings import Settings

commands = typer.Typer()

TranscriptsOption = Annotated[
    bool, typer.Option("--transcripts", help="Read DSTC2's transcripts in place of the ASR n-best lists.")
]
OntologyOption = Annotated[
    Path | None, typer.Option("--ontology", metavar="FILE", help="An ontology in place of the corpus's own.")
]


def open_corpus(
    source: str, transcripts: bool = False, ontology: Path | None = None, looks_up: bool = True
) -> Corpus:
    """Read a corpus, and tell the user what was assumed and whether its words will leave the machine."""
    from kgdst.corpora import load_corpus
    from kgdst.corpora.ontology import load_ontology

    given = load_ontology(ontology) if ontology else None
    corpus = load_corpus(source, transcripts=transcripts, ontology=given)
    for note in corpus.notes:
        notice(note)
    if looks_up:
        announce_look_ups(corpus)
    return replace(corpus, files=(*corpus.files, ontology)) if ontology else corpus


def announce_look_ups(corpus: Corpus) -> None:
    from kgdst.evaluation.provenance import is_open, look_up_notice

    if not is_open(corpus) and (sending := look_up_notice(corpus.name, Settings.from_env())):
        notice(f"{sending} To keep them on this machine, set KGDST_OFFLINE=1.")


@commands.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="woz, multiwoz or sgd.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror with upstream's layout.")
    ] = None,
) -> None:
    """Download an open corpus, and print its folder. A stopped download goes on from its last whole file."""
    from kgdst.corpora import DOWNLOADS, download_corpus

    with progress_bar() as report:
        folder = download_corpus(name, report=report, base_url=base_url)
    notice(f"{DOWNLOADS[name].credit}. Use it by its name, {name}.")
    print(folder)


@commands.command()
def check(
    corpus: CorpusArgument,
    as_json: JsonOption = False,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Read a whole corpus, and print its format and size."""
    from kgdst.corpora import corpus_statistics

    found = corpus_statistics(open_corpus(corpus, transcripts, ontology, looks_up=False))
    if as_json:
        print(json.dumps(found))
        return
    print(f"format: {found['format']}")
    print("ontology:", ", ".join(f"{part} {count:,}" for part, count in found["ontology"].items()))
    print("slots that hold several values:", ", ".join(found["several_values"]) or "none")
    for slot, turns in found["overfull_slots"].items():
        print(f"{slot} holds one value, so no tracker can match the labels that give it several: {turns:,}")
    columns = ("dialogs", "turns", "scored_turns", "labelled_turns", "gold_values", "outside_ontology")
    print("split", *(column.replace("_", " ") for column in columns), sep="  ")
    for split, counts in found["splits"].items():
        print(f"{split:5}", *(f"{counts[column]:{len(column)},}" for column in columns), sep="  ")


@commands.command()
def template() -> None:
    """Print a small table of dialogs to start your own from."""
    from kgdst.corpora import table_template

    print(*table_template().splitlines(), sep="\n")
