"""How much of a corpus the graph covers: the words that it knows, and the gold values that it leads to."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kgdst.dialog import Corpus, Dialog, Label, Report, scored_turns, silent, sub_dialogs
from kgdst.linking.linker import Linker, Mention, Reading
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers.candidates import cached_candidates
from kgdst.wikidata.knowledge import Knowledge

MAX_TURNS = 20_000  # a larger corpus is measured on every nth dialog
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
    for dialog in dialogs:
        for kind, pair in _gold_kinds(dialog, readings, linker, corpus.ontology):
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


def _gold_kinds(
    dialog: Dialog, readings: Mapping[str, Reading], linker: Linker, ontology: Ontology
) -> Iterator[tuple[str, str]]:
    """The kind of each gold value, given the candidates of all that its sub-dialog said."""
    labels = {turn.position: turn.label for turn in scored_turns(dialog) if turn.last}
    for part in sub_dialogs(dialog.turns):
        named, reached = set[str](), set[str]()
        for position in part.positions:
            for candidate in cached_candidates(readings[dialog.turns[position].text], linker, ontology):
                (named if candidate.is_named else reached).add(candidate.path[-1].target)
            label = labels.get(position, Label({}))
            for slot, listed in label.frame.items():
                for spellings in [listed] if label.alternatives else [(value,) for value in listed]:
                    if DONTCARE not in spellings:
                        gold = {linker.base.value_nodes.get(value) for value in spellings}
                        yield (
                            VALUE_KINDS[0 if gold & named else 1 if gold & reached else 2],
                            f"{slot}={spellings[0]}",
                        )
