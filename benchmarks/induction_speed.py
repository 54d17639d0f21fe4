"""How long induction takes on DSTC2's training turns, and how that grows with the text.

python benchmarks/induction_speed.py DSTC2_FOLDER
"""

import argparse
import random
import time
from pathlib import Path

from kgdst.corpora import load_corpus
from kgdst.induction.pipeline import induce


def timed(title: str, texts: list[str]) -> float:
    cpu, wall = time.process_time(), time.perf_counter()
    induce(texts)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    print(f"{title}: {len(texts):,} turns, {len(set(texts)):,} distinct: {cpu:.1f} s CPU, {wall:.1f} s wall")
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dstc2", type=Path)
    dialogs = load_corpus(parser.parse_args().dstc2).split("train")
    turns = [turn for dialog in dialogs for turn in dialog.turns if turn.speaker == "user"]
    timed("Loading the libraries, and indexing FrameNet if it is not yet", ["cheap food"])
    timed("Training turns", [turn.text for turn in turns])
    # A repeated text is parsed only once, so growth is measured on texts that all differ.
    distinct = sorted({text for turn in turns for text, _ in turn.hypotheses})
    random.Random(0).shuffle(distinct)
    small, large = timed("A tenth", distinct[: len(distinct) // 10]), timed("All hypotheses", distinct)
    print(f"Ten times the text takes {large / small:.1f} times as long.")


if __name__ == "__main__":
    main()
