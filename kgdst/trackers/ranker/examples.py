"""Labelled dialogs, heard and described once, as arrays from which batches are cut."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kgdst.dialog import Dialog, Label, Progress, Report, Turn
from kgdst.linking.linker import Linker
from kgdst.ontology import Ontology
from kgdst.trackers.ranker.features import Describer
from kgdst.trackers.ranker.hearing import Heard, hear, is_tracked, other_guesses
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.memory import Ints
from kgdst.trackers.ranker.network import Batch, bag_matrix
from kgdst.trackers.ranker.phrases import Passage, Phrasebook, spans
from kgdst.trackers.ranker.wording import SlotNames

_TEXTS_AT_ONCE = 4000
_FEWEST_CARRIES = 5


class Episode(NamedTuple):
    """A sub-dialog: what one session of the tracker sees."""

    topic: str
    turns: tuple[Turn, ...]
    labels: tuple[Label | None, ...]


def episodes_of(dialogs: Iterable[Dialog], ontology: Ontology) -> list[Episode]:
    only = next(iter(ontology.topics)) if len(ontology.topics) == 1 else None
    episodes = []
    for dialog in dialogs:
        topics = [turn.topic or only for turn in dialog.turns]
        starts = [
            i for i, turn in enumerate(dialog.turns) if i == 0 or turn.begins or topics[i] != topics[i - 1]
        ]
        for start, end in zip(starts, [*starts[1:], len(topics)], strict=True):
            topic, turns, labels = topics[start], dialog.turns[start:end], dialog.labels[start:end]
            labelled = any(
                label and is_tracked(turn, ontology) for turn, label in zip(turns, labels, strict=True)
            )
            if topic is not None and topic in ontology.topics and labelled:
                episodes.append(Episode(topic, turns, labels))
    return episodes


class Transcript:
    """What was heard in each text of a corpus."""

    def __init__(self, linker: Linker, inventory: Inventory) -> None:
        self.linker, self.inventory = linker, inventory
        self._linked: dict[str, Heard] = {}
        self._plain: dict[str, Heard] = {}

    def add(self, episodes: Iterable[Episode], report: Report, linker: Linker | None = None) -> None:
        linker = linker or self.linker
        turns = (turn for episode in episodes for turn in episode.turns)
        tracked = dict.fromkeys(turn.text for turn in turns if is_tracked(turn, self.inventory.ontology))
        texts = [text for text in tracked if text not in self._linked]
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            report(Progress("Linking turns", start, len(texts)))
            some = texts[start : start + _TEXTS_AT_ONCE]
            for text, reading in zip(some, linker.read_many(some, report), strict=True):
                self._linked[text] = hear(linker, text, reading)

    def __getitem__(self, turn: Turn) -> list[Heard]:
        """The turn's text, then the recogniser's other guesses."""
        if not is_tracked(turn, self.inventory.ontology):
            return [self._unlinked(turn.text)]
        return [self._linked[turn.text], *(self._unlinked(text) for text, _ in other_guesses(turn))]

    def _unlinked(self, text: str) -> Heard:
        if text not in self._plain:
            self._plain[text] = hear(self.linker, text)
        return self._plain[text]

    def reaches_gold(self, episode: Episode) -> bool:
        """Whether the last turn's words lead to all of its label."""
        keys = {hit.key for hit in self[episode.turns[-1]][0].hits}
        *_, (_, _, gold) = self.changes(episode)
        return all(self.inventory.keys[pair] in keys for pair in gold)

    def changes(self, episode: Episode) -> Iterator[tuple[range, set[int], set[int]]]:
        """The turns over which a label stands, with the pairs before and after.

        A goal is labelled turn by turn. A frame of both speakers is labelled once for its whole sub-dialog.
        """
        ends = [i for i, label in enumerate(episode.labels) if label]
        before: set[int] = set()
        start = 0
        for end in ends[-1:] if self.inventory.ontology.both_speakers else ends:
            label = episode.labels[end]
            assert label is not None
            after = set(self.inventory.pairs(episode.topic, label.frame))
            yield range(start, end + 1), before, after
            start, before = end + 1, after

    def passages(self, episodes: Iterable[Episode]) -> Iterator[Passage]:
        inventory = self.inventory
        for episode in episodes:
            earlier: set[str] = set()
            for places, before, after in self.changes(episode):
                turns = [episode.turns[place] for place in places]
                hits = [hit for turn in turns for heard in self[turn] for hit in heard.hits]
                keys = {hit.key for hit in hits if hit.is_direct}
                named = {pair for key in keys for _, pair in inventory.takers(episode.topic, key, "")}
                earlier |= keys
                known = {inventory.group_of[p] for p in after if p in before or inventory.keys[p] in earlier}
                missed = {p for p in after if inventory.group_of[p] not in known} - {
                    *inventory.dontcare.values()
                }
                spoken = (self[turn][0] for turn in turns if is_tracked(turn, inventory.ontology))
                phrases = frozenset(phrase for heard in spoken for _, _, phrase in spans(heard.tokens))
                yield Passage(phrases, frozenset(missed), frozenset(before | named))

    def carries(self, episodes: Iterable[Episode]) -> list[tuple[int, int]]:
        """The (from, to) slots between which a value passes unsaid, as in "on the same day"."""
        inventory, counts = self.inventory, Counter[tuple[int, int]]()
        slot_of = inventory.slot_of.tolist()
        for episode in episodes:
            for places, before, after in self.changes(episode):
                said = {hit.key for heard in self[episode.turns[places[-1]]] for hit in heard.hits}
                counts.update(
                    (slot_of[old], slot_of[new])
                    for new in after - before
                    for old in before
                    if inventory.keys[old] == inventory.keys[new] not in said and slot_of[old] != slot_of[new]
                )
        # A value among several is a candidate for its own slot, so that a correction can drop it.
        own = [(slot, slot) for slot in range(len(inventory.slots)) if inventory.ontology.several]
        return sorted(slots for slots, count in counts.items() if count >= _FEWEST_CARRIES) + own


