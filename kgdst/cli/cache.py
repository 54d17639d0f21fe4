"""`kgdst cache ...`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgdst.cli.common import CorpusArgument, JsonOption, notice, progress_bar
from kgdst.cli.corpus import OntologyOption, TranscriptsOption, open_corpus
from kgdst.errors import KgdstError
from kgdst.settings import Settings

if TYPE_CHECKING:
    from kgdst.wikidata.cache import Cache

commands = typer.Typer()


@commands.command()
def warm(
    corpus: CorpusArgument,
    preset: Annotated[list[str] | None, typer.Option(help="default or paper. Default: both.")] = None,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Look up all of a corpus's words. A stopped run goes on where it was."""
    from kgdst.linking import warming
    from kgdst.linking.presets import PRESETS
    from kgdst.wikidata.knowledge import Knowledge

    loaded, knowledge = open_corpus(corpus, transcripts, ontology), Knowledge.from_env(strict=True)
    dialogs = [dialog for split in loaded.splits.values() for dialog in split]
    before, unresolved = knowledge.service.requests, set()
    with progress_bar() as report:
        for name in preset or PRESETS:
            unresolved |= warming.warm(knowledge, loaded.ontology, dialogs, name, report)
    if unresolved:
        raise KgdstError(
            f"{len(unresolved):,} words are not cached, and KGDST_OFFLINE is set. Unset it to fetch them."
        )
    print(f"The cache covers {loaded.name}. That took {knowledge.service.requests - before} requests.")


@commands.command()
def stats(as_json: JsonOption = False) -> None:
    """Show what is cached, from where and since when."""
    figures = _cache().statistics()
    if as_json:
        print(json.dumps(figures))
        return
    print(f"{figures['file']}: {figures['entries']:,} entries, {figures['bytes'] / 1e6:.1f} MB")
    for row in figures["sources"]:
        print("{source}  {kind}: {keys:,} asked, {found:,} found, {oldest} to {newest} UTC".format(**row))


@commands.command()
def export(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an export that holds more.")] = False,
) -> None:
    """Write the cache to one file, to carry to another machine."""
    from kgdst.wikidata.transfer import export_cache

    print(f"Wrote {export_cache(_cache(), file, replace):,} entries to {file}.")


@commands.command("import")
def import_(file: Path) -> None:
    """Add an exported file to the cache."""
    from kgdst.wikidata.transfer import import_cache

    print(f"Read {import_cache(_cache(), file):,} entries from {file}.")


@commands.command()
def clear() -> None:
    """Forget all that was fetched. Corpora, models and runs stay."""
    if damaged := _cache().clear():
        notice(f"The damaged file is kept as {damaged}.")
    print("The cache is empty.")


@commands.command()
def check(
    against: Annotated[
        str | None, typer.Option(metavar="URL", help="Compare each answer with another endpoint's.")
    ] = None,
) -> None:
    """Ask the endpoint every kind of question that kgdst has, bypassing the cache."""
    from kgdst.wikidata.checkup import check_service

    failed = 0
    for finding in check_service(Settings.from_env(), against):
        print(
            f"{'ok    ' if finding.passed else 'FAILED'} {finding.seconds:5.2f} s  {finding.text}", flush=True
        )
        failed += not finding.passed
    if failed:
        raise KgdstError(
            "The endpoint did not pass. Check your network and KGDST_ENDPOINT; the cache still works."
        )


def _cache() -> "Cache":
    from kgdst.wikidata.cache import Cache

    return Cache(Settings.from_env().home)
