"""Labelled dialogs, linked and featurised once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from kgdst.dialog import Dialog, Label, Progress, Report, Turn, sub_dialogs
from kgdst.linking.linker import Linker, Reading
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers.base import is_tracked
from kgdst.trackers.candidates import cached_candidates
from kgdst.trackers.ranker.batching import EncodedTurn, Numbering, encode
from kgdst.trackers.ranker.features import Featuriser
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.nbest import hypotheses
from kgdst.trackers.ranker.phrases import Passage, Phrasebook, spans
from kgdst.trackers.ranker.utterance import Utterance, local_linker

_TEXTS_AT_ONCE = 4000


class Episode(NamedTuple):
    """A sub-dialog: what one session of the tracker sees."""

    topic: str
    turns: Sequence[Turn]
    labels: Sequence[Label | None]


Encoded: TypeAlias = Sequence[Sequence[EncodedTurn]]  # for each episode, the turns that can change the frame


def episodes_of(dialogs: Iterable[Dialog], ontology: Ontology) -> Iterator[Episode]:
    for dialog in dialogs:
        for topic, positions in sub_dialogs(dialog.turns, ontology):
            labelled = any(dialog.labels[i] and is_tracked(dialog.turns[i], ontology) for i in positions)
            if topic is not None and topic in ontology.topics and labelled:
                part = slice(positions.start, positions.stop)
                yield Episode(topic, dialog.turns[part], dialog.labels[part])


class TrainingTexts:
    """Reads each text of some episodes once."""

    def __init__(self, episodes: Iterable[Episode], linker: Linker, inventory: Inventory, report: Report):
        self._local, self._inventory, self._report = local_linker(linker), inventory, report
        turns = (turn for episode in episodes for turn in episode.turns)
        texts = list(dict.fromkeys(turn.text for turn in turns if is_tracked(turn, inventory.ontology)))
        self._readings: dict[str, Reading] = {}
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            report(Progress("Linking turns", start, len(texts)))
            some = texts[start : start + _TEXTS_AT_ONCE]
            self._readings.update(zip(some, linker.read_many(some, report), strict=True))
        self._utterances: dict[tuple[str, bool, str], Utterance] = {}

    def _utterance(self, text: str, looked_up: bool, topic: str) -> Utterance:
        key, inventory = (text, looked_up, topic), self._inventory
        if key not in self._utterances:
            reading = self._readings[text] if looked_up else self._local.read(text)
            found = cached_candidates(reading, self._local, inventory.ontology)
            self._utterances[key] = Utterance(text, reading.tokens, found, self._local.base, inventory, topic)
        return self._utterances[key]

    def nbest(self, turn: Turn, topic: str) -> list[Utterance]:
        tracked = is_tracked(turn, self._inventory.ontology)
        return [self._utterance(text, tracked and text == turn.text, topic) for text in hypotheses(turn)]

    def encode(self, episodes: Sequence[Episode], phrases: Phrasebook, number: Numbering) -> Encoded:
        inventory, encoded = self._inventory, list[list[EncodedTurn]]()
        for topic, turns, labels in episodes:
            self._report(Progress("Describing turns", len(encoded), len(episodes)))
            featuriser = Featuriser(inventory, phrases, self._local.base, topic)
            encoded.append([])
            for index, (turn, label) in enumerate(zip(turns, labels, strict=True)):
                bag, proposals = featuriser.step(turn, index, self.nbest(turn, topic))
                if is_tracked(turn, inventory.ontology):
                    gold, size = (inventory.pairs(topic, label.frame), label.size) if label else (None, 0)
                    encoded[-1].append(encode(bag, proposals, number)._replace(gold=gold, size=size))
        return encoded

    def passages(self, episodes: Sequence[Episode]) -> Iterator[Passage]:
        """A goal is labelled turn by turn, and a frame of both speakers once for its whole sub-dialog."""
        inventory, ontology = self._inventory, self._inventory.ontology
        keys, slot_of, group_of = inventory.keys, inventory.slot_of.tolist(), inventory.group_of
        for done, (topic, turns, labels) in enumerate(episodes):
            self._report(Progress("Finding candidates", done, len(episodes)))
            labelled = [(end, label) for end, label in enumerate(labels, 1) if label]
            start, before, earlier = 0, set[int](), set[str]()
            for end, label in labelled[-1:] if ontology.both_speakers else labelled:
                after = set(inventory.pairs(topic, label.frame))
                texts = [text for turn in turns[start:end] for text in self.nbest(turn, topic)]
                named = {pair for text in texts for mention, _, pair in text.found if mention.named}
                earlier |= {keys[pair] for pair in named}
                known = {group_of[pair] for pair in after if pair in before or keys[pair] in earlier}
                missed = {pair for pair in after if group_of[pair] not in known and keys[pair] != DONTCARE}
                tracked = (self.nbest(t, topic)[0] for t in turns[start:end] if is_tracked(t, ontology))
                phrases = {phrase for text in tracked for _, _, phrase in spans(text.words)}
                said = {m.key for text in self.nbest(turns[end - 1], topic) for m in text.mentions}
                unsaid = [new for new in after - before if keys[new] not in said]
                moves = [(slot_of[a], slot_of[b]) for a in before for b in unsaid if keys[a] == keys[b]]
                yield Passage(phrases, missed, before | named, moves)
                start, before = end, after
