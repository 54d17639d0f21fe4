"""The default settings on other data: MultiWOZ's hotel and train dialogs, and a tracker for raw WOZ text.

python benchmarks/induction_transfer.py MULTIWOZ_FOLDER WOZ_FOLDER [--split test]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from induction import MAPPING

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, frame_pairs, make_frame
from kgdst.evaluation.metrics import score
from kgdst.induction.draft import draft, to_ontology
from kgdst.induction.pipeline import induce
from kgdst.induction.sources import corpus_utterances, spoken
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge


def domains(dialog: Dialog) -> set[str]:
    return {slot.partition("-")[0] for label in dialog.labels if label for slot in label.frame}


def list_top_slots(multiwoz: Corpus, domain: str) -> None:
    dialogs = [dialog for dialog in multiwoz.split("train") if domains(dialog) == {domain}]
    induction = induce(spoken(turn for dialog in dialogs for turn in dialog.turns))
    print(f"{domain}: {len(dialogs)} dialogs, {induction.analysis.utterances} user turns; * is kept")
    for slot, drafted in zip(induction.slots[:10], draft(induction), strict=False):
        print(f"  {'*' if drafted.keep else ' '} {slot.frame}: {', '.join(slot.words[:6])}")


def track(title: str, ontology: Ontology, names: dict[str, str], dialogs: tuple[Dialog, ...]) -> None:
    """`names` renames slots after tracking, for scoring. What a slot without one holds is a false alarm."""
    tracker, knowledge = build_tracker("zero-shot", ontology), Knowledge.from_env(strict=True)
    predictions = [
        [
            make_frame((names.get(slot, slot), value) for slot, value in sorted(frame_pairs(state.frame)))
            for state in track_dialog(tracker, dialog.turns, knowledge)
        ]
        for dialog in dialogs
    ]
    found = score(dialogs, predictions).schedule1
    print(f"| {title} | {found.precision:.3f} | {found.recall:.3f} | {found.f1:.3f} | {found.accuracy:.3f} |")


def track_woz(woz: Corpus, split: str) -> None:
    slots = [slot for slot in draft(induce(corpus_utterances(woz, "train"))) if slot.keep]
    print("WOZ keeps:", "; ".join(f"{slot.frame} ({len(slot.values)} values)" for slot in slots))
    gold_names = {slot.replace(" ", ""): slot for topic in woz.ontology.topics.values() for slot in topic}
    names = {slot.name: gold_names.get(MAPPING.get(slot.frame, ""), slot.name) for slot in slots}
    renamed = [replace(slot, name=names[slot.name]) for slot in slots]
    print("| Ontology | Precision | Recall | Slot F | Joint goal |\n|---|---|---|---|---|")
    track("Induced, untouched", to_ontology(slots), names, woz.split(split))
    track("Induced, slots renamed as a user would", to_ontology(renamed), {}, woz.split(split))
    track("WOZ's own", woz.ontology, {}, woz.split(split))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multiwoz", type=Path)
    parser.add_argument("woz", type=Path)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    multiwoz = load_corpus(arguments.multiwoz)
    for domain in ("hotel", "train"):
        list_top_slots(multiwoz, domain)
    track_woz(load_corpus(arguments.woz), arguments.split)


if __name__ == "__main__":
    main()
