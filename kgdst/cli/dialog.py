"""`kgdst app`, `track` and `propagate`."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from kgdst.cli.common import GraphOption, NoGraphOption, notice, open_graph, tracker_with_graph
from kgdst.dialog import MAX_TURN_LENGTH, Turn
from kgdst.errors import InputError

if TYPE_CHECKING:
    from kgdst.linking.dialog_graph import NodeScores
    from kgdst.linking.linker import Reading
    from kgdst.linking.presets import Tuning
    from kgdst.trackers.base import Belief

commands = typer.Typer()

_NOT_TEXT = re.compile(r"[\0\udc80-\udcff]")  # NUL, as in UTF-16, or a byte that is not UTF-8

Smoothing = Annotated[float, typer.Option("--lambda", help="Spread λ: how far scores travel.")]
Discount = Annotated[
    float, typer.Option("--gamma", help="Memory γ: what is kept of earlier turns, from 0 to 1.")
]
OntologyOption = Annotated[
    Path | None, typer.Option(help="An ontology, as YAML or JSON. Default: Singapore's.")
]


@commands.command()
def app(
    host: Annotated[str, typer.Option(help="0.0.0.0 shares the app with your network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Start the web app."""
    from kgdst.ui.launch import serve

    serve(host, port, browser)


@commands.command()
def track(
    model: Annotated[Path | None, typer.Option(help="A file from `kgdst train`.")] = None,
    ontology: OntologyOption = None,
    topic: Annotated[str | None, typer.Option(help="Fix the topic instead of finding it.")] = None,
    smoothing: Smoothing = 1.0,
    discount: Discount = 1.0,
    threshold: Annotated[float | None, typer.Option(help="Threshold τ. Default: the tracker's own.")] = None,
    graph: GraphOption = None,
    no_graph: NoGraphOption = False,
) -> None:
    """Print the frame after each line of standard input."""
    from kgdst.api import open_tracker
    from kgdst.linking.presets import Tuning
    from kgdst.trackers.conversation import Conversation

    tracker, tuning = open_tracker(model=model, ontology=ontology), Tuning(smoothing, discount, threshold)
    tracker = tracker_with_graph(tracker, open_graph(graph, no_graph), no_graph)
    if topic is not None:
        topics = {name.casefold(): name for name in tracker.ontology.topics}
        if topic.casefold() not in topics:
            raise InputError(
                f'--topic: there is no topic "{topic}". Choose one of: {", ".join(topics.values())}.'
            )
        topic = topics[topic.casefold()]
    warn, conversation = _warner(), Conversation(tracker, tuning=tuning)

    def answer(turn: Turn) -> dict[str, Any]:
        nonlocal conversation
        if turn.begins and conversation.states:
            conversation = Conversation(tracker, tuning=tuning)
        state = conversation.say(replace(turn, topic=topic))
        unresolved = warn(conversation.graph.reading()) if tracker.preset else ()
        values = [_belief(belief) for belief in state.beliefs]
        return {"topic": state.topic, "frame": state.frame, "values": values, "unresolved": unresolved}

    _answer_lines(answer)


@commands.command()
def propagate(
    smoothing: Smoothing = 1.0,
    discount: Discount = 1.0,
    top: Annotated[int, typer.Option(min=0, help="How many nodes to print; 0 prints all.")] = 20,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help="Use only this graph.")] = None,
    ontology: OntologyOption = None,
    preset: Annotated[str, typer.Option(help="default or paper.")] = "default",
    depth: Annotated[int | None, typer.Option(min=1, max=2, help="Steps from a word's items.")] = None,
) -> None:
    """Print the propagated scores after each line of standard input."""
    from kgdst.linking.presets import Tuning

    tuning = Tuning(smoothing, discount)
    if graph is None:
        _propagate_on_knowledge(ontology, preset, depth, tuning, top)
    else:
        _propagate_on_own_graph(graph, tuning, top)


