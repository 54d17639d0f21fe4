"""What the readers share: gathering turns into dialogs, dialogs into splits, and labels into an ontology."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from posixpath import splitext

from kgdst.corpora.ontology import SUFFIXES, check_size, decode_ontology
from kgdst.corpora.ontology.domains import with_domains
from kgdst.corpora.slot_types import infer_types
from kgdst.corpora.source import CorpusFiles, nearest
from kgdst.corpora.spelling import Speller, Topics
from kgdst.dialog import SPLITS, Dialog, Frame, Label, Speaker, Turn, scored_turns
from kgdst.errors import InputError
from kgdst.ontology import DONTCARE, NO, ONLY_TOPIC, YES, Ontology

Splits = Mapping[str, tuple[Dialog, ...]]

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validate", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("user", "usr", "tourist", "customer", "client", "caller"), "user"),
    **dict.fromkeys(("system", "sys", "guide", "agent", "assistant", "bot", "wizard"), "system"),
}
HELD_OUT_SHARE = 0.15
MAX_TURNS = 1_000_000
SEVERAL_SHARE = 0.05  # of a slot's fillings; any rarer, and a list of values is an exception or a slip
ONTOLOGY_FILES = tuple(f"*ontology*{suffix}" for suffix in SUFFIXES)


class DialogBuilder:
    """Gathers one dialog's turns, and adds the place to what a turn refuses."""

    def __init__(self, dialog_id: str, file: str) -> None:
        self.id, self._file = dialog_id, file
        self._entries: list[tuple[Turn, bool, Label | None]] = []

    def add(
        self,
        text: str,
        speaker: Speaker,
        label: Label | None = None,
        *,
        scored: bool,
        topic: str | None = ONLY_TOPIC,
        begins: bool = False,
        hypotheses: tuple[tuple[str, float], ...] = (),
    ) -> None:
        try:
            turn = Turn(text.strip(), speaker, topic, begins, hypotheses)
        except InputError as error:
            place = f"{self._file}, dialog {self.id}, turn {len(self._entries) + 1}"
            raise InputError(f"{place}: {error}") from error
        self._entries.append((turn, scored, label))
        check_turn_count(len(self._entries), self._file)

    def add_system(self, text: str) -> None:
        """An unscored system turn, unless the system said nothing."""
        if text.strip():
            self.add(text, "system", scored=False)

    def build(self) -> Dialog:
        if not self._entries:
            raise InputError(f"{self._file}, dialog {self.id}: it has no turns. Add them or remove it.")
        turns, scored, labels = zip(*self._entries, strict=True)
        return Dialog(self.id, turns, scored, labels)


def check_turn_count(count: int, name: str) -> None:
    if count > MAX_TURNS:
        raise InputError(f"{name}: the corpus has more than {MAX_TURNS:,} turns, the limit. Use part of it.")


def split_of(path: str) -> str | None:
    """The split that a file's name or, failing that, its folder's name gives.

    >>> split_of("woz_validate_en.json"), split_of("test/dialogues_001.json"), split_of("latest.csv")
    ('dev', 'test', None)
    """
    for part in reversed(path.lower().split("/")[-2:]):
        named = [SPLIT_NAMES[word] for word in re.findall("[a-z]+", part) if word in SPLIT_NAMES]
        if named:
            return named[-1]
    return None


def gather_splits(source: CorpusFiles, dialogs: Iterable[tuple[str, str | None, Dialog]]) -> Splits:
    """Sort (file, split, dialog) triples into splits. If none names its split, the seeded rule does."""
    found: dict[str | None, dict[str, tuple[str, Dialog]]] = {}
    turns = 0
    for file, split, dialog in dialogs:
        turns += len(dialog.turns)
        check_turn_count(turns, source.name)
        known = found.setdefault(split, {})
        if dialog.id in known:
            raise InputError(
                f"{source.place(file)}: dialog {dialog.id} is already in {known[dialog.id][0]}. "
                "Remove one copy, or give each dialog its own id."
            )
        known[dialog.id] = (file, dialog)
    splits = {split: tuple(dialog for _, dialog in known.values()) for split, known in found.items()}
    if not splits:
        raise InputError(f"{source.name}: it holds no dialogs. Check that it is the right corpus.")
    if None not in splits:
        return {split: splits[split] for split in SPLITS if split in splits}
    if len(splits) > 1:
        file, dialog = next(iter(found[None].values()))
        raise InputError(
            f"{source.place(file)}: dialog {dialog.id} has no split, though others have one. "
            "Give it train, dev or test."
        )
    return seeded_splits(splits[None])


