"""From a corpus to a ranker."""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kgdst.dialog import Corpus, Progress, Report, silent
from kgdst.errors import InputError
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits
from kgdst.trackers.ranker.calibration import calibrate, fit_scaling
from kgdst.trackers.ranker.drills import drills_for, requests_for
from kgdst.trackers.ranker.examples import Episode, Examples, Transcript, Vocabulary, episodes_of
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.learner import Learner, Outcome, rehearse
from kgdst.trackers.ranker.network import Committee, Layout, bag_matrix
from kgdst.trackers.ranker.phrases import Phrasebook, learn_phrases
from kgdst.trackers.ranker.swaps import by_wikidata, neighbours, swapped
from kgdst.trackers.ranker.tracker import Ranker
from kgdst.trackers.ranker.wording import slot_names
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

_FEWEST_USES = 2  # of a feature that gets a vector
_MEMBERS = 3
_LARGE = 20_000  # turns, past which one network is steady enough
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6)


class Course(NamedTuple):
    """All that learning needs, with no text left in it."""

    layout: Layout
    phrases: Phrasebook
    vocabulary: dict[str, int]
    train: Examples
    dev: Examples


def train(
    name: str,
    corpus: Corpus,
    knowledge: Knowledge,
    *,
    seed: int = 0,
    report: Report = silent,
    epochs: int | None = None,
    graph: bool = True,
    swaps: bool = True,
    drills: bool = True,
) -> Ranker:
    """The last three options are for ablations. Use a model without the graph with `Edits(graph=False)`."""
    if epochs is not None and epochs < 1:
        raise InputError(f"The number of epochs is {epochs}. Give 1 or more.")
    linker = Linker(knowledge, corpus.ontology, edits=Edits(graph=graph))
    return fit(prepare(corpus, linker, swaps, drills, seed, report), epochs, seed, report)


def prepare(corpus: Corpus, linker: Linker, swaps: bool, drills: bool, seed: int, report: Report) -> Course:
    learned, held_out = _split(corpus)
    inventory = Inventory(corpus.ontology)
    transcript, names = Transcript(linker, inventory), slot_names(inventory, linker.base)
    transcript.add([*learned, *held_out], report)
    phrases = learn_phrases(transcript.passages(learned))
    layout = Layout(inventory, transcript.carries(learned))
    near, chance = neighbours(linker) if swaps else {}, random.Random(seed)
    extra = swapped(learned, transcript, names, near, chance)
    extra += drills_for(inventory, near, chance) if drills else []
    transcript.add(extra, report)
    if near and (items := neighbours(linker, items_only=True)):
        unaided = requests_for(inventory, items, chance)
        transcript.add(unaided, report, by_wikidata(linker, corpus.ontology, items))
        extra += filter(transcript.reaches_gold, unaided)

    met = Vocabulary({"": 0})
    bag_matrix(layout.bags, met)
    standing = len(met)
    examples = Examples([*learned, *extra], transcript, names, phrases, met, report)
    kept = np.bincount(examples.bags.indices, minlength=len(met)) >= _FEWEST_USES
    kept[:standing] = True
    examples.bags = examples.bags[:, np.flatnonzero(kept)]
    vocabulary = {
        name: number for number, name in enumerate(n for n, keep in zip(met, kept, strict=True) if keep)
    }
    return Course(
        layout,
        phrases,
        vocabulary,
        examples,
        Examples(held_out, transcript, names, phrases, vocabulary, report),
    )


def fit(course: Course, epochs: int | None, seed: int, report: Report) -> Ranker:
    layout, standing = course.layout, bag_matrix(course.layout.bags, course.vocabulary)
    large = len(course.train.gold) > _LARGE
    epochs = epochs or (8 if large else 10)
    learners = [Learner(layout, standing, course.train, (seed, n)) for n in range(1 if large else _MEMBERS)]
    for epoch in range(1, epochs + 1):
        loss = fmean(learner.run_epoch(averaged=max(1, epoch - epochs // 3)) for learner in learners)
        members = [learner.average for learner in learners]
        outcome = rehearse(layout, Committee(members, standing), course.dev)
        accuracy, f_score = outcome.scores(outcome.belief >= 0.3)
        report(
            Progress("Training", epoch, epochs, {"loss": loss, "dev accuracy": accuracy, "dev F": f_score})
        )
    scaling = fit_scaling(outcome.belief, outcome.right)
    # In a slot of one value the leader has already beaten "none", and a higher bar only loses it.
    several = bool(layout.inventory.ontology.several)
    threshold = _threshold(outcome, scaling) if several else _THRESHOLDS[0]
    return Ranker(layout, course.phrases, list(course.vocabulary), members, scaling, threshold)


def _threshold(outcome: Outcome, scaling: Sequence[float]) -> float:
    confidences = calibrate(outcome.belief, scaling)
    return max(_THRESHOLDS, key=lambda threshold: sum(outcome.scores(confidences >= threshold)))


def _split(corpus: Corpus) -> tuple[list[Episode], list[Episode]]:
    """What to learn from, and what to choose on."""
    learned, held_out = (episodes_of(part, corpus.ontology) for part in training_splits(corpus, share=0.1))
    if not learned:
        raise InputError(
            f"{corpus.name}: no training dialog has a state under one of the ontology's topics. "
            "Add labelled training dialogs, or give the ontology that they use."
        )
    return learned, held_out or learned
