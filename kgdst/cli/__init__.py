"""The command line: a thin skin on the library. Commands import what they need when they run."""

import errno
import gc
import io
import sys
from typing import Annotated, cast

import typer

from kgdst.cli import cache, corpus, dialog, evaluate, induce, train
from kgdst.errors import InputError, KgdstError
from kgdst.settings import VERSION

app = typer.Typer(
    help="Show, train and teach graph-based dialog state tracking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (dialog, train, evaluate, induce):
    app.add_typer(module.commands)
app.add_typer(corpus.commands, name="corpus", help="Download and check corpora.", no_args_is_help=True)
app.add_typer(cache.commands, name="cache", help="Fill, inspect and carry the cache.", no_args_is_help=True)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kgdst {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # at Python's 700, start-up spends a tenth of a second collecting nothing
    # Else a pipe on Windows takes the locale's encoding, which lacks λ and most of the world's names.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="kgdst")
    except KgdstError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit("The output could not be written: the disk is full. Free some space, and run this again.")
