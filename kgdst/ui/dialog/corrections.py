"""What a user changed in the frames. Only the change is kept, so it still holds when the tracking changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from kgdst.corpora.typed_values import standard_value
from kgdst.dialog import Dialog, Frame, Label, Turn, frame_pairs, make_frame
from kgdst.ontology import DONTCARE, Ontology, value_key
from kgdst.trackers.base import State


@dataclass(frozen=True)
class Correction:
    """A value put into the frame, or taken out, from a turn on."""

    turn: int  # counted from 0
    slot: str
    value: str
    removes: bool = False

    def __str__(self) -> str:
        return f"Turn {self.turn + 1}: {'-' if self.removes else '+'} {self.slot}={self.value}"


def choices(ontology: Ontology, topic: str | None, slot: str) -> tuple[str, ...]:
    """The listed values that a user may give a slot: none, if the topic has no such slot."""
    slots = ontology.topics.get(topic or "", {})
    if slot not in slots:
        return ()
    return slots[slot] if slot in ontology.several else (*slots[slot], DONTCARE)


def fitted(correction: Correction, states: Sequence[State], ontology: Ontology) -> Correction | None:
    """The correction in this ontology's spelling, or None if it means nothing here."""
    if correction.turn not in range(len(states)):
        return None
    state, slot = states[correction.turn], correction.slot
    if correction.value in state.frame.get(slot, ()):
        return correction
    value = spelled(ontology, state.topic, slot, correction.value)
    return replace(correction, value=value) if value else None


def spelled(ontology: Ontology, topic: str | None, slot: str, text: str) -> str | None:
    """As a tracker would give this value, or None if the slot cannot take it."""
    spellings, kind = _spellings(ontology, topic, slot), ontology.spec(slot, topic).type
    listed = spellings.get(text) or spellings.get(value_key(text))
    if listed or kind == "choice" or slot not in ontology.topics.get(topic or "", {}):
        return listed
    return standard_value(kind, text, choices(ontology, topic, slot)) or None


@lru_cache(maxsize=256)
def _spellings(ontology: Ontology, topic: str | None, slot: str) -> Mapping[str, str]:
    values = choices(ontology, topic, slot)
    return {value_key(value): value for value in values} | {value: value for value in values}


def corrected_frames(
    states: Sequence[State], corrections: Iterable[Correction], ontology: Ontology
) -> list[Frame]:
    """The frame after each turn. A correction holds until the tracker overrules it or the sub-dialog ends."""
    by_turn: dict[int, list[Correction]] = defaultdict(list)
    for correction in filter(None, (fitted(c, states, ontology) for c in corrections)):
        by_turn[correction.turn].append(correction)
    frames: list[Frame] = []
    added: list[tuple[str, str]] = []
    removed, before = set[tuple[str, str]](), set[tuple[str, str]]()
    for index, state in enumerate(states):
        tracked = [(belief.slot, belief.value) for belief in state.beliefs]
        if state.begins:
            added, removed = [], set()
        new = set(tracked) - before
        refilled = {slot for slot, _ in new} - ontology.several
        added, removed = [pair for pair in added if pair[0] not in refilled], removed - new
        for correction in by_turn[index]:
            slot, value = correction.slot, correction.value
            if correction.removes:
                removed.add((slot, value))
                continue
            if slot not in ontology.several:
                removed.update(pair for pair in (*tracked, *added) if pair[0] == slot)
            added.append((slot, value))
            removed.discard((slot, value))
        frames.append(make_frame(pair for pair in (*tracked, *added) if pair not in removed))
        before = set(tracked)
    return frames


def correct(
    states: Sequence[State],
    corrections: Sequence[Correction],
    ontology: Ontology,
    turn: int,
    wanted: Mapping[str, Sequence[str]],
) -> tuple[Correction, ...]:
    """The corrections by which these slots hold these values after a turn. Other corrections stay."""
    kept = [
        c for c in corrections if c.turn != turn or c.slot not in wanted or not fitted(c, states, ontology)
    ]
    frame = corrected_frames(states, kept, ontology)[turn]

    def changes(slot: str, values: Sequence[str]) -> Iterator[Correction]:
        held = frame.get(slot, ())
        new = [value for value in values if value not in held]
        if slot in ontology.several or not new:  # else the new value replaces the old by itself
            yield from (Correction(turn, slot, v, removes=True) for v in held if v not in values)
        yield from (Correction(turn, slot, value) for value in new)

    made = [change for slot, values in wanted.items() for change in changes(slot, values)]
    return tuple(sorted([*kept, *made], key=lambda correction: correction.turn))


def match_gold(
    states: Sequence[State], corrections: Sequence[Correction], ontology: Ontology, gold: Mapping[int, Frame]
) -> tuple[Correction, ...]:
    """The corrections that lead to these whole frames, which are given by turn."""
    for turn in sorted(gold.keys() & range(len(states))):
        held = frame_pairs(corrected_frames(states, corrections, ontology)[turn])
        wanted: dict[str, Sequence[str]] = {slot: () for slot, _ in sorted(held)}
        corrections = correct(states, corrections, ontology, turn, wanted | dict(gold[turn]))
    return tuple(corrections)


def labelled_dialog(
    name: str,
    turns: Sequence[Turn],
    states: Sequence[State],
    corrections: Sequence[Correction],
    ontology: Ontology,
) -> Dialog:
    """The dialog as training data. A turn that was corrected is labelled, whoever spoke it."""
    corrected = {c.turn for c in corrections if fitted(c, states, ontology)}
    turns = tuple(replace(t, topic=s.topic, begins=s.begins) for t, s in zip(turns, states, strict=True))
    scored = tuple(
        turn.topic in ontology.topics
        and (turn.speaker == "user" or ontology.both_speakers or index in corrected)
        for index, turn in enumerate(turns)
    )
    frames = corrected_frames(states, corrections, ontology)
    labels = tuple(Label(frame) if due else None for frame, due in zip(frames, scored, strict=True))
    return Dialog(name, turns, scored, labels)
