"""`kgdst evaluate` and `kgdst score`."""

import json
import os
from dataclasses import asdict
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
    tracker_with_graph,
)
from kgdst.cli.corpus import OntologyOption, TranscriptsOption, announce_look_ups, open_corpus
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
    predictions: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the frames for SGD's or MultiWOZ's own scorer.")
    ] = None,
    by_slot: Annotated[bool, typer.Option("--by-slot", help="Score each topic and slot too.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the bootstrap intervals.")] = 0,
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
    graph: GraphOption = None,
    no_graph: NoGraphOption = False,
) -> None:
    """Track a split and score it on both schedules, with 95% intervals."""
    from kgdst.evaluation.dstc4_files import TRACK_FILE, write_track
    from kgdst.evaluation.evaluate import evaluate, looks_words_up
    from kgdst.evaluation.metrics import has_labels
    from kgdst.evaluation.prediction_files import check_predictions
    from kgdst.outputs import check_output
    from kgdst.trackers import build_tracker
    from kgdst.trackers.model_file import load_model
    from kgdst.wikidata.knowledge import Knowledge

    if (model is None) == (tracker is None):
        raise InputError("Give either --model FILE or --tracker NAME.")
    facts = open_graph(graph, no_graph)
    loaded = open_corpus(corpus, transcripts, ontology, looks_up=False)
    inputs = (*loaded.files, *(graph or ()), *filter(None, [model]))
    labelled = has_labels(loaded.split(split))
    cannot_score = f"{corpus}: {split} has no labels, so it is not scored."
    if predictions:
        check_predictions(predictions, loaded, inputs)
        if trackfile and os.path.realpath(trackfile) == os.path.realpath(predictions):
            raise InputError(
                f"{predictions} is named for both --trackfile and --predictions. Give each its own."
            )
    if trackfile:
        check_output(trackfile, TRACK_FILE, inputs)
    elif not labelled:
        raise InputError(f"{cannot_score} Add the labels, or add --trackfile OUT to keep the frames.")
    chosen = load_model(model) if model else build_tracker(str(tracker), loaded.ontology)
    chosen = tracker_with_graph(chosen, facts, no_graph)
    if looks_words_up(chosen, loaded.split(split)):
        announce_look_ups(loaded)
    with progress_bar() as report:
        result = evaluate(chosen, loaded, split, Knowledge.from_env(strict=True), report=report)
    if result.unresolved:
        notice(
            f"Offline: {len(result.unresolved):,} words and names are not in the cache, so they were tracked "
            "without Wikidata. Run `kgdst cache warm` online to fetch them."
        )
    if trackfile:
        write_track(trackfile, result.dialogs, result.track, inputs)
    if predictions:
        result.write_predictions(predictions, inputs)
    if not labelled:
        notice(f"{cannot_score} The frames are in {trackfile}.")
    if as_json:
        scores = _scores(result, by_slot, seed) if labelled else dict.fromkeys(("schedule1", "schedule2"))
        print(json.dumps(scores | _conditions(result)))
    elif labelled:
        _print_scores(_scores(result, by_slot, seed))
        _print_other_scores(result, by_slot)
        _print_conditions(result)


@commands.command("score")
def score_command(
    corpus: CorpusArgument,
    split: SplitOption,
    trackfile: Annotated[Path, typer.Option(metavar="FILE", help="A track file in DSTC4's format.")],
    transcripts: TranscriptsOption = False,
    ontology: OntologyOption = None,
) -> None:
    """Print the official DSTC4 score CSV for a track file."""
    from kgdst.evaluation.dstc4_files import match_names, official_csv, read_track

    loaded = open_corpus(corpus, transcripts, ontology, looks_up=False)
    dialogs = loaded.split(split)
    track, notes = match_names(read_track(trackfile, dialogs), dialogs, loaded.ontology)
    print(official_csv(dialogs, loaded.ontology, track), end="")
    for note in notes:
        notice(f"{trackfile}: {note}")


def _scores(result: "Evaluation", by_slot: bool, seed: int) -> dict[str, Any]:
    document: dict[str, Any] = {
        **result.scores.as_dict(),
        "intervals": result.intervals(seed),
        "official": result.official.as_dict(),
    }
    for name in ("sgd", "multiwoz", "overlap", "out_of_reach"):
        document[name] = (found := getattr(result, name)) and asdict(found)
    if by_slot:
        document["slots"] = [
            {"topic": topic, "slot": slot, **scores.as_dict()}
            for (topic, slot), scores in result.breakdown().items()
        ]
    return document


def _conditions(result: "Evaluation") -> dict[str, Any]:
    return {
        "gold_topic": result.gold_topic,
        "unlabelled_turns": result.unlabelled,
        "knowledge": asdict(result.knowledge),
        "unresolved": sorted(result.unresolved),
    }


def _print_other_scores(result: "Evaluation", by_slot: bool) -> None:
    if result.sgd:
        print("SGD's official goal accuracy, by service frame")
        print(" ", *(f"{column:>9}" for column in ("joint", "average", "frames")), " services")
        for name, found in (result.sgd.parts() | (dict(result.sgd.services) if by_slot else {})).items():
            average = "-" if found.average is None else f"{found.average:.3f}"
            print(f"  {found.joint:9.3f} {average:>9} {found.frames:9,}  {name}")
    if result.multiwoz:
        print(f"Joint goal accuracy over MultiWOZ's five domains: {result.multiwoz.joint:.3f}.")
    if overlap := result.overlap:
        print(
            f"With a value right if its words hold the gold's, or the reverse: F {overlap.f1:.3f}, "
            f"precision {overlap.precision:.3f}, recall {overlap.recall:.3f}."
        )
    worst = ", ".join(f"{slot} {count:,}" for slot, count in list(result.out_of_reach.slots.items())[:3])
    print(
        f"Gold values that the tracker could never give: {result.out_of_reach}."
        + f" Most: {worst}." * bool(worst)
    )


def _print_conditions(result: "Evaluation") -> None:
    from kgdst.evaluation.evaluate import GOLD_TOPIC

    if result.official != result.scores:
        print(
            "The official DSTC4 scorer, which asks for values in order, gives accuracy "
            f"{result.official.schedule1.accuracy:.3f} and {result.official.schedule2.accuracy:.3f}."
        )
    if result.unlabelled:
        print(f"Turns that have no label, and are left out: {result.unlabelled:,}.")
    if result.gold_topic:
        print(GOLD_TOPIC)
    print(f"Knowledge: {result.knowledge}.")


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
