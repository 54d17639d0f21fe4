"""What each kind of knowledge gives `zero-shot` on WOZ dev, and on requests that name a dish and no cuisine.

python benchmarks/woz_knowledge.py WOZ_FOLDER DISHES.tsv
"""

import argparse
from dataclasses import replace
from pathlib import Path

from kgdst.api import evaluate, track
from kgdst.corpora import load_corpus
from kgdst.trackers import build_tracker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("woz", type=Path)
    parser.add_argument("dishes", type=Path, help="under a header: a request, a tab, and its food")
    options = parser.parse_args()
    corpus = load_corpus(options.woz)
    rows = [line.split("\t") for line in options.dishes.read_text("utf-8").splitlines()[1:]]
    for starter, aliases in [(False, ()), (True, ()), (False, ("woz-aliases",)), (True, ("woz-aliases",))]:
        tracker = build_tracker("zero-shot", replace(corpus.ontology, starter=starter, aliases_from=aliases))
        accuracy = evaluate(corpus, tracker, "dev").scores.schedule1.accuracy
        right = sum(track(text, tracker)[0].frame.get("food") == (food,) for text, food in rows)
        print(
            f"starter graph: {starter!s:5}  WOZ's aliases: {bool(aliases)!s:5}  "
            f"joint goal accuracy {accuracy:.3f}  dishes {right}/{len(rows)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
