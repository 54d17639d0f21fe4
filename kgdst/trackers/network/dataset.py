"""A corpus as the network sees it: each scored turn's y, and its gold frame."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kgdst.dialog import Corpus, Dialog, Report, ScoredTurn, Turn, scored_turns, sub_dialogs
from kgdst.errors import InputError
from kgdst.graph.graph import Graph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits, find_preset
from kgdst.linking.terms import Term, observe, plain_terms, read_terms, with_patches
from kgdst.ontology import Ontology
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Indices, Targets, seen_outputs
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

MAX_MEMORIES = 50_000_000  # pairs of a scored turn and a turn that it remembers


class TurnList:
    """The turns that some scored turn remembers, laid end to end."""

    def __init__(self, dialogs: Sequence[Dialog], ontology: Ontology) -> None:
        self.turns: list[Turn] = []
        self.scored: list[ScoredTurn] = []
        self.spans: list[tuple[int, int]] = []  # the start and end of each scored turn's sub-dialog so far
        for dialog in dialogs:
            scored = {turn.position: turn for turn in scored_turns(dialog)}
            for topic, positions in sub_dialogs(dialog.turns, ontology):
                start = len(self.turns)
                for position in filter(scored.__contains__, positions):
                    self.turns[start:] = dialog.turns[positions.start : position + 1]
                    self.spans.append((start, len(self.turns)))
                    self.scored.append(scored[position]._replace(topic=topic or ""))


def list_turns(corpus: Corpus, spare_dev: bool = True) -> tuple[TurnList, TurnList]:
    """Those of train and of dev, if the network can learn from them."""
    train, dev = (TurnList(part, corpus.ontology) for part in training_splits(corpus, spare_dev=spare_dev))
    lengths = [end - start for start, end in train.spans + dev.spans]
    if not seen_outputs(corpus.ontology, train.scored).triples:
        raise InputError(
            f"{corpus.name}: no training turn has a value of the ontology in its state, so there is nothing "
            "to learn. Add labels, or check that the ontology is this corpus's."
        )
    if sum(lengths) > MAX_MEMORIES:
        raise InputError(
            f"{corpus.name}: its dialogs are too long to train on, with up to {max(lengths):,} turns on one "
            "topic. Split them into shorter dialogs."
        )
    if not any(observe(turn, plain_terms) for turn in train.turns):
        raise InputError(f"{corpus.name}: the training turns have no content words. Check their text.")
    return train, dev


class Split(NamedTuple):
    observed: list[sparse.csr_array]  # for each channel, (turns, terms)
    spans: Indices
    targets: Targets

    def y(self, discount: float) -> list[sparse.csr_array]:
        """Algorithm 1 for every scored turn at once: a word said k turns ago weighs γ^k."""
        starts, ends = self.spans.T
        row = np.arange(len(ends)).repeat(ends - starts)
        ago = np.arange(len(row)) - np.searchsorted(row, row)
        weights = (float(discount) ** ago).astype(np.float32)
        memory = sparse.csr_array((weights, (row, ends[row] - 1 - ago)))
        return [memory @ observed for observed in self.observed]


class Dataset:
    """Train and dev, read once. With no knowledge, the terms are plain words."""

    def __init__(
        self, corpus: Corpus, knowledge: Knowledge | None, options: Options, report: Report, spare_dev: bool
    ) -> None:
        train, dev = list_turns(corpus, spare_dev)
        linker = None
        if knowledge is not None:
            preset, edits = find_preset(options.preset), Edits(graph=options.graph)
            linker = Linker(Knowledge(knowledge.settings, strict=True), corpus.ontology, preset, edits)
        terms_of = read_terms(train.turns + dev.turns, linker, report)
        self.said = [[observe(turn, terms_of.__getitem__) for turn in part.turns] for part in (train, dev)]
        self.terms = list(dict.fromkeys(term for part in self.said for said in part for term in said))
        self.texts = [turn.text for turn in train.turns]
        uses: Counter[str] = Counter()
        for said in self.said[0]:
            uses.update({term.key: weight for term, weight in said.items()})
        self.vocabulary = [key for key, _ in uses.most_common(options.words)]
        self.graph = with_patches(linker.graph if linker else Graph(), self.said[0])  # the training subgraph
        self.outputs = seen_outputs(corpus.ontology, train.scored)
        self._channels = options.channels(corpus.ontology)
        self.train, self.dev = map(self._split, (train, dev), self.said)

    def _split(self, part: TurnList, said: Sequence[dict[Term, float]]) -> Split:
        column = {term: number for number, term in enumerate(self.terms)}
        shape = len(said), len(column)
        observed = [sparse.lil_array(shape, dtype=np.float32) for _ in set(self._channels.values())]
        for row, turn in enumerate(part.turns):
            for term, weight in said[row].items():
                observed[self._channels[turn.speaker]][row, column[term]] = weight
        return Split([m.tocsr() for m in observed], np.array(part.spans), Targets(self.outputs, part.scored))
