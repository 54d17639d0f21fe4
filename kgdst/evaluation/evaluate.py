"""Running a tracker over a split, through the same call as the Dialog page, and scoring its frames."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kgdst.corpora.spelling import Speller
from kgdst.dialog import Corpus, Dialog, Frame, Progress, Report, silent
from kgdst.errors import InputError
from kgdst.evaluation.dstc4_files import Track, official_scores
from kgdst.evaluation.metrics import (
    Intervals,
    Metrics,
    Predictions,
    Scorer,
    Scores,
    has_labels,
    require_labels,
)
from kgdst.evaluation.multiwoz import FiveDomains, five_domains, is_multiwoz
from kgdst.evaluation.overlap import has_text_slots, overlap_scores
from kgdst.evaluation.prediction_files import write_predictions
from kgdst.evaluation.provenance import KnowledgeUsed
from kgdst.evaluation.reach import OutOfReach, out_of_reach
from kgdst.evaluation.sgd import ServiceScores, is_sgd, service_scores
from kgdst.evaluation.value_order import in_gold_order
from kgdst.linking.warming import warm
from kgdst.ontology import Ontology
from kgdst.trackers.base import State, Tracker, uses_graph
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge

GOLD_TOPIC = "The tracker was given each turn's gold topic. Where it must find the topic, it may score lower."


@dataclass(frozen=True)
class Evaluation:
    """A tracker's states on one split. The scores are worked out when asked for, and need labels."""

    corpus: Corpus = field(repr=False)
    split: str
    states: tuple[tuple[State, ...], ...] = field(repr=False)  # for each dialog, one a turn
    seconds: float  # spent tracking, not fetching
    knowledge: KnowledgeUsed
    unresolved: frozenset[str]  # words that the cache lacked, which only offline allows
    gold_topic: bool  # the tracker had several topics, and was told each turn's
    tracker: Tracker = field(repr=False, compare=False)

    @property
    def dataset(self) -> str:
        return f"{self.corpus.format}_{self.split}"

    @property
    def dialogs(self) -> tuple[Dialog, ...]:
        return self.corpus.split(self.split)

    @property
    def labelled(self) -> bool:
        return has_labels(self.dialogs)

    @property
    def unlabelled(self) -> int:
        """How many turns are owed a frame, but are left out of the scores for lack of a label."""
        return sum(sum(dialog.scored) - sum(map(bool, dialog.labels)) for dialog in self.dialogs)

    @cached_property
    def frames(self) -> Predictions:
        """In the corpus's spelling, which need not be the tracker's."""
        speller = Speller(self.corpus.ontology, self.dialogs)
        return [[speller.frame(state.frame) for state in states] for states in self.states]

    @cached_property
    def scores(self) -> Scores:
        return self._scorer.score(self.frames)

    def breakdown(self) -> dict[tuple[str, str], Scores]:
        return self._scorer.breakdown(self.frames)

    def intervals(self, seed: int = 0) -> Intervals:
        return self._scorer.intervals(self.frames, seed=seed)

    @cached_property
    def track(self) -> Track:
        return Track(self.dataset, self.seconds, in_gold_order(self.frames, self.corpus, self.split))

    @cached_property
    def official(self) -> Scores:
        """What the official DSTC4 scorer makes of `track`. It also asks for a slot's values in order."""
        return official_scores(self.dialogs, self.track)

    @cached_property
    def sgd(self) -> ServiceScores | None:
        """SGD's official scores, by service frame; None for another corpus."""
        if not is_sgd(self.corpus):
            return None
        require_labels(self.dialogs)
        return service_scores(self.dialogs, self._as_given, self.corpus.services)

    @cached_property
    def multiwoz(self) -> FiveDomains | None:
        """MultiWOZ's usual joint goal accuracy; None for another corpus."""
        if not is_multiwoz(self.corpus):
            return None
        require_labels(self.dialogs)
        return five_domains(self.dialogs, self._as_given)

    @cached_property
    def overlap(self) -> Metrics | None:
        """Schedule 1, if a value need only hold the gold's words or the reverse; None with no text slot."""
        ontology = self.corpus.ontology
        return overlap_scores(self.dialogs, self.frames, ontology) if has_text_slots(ontology) else None

    @cached_property
    def out_of_reach(self) -> OutOfReach:
        """The gold values that the tracker could never give."""
        speller = Speller(self.tracker.ontology.topics)
        return out_of_reach(self.tracker, list(map(speller.dialog, self.dialogs)))

    def write_predictions(self, path: Path | str, inputs: Iterable[Path] = ()) -> None:
        """Write the frames for SGD's official scorer, or for MultiWOZ_Evaluation."""
        write_predictions(Path(path), self.corpus, self.split, self._as_given, inputs)

    @cached_property
    def _as_given(self) -> Predictions:
        """Official scorers give part marks for a free value's spelling, so it stays the tracker's own."""
        ontology = self.corpus.ontology
        speller = Speller(ontology)
        free = {slot for slot in ontology.slots if ontology.spec(slot).type == "text"}

        def spell(frame: Frame) -> Frame:
            given = {speller.slot(slot): values for slot, values in frame.items()}
            return {s: given[s] if s in free else values for s, values in speller.frame(frame).items()}

        return [[spell(state.frame) for state in states] for states in self.states]

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.dialogs)


def evaluate(
    tracker: Tracker, corpus: Corpus, split: str, knowledge: Knowledge, *, report: Report = silent
) -> Evaluation:
    speller = Speller(tracker.ontology.topics)
    dialogs = [speller.dialog(dialog) for dialog in corpus.split(split)]  # for the tracker's names of topics
    _check_fit(tracker.ontology, corpus, speller)
    used = KnowledgeUsed.of(knowledge.settings, graph=looks_words_up(tracker, dialogs))
    unresolved: set[str] = set()
    if used.graph:
        unresolved = warm(knowledge, tracker.ontology, dialogs, tracker.preset or "default", report)
    states = []
    started = time.perf_counter()
    for dialog in dialogs:
        states.append(tuple(track_dialog(tracker, dialog.turns, knowledge)))
        report(Progress(f"Tracking {split}", len(states), len(dialogs)))
    seconds = time.perf_counter() - started
    gold_topic = _tells_topic(dialogs, tracker.ontology)
    return Evaluation(corpus, split, tuple(states), seconds, used, frozenset(unresolved), gold_topic, tracker)


def looks_words_up(tracker: Tracker, dialogs: Sequence[Dialog]) -> bool:
    """Even a tracker that reads no graph needs one to find a topic that it is not given."""
    untold = any(turn.topic is None for dialog in dialogs for turn in dialog.turns)
    finds_topics = untold and len(tracker.ontology.topics) > 1
    return uses_graph(tracker) and (tracker.preset is not None or finds_topics)


def _tells_topic(dialogs: Sequence[Dialog], ontology: Ontology) -> bool:
    return len(ontology.topics) > 1 and any(turn.topic for dialog in dialogs for turn in dialog.turns)


def _check_fit(known: Ontology, corpus: Corpus, speller: Speller) -> None:
    ours, theirs = (
        [f"{speller.topic(t)}/{speller.slot(slot)}" for t, slots in ontology.topics.items() for slot in slots]
        for ontology in (known, corpus.ontology)
    )
    if set(ours).isdisjoint(theirs):
        raise InputError(
            f"The model knows none of the slots of {corpus.name}: it has {', '.join(ours[:3])}, "
            f"and the corpus has {', '.join(theirs[:3])}. "
            "Train a model on this corpus, or choose the corpus that it was trained on."
        )
