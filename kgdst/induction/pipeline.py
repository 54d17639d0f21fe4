"""The whole method: utterances in, ranked slots and slot relations out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kgdst.dialog import Report, silent
from kgdst.errors import InputError
from kgdst.induction import resources
from kgdst.induction.framenet import load_framenet
from kgdst.induction.frames import Evocation, identify_frames
from kgdst.induction.graph import TwoLayerGraph, build_graph
from kgdst.induction.parsing import Parse, parse
from kgdst.induction.ranking import Method, run_walk
from kgdst.induction.usage import Usage, gather
from kgdst.induction.values import find_values
from kgdst.induction.walk import Walk

MAX_CHARACTERS = 30_000_000  # about half a million typed turns
RELATED = 0.05  # share of the rarer slot's uses below which a dependency is taken for a parser's slip


@dataclass(frozen=True)
class Analysis:
    """All that does not depend on the ranking method, which is nearly all the work."""

    parses: Sequence[Parse]
    usages: Mapping[str, Usage]
    senses: Mapping[str, Evocation]
    values: Mapping[str, Counter[str]]
    graph: TwoLayerGraph

    @property
    def utterances(self) -> int:
        return sum(parse.count for parse in self.parses)

    def unplaced(self) -> list[str]:
        """The nouns and adjectives that evoke no frame, commonest first."""
        return [w for w, usage in self.usages.items() if w not in self.senses and usage.pos in {"n", "a"}]


@dataclass(frozen=True)
class Slot:
    frame: str
    score: float
    count: int
    words: tuple[str, ...]  # all that evoke it, commonest first
    values: tuple[str, ...]  # those that are choices, as an ontology would list them


@dataclass(frozen=True)
class Relation:
    head: str
    dependent: str
    dependency: str  # the commonest between the two slots
    score: float  # the sum of theirs
    count: int  # dependencies of any type, either way


@dataclass(frozen=True)
class Induction:
    slots: tuple[Slot, ...]  # every candidate, best first
    relations: tuple[Relation, ...]  # the pairs often joined by a dependency, best first
    walk: Walk  # its columns follow the names in `analysis.graph`
    analysis: Analysis

    def as_dict(self) -> dict[str, Any]:
        return {"slots": [vars(slot) for slot in self.slots], "relations": [vars(r) for r in self.relations]}


def induce(utterances: Iterable[str], method: Method | None = None, report: Report = silent) -> Induction:
    """Rank the FrameNet frames of unlabelled utterances as slots for their domain."""
    return rank(analyse(utterances, report), method or Method())


def analyse(utterances: Iterable[str], report: Report = silent) -> Analysis:
    texts = list(utterances)
    if (size := sum(map(len, texts))) > MAX_CHARACTERS:
        raise InputError(
            f"The text has {size:,} characters and the limit is {MAX_CHARACTERS:,}. Use a part of it."
        )
    resources.require()
    framenet = load_framenet(report)
    parses = parse(texts, report)
    usages = gather(parses)
    senses = identify_frames(usages, framenet) if usages else {}
    if not senses:
        raise InputError("No word in this text evokes a frame. Give a user's English utterances, one a line.")
    return Analysis(parses, usages, senses, find_values(usages, senses), build_graph(parses, usages, senses))


def rank(analysis: Analysis, method: Method) -> Induction:
    graph = analysis.graph
    walk = run_walk(graph, analysis.usages, analysis.senses, method)
    scores = dict(zip(graph.slots.names, walk.slots[-1].tolist(), strict=True))
    words: dict[str, list[str]] = defaultdict(list)
    for lemma in graph.words.names:
        words[analysis.senses[lemma].frame].append(lemma)
    values = {frame: tuple(dict(said.most_common())) for frame, said in analysis.values.items()}
    slots = (
        Slot(frame, scores[frame], int(count), tuple(words[frame]), values.get(frame, ()))
        for frame, count in zip(graph.slots.names, graph.evocations.sum(axis=1), strict=True)
    )
    best_first = sorted(slots, key=lambda slot: (-round(slot.score, 12), slot.frame))
    return Induction(tuple(best_first), _relations(graph, scores), walk, analysis)


def _relations(graph: TwoLayerGraph, scores: Mapping[str, float]) -> tuple[Relation, ...]:
    pairs: dict[frozenset[int], Counter[tuple[str, str, str]]] = defaultdict(Counter)
    for (one, other, dependency), count in graph.slots.dependencies.items():
        pairs[frozenset((one, other))][graph.slots.names[one], graph.slots.names[other], dependency] = count
    uses, relations = graph.evocations.sum(axis=1), []
    for pair, counts in pairs.items():
        if counts.total() < RELATED * min(uses[slot] for slot in pair):
            continue
        head, dependent, dependency = counts.most_common(1)[0][0]
        score = scores[head] + scores[dependent]
        relations.append(Relation(head, dependent, dependency, score, counts.total()))
    return tuple(sorted(relations, key=lambda r: (-round(r.score, 12), r.head, r.dependent)))
