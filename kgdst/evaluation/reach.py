"""The gold values that a tracker could never give, which cap its recall however well it decides."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kgdst.dialog import Dialog, scored_turns
from kgdst.ontology import DONTCARE, Ontology
from kgdst.trackers.base import Tracker


@dataclass(frozen=True)
class OutOfReach:
    """A gold value counts once for each scored turn that has it."""

    values: int
    gold_values: int
    slots: Mapping[str, int]  # where those values are, the worst slot first

    def __str__(self) -> str:
        share = self.values / max(self.gold_values, 1)
        return f"{self.values:,} of {self.gold_values:,} ({share:.1%})"


def out_of_reach(tracker: Tracker, dialogs: Sequence[Dialog]) -> OutOfReach:
    """The labels must be spelled as the tracker's ontology spells them.

    A tracker that gives unlisted values says which with `can_give(slot, value, texts)`. It is asked once
    a dialog for each value, with the turns up to the first whose label has it. Each is a typed line,
    such as "system: Which day?", which `Turn.parse` reads.
    """
    can_give: Callable[[str, str, Sequence[str]], bool] | None = getattr(tracker, "can_give", None)
    listed = _listed(tracker.ontology)
    missed, total = Counter[str](), 0
    for dialog in dialogs:
        texts = tuple(f"{turn.speaker}: {turn.text}" for turn in dialog.turns)
        answers: dict[tuple[str, str], bool] = {}
        for position, topic, label, _ in scored_turns(dialog):
            topic = tracker.ontology.only_topic or topic
            for slot, spellings in label.choices():
                for value in spellings:
                    if can_give is None:
                        answers[slot, value] = (topic, slot, value) in listed
                    elif (slot, value) not in answers:
                        answers[slot, value] = can_give(slot, value, texts[: position + 1])
                    if answers[slot, value]:
                        break
                else:
                    missed[slot] += 1
                total += 1
    return OutOfReach(missed.total(), total, dict(missed.most_common()))


def _listed(ontology: Ontology) -> set[tuple[str, str, str]]:
    return {
        (topic, slot, value)
        for topic, slots in ontology.topics.items()
        for slot, values in slots.items()
        for value in (*values, DONTCARE)
    }
