"""`kgdst train` and `kgdst grid`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgdst.cli.common import (
    CorpusArgument,
    GraphOption,
    JsonOption,
    NoGraphOption,
    notice,
    open_graph,
    progress_bar,
)
from kgdst.cli.corpus import OntologyOption, TranscriptsOption, open_corpus
from kgdst.dialog import Progress
from kgdst.errors import InputError

if TYPE_CHECKING:
    from kgdst.evaluation.grid import Grid

commands = typer.Typer()

_NETWORKS = "For paper, bow and bow-w2v:"
_NO_GRAPH = ("bow", "bow-w2v")
_OFFLINE = "Offline: any word that is not in the cache was used without Wikidata."

SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
RecipeOption = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"{_NETWORKS} default, paper (literal), or paper-fast.")
]
PresetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="How paper's graph is built: default or paper.")
]
HiddenOption = Annotated[int | None, typer.Option(help=f"{_NETWORKS} units in the hidden layer.")]
RateOption = Annotated[float | None, typer.Option(help=f"{_NETWORKS} Adam's learning rate.")]
EpochsOption = Annotated[int | None, typer.Option(min=1, help="The most epochs to train for.")]
VectorsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="bow-w2v's vectors, in word2vec's text or .bin format.")
]
PickleOption = Annotated[
    bool,
    typer.Option(
        "--allow-pickle", help="Read --vectors in gensim's own format. Such a file can run code when opened."
    ),
]


@commands.command("train")
def train_command(
    corpus: CorpusArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the model.")],
    tracker: Annotated[str, typer.Option(metavar="NAME", help="ranker, paper, bow or bow-w2v.")] = "ranker",
    seed: SeedOption = 0,
    epochs: EpochsOption = None,
    recipe: RecipeOption = None,
    preset: PresetOption = None,
    smoothing: Annotated[float | None, typer.Option("--lambda", help="paper's smoothing λ.")] = None,
    discount: Annotated[float | None, typer.Option("--gamma", help=f"{_NETWORKS} memory γ.")] = None,
    threshold: Annotated[float | None, typer.Option(help=f"{_NETWORKS} τ, else chosen on dev.")] = None,
    hidden: HiddenOption = None,
    rate: RateOption = None,
    vectors: VectorsOption = None,
    allow_pickle: PickleOption = False,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
    graph: GraphOption = None,
    no_graph: NoGraphOption = False,
) -> None:
    """Train a tracker, stopping early on dev, and write one self-contained model file."""
    from kgdst.trackers import train_tracker
    from kgdst.trackers.graphs import corpus_with_graph
    from kgdst.trackers.model_file import check_destination, save_model
    from kgdst.wikidata.knowledge import Knowledge

    network = _given(recipe=recipe, preset=preset, smoothing=smoothing, discount=discount)
    network |= _given(threshold=threshold, hidden=hidden, rate=rate, vectors=vectors)
    if tracker == "ranker" and network:
        raise InputError(
            "Those options are not ranker's. Add --tracker paper, bow or bow-w2v, or leave them out."
        )
    if tracker in _NO_GRAPH and _given(preset=preset, smoothing=smoothing, graph=graph or None):
        raise InputError(
            f"{tracker} uses no graph. Leave out --graph, --preset and --lambda, or add --tracker paper."
        )
    options = _checked(
        tracker, network | _given(epochs=epochs, graph=False if no_graph else None), allow_pickle
    )
    facts = open_graph(graph, no_graph)
    loaded = open_corpus(corpus, transcripts, ontology, looks_up=not (no_graph or tracker in _NO_GRAPH))
    loaded = corpus_with_graph(loaded, facts)
    inputs = [*loaded.files, *(graph or ()), *filter(None, (ontology, vectors))]
    check_destination(out, inputs)
    knowledge, curve = Knowledge.from_env(strict=True), list[Progress]()
    with progress_bar() as show:

        def report(step: Progress) -> None:
            show(step)
            if "dev F" in step.figures:
                curve.append(step)

        model = train_tracker(tracker, loaded, knowledge, seed=seed, report=report, **options)
    save_model(model, out, inputs)
    if model.preset and model.graph and knowledge.settings.offline:
        notice(_OFFLINE)
    notice(f"Trained {tracker} for {len(curve)} epochs, with τ = {model.threshold:g}. The model is in {out}.")


@commands.command("grid")
def grid_command(
    corpus: CorpusArgument,
    as_json: JsonOption = False,
    jobs: Annotated[int, typer.Option(metavar="N", help="Trainings at once; -1 is one a core.")] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on the Dask cluster with this scheduler.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, ignoring finished trainings.")] = False,
    tracker: Annotated[str, typer.Option(metavar="NAME", help="paper, bow or bow-w2v.")] = "paper",
    seed: SeedOption = 0,
    epochs: EpochsOption = None,
    recipe: RecipeOption = None,
    preset: PresetOption = None,
    hidden: HiddenOption = None,
    rate: RateOption = None,
    vectors: VectorsOption = None,
    allow_pickle: PickleOption = False,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Score the paper's 432 settings of λ, γ and τ on dev. Run it again to resume it."""
    from kgdst.evaluation.grid import check_grid, run_grid
    from kgdst.wikidata.knowledge import Knowledge

    check_grid(tracker, jobs)
    options = _given(recipe=recipe, preset=preset, hidden=hidden, rate=rate, epochs=epochs, vectors=vectors)
    options = _checked(tracker, options, allow_pickle) | _given(scheduler=scheduler)
    loaded = open_corpus(corpus, transcripts, ontology, looks_up=tracker not in _NO_GRAPH)
    with progress_bar() as report:
        knowledge = Knowledge.from_env(strict=True)
        grid = run_grid(
            loaded, knowledge, tracker, seed=seed, jobs=jobs, fresh=fresh, report=report, **options
        )
    if tracker == "paper" and knowledge.settings.offline:
        notice(_OFFLINE)
    if as_json:
        print(json.dumps(grid.as_dict()))
    else:
        _print_grid(grid)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _checked(tracker: str, options: dict[str, Any], allow_pickle: bool) -> dict[str, Any]:
    """Refuse bad options before the corpus is read. Only here may vectors be unpickled."""
    from kgdst.linking.word_vectors import read_vectors
    from kgdst.trackers.checks import check_training

    if allow_pickle and tracker == "bow-w2v" and "vectors" in options:
        options = options | {"vectors": read_vectors(options["vectors"], allow_pickle=True)}
    check_training(tracker, None, **options)
    return options


def _print_grid(grid: "Grid") -> None:
    for metric, title in (("accuracy", "accuracy"), ("f1", "F")):
        for schedule in (1, 2):
            print(f"Top {title} on dev, schedule {schedule}\n  {'λ':>5} {'γ':>6} {'τ':>4} {title:>9}")
            for point in grid.top(metric, schedule):
                smoothing = "-" if point.smoothing is None else f"{point.smoothing:g}"
                score = getattr(point.metrics(schedule), metric)
                print(f"  {smoothing:>5} {point.discount:6g} {point.threshold:4g} {score:9.4f}")
    best = grid.best
    smoothing = "" if best.smoothing is None else f"--lambda {best.smoothing:g} "
    print(f"Best F on schedule 1: train with {smoothing}--gamma {best.discount:g}")
