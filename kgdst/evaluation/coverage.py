"""How much of a corpus the graph covers: the words that it knows, and the gold values that it leads to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from kgdst.dialog import Corpus, Dialog, Report, silent
from kgdst.evaluation.metrics import is_labelled, scored_turns
from kgdst.graph.graph import Edge
from kgdst.linking.linker import Linker, Mention, Reading
from kgdst.ontology import DONTCARE
from kgdst.wikidata.knowledge import Knowledge

MAX_TURNS = 20_000  # a larger corpus is measured on every nth dialog
STEPS = 3  # from the thing that a word names to a value
_FIRM = 0.2  # lighter edges, such as "shares a border with", lead almost everywhere
_LISTED = 30

WORD_KINDS = ("Wikidata", "Ontology or starter graph", "No match", "Unresolved")
VALUE_KINDS = ("Named", "Reached through the graph", "Not reached")


@dataclass(frozen=True)
class Coverage:
    dialogs: int  # that were measured
    words: Mapping[str, int]  # content words and phrases, each time they are said, by WORD_KINDS
    values: Mapping[str, int]  # gold values at the end of each sub-dialog, by VALUE_KINDS
    unmatched: Sequence[tuple[str, int]]  # the commonest words with no node but their own
    unreached: Sequence[tuple[str, int]]  # the commonest "slot=value"
    unresolved: int  # distinct words that the cache lacks; only an offline run goes on without them


def graph_coverage(corpus: Corpus, knowledge: Knowledge, report: Report = silent) -> Coverage:
    dialogs = [dialog for split in corpus.splits.values() for dialog in split]
    dialogs = dialogs[:: math.ceil(sum(len(dialog.turns) for dialog in dialogs) / MAX_TURNS)]
    linker = Linker(knowledge, corpus.ontology)
    texts = [turn.text for dialog in dialogs for turn in dialog.turns]
    readings = dict(zip(texts, linker.read_many(texts, report), strict=True))

    words: Counter[str] = Counter()
    unmatched: Counter[str] = Counter()
    for reading in map(readings.__getitem__, texts):
        for mention in reading.mentions:
            words[_word_kind(mention, reading)] += 1
            if not mention.patch.edges:
                unmatched[mention.text.lower()] += 1

    values: Counter[str] = Counter()
    unreached: Counter[str] = Counter()
    reach = _Reach(linker)
    for dialog in filter(is_labelled, dialogs):
        for kind, pair in reach.gold(dialog, readings):
            values[kind] += 1
            if kind == VALUE_KINDS[-1]:
                unreached[pair] += 1
    return Coverage(
        len(dialogs),
        {kind: words[kind] for kind in WORD_KINDS},
        {kind: values[kind] for kind in VALUE_KINDS},
        unmatched.most_common(_LISTED),
        unreached.most_common(_LISTED),
        len({word.lower() for reading in readings.values() for word in reading.unresolved}),
    )


def _word_kind(mention: Mention, reading: Reading) -> str:
    wikidata, local, unknown, unresolved = WORD_KINDS
    origins = {edge.origin for edge in mention.patch.edges}
    if origins:
        return wikidata if "wikidata" in origins else local
    return unresolved if mention.text in reading.unresolved else unknown


class _Reach:
    """Edges are followed only the way they point: laksa leads to dish, and not on to every other dish."""

    def __init__(self, linker: Linker) -> None:
        self._nodes = linker.base.value_nodes
        self._base = _firm_targets(linker.graph.edges)
        self._known: dict[tuple[Edge, ...], tuple[set[str], set[str]]] = {}

    def gold(self, dialog: Dialog, readings: Mapping[str, Reading]) -> Iterable[tuple[str, str]]:
        """The kind of each gold value, given all that its sub-dialog said."""
        labels = {turn.position: turn.label for turn in scored_turns(dialog) if turn.last}
        named: set[str] = set()
        reached: set[str] = set()
        for position, turn in enumerate(dialog.turns):
            if turn.begins:
                named, reached = set(), set()
            for mention in readings[turn.text].mentions:
                near, far = self._from(mention)
                named |= near
                reached |= far
            if label := labels.get(position):
                for slot, listed in label.frame.items():
                    for spellings in [listed] if label.alternatives else [(value,) for value in listed]:
                        if DONTCARE not in spellings:
                            nodes = {self._nodes.get(value) for value in spellings}
                            kind = VALUE_KINDS[0 if nodes & named else 1 if nodes & reached else 2]
                            yield kind, f"{slot}={spellings[0]}"

    def _from(self, mention: Mention) -> tuple[set[str], set[str]]:
        edges = mention.patch.edges
        if edges not in self._known:
            own = _firm_targets(edges)
            named = reached = set(own[mention.node])
            for _ in range(STEPS):
                reached = reached.union(*(own[node] + self._base[node] for node in reached))
            self._known[edges] = named, reached
        return self._known[edges]


def _firm_targets(edges: Iterable[Edge]) -> dict[str, list[str]]:
    targets = defaultdict(list)
    for edge in edges:
        if edge.weight >= _FIRM:
            targets[edge.source].append(edge.target)
    return targets
