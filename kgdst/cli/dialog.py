"""`kgdst app`, `track` and `propagate`."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kgdst.cli.common import notice
from kgdst.dialog import MAX_TURN_LENGTH, Turn
from kgdst.errors import InputError
from kgdst.files import decode, read_bytes

if TYPE_CHECKING:
    from kgdst.linking.dialog_graph import NodeScores
    from kgdst.linking.linker import Reading
    from kgdst.trackers.base import Belief

commands = typer.Typer()

Smoothing = Annotated[float, typer.Option("--lambda", help="Spread λ: how far scores travel.")]
Discount = Annotated[
    float, typer.Option("--gamma", help="Memory γ: what is kept of earlier turns, from 0 to 1.")
]
OntologyOption = Annotated[
    Path | None, typer.Option(help="A DSTC4- or WOZ-style ontology. Default: Singapore's.")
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
) -> None:
    """Print the frame after each line of standard input."""
    from kgdst.api import open_tracker
    from kgdst.linking.presets import Tuning
    from kgdst.trackers.conversation import Conversation

    tracker, tuning = open_tracker(model=model, ontology=ontology), Tuning(smoothing, discount, threshold)
    if topic is not None:
        topics = {name.casefold(): name for name in tracker.ontology.topics}
        if topic.casefold() not in topics:
            raise InputError(
                f'--topic: there is no topic "{topic}". Choose one of: {", ".join(topics.values())}.'
            )
        topic = topics[topic.casefold()]
    warn = _warner()
    for turn in _turns():
        if turn.begins:
            conversation = Conversation(tracker, tuning=tuning)
        state = conversation.say(replace(turn, topic=topic))
        unresolved = warn(conversation.graph.reading()) if tracker.preset else ()
        values = [_belief(belief) for belief in state.beliefs]
        _emit({"topic": state.topic, "frame": state.frame, "values": values, "unresolved": unresolved})


@commands.command()
def propagate(
    smoothing: Smoothing = 1.0,
    discount: Discount = 1.0,
    top: Annotated[int, typer.Option(min=0, help="How many nodes to print; 0 prints all.")] = 20,
    graph: Annotated[Path | None, typer.Option(help="Use only this edge list.")] = None,
    ontology: OntologyOption = None,
    preset: Annotated[str, typer.Option(help="default or paper.")] = "default",
    depth: Annotated[int | None, typer.Option(min=1, max=2, help="Steps from a word's items.")] = None,
) -> None:
    """Print the propagated scores after each line of standard input."""
    from kgdst.corpora.ontology import default_ontology, load_ontology
    from kgdst.graph.edge_list import parse_edge_list
    from kgdst.linking.dialog_graph import DialogGraph, NodeScores
    from kgdst.linking.labels import LabelFinder
    from kgdst.linking.linker import Linker
    from kgdst.linking.presets import Tuning, find_preset
    from kgdst.wikidata.knowledge import Knowledge

    tuning = Tuning(smoothing, discount)
    if graph is not None:
        own = parse_edge_list(decode(read_bytes(graph), str(graph)), str(graph))
        adjacency, finder = own.adjacency(), LabelFinder(own.nodes)
        observed: list[list[str]] = []
        for turn in _turns():
            observed = [*([] if turn.begins else observed), finder.said(turn.text)]
            _emit({"nodes": _nodes(NodeScores(own, adjacency, observed, tuning), top)})
        return
    chosen = find_preset(preset)
    linker = Linker(
        Knowledge.from_env(),
        load_ontology(ontology) if ontology else default_ontology(),
        replace(chosen, depth=depth or chosen.depth),
    )
    warn = _warner()
    for turn in _turns():
        if turn.begins:
            dialog = DialogGraph(linker, tuning)
        dialog.hear(turn.text)
        _emit({"nodes": _nodes(dialog.scores, top), "unresolved": warn(dialog.reading())})


def _turns() -> Iterator[Turn]:
    """Standard input by the line, so that commands answer as you type. `begins` marks a new dialog."""
    begins, longest = True, 8 * MAX_TURN_LENGTH
    for number, data in enumerate(iter(lambda: sys.stdin.buffer.readline(longest), b""), 1):
        try:
            if len(data) == longest:
                raise InputError(f"This turn is over the limit of {MAX_TURN_LENGTH:,} characters. Split it.")
            line = data.decode("utf-8-sig")
            turn = Turn.parse(line)
        except InputError as error:
            raise InputError(f"Standard input, line {number}: {error}") from error
        except UnicodeDecodeError as error:
            raise InputError(
                f"Standard input, line {number}: this is not UTF-8 text. Save it as UTF-8."
            ) from error
        if line.strip():
            yield replace(turn, begins=begins)
        begins = not line.strip()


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
    return {"slot": belief.slot, "value": belief.value, "confidence": belief.confidence, "evidence": evidence}


def _nodes(scores: "NodeScores", top: int) -> list[dict[str, Any]]:
    return [
        {"id": node.id, "label": node.label, "y": y, "f": f, "origins": node.origins}
        for node, y, f in scores.ranking(top or None)
    ]


def _emit(result: dict[str, Any]) -> None:
    print(json.dumps(result), flush=True)
