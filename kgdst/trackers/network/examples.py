"""A corpus as the network sees it: each scored turn's y, and its answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.dialog import Corpus, Dialog, Progress, Report, Turn, silent
from kgdst.errors import InputError
from kgdst.graph.graph import Graph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import find_preset
from kgdst.ontology import Ontology
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.outputs import Answers, Gold, Outputs
from kgdst.trackers.network.terms import Term, channels, linked_terms, observe, plain_terms, versions
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

MAX_MEMORIES = 50_000_000  # pairs of a scored turn and a turn that it remembers
_TEXTS_AT_ONCE = 5000


@dataclass
class _Script:
    """The turns that some scored turn remembers, laid end to end."""

    turns: list[Turn] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)  # each scored turn's sub-dialog so far
    golds: list[Gold] = field(default_factory=list)


@dataclass(frozen=True)
class Split:
    observed: tuple[sparse.csr_array, ...]  # for each channel, (turns, terms)
    spans: NDArray[np.intp]  # (scored turns, 2): the first and the last turn that each has heard
    answers: Answers

    def y(self, discount: float) -> list[sparse.csr_array]:
        """Algorithm 1 for every scored turn at once: a word said k turns ago weighs γ^k."""
        lengths = self.spans[:, 1] - self.spans[:, 0] + 1
        starts = np.concatenate([[0], lengths.cumsum()])
        ago = np.arange(starts[-1]) - starts[:-1].repeat(lengths)
        memory = sparse.csr_array(
            ((float(discount) ** ago).astype(np.float32), self.spans[:, 1].repeat(lengths) - ago, starts),
            shape=(len(lengths), self.observed[0].shape[0]),
        )
        return [memory @ observed for observed in self.observed]


@dataclass(frozen=True)
class Examples:
    terms: list[Term]  # those of train come first
    trained: int  # how many those are
    vocabulary: list[str]  # train's keys, commonest first
    base: Graph
    texts: list[str]  # of the training turns
    train: Split
    dev: Split


def gather_examples(
    corpus: Corpus,
    knowledge: Knowledge | None,
    options: Options,
    report: Report = silent,
    *,
    spare_dev: bool = True,
) -> Examples:
    """With no knowledge, the terms are plain words."""
    train, dev = (_script(part, corpus.ontology) for part in training_splits(corpus, spare_dev=spare_dev))
    outputs = Outputs.seen(corpus.ontology, train.golds)
    if not outputs.triples:
        raise InputError(
            f"{corpus.name}: no training turn has a value of the ontology in its state, so there is nothing "
            "to learn. Add labels, or check that the ontology is this corpus's."
        )
    if sum(last - first + 1 for first, last in (*train.spans, *dev.spans)) > MAX_MEMORIES:
        longest = max(last - first + 1 for first, last in (*train.spans, *dev.spans))
        raise InputError(
            f"{corpus.name}: its dialogs are too long to train on, with up to {longest:,} turns on one "
            "topic. Split them into shorter dialogs."
        )
    linker = None
    if knowledge is not None:
        linker = Linker(
            Knowledge(knowledge.settings, strict=True), corpus.ontology, find_preset(options.preset)
        )
    terms_of = _read([*train.turns, *dev.turns], linker, report)
    channel_of, numbers, entries, trained = channels(corpus.ontology, options), dict[Term, int](), [], 0
    for script in (train, dev):
        entries.append(
            [
                (channel_of[turn.speaker], row, numbers.setdefault(term, len(numbers)), weight)
                for row, turn in enumerate(script.turns)
                for term, weight in observe(turn, terms_of.__getitem__).items()
            ]
        )
        trained = trained or len(numbers)
        if not trained:
            raise InputError(f"{corpus.name}: the training turns have no content words. Check their text.")
    terms, counts = list(numbers), dict[str, float]()
    for _, _, number, weight in entries[0]:
        counts[terms[number].key] = counts.get(terms[number].key, 0.0) + weight

    def split(script: _Script, cells: list[Any]) -> Split:
        table, observed = np.array(cells).reshape(-1, 4), []
        for channel in sorted(set(channel_of.values())):
            _, rows, columns, weights = table[table[:, 0] == channel].T
            places, shape = (rows.astype(int), columns.astype(int)), (len(script.turns), len(terms))
            observed.append(sparse.csr_array((weights.astype(np.float32), places), shape))
        return Split(tuple(observed), np.array(script.spans), Answers.of(outputs, script.golds))

    vocabulary = [key for key, _ in Counter(counts).most_common(options.words)]
    base, texts = linker.graph if linker else Graph(), [turn.text for turn in train.turns]
    return Examples(terms, trained, vocabulary, base, texts, split(train, entries[0]), split(dev, entries[1]))


def _script(dialogs: Sequence[Dialog], ontology: Ontology) -> _Script:
    """Sub-dialogs start where a Conversation starts them: when one begins, and when the topic changes."""
    script, only = _Script(), next(iter(ontology.topics)) if len(ontology.topics) == 1 else None
    for dialog in dialogs:
        topic: str | None = None
        start, waiting, open_gold = len(script.turns), list[Turn](), False
        for turn, label in zip(dialog.turns, dialog.labels, strict=True):
            before, topic = topic, turn.topic or only or topic
            if turn.begins or topic != before:
                start, waiting = len(script.turns), []
            open_gold &= not turn.begins
            waiting.append(turn)
            if label is not None:
                if open_gold:
                    script.golds[-1] = script.golds[-1]._replace(last=False)
                script.turns += waiting
                script.spans.append((start, len(script.turns) - 1))
                script.golds.append(Gold(topic, label, last=True))
                waiting, open_gold = [], True
    return script


def _read(turns: Sequence[Turn], linker: Linker | None, report: Report) -> dict[str, list[Term]]:
    texts = list(dict.fromkeys(text for turn in turns for text, _ in versions(turn)))
    terms_of, distinct = {}, dict[Term, Term]()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        report(Progress("Reading turns", start, len(texts)))
        some = texts[start : start + _TEXTS_AT_ONCE]
        found = map(linked_terms, linker.read_many(some, report)) if linker else map(plain_terms, some)
        for text, terms in zip(some, found, strict=True):
            terms_of[text] = [distinct.setdefault(term, term) for term in terms]  # one copy of each patch
    report(Progress("Reading turns", len(texts), len(texts)))
    return terms_of
