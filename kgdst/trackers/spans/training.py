"""Teaching the pointer each labelled turn, given the right state before it."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from kgdst.dialog import Label, Progress, Report
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Tuning
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief
from kgdst.trackers.ranker.dataset import Episode
from kgdst.trackers.spans.features import CLEAR, KEEP, Described, Describer
from kgdst.trackers.spans.network import Example, Pointer, to_example
from kgdst.trackers.spans.proposals import OPEN_TYPES, key_of
from kgdst.trackers.spans.tracker import SpanTracker

_STRANGE_SHARE = 0.3  # of dialogs, whose slots are shown as a new service's would be: with no values listed
_FEWEST_USES = 2
_DROPOUT, _RATE, _DECAY = 0.25, 0.006, 0.05
_TURNS_SHOWN = 120_000  # in all epochs together, if none are asked for


class Lesson(NamedTuple):
    example: Example
    slots: list[int]  # one for each decision: a slot that gains several values makes several
    right: NDArray[np.bool_]  # (decisions, proposals)


def gold_pairs(episode: Episode) -> set[tuple[str, str]]:
    frames = (label.frame for label in episode.labels if label)
    return {(slot, key_of(value)) for frame in frames for slot, values in frame.items() for value in values}


def train_spans(
    episodes: Sequence[Episode],
    ontology: Ontology,
    linker: Linker,
    seed: int,
    report: Report,
    epochs: int | None,
) -> SpanTracker:
    chance, lessons = random.Random(seed), list[Lesson]()
    met: dict[str, int] = defaultdict(lambda: len(met), {"": 0})  # numbers features as they are met
    uses = Counter(pair for episode in episodes for pair in gold_pairs(episode))
    for done, episode in enumerate(episodes):
        report(Progress("Describing spans", done, len(episodes)))
        # Lists are read off the labels, so without this every right span would be a listed one.
        strange = chance.random() < _STRANGE_SHARE
        pairs = (pair for pair in gold_pairs(episode) if ontology.spec(pair[0]).type in OPEN_TYPES)
        unlisted = {pair for pair in pairs if strange or uses[pair] == 1}
        number = _forgetful(met, chance) if strange else met.__getitem__
        lessons += _lessons(episode, ontology, DialogGraph(linker, Tuning()), unlisted, number)
    names = _drop_rare(lessons, list(met))
    epochs = epochs or int(np.clip(_TURNS_SHOWN / (len(lessons) + 1), 3, 30))
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        pointer = _fit(lessons, names, epochs, report)
    arrays = {name: array.half().numpy() for name, array in pointer.state_dict().items()}
    return SpanTracker(ontology, {"features": names, "scaling": [1.0, 0.0]}, arrays)


def _forgetful(met: Mapping[str, int], chance: random.Random) -> Callable[[str], int]:
    """A numbering of features that knows no slot by name, and only half the words that describe slots."""

    @cache
    def number(name: str) -> int:
        described = re.search("(?:about|head|domain):", name)
        return 0 if "slot:" in name or (described and chance.random() < 0.5) else met[name]

    return number


def _lessons(
    episode: Episode,
    ontology: Ontology,
    graph: DialogGraph,
    unlisted: Collection[tuple[str, str]],
    number: Callable[[str], int],
) -> Iterator[Lesson]:
    describer, held = Describer(ontology, episode.topic, graph, unlisted), list[Belief]()
    for index, (turn, label) in enumerate(zip(episode.turns, episode.labels, strict=True)):
        graph.hear(turn.text)
        described = describer.hear(replace(turn, topic=episode.topic), index, held)
        if described and label:
            example = to_example(described, describer.finder.types, number)
            decisions = list(_decisions(described, describer.finder.types, label, held))
            right = np.zeros((len(decisions), len(described.proposals)), bool)
            for row, (_, columns) in enumerate(decisions):
                right[row, columns] = True
            yield Lesson(example, [slot for slot, _ in decisions], right)


def _decisions(
    described: Described, types: Mapping[str, str], label: Label, held: list[Belief]
) -> Iterator[tuple[int, list[int]]]:
    """Each slot's row with its right proposals, unless it has none. It brings `held` up to date."""
    wanted = defaultdict(list)  # slot -> each of its values, as its spellings by key
    for slot, accepted in label.choices():
        wanted[slot].append({key_of(value): value for value in accepted})
    filled = {belief.slot for belief in held}
    held[:] = [b for b in held if any(key_of(b.value) in spellings for spellings in wanted[b.slot])]
    for row, slot in enumerate(described.slots):
        if not wanted[slot]:
            yield row, [CLEAR if slot in filled else KEEP]
            continue
        own = {key_of(belief.value) for belief in held if belief.slot == slot}
        values = [proposal.span.value(slot, types[slot]) or "" for proposal in described.proposals]
        new = [spellings for spellings in wanted[slot] if own.isdisjoint(spellings)]
        for spellings in new or wanted[slot][:1]:
            right = [i for i, value in enumerate(values) if value and key_of(value) in spellings]
            if not new:
                yield row, [KEEP, *right]
            elif right:
                held.append(Belief(slot, values[right[0]], 1.0, described.proposals[right[0]].evidence))
                yield row, right
            else:
                held.append(Belief(slot, next(iter(spellings.values())), 1.0))


def _drop_rare(lessons: Sequence[Lesson], names: Sequence[str]) -> list[str]:
    """Renumber the lessons' features so that the rare ones are unknown. Returns the names that are left."""
    counts = np.zeros(len(names), int)
    for lesson in lessons:
        counts[lesson.example.features] += 1
    kept = counts >= _FEWEST_USES
    kept[0] = True
    renumbered = (kept.cumsum() - 1) * kept
    for lesson in lessons:
        lesson.example.features[:] = renumbered[lesson.example.features]
    return [names[number] for number in np.flatnonzero(kept).tolist()]


def _fit(lessons: Sequence[Lesson], names: Sequence[str], epochs: int, report: Report) -> Pointer:
    pointer, size = Pointer(len(names)), int(np.clip(len(lessons) // 100, 4, 32))
    # Only a feature with a colon holds a word.
    dropout = torch.tensor([1.0, *(_DROPOUT * (":" in name) for name in names[1:])])
    optimiser = torch.optim.AdamW(pointer.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    steps = epochs * -(-len(lessons) // size)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
    for _ in range(epochs if lessons else 0):
        for numbers in torch.randperm(len(lessons)).split(size):
            report(Progress("Training on spans", schedule.last_epoch, steps))
            loss = _loss(pointer, [lessons[number] for number in numbers], dropout) / size
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(pointer.parameters(), 5.0)
            optimiser.step()
            schedule.step()
    return pointer


def _loss(pointer: Pointer, batch: Sequence[Lesson], dropout: torch.Tensor) -> torch.Tensor:
    """-log P(each decision is right). Any right proposal will do, so their probabilities are summed."""
    turns = [turn for turn, lesson in enumerate(batch) for _ in lesson.slots]
    slots = [slot for lesson in batch for slot in lesson.slots]
    chances: torch.Tensor = pointer([lesson.example for lesson in batch], dropout)[turns, slots]
    right = [np.pad(b.right, ((0, 0), (0, chances.shape[1] - b.right.shape[1]))) for b in batch]
    return -chances.masked_fill(torch.from_numpy(~np.concatenate(right)), -torch.inf).logsumexp(1).sum()
