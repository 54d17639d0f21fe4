"""Arguments and the progress bar that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgdst.dialog import Progress, Report
from kgdst.errors import InputError
from kgdst.ontology import Fact

if TYPE_CHECKING:
    from kgdst.trackers.base import Tracker

CorpusArgument = Annotated[
    str,
    typer.Argument(metavar="CORPUS", help="A folder, zip or table, or a name: sample, woz, multiwoz, sgd."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
GraphOption = Annotated[
    list[Path] | None,
    typer.Option("--graph", metavar="FILE", help="Add your own graph: edges, a catalogue, GraphML or RDF."),
]
NoGraphOption = Annotated[bool, typer.Option("--no-graph", help="Switch all graph knowledge off.")]


def notice(message: str) -> None:
    print(message, file=sys.stderr)


def open_graph(paths: list[Path] | None, no_graph: bool) -> tuple[Fact, ...]:
    """The facts of each --graph."""
    from kgdst.graph.user_graph import load_graph

    if paths and no_graph:
        raise InputError("--no-graph switches your own graph off too. Give --graph or --no-graph, not both.")
    return tuple(fact for path in paths or () for fact in load_graph(path))


def tracker_with_graph(tracker: "Tracker", facts: tuple[Fact, ...], no_graph: bool) -> "Tracker":
    from kgdst.trackers.graphs import with_graph

    if facts and tracker.preset is None:
        notice(f"{tracker.name} fills no slot from a graph, so --graph can only help it to find topics.")
    return with_graph(tracker, facts, graph=not no_graph)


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
