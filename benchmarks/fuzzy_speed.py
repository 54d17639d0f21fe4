"""Time the `fuzzy` tracker beside a plain loop over the values, on a corpus in DSTC4's layout.

python benchmarks/fuzzy_speed.py DSTC4_FOLDER [CORPUS]

With CORPUS, its utterances are matched against DSTC4_FOLDER's ontology. Times are CPU time.
"""

import sys
import time
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz

from kgdst.corpora import load_corpus
from kgdst.dialog import Turn
from kgdst.trackers import fuzzy

REPEATS = 5


def milliseconds(step: Callable[[Turn], object], turns: Sequence[Turn]) -> float:
    started = time.process_time()
    for turn in turns:
        step(turn)
    return 1000 * (time.process_time() - started) / len(turns)


def main(folder: str, utterances: str | None = None) -> None:
    ontology = load_corpus(folder).ontology
    dialogs = [dialog for split in load_corpus(utterances or folder).splits.values() for dialog in split]
    turns = [turn for dialog in dialogs for turn in dialog.turns if turn.topic in ontology.topics]
    tracker = fuzzy.build(ontology)

    def loop(turn: Turn) -> list[tuple[str, str]]:
        """The official script's loop, with rapidfuzz's ratio, which is far quicker than its own."""
        text, slots = turn.text.replace("Singapore", ""), ontology.topics[str(turn.topic)]
        return [
            (slot, value) for slot in slots for value in slots[slot] if fuzz.partial_ratio(value, text) > 80
        ]

    def track(turn: Turn) -> object:
        return tracker.start(None, tracker.threshold).step(turn, 0)  # type: ignore[arg-type]

    rounds = [(milliseconds(loop, turns), milliseconds(track, turns)) for _ in range(REPEATS)]
    plain, ours = map(min, zip(*rounds, strict=True))
    print(f"{len(turns):,} utterances, best of {REPEATS} rounds")
    print(f"plain loop {plain:.3f} ms, fuzzy {ours:.3f} ms an utterance: {plain / ours:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
