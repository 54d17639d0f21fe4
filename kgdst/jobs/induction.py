"""Induction as a background run, and its result as the plain data that a page needs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kgdst.corpora.choice import CorpusChoice
from kgdst.corpora.text import parse_utterances
from kgdst.induction import resources
from kgdst.induction.draft import DraftSlot, draft
from kgdst.induction.pipeline import Induction, Relation, Slot, analyse, rank
from kgdst.induction.ranking import METHODS
from kgdst.induction.sources import load_utterances, spoken

if TYPE_CHECKING:
    from kgdst.jobs.worker import Job

DRAWN_SLOTS, DRAWN_WORDS = 8, 2  # words for each slot
LISTED_RELATIONS, LISTED_UNPLACED = 100, 25


@dataclass(frozen=True)
class InductionRequest:
    text: str = ""  # read when there is no corpus
    corpus: CorpusChoice | None = None
    split: str | None = None

    def utterances(self) -> list[str]:
        if self.corpus is None:
            return spoken(parse_utterances(self.text.encode(errors="replace"), "The pasted text"))
        return load_utterances(self.corpus.source, self.split, self.corpus.transcripts, self.corpus.name)


@dataclass(frozen=True)
class SlotRanking:
    """What one method found."""

    slots: tuple[Slot, ...]
    relations: tuple[Relation, ...]
    history: dict[str, list[float]]  # each of the best slots' score at each iteration
    words: dict[str, float]  # the score of their commonest words; 0 after a one-layer walk
    word_links: list[tuple[str, str, str, int]]  # among those words: head, dependent, type, count


@dataclass(frozen=True)
class InductionSummary:
    """What all methods share."""

    utterances: int
    words: int
    unplaced: list[str]
    slots: list[DraftSlot]  # by the default method


def run_induction(job: "Job") -> None:
    job.begin("Reading")
    utterances = job.run.request_as(InductionRequest).utterances()
    job.begin("Finding frames")
    analysis = analyse(utterances, job.report)
    job.begin("Walking")
    inductions = {name: rank(analysis, method) for name, method in METHODS.items()}
    for name, induction in inductions.items():
        job.save("rankings", summarise(induction), name)
    slots = draft(next(iter(inductions.values())))
    unplaced = analysis.unplaced()[:LISTED_UNPLACED]
    job.save("overview", InductionSummary(analysis.utterances, len(analysis.senses), unplaced, slots))


def download(job: "Job") -> None:
    resources.download(job.report)


def summarise(induction: Induction) -> SlotRanking:
    graph, walk, best = induction.analysis.graph, induction.walk, induction.slots[:DRAWN_SLOTS]
    history = {slot.frame: walk.slots[:, graph.slots.names.index(slot.frame)].tolist() for slot in best}
    names = graph.words.names
    scores = dict(zip(names, walk.words[-1].tolist(), strict=False))
    words = {word: scores.get(word, 0.0) for slot in best for word in slot.words[:DRAWN_WORDS]}
    links = [
        (names[head], names[dependent], relation, count)
        for (head, dependent, relation), count in graph.words.dependencies.most_common()
        if names[head] in words and names[dependent] in words
    ]
    return SlotRanking(induction.slots, induction.relations[:LISTED_RELATIONS], history, words, links)
