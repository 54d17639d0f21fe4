"""Arguments and the progress bar that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from kgdst.dialog import Progress, Report

CorpusArgument = Annotated[
    str, typer.Argument(metavar="CORPUS", help="A folder, zip or table, or a name: sample, woz, multiwoz.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def notice(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Report]:
    """Show a job's progress on standard error, one bar a stage."""
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[figures]}", markup=False),
    )
    terminal = console.Console(stderr=True)
    with progress.Progress(
        *columns, console=terminal, disable=not terminal.is_terminal, redirect_stdout=False
    ) as bars:
        stages: dict[str, progress.TaskID] = {}

        def report(step: Progress) -> None:
            if step.stage not in stages:
                stages[step.stage] = bars.add_task(step.stage, figures="")
            figures = "  ".join(f"{name} {value:.3f}" for name, value in step.figures.items())
            bars.update(stages[step.stage], completed=step.done, total=step.total, figures=figures)

        yield report