def seeded_splits(dialogs: Sequence[Dialog]) -> Splits:
    """70% train, 15% dev and 15% test by a hash of the id, so that re-ordering the dialogs moves none."""

    def rank(dialog: Dialog) -> tuple[bytes, str]:
        try:
            name = str(float(dialog.id))  # a spreadsheet may turn 01 into 1 or 1.0
        except ValueError:
            name = dialog.id.lower()
        return hashlib.sha256(name.encode()).digest(), dialog.id

    ids = [dialog.id for dialog in sorted(dialogs, key=rank)]
    size = max(1, round(HELD_OUT_SHARE * len(ids))) if len(ids) >= len(SPLITS) else 0
    held_out = dict.fromkeys(ids[:size], "dev") | dict.fromkeys(ids[size : 2 * size], "test")
    splits = {name: tuple(d for d in dialogs if held_out.get(d.id, "train") == name) for name in SPLITS}
    return {name: chosen for name, chosen in splits.items() if chosen}


def find_ontology(source: CorpusFiles, near: str, *preferred: str) -> Ontology | None:
    """The corpus's own ontology file, if it has one."""
    files = [] if source.single else source.named(*preferred) or source.named(*ONTOLOGY_FILES)
    if source.beside:  # only its usual name shows that a file beside a lone one belongs to it
        source = source.beside
        files = source.named(*preferred)
    if not files:
        return None
    file = nearest(files, near)
    if twins := [other for other in files if other != file and splitext(other)[0] == splitext(file)[0]]:
        raise InputError(
            f"{source.name}: {file} and {twins[0]} could each be its ontology. "
            "Remove one, or choose one with --ontology."
        )
    return decode_ontology(source.read(file), source.place(file))


def ontology_from_labels(train: Sequence[Dialog], name: str, listed: Topics | None = None) -> Ontology:
    """The `listed` values and those of the train labels. Dev and test labels would give answers away."""
    topics = {
        t: {slot: tuple(values) for slot, values in slots.items()} for t, slots in (listed or {}).items()
    }
    return with_domains(with_labels(Ontology(topics), train, name))


def typed_ontology(train: Sequence[Dialog], name: str) -> Ontology:
    """As `ontology_from_labels`, with each slot's type inferred too."""
    plain = ontology_from_labels(train, name)
    types = infer_types(list(map(Speller(plain).dialog, train)))
    specs = {
        topic: {slot: replace(plain.spec(slot, topic), type=types.get(slot, "choice")) for slot in slots}
        for topic, slots in plain.topics.items()
    }
    topics = {
        topic: {slot: (YES, NO) if spec.type == "boolean" else () for slot, spec in slots.items()}
        for topic, slots in specs.items()
    }
    return with_labels(Ontology(topics, specs=specs), train, name)


def with_labels(ontology: Ontology, train: Sequence[Dialog], name: str) -> Ontology:
    """With the slots and values of these labels too, and what they show of speakers and of several values."""
    topics = {
        topic: {slot: dict.fromkeys(values) for slot, values in slots.items()}
        for topic, slots in ontology.topics.items()
    }
    train = list(map(Speller(ontology, train).dialog, train))
    both_speakers = ontology.both_speakers
    for dialog in train:
        for turn, label in zip(dialog.turns, dialog.labels, strict=True):
            if label is None:
                continue
            both_speakers |= turn.speaker == "system"
            for slot, values in label.frame.items():
                slots = topics.setdefault(turn.topic or ONLY_TOPIC, {})
                slots.setdefault(slot, {}).update(dict.fromkeys(values))
    if not topics:
        raise InputError(
            f"{name}: no training dialog has a state, so there is nothing to track. "
            "Add labelled training dialogs, or give an ontology."
        )
    listed = {topic: {s: tuple(values) for s, values in slots.items()} for topic, slots in topics.items()}
    several = ontology.several.union(many_valued(train))
    return check_size(replace(ontology, topics=listed, several=several, both_speakers=both_speakers), name)


def many_valued(dialogs: Iterable[Dialog]) -> list[str]:
    """The slots whose values add up, going by what happens each time that a label changes them.

    A list counts for twice as much as a replacement: a tracker can still correct a many-valued slot,
    but can never give a list in a one-valued slot.
    """
    fillings, lists, replacements = Counter[str](), Counter[str](), Counter[str]()
    for dialog in dialogs:
        if any(label and label.alternatives for label in dialog.labels):
            continue  # its lists are spellings of one value
        before: Frame = {}
        for turn in scored_turns(dialog):
            for slot, values in turn.label.frame.items():
                if set(values).difference(old := before.get(slot, ())):
                    fillings[slot] += 1
                    lists[slot] += len(values) > 1
                    replacements[slot] += len(values) == 1 and bool(old)
            before = {} if turn.last else turn.label.frame
    return [s for s, n in lists.items() if n >= SEVERAL_SHARE * fillings[s] and 2 * n >= replacements[s]]


def with_dontcare(ontology: Ontology) -> Ontology:
    """The goal corpora allow `dontcare` in every slot, though their ontology files leave it out."""
    topics = {
        topic: {slot: tuple(dict.fromkeys((*values, DONTCARE))) for slot, values in slots.items()}
        for topic, slots in ontology.topics.items()
    }
    return replace(ontology, topics=topics)
