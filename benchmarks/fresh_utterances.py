"""Slot F on 50 model-written, model-labelled utterances that nothing was tuned on. No topic is given.

python benchmarks/fresh_utterances.py [--model FILE] [--show]
"""

import argparse
import csv
from pathlib import Path

from kgdst.api import open_tracker, track
from kgdst.corpora.state_text import parse_state
from kgdst.dialog import Dialog, Label, Turn, frame_pairs
from kgdst.evaluation.metrics import score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    tracker = open_tracker(model=options.model)
    lines = (Path(__file__).parent / "data" / "fresh_utterances.tsv").read_text("utf-8").splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t"))
    golds = [parse_state(row["state"]) for row in rows]
    states = [track(row["text"], tracker)[0] for row in rows]
    dialogs = [
        Dialog("", (Turn(row["text"]),), (True,), (Label(gold),))
        for row, gold in zip(rows, golds, strict=True)
    ]
    for row, gold, state in zip(rows, golds, states, strict=True):
        if options.show and frame_pairs(gold) != frame_pairs(state.frame):
            print(row["text"], f"\n  gold {row['topic']} {gold}\n  got  {state.topic} {state.frame}")
    result = score(dialogs, [[state.frame] for state in states]).schedule1
    topics = sum(state.topic == row["topic"] for row, state in zip(rows, states, strict=True))
    print(
        f"{tracker.name}: slot F {result.f1:.3f}, precision {result.precision:.3f}, "
        f"recall {result.recall:.3f}, whole frames {result.accuracy:.2f}, topics {topics}/{len(rows)}"
    )


if __name__ == "__main__":
    main()
