"""From a corpus to a ranker. It tracks each dialog with its own state, so it learns to mend its mistakes."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel

from kgdst.dialog import Corpus, Progress, Report, silent
from kgdst.errors import InputError
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits
from kgdst.metrics import Metrics, count
from kgdst.ontology import Ontology
from kgdst.trackers.ranker.augmentation import augment, with_made_up_concepts
from kgdst.trackers.ranker.batching import Batch, Layout
from kgdst.trackers.ranker.calibration import calibrate, fit_scaling
from kgdst.trackers.ranker.dataset import Encoded, Episode, TrainingTexts, episodes_of
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.network import RankerNetwork, predict
from kgdst.trackers.ranker.phrases import learn_carries, learn_phrases
from kgdst.trackers.ranker.state import BeliefState
from kgdst.trackers.ranker.tracker import FORMAT_VERSION, Ranker
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

_FEWEST_USES = 2  # of a feature that gets a vector
_MEMBERS = 3
_LARGE = 20_000  # turns, past which one network is steady enough
_DROPOUT, _BLANKING = 0.2, 0.1  # of features, and of whole bags
_FEATURE_RATE, _DENSE_RATE = 0.03, 0.05
_CAUTION = 0.3  # Adagrad's starting sum: the larger, the less a rare feature moves
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6)


def train_ranker(
    corpus: Corpus,
    knowledge: Knowledge,
    *,
    seed: int = 0,
    report: Report = silent,
    epochs: int | None = None,
    graph: bool = True,
    augmentation: bool = True,
) -> Ranker:
    ontology, (learned, held_out) = corpus.ontology, split_episodes(corpus)
    inventory, chance = Inventory(ontology), random.Random(seed)
    linker = Linker(knowledge, with_made_up_concepts(inventory, chance), edits=Edits(graph=graph))
    made_up = augment(linker, inventory, chance) if augmentation else []
    if all(episode.turns[0].domains for episode in learned):
        made_up = [_within_domains(episode, ontology) for episode in made_up]
    dataset = TrainingTexts([*learned, *made_up, *held_out], linker, inventory, report)
    passages = list(dataset.passages(learned))
    # A value among several is carried to its own slot, so that a correction can drop it.
    own = {(slot, slot) for slot in inventory.slot_of[inventory.several].tolist()}
    phrases, carries = learn_phrases(passages), sorted(learn_carries(passages) | own)

    met: dict[str, int] = defaultdict(lambda: len(met), {"": 0})  # numbers features as they are met
    layout, always_kept = Layout(inventory, carries, met.__getitem__), len(met)
    train = dataset.encode([*learned, *made_up], phrases, met.__getitem__)
    numbers = _drop_rare(train, list(met), always_kept)
    dev = dataset.encode(held_out or learned, phrases, lambda name: numbers.get(name, 0))
    del dataset, passages  # the texts take far more memory than learning does

    large = sum(map(len, train)) > _LARGE
    epochs = epochs or (8 if large else 10)
    trainers = [_Trainer(layout, len(numbers), (seed, member)) for member in range(1 if large else _MEMBERS)]
    for epoch in range(1, epochs + 1):
        loss = fmean(trainer.run_epoch(train, restart=epoch <= epochs // 3 + 1) for trainer in trainers)
        outcome = _Outcome([trainer.average for trainer in trainers], layout, dev)
        scores = outcome.metrics(outcome.belief >= 0.3)
        figures = {"loss": loss, "dev accuracy": scores.accuracy, "dev F": scores.f1}
        report(Progress("Training", epoch, epochs, figures))

    scaling = fit_scaling(outcome.belief, outcome.right)
    # In a slot of one value the leader has already beaten "none", and a higher bar only loses it.
    bars = _THRESHOLDS if ontology.several else _THRESHOLDS[:1]
    tried = {bar: outcome.metrics(calibrate(outcome.belief, scaling) >= bar) for bar in bars}
    threshold = max(bars, key=lambda bar: tried[bar].accuracy + tried[bar].f1)
    config = {"version": FORMAT_VERSION, "features": list(numbers), "phrases": phrases, "carries": carries}
    members = [trainer.average.module.state_dict() for trainer in trainers]
    arrays = {name: torch.stack([member[name] for member in members]).half().numpy() for name in members[0]}
    return Ranker(ontology, config | {"scaling": scaling, "threshold": threshold}, arrays)


def split_episodes(corpus: Corpus) -> tuple[list[Episode], list[Episode]]:
    """Those to learn from, and those to make choices on."""
    ontology, splits = corpus.ontology, training_splits(corpus, share=0.1)
    learned, held_out = (list(episodes_of(dialogs, ontology)) for dialogs in splits)
    if not learned:
        raise InputError(
            f"{corpus.name}: no training dialog has a state under one of the ontology's topics. "
            "Add labelled training dialogs, or give the ontology that they use."
        )
    return learned, held_out


def _within_domains(episode: Episode, ontology: Ontology) -> Episode:
    """With turns that name the domains of its labels, as those of the corpus do."""
    slots = (slot for label in episode.labels if label for slot in label.frame)
    domains = tuple(dict.fromkeys(ontology.spec(slot).domain for slot in slots))
    return episode._replace(turns=[replace(turn, domains=domains) for turn in episode.turns])


def _drop_rare(train: Encoded, names: Sequence[str], always_kept: int) -> dict[str, int]:
    """Renumber the turns' features so that the rare ones are unknown. Returns the new numbers."""
    features = [turn.bags.features for episode in train for turn in episode]
    kept = np.bincount(np.concatenate(features), minlength=len(names)) >= _FEWEST_USES
    kept[:always_kept] = True
    renumbered = (kept.cumsum() - 1) * kept
    for listed in features:
        listed[:] = renumbered[listed]
    return {names[old]: new for new, old in enumerate(np.flatnonzero(kept).tolist())}