class Vocabulary(dict[str, int]):
    """Numbers each feature as it is first met."""

    def get(self, name: str, default: object = None) -> int:
        return self.setdefault(name, len(self))


class Examples:
    """Steps are the turns that can change the frame, numbered through all episodes."""

    def __init__(
        self,
        episodes: Sequence[Episode],
        transcript: Transcript,
        names: SlotNames,
        phrases: Phrasebook,
        vocabulary: dict[str, int],
        report: Report,
    ) -> None:
        inventory = transcript.inventory
        self.episodes: list[range] = []
        self.labels: list[Label | None] = []
        self.gold: list[list[int] | None] = []
        self._candidates: list[Ints] = []
        blocks, bag_counts = [], []
        for episode in episodes:
            report(Progress("Describing turns", len(self.episodes), len(episodes)))
            describer, first, bags = Describer(inventory, names, phrases, episode.topic), len(self.gold), []
            for index, (turn, label) in enumerate(zip(episode.turns, episode.labels, strict=True)):
                if not is_tracked(turn, inventory.ontology):
                    describer.overhear(turn, index, transcript[turn][0])
                    continue
                step = describer.describe(turn, index, transcript[turn])
                bags += step.bags
                bag_counts.append(len(step.bags))
                self._candidates.append(np.array([c[:4] for c in step.candidates], np.intp).reshape(-1, 4))
                self.labels.append(label)
                self.gold.append(inventory.pairs(episode.topic, label.frame) if label else None)
            self.episodes.append(range(first, len(self.gold)))
            blocks.append(bag_matrix(bags, vocabulary))
        for block in blocks:
            block.resize((block.shape[0], len(vocabulary)))
        self.bags = sparse.vstack(blocks, format="csr")
        self._starts = list(accumulate(bag_counts, initial=0))

    def batch(self, steps: Sequence[int]) -> Batch:
        rows = [np.arange(self._starts[step], self._starts[step + 1]) for step in steps]
        turn = np.cumsum([0, *map(len, rows[:-1])])
        candidates = [self._candidates[step] for step in steps]
        lane = np.repeat(np.arange(len(steps)), [len(listed) for listed in candidates])
        pair, source, context, own = np.concatenate(candidates).T
        return Batch(
            self.bags[np.concatenate(rows)], turn, lane, pair, source, context + turn[lane], own + turn[lane]
        )
