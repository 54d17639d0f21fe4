"""AP and AF (Chen, Wang and Rudnicky). A mapping from frames to reference slots enters only here."""

from collections.abc import Collection, Mapping, Sequence, Set
from statistics import fmean

from kgdst.metrics import Metrics, count


def average_precision(ranking: Sequence[str], relevant: Collection[str]) -> float:
    """The mean, over the relevant frames in the ranking, of the precision down to that frame.

    >>> average_precision(["Food", "Type", "Origin", "Law"], {"Food", "Origin"})  # (1/1 + 2/3) / 2
    0.8333333333333333
    """
    places = [place for place, frame in enumerate(ranking, 1) if frame in relevant]
    return fmean(hits / place for hits, place in enumerate(places, 1)) if places else 0.0


def average_f(
    ranking: Sequence[str],
    predicted: Sequence[Set[str]],
    gold: Sequence[Set[str]],
    mapping: Mapping[str, str],
    unscored: Collection[str] = (),
) -> float:
    """The micro F of the SLU model with the top k frames, averaged over every k.

    `predicted` holds each turn's frames and `gold` its reference slots. A frame that is neither mapped nor
    `unscored` is a false alarm each time it is predicted.

    >>> average_f(["Food", "Law"], [{"Food", "Law"}], [{"food"}], {"Food": "food"})  # (1 + 2/3) / 2
    0.8333333333333333
    """
    turns_of: dict[str, set[int]] = {frame: set() for frame in ranking}
    for turn, frames in enumerate(predicted):
        for frame in frames & turns_of.keys():
            turns_of[frame].add(turn)
    wanted = {(turn, slot) for turn, slots in enumerate(gold) for slot in slots}
    claimed: set[tuple[int, str]] = set()
    right = false_alarms = 0
    scores = []
    for frame in ranking:
        if frame in mapping:
            fresh = {(turn, mapping[frame]) for turn in turns_of[frame]} - claimed
            claimed |= fresh
            right += len(fresh & wanted)
        elif frame not in unscored:
            false_alarms += len(turns_of[frame])
        counts = count(right=[right], predicted=[len(claimed) + false_alarms], gold=[len(wanted)])
        scores.append(Metrics.of(counts).f1)
    return fmean(scores) if scores else 0.0
