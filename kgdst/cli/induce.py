"""`kgdst induce`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgdst.cli.common import JsonOption, notice, progress_bar
from kgdst.cli.corpus import open_corpus
from kgdst.errors import InputError

if TYPE_CHECKING:
    from kgdst.induction.draft import DraftSlot
    from kgdst.induction.pipeline import Induction

commands = typer.Typer()

_SHOWN_SLOTS, _SHOWN_WORDS, _SHOWN_RELATIONS = 20, 8, 10


class Weights(StrEnum):
    counts = "counts"
    embeddings = "embeddings"


@commands.command()
def induce(
    source: Annotated[
        str,
        typer.Argument(metavar="CORPUS_OR_TEXT", help="A corpus, or a text file of one utterance a line."),
    ],
    split: Annotated[str | None, typer.Option(help="train (the default), dev or test.")] = None,
    as_json: JsonOption = False,
    ontology_out: Annotated[Path | None, typer.Option(help="Save the kept slots as an ontology.")] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FRAME[=NAME]",
            help="Keep this slot and not the default ones. Repeat it; slots with one name are merged.",
        ),
    ] = None,
    suggest: Annotated[
        bool,
        typer.Option("--suggest", help="Add to each kept slot the rest of its likeliest Wikidata class."),
    ] = False,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Use DSTC2's transcripts.")] = False,
    layers: Annotated[int, typer.Option(min=1, max=2, help="Walk slots alone, or slots and words.")] = 2,
    weights: Annotated[Weights, typer.Option(help="What weighs an edge.")] = Weights.embeddings,
    guided: Annotated[bool, typer.Option(help="Favour slot-like words. The poster does not.")] = True,
    alpha: Annotated[float, typer.Option(min=0, max=0.99, help="How much the walk counts.")] = 0.9,
) -> None:
    """Find slots in unlabelled dialogs, and make an ontology of them."""
    from kgdst.induction import draft, pipeline
    from kgdst.induction.ranking import Method
    from kgdst.induction.sources import corpus_utterances, is_corpus, load_utterances
    from kgdst.outputs import check_output

    if is_corpus(source):
        corpus = open_corpus(source, transcripts, looks_up=False)
        utterances, inputs = corpus_utterances(corpus, split), corpus.files
    else:
        utterances, inputs = load_utterances(source, split), (Path(source),)
    if ontology_out:
        check_output(ontology_out, draft.ONTOLOGY_FILE, inputs)
    method = Method(1 if layers == 1 else 2, weights.value, guided, alpha)
    with progress_bar() as report:
        induction = pipeline.induce(utterances, method, report)
    slots = _chosen(draft.draft(induction), keep) if keep else draft.draft(induction)
    print(json.dumps(induction.as_dict()) if as_json else _summary(induction, slots))
    if ontology_out:
        draft.save_ontology(_with_suggestions(slots) if suggest else slots, ontology_out, inputs)
        notice(f"Saved. Talk to it with: kgdst track --ontology {ontology_out}")
    elif suggest:
        notice("--suggest changes only the saved ontology. Add --ontology-out FILE.")


def _chosen(slots: "list[DraftSlot]", keep: list[str]) -> "list[DraftSlot]":
    from dataclasses import replace

    by_frame = {slot.frame.casefold(): slot for slot in slots}
    chosen = []
    for frame, _, name in (entry.partition("=") for entry in keep):
        slot = by_frame.get(frame.strip().replace(" ", "_").casefold())
        if slot is None:
            best = ", ".join(slot.frame for slot in slots[:5])
            raise InputError(f'--keep: no candidate is called "{frame}". Name a frame, such as {best}.')
        chosen.append(replace(slot, name=name or slot.name, keep=True))
    return chosen


def _with_suggestions(slots: "list[DraftSlot]") -> "list[DraftSlot]":
    from dataclasses import replace

    from kgdst.evaluation.provenance import look_up_notice
    from kgdst.induction.suggestions import suggest_values
    from kgdst.wikidata.knowledge import Knowledge

    knowledge, extended = Knowledge.from_env(strict=True), []
    if sending := look_up_notice("the kept slots' values", knowledge.settings):
        notice(sending)
    for slot in (slot for slot in slots if slot.keep):
        extended.append(slot)
        for best in suggest_values(slot.values, knowledge)[:1]:
            notice(f"{slot.name}: added {len(best.values)} from {best.kind.label!r} ({best.kind.id}).")
            extended.append(replace(slot, values=best.values))
    return extended


def _summary(induction: "Induction", slots: "list[DraftSlot]") -> str:
    kept = {slot.frame for slot in slots if slot.keep}
    lines = [f"{len(induction.slots)} candidates in {induction.analysis.utterances:,} utterances; * is kept"]
    for place, slot in enumerate(induction.slots[:_SHOWN_SLOTS], 1):
        words = ", ".join(slot.words[:_SHOWN_WORDS]) + (", ..." if len(slot.words) > _SHOWN_WORDS else "")
        lines.append(
            f"{place:3} {'*' if slot.frame in kept else ' '} {slot.score:.3f}  {slot.frame:26} {words}"
        )
    lines.append("\nRelations")
    for relation in induction.relations[:_SHOWN_RELATIONS]:
        lines.append(
            f"      {relation.score:.3f}  {relation.head} -{relation.dependency}-> {relation.dependent}"
        )
    return "\n".join(lines)
