"""What a speech recogniser's list of guesses says for and against each value."""

from collections import defaultdict
from collections.abc import Sequence
from math import log2
from statistics import fmean

from kgdst.dialog import Turn
from kgdst.trackers.ranker.hearing import other_guesses
from kgdst.trackers.ranker.inventory import Inventory


def guess_weights(turn: Turn) -> list[float]:
    """Of the turn's text, then of the other guesses. A recogniser is too sure, so they are evened out."""
    stated = [dict(turn.hypotheses).get(turn.text, 1.0), *(chance for _, chance in other_guesses(turn))]
    total = sum(chance**0.5 for chance in stated)
    return [chance**0.5 / total if total else 1 / len(stated) for chance in stated]


class Guesses:
    """Follows the lists of one sub-dialog."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._sureness: list[float] = []  # of each turn's best guess
        self._earlier: dict[int, float] = {}  # pair -> its weight in the lists before this one
        self._named: dict[int, list[float]] = {}  # pair -> the weights of the guesses that name it
        self._size = 1

    def listen(self, weights: Sequence[float], named: Sequence[set[int]]) -> None:
        """Go on to the next list: each guess's weight, and the pairs that it names."""
        self._earlier |= {p: self._earlier.get(p, 0) + sum(shares) for p, shares in self._named.items()}
        self._named, self._size = defaultdict(list), len(weights)
        for weight, pairs in zip(weights, named, strict=True):
            for pair in sorted(pairs):
                self._named[pair].append(weight)
        self._sureness.append(weights[0])

    def of_turn(self) -> list[str]:
        """How well this turn was heard, and this speaker so far."""
        if self._size == 1:
            return []
        return [f"sure {_level(self._sureness[-1])}", f"usually {round(10 * fmean(self._sureness))}"]

    def of_pair(self, pair: int, rank: int, mass: float) -> list[str]:
        """For a candidate that guess number `rank` is the first to have, and that has `mass` in all."""
        if self._size == 1:
            return []
        keys, slot_of, count = self._inventory.keys, self._inventory.slot_of, len(self._named.get(pair, ()))
        features = [f"guess {min(rank, 4)}", f"mass {_level(mass)}", f"share {round(4 * count / self._size)}"]
        features += [f"mass over {level}" for level in (0.03, 0.1, 0.3, 0.6, 0.9) if mass > level]
        features += [f"in over {level} guesses" for level in (1, 2, 4, 7) if count > level]
        rivals = [(sum(s), p) for p, s in self._named.items() if p != pair and slot_of[p] == slot_of[pair]]
        if rivals:
            against, rival = max(rivals)
            lead = round(log2((mass + 1e-6) / (against + 1e-6)) / 1.5)
            features += [f"lead {max(-4, min(lead, 4))}", f"{keys[pair]} against {keys[rival]}"]
        else:
            features.append("no rival")
        if pair in self._earlier:
            features += ["guessed before", f"guessed before {_level(self._earlier[pair]) // 2}"]
        return features


def _level(probability: float) -> int:
    return min(int(-log2(max(probability, 1e-6))), 7)
