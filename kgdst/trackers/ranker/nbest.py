"""What a speech recogniser's n-best list says for and against each value."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log2
from statistics import fmean

from kgdst.dialog import Turn
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.utterance import Utterance

_MOST_HYPOTHESES = 10


def hypotheses(turn: Turn) -> dict[str, float]:
    """The turn's text, then the other hypotheses. A recogniser is too sure, so weights are evened out."""
    stated = {turn.text: 1.0} | dict(turn.hypotheses[:_MOST_HYPOTHESES])
    total = sum(chance**0.5 for chance in stated.values())
    return {text: chance**0.5 / total if total else 1 / len(stated) for text, chance in stated.items()}


class NBestHistory:
    """Follows the lists of one sub-dialog."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.latest: list[tuple[Utterance, float]] = []  # this turn's hypotheses, with their weights
        self._sureness: list[float] = []  # of each turn's best one
        self._earlier = Counter[int]()  # pair -> its weight in the lists before this one
        self._named: dict[int, list[float]] = {}  # pair -> the weights of the hypotheses that name it

    def add(self, turn: Turn, nbest: Sequence[Utterance]) -> None:
        self._earlier.update({pair: sum(weights) for pair, weights in self._named.items()})
        self._named, self.latest = defaultdict(list), list(zip(nbest, hypotheses(turn).values(), strict=True))
        for text, weight in self.latest:
            for pair in sorted({pair for mention, _, pair in text.found if mention.named}):
                self._named[pair].append(weight)
        self._sureness.append(self.latest[0][1])

    def turn_features(self) -> list[str]:
        """How well this turn was recognised, and this speaker so far."""
        features = [f"sure {_level(self._sureness[-1])}", f"usually {round(10 * fmean(self._sureness))}"]
        return features if self.latest[1:] else []

    def pair_features(self, pair: int, rank: int, mass: float) -> list[str]:
        """For a pair that hypothesis number `rank` is the first to have, and that has `mass` in all."""
        if not self.latest[1:]:
            return []
        keys, slot_of, count = self._inventory.keys, self._inventory.slot_of, len(self._named.get(pair, ()))
        share = round(4 * count / len(self.latest))
        features = [f"guess {min(rank, 4)}", f"mass {_level(mass)}", f"share {share}"]
        features += [f"mass over {level}" for level in (0.03, 0.1, 0.3, 0.6, 0.9) if mass > level]
        features += [f"in over {level} guesses" for level in (1, 2, 4, 7) if count > level]
        if pair in self._earlier:
            features += ["guessed before", f"guessed before {_level(self._earlier[pair]) // 2}"]
        rivals = [(sum(s), p) for p, s in self._named.items() if p != pair and slot_of[p] == slot_of[pair]]
        if not rivals:
            return [*features, "no rival"]
        against, rival = max(rivals)
        lead = round(log2((mass + 1e-6) / (against + 1e-6)) / 1.5)
        return [*features, f"lead {max(-4, min(lead, 4))}", f"{keys[pair]} against {keys[rival]}"]


def _level(probability: float) -> int:
    return min(int(-log2(max(probability, 1e-6))), 7)