def _propagate_on_own_graph(path: Path, tuning: "Tuning", top: int) -> None:
    from kgdst.graph.user_graph import load_graph, plain_graph
    from kgdst.linking.dialog_graph import NodeScores
    from kgdst.linking.labels import LabelFinder

    facts = load_graph(path)
    graph = plain_graph(facts)
    adjacency, finder = graph.adjacency(), LabelFinder(graph.nodes, facts)
    observed: list[list[str]] = []

    def answer(turn: Turn) -> dict[str, Any]:
        nonlocal observed
        observed = [*([] if turn.begins else observed), finder.said(turn.text)]
        return {"nodes": _nodes(NodeScores(graph, adjacency, observed, tuning), top)}

    _answer_lines(answer)


def _propagate_on_knowledge(
    ontology: Path | None, preset: str, depth: int | None, tuning: "Tuning", top: int
) -> None:
    from kgdst.corpora.ontology import default_ontology, load_ontology
    from kgdst.linking.dialog_graph import DialogGraph
    from kgdst.linking.linker import Linker
    from kgdst.linking.presets import find_preset
    from kgdst.wikidata.knowledge import Knowledge

    chosen = find_preset(preset)
    linker = Linker(
        Knowledge.from_env(),
        load_ontology(ontology) if ontology else default_ontology(),
        replace(chosen, depth=depth or chosen.depth),
    )
    warn, dialog = _warner(), DialogGraph(linker, tuning)

    def answer(turn: Turn) -> dict[str, Any]:
        nonlocal dialog
        if turn.begins:
            dialog = DialogGraph(linker, tuning)
        dialog.hear(turn.text)
        return {"nodes": _nodes(dialog.scores, top), "unresolved": warn(dialog.reading())}

    _answer_lines(answer)


def _answer_lines(answer: Callable[[Turn], dict[str, Any]]) -> None:
    """Print one line of JSON for each turn of standard input, as it is typed.

    A turn that is too long is answered as if it were empty, with an "error", and the rest are still read.
    """
    begins, refused = True, False
    for number, line in _input_lines():
        if line.strip():
            try:
                turn, fault = Turn.parse(line), {}
            except InputError as error:
                turn, fault = replace(Turn.parse(line[:MAX_TURN_LENGTH]), text=""), {"error": str(error)}
                notice(f"Standard input, line {number}: {error}")
                refused = True
            print(json.dumps(answer(replace(turn, begins=begins)) | fault), flush=True)
        begins = not line.strip()
    if refused:
        raise typer.Exit(2)


def _input_lines() -> Iterator[tuple[int, str]]:
    """Bad bytes pass the decoder, so that the lines before them are answered and their own is named."""
    stream = cast(io.TextIOWrapper, sys.stdin)
    stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline=None)
    for number, line in enumerate(stream, 1):
        if _NOT_TEXT.search(line):
            raise InputError(f"Standard input, line {number}: this is not UTF-8 text. Save it as UTF-8.")
        yield number, line.removeprefix("\ufeff")


def _warner() -> "Callable[[Reading], tuple[str, ...]]":
    """Gives a reading's unresolved words, and tells standard error of each new problem once."""
    told: set[str] = set()

    def warn(reading: "Reading") -> tuple[str, ...]:
        if reading.problem and reading.problem not in told:
            told.add(reading.problem)
            notice(f'{reading.problem} Going on without it; each line lists its "unresolved" words.')
        return reading.unresolved

    return warn


def _belief(belief: "Belief") -> dict[str, Any]:
    evidence = belief.evidence and {
        "turn": belief.evidence.turn,
        "words": belief.evidence.words,
        "path": str(belief.evidence),
    }
    return {
        "slot": belief.slot,
        "value": belief.value,
        "confidence": belief.confidence,
        "evidence": evidence,
        "details": belief.details,
    }


def _nodes(scores: "NodeScores", top: int) -> list[dict[str, Any]]:
    return [
        {"id": node.id, "label": node.label, "y": y, "f": f, "origins": node.origins}
        for node, y, f in scores.ranking(top or None)
    ]
