"""AP and AF of each ranking method on DSTC2, from the recogniser's output and from transcripts.

python benchmarks/induction.py DSTC2_FOLDER [--split dev]
"""

import argparse
import json
from pathlib import Path

from kgdst.corpora import load_corpus
from kgdst.induction.pipeline import analyse, rank
from kgdst.induction.ranking import METHODS
from kgdst.induction.scoring import average_f, average_precision
from kgdst.induction.slu import train_slu

# The poster's mapping, in FrameNet 1.7's names. It serves for scoring only.
REFERENCE = {
    "type": ["Locale_by_use", "Buildings"],
    "food": ["Food", "Origin"],
    "phone": ["Contacting"],
    "task": ["Seeking", "Desiring", "Locating"],
    "postcode": ["Sending"],
    "pricerange": ["Commerce_scenario", "Expensiveness", "Range"],
    "area": ["Part_orientational", "Direction", "Locale", "Part_inner_outer"],
    "addr": ["Speak_on_topic"],
}
MAPPING = {frame: slot for slot, frames in REFERENCE.items() for frame in frames}
LABELLED = {frame: slot for frame, slot in MAPPING.items() if slot not in {"task", "type"}}  # in DSTC2


def mentioned_slots(folder: Path) -> dict[str, list[set[str]]]:
    """For each call, the reference slots that each user turn informs, confirms, denies or requests."""
    calls = {}
    for path in folder.rglob("label.json"):
        labels = json.loads(path.read_bytes())
        calls[labels["session-id"]] = [
            {
                value if name == "slot" else name
                for act in turn["semantics"]["json"]
                for name, value in act["slots"]
            }
            & set(LABELLED.values())
            for turn in labels["turns"]
        ]
    return calls


def measure(folder: Path, split: str, transcripts: bool) -> dict[str, dict[str, float]]:
    dialogs = load_corpus(folder, transcripts=transcripts).split(split)
    turns = [turn for dialog in dialogs for turn in dialog.turns if turn.speaker == "user"]
    analysis = analyse(turn.text for turn in turns)
    predicted = train_slu(turns, analysis).predict(turns)

    calls = mentioned_slots(folder)
    gold = [slots for dialog in dialogs for slots in calls[dialog.id]]
    assert len(gold) == len(turns)
    results = {}
    for name, method in METHODS.items():
        ranking = [slot.frame for slot in rank(analysis, method).slots]
        results[name] = {
            "AP": average_precision(ranking, MAPPING),
            "AF": average_f(ranking, predicted, gold, LABELLED, unscored=MAPPING),
            "AF mapped": average_f(ranking, predicted, gold, LABELLED, unscored=ranking),
            "candidates": len(ranking),
            "mapped": len(MAPPING.keys() & ranking),
        }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dstc2", type=Path)
    parser.add_argument("--split", default="dev")
    arguments = parser.parse_args()
    sides = {
        "ASR": measure(arguments.dstc2, arguments.split, transcripts=False),
        "Transcripts": measure(arguments.dstc2, arguments.split, transcripts=True),
    }
    columns = [(side, figure) for side in sides for figure in ("AP", "AF", "AF mapped")]
    print("| Method | " + " | ".join(" ".join(column) for column in columns) + " |")
    print("|---" * (1 + len(columns)) + "|")
    for name in METHODS:
        print(
            f"| {name} | " + " | ".join(f"{sides[side][name][figure]:.3f}" for side, figure in columns) + " |"
        )
    for side, results in sides.items():
        counts = results["Frequency"]
        print(
            f"{side}: {counts['candidates']} candidates, {counts['mapped']} of {len(MAPPING)} mapped frames"
        )


if __name__ == "__main__":
    main()
