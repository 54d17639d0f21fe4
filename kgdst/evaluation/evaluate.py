"""Running a tracker over a split, through the same call as the Dialog page, and scoring its frames."""

import time
from dataclasses import dataclass
from functools import cached_property

from kgdst.dialog import Corpus, Dialog, Progress, Report, silent
from kgdst.errors import InputError
from kgdst.evaluation.dstc4_files import Track
from kgdst.evaluation.metrics import Intervals, Predictions, Scorer, Scores, is_labelled
from kgdst.linking.warming import warm
from kgdst.ontology import Ontology
from kgdst.trackers.base import State, Tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge


@dataclass(frozen=True)
class Evaluation:
    """A tracker's states on one split. The scores are worked out when asked for, and need labels."""

    dataset: str
    dialogs: tuple[Dialog, ...]
    states: tuple[tuple[State, ...], ...]  # for each dialog, one a turn
    seconds: float  # spent tracking, not fetching
    unresolved: frozenset[str] = frozenset()  # words that the cache lacked, which only offline allows

    @property
    def labelled(self) -> bool:
        return all(map(is_labelled, self.dialogs))

    @cached_property
    def frames(self) -> Predictions:
        return [[state.frame for state in states] for states in self.states]

    @cached_property
    def scores(self) -> Scores:
        return self._scorer.score(self.frames)

    def breakdown(self) -> dict[tuple[str, str], Scores]:
        return self._scorer.breakdown(self.frames)

    def intervals(self, seed: int = 0) -> Intervals:
        return self._scorer.intervals(self.frames, seed=seed)

    @property
    def track(self) -> Track:
        return Track(self.dataset, self.seconds, self.frames)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.dialogs)


def evaluate(
    tracker: Tracker, corpus: Corpus, split: str, knowledge: Knowledge, *, report: Report = silent
) -> Evaluation:
    dialogs = corpus.split(split)
    _check_fit(tracker.ontology, corpus)
    unresolved: set[str] = set()
    if tracker.preset is not None:
        unresolved = warm(knowledge, tracker.ontology, dialogs, tracker.preset, report)
    states = []
    started = time.perf_counter()
    for dialog in dialogs:
        states.append(tuple(track_dialog(tracker, dialog.turns, knowledge)))
        report(Progress(f"Tracking {split}", len(states), len(dialogs)))
    seconds = time.perf_counter() - started
    return Evaluation(f"{corpus.format}_{split}", dialogs, tuple(states), seconds, frozenset(unresolved))


def _check_fit(known: Ontology, corpus: Corpus) -> None:
    ours, theirs = (
        [f"{topic}/{slot}" for topic, slots in ontology.topics.items() for slot in slots]
        for ontology in (known, corpus.ontology)
    )
    if set(ours).isdisjoint(theirs):
        raise InputError(
            f"The model knows none of the slots of {corpus.name}: it has {', '.join(ours[:3])}, "
            f"and the corpus has {', '.join(theirs[:3])}. "
            "Train a model on this corpus, or choose the corpus that it was trained on."
        )
