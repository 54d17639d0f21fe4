"""`kgdst evaluate` and `kgdst score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgdst.cli.common import CorpusArgument, JsonOption, notice, progress_bar
from kgdst.cli.corpus import OntologyOption, TranscriptsOption, open_corpus
from kgdst.errors import InputError

if TYPE_CHECKING:
    from kgdst.evaluation.evaluate import Evaluation

commands = typer.Typer()

SplitOption = Annotated[str, typer.Option("--split", metavar="SPLIT", help="train, dev or test.")]


@commands.command("evaluate")
def evaluate_command(
    corpus: CorpusArgument,
    split: SplitOption,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A trained model.")] = None,
    tracker: Annotated[str | None, typer.Option(metavar="NAME", help="zero-shot or fuzzy.")] = None,
    as_json: JsonOption = False,
    trackfile: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a DSTC4 track file.")] = None,
    by_slot: Annotated[bool, typer.Option("--by-slot", help="Score each topic and slot too.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the bootstrap intervals.")] = 0,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Track a split and score it on both schedules, with 95% intervals."""
    from kgdst.evaluation.dstc4_files import write_track
    from kgdst.evaluation.evaluate import evaluate
    from kgdst.evaluation.metrics import is_labelled
    from kgdst.trackers import build_tracker
    from kgdst.trackers.model_file import load_model
    from kgdst.wikidata.knowledge import Knowledge

    if (model is None) == (tracker is None):
        raise InputError("Give either --model FILE or --tracker NAME.")
    loaded = open_corpus(corpus, transcripts, ontology)
    unlabelled = [dialog.id for dialog in loaded.split(split) if not is_labelled(dialog)]
    cannot_score = (
        f"{corpus}: dialog {next(iter(unlabelled), '')} of {split} has no labels, so {split} is not scored."
    )
    if unlabelled and trackfile is None:
        raise InputError(f"{cannot_score} Add the labels, or add --trackfile OUT to keep the frames.")
    chosen = load_model(model) if model else build_tracker(str(tracker), loaded.ontology)
    with progress_bar() as report:
        result = evaluate(chosen, loaded, split, Knowledge.from_env(strict=True), report=report)
    if result.unresolved:
        notice(
            f"Offline: {len(result.unresolved):,} words and names are not in the cache, so they were tracked "
            "without Wikidata. Run `kgdst cache warm` online to fetch them."
        )
    if trackfile:
        write_track(trackfile, result.dialogs, result.track)
    if unlabelled:
        notice(f"{cannot_score} The frames are in {trackfile}.")
    if as_json:
        unscored = dict.fromkeys(("schedule1", "schedule2"))
        print(json.dumps(unscored if unlabelled else _document(result, by_slot, seed)))
    elif not unlabelled:
        _print_scores(_document(result, by_slot, seed))


@commands.command("score")
def score_command(
    corpus: CorpusArgument,
    split: SplitOption,
    trackfile: Annotated[Path, typer.Option(metavar="FILE", help="A track file in DSTC4's format.")],
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Print the official DSTC4 score CSV for a track file."""
    from kgdst.evaluation.dstc4_files import official_csv, read_track

    loaded = open_corpus(corpus, transcripts, ontology)
    dialogs = loaded.split(split)
    print(official_csv(dialogs, loaded.ontology, read_track(trackfile, dialogs)), end="")


def _document(result: "Evaluation", by_slot: bool, seed: int) -> dict[str, Any]:
    document: dict[str, Any] = {**result.scores.as_dict(), "intervals": result.intervals(seed)}
    if by_slot:
        document["slots"] = [
            {"topic": topic, "slot": slot, **scores.as_dict()}
            for (topic, slot), scores in result.breakdown().items()
        ]
    return document


def _print_scores(document: dict[str, Any]) -> None:
    for schedule, title in (("schedule1", "every scored turn"), ("schedule2", "the last of each sub-dialog")):
        scores, intervals = document[schedule], document["intervals"][schedule]
        print(f"Schedule {schedule[-1]}, {title} (n = {scores['n']:,})")
        for metric, (low, high) in intervals.items():
            print(f"  {metric:9}  {scores[metric]:.3f}  (95% interval {low:.3f} to {high:.3f})")
        if "slots" in document:
            print(" ", *(f"{column:>9}" for column in (*intervals, "n")), " topic/slot")
            for row in document["slots"]:
                figures = (f"{row[schedule][metric]:9.3f}" for metric in intervals)
                print(" ", *figures, f"{row[schedule]['n']:9,}", f" {row['topic']}/{row['slot']}")