class _Trainer:
    """One network of the ensemble, and its mean weights over the later epochs."""

    def __init__(self, layout: Layout, features: int, seed: Sequence[int]) -> None:
        self._layout, self._random = layout, np.random.default_rng(seed)
        self._network = RankerNetwork(features, len(layout.inventory.slots), self._random)
        table, *dense = self._network.parameters()
        groups = [{"params": [table], "lr": _FEATURE_RATE}, {"params": dense, "lr": _DENSE_RATE}]
        self._optimiser = torch.optim.Adagrad(groups, initial_accumulator_value=_CAUTION)
        self.average = AveragedModel(self._network)

    def run_epoch(self, episodes: Encoded, restart: bool) -> float:
        """Returns a labelled turn's mean loss. With `restart`, the average forgets the earlier epochs."""
        rows, total = int(np.clip(sum(map(len, episodes)) // 100, 8, 96)), 0.0
        shuffled = [episodes[i] for i in self._random.permutation(len(episodes))]
        for batch, state in _batches(shuffled, self._layout, rows):
            odds = self._network(self._drop_out(batch)).exp()
            loss = state.loss(batch.row, batch.pair, odds, [turn.gold for turn in batch.turns])
            state.update(batch.row, batch.pair, odds.detach().numpy())
            self._optimiser.zero_grad()
            loss.backward()
            with torch.sparse.check_sparse_tensor_invariants(False):  # torch warns unless it is told
                self._optimiser.step()
            total += loss.item()
        if restart:
            self.average = AveragedModel(self._network)
        self.average.update_parameters(self._network)
        return total / sum(turn.gold is not None for episode in episodes for turn in episode)

    def _drop_out(self, batch: Batch) -> Batch:
        """Now and then a proposal has to do without some words, or all, as it must when they are new."""
        _, weights, sizes = batch.bags
        kept = np.ones(len(sizes), np.float32)
        kept[batch.picks[:2]] = self._random.random(batch.picks[:2].shape) > _BLANKING
        weights *= kept.repeat(sizes)
        worded = sizes[: batch.picks[3:].min(initial=len(sizes))].sum()  # the layout's bags come last
        weights[:worded] *= (self._random.random(worded, np.float32) > _DROPOUT) / (1 - _DROPOUT)
        return batch


class _Outcome:
    """The values that an ensemble puts forward on labelled turns."""

    def __init__(self, ensemble: Sequence[torch.nn.Module], layout: Layout, episodes: Encoded) -> None:
        found, self._sizes = [], list[int]()
        for batch, state in _batches(episodes, layout, 128):
            state.update(batch.row, batch.pair, predict(ensemble, batch))
            rows, pairs = state.leaders()
            for row, (*_, gold, size) in enumerate(batch.turns):
                if gold is not None:
                    found += [(len(self._sizes), state.belief[row, p], p in gold) for p in pairs[rows == row]]
                    self._sizes.append(size)
        self._turn, self.belief, self.right = np.array(found).reshape(-1, 3).T

    def metrics(self, chosen: Any) -> Metrics:
        """Of the frames that are made of the chosen values."""
        turn, size = self._turn.astype(int), len(self._sizes)
        right, predicted = np.bincount(turn, chosen * self.right, size), np.bincount(turn, chosen, size)
        return Metrics.of(count(right, predicted, self._sizes))


def _batches(episodes: Encoded, layout: Layout, rows: int) -> Iterator[tuple[Batch, BeliefState]]:
    """A turn of each of some episodes, and their states. A row whose episode ends takes up the next one."""
    running, waiting = episodes[:rows], iter(episodes[rows:])
    state = BeliefState(layout.inventory, len(running))
    while running:
        yield layout.batch([episode[0] for episode in running], state), state
        ended = [len(episode) == 1 for episode in running]
        state.belief[ended] = state.recency[ended] = 0
        running = [episode[1:] or next(waiting, ()) for episode in running]
        alive, running = list(map(bool, running)), list(filter(None, running))
        state.belief, state.recency = state.belief[alive], state.recency[alive]
