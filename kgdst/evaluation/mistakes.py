"""Gold against each tracker, turn by turn, as in Table 8 of Murase et al."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kgdst.dialog import Dialog, Frame, ScoredTurn, frame_keys, frame_pairs, make_frame, scored_turns
from kgdst.evaluation.metrics import Predictions
from kgdst.ontology import value_key


@dataclass(frozen=True)
class Case:
    """One scored turn, and what each tracker made of it."""

    dialog: Dialog
    turn: ScoredTurn
    frames: Mapping[str, Frame]

    @property
    def text(self) -> str:
        return self.dialog.turns[self.turn.position].text

    @property
    def gold(self) -> Frame:
        return self.turn.label.against({})

    def missed(self, tracker: str) -> Frame:
        return _without(self.turn.label.against(self.frames[tracker]), self.frames[tracker])

    def extra(self, tracker: str) -> Frame:
        return _without(self.frames[tracker], self.turn.label.against(self.frames[tracker]))

    def faulty_slots(self, tracker: str) -> set[str]:
        predicted = self.frames[tracker]
        return {slot for slot, _ in frame_keys(predicted) ^ frame_keys(self.turn.label.against(predicted))}


def list_cases(dialogs: Sequence[Dialog], predictions: Mapping[str, Predictions]) -> list[Case]:
    return [
        Case(dialog, turn, {name: frames[number][turn.position] for name, frames in predictions.items()})
        for number, dialog in enumerate(dialogs)
        for turn in scored_turns(dialog)
    ]


def clearest_gain(cases: Sequence[Case], tracker: str, baseline: str) -> Case | None:
    """The turn at which `tracker` most clearly beats `baseline`: the kind of example that Table 8 picks."""

    def faults(case: Case, name: str) -> int:
        return len(frame_pairs(case.missed(name))) + len(frame_pairs(case.extra(name)))

    gains = [
        case
        for case in cases
        if faults(case, tracker) < faults(case, baseline)
        and frame_pairs(case.missed(baseline)) - frame_pairs(case.missed(tracker))
    ]
    return min(gains, key=lambda case: (faults(case, tracker), case.turn.position), default=None)


def _without(frame: Frame, other: Frame) -> Frame:
    others = frame_keys(other)
    return make_frame(sorted((s, v) for s, v in frame_pairs(frame) if (s, value_key(v)) not in others))
