"""What type each slot has, going by the labels of some dialogs."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from kgdst.corpora.typed_values import standard_value
from kgdst.dialog import Dialog
from kgdst.ontology import DONTCARE, SlotType, value_key
from kgdst.quantities import WEEKDAY, quantity_of

TYPED_SHARE = 0.9  # of a slot's values; a few times will be "as soon as possible"
VERBATIM_SHARE = 0.8
UNREPEATED_SHARE = 0.5  # values given once foretell how often the next one will be new (Good-Turing)
FEWEST_TEXTS = 10  # with fewer values, any list looks open


@dataclass
class _Values:
    dialogs: Counter[str] = field(default_factory=Counter)  # a value -> how many dialogs give it
    verbatim: int = 0  # how many of those had said it by then


def infer_types(dialogs: Sequence[Dialog]) -> dict[str, SlotType]:
    slots: defaultdict[str, _Values] = defaultdict(_Values)
    for dialog in dialogs:
        given: set[tuple[str, str]] = set()
        for position, label in enumerate(dialog.labels):
            pairs = {(s, v) for s, values in (label.frame if label else {}).items() for v in values}
            for slot, value in sorted(pairs - given):
                if value_key(value) != DONTCARE:
                    said = (value_key(turn.text) for turn in dialog.turns[position::-1])
                    slots[slot].dialogs[value] += 1
                    slots[slot].verbatim += any(value_key(value) in text for text in said)
            given |= pairs
    return {slot: _type(values) for slot, values in slots.items()}


def _type(values: _Values) -> SlotType:
    counts, total = values.dialogs, values.dialogs.total()

    def share(kind: SlotType) -> float:
        return sum(n for value, n in counts.items() if standard_value(kind, value) is not None) / total

    kinds = Counter[str]()
    for value, n in counts.items():
        kinds[found.type if (found := quantity_of(value)) else ""] += n
    # 1 and 0 may be counts. A third value, as in yes/no/free, makes a choice.
    if share("boolean") == 1 and not kinds["number"]:
        return "boolean"
    if kinds["time"] >= total / 2 and share("time") >= TYPED_SHARE:  # among times, "7" is one too
        return "time"
    if kinds["number"] >= total / 2 and share("number") >= TYPED_SHARE:  # among numbers, so is "4 people"
        return "number"
    if kinds["date"] >= TYPED_SHARE * total:
        whole_week = len(counts) == 7 and all(re.fullmatch(WEEKDAY, value.lower()) for value in counts)
        return "choice" if whole_week else "date"
    unrepeated = sum(n == 1 for n in counts.values())
    rare = len(counts) >= FEWEST_TEXTS and unrepeated >= UNREPEATED_SHARE * total
    return "text" if rare and values.verbatim >= VERBATIM_SHARE * total else "choice"
