"""A small table for the Train page, with Markdown in its names."""

import csv
import random

from kgdst.corpora.choice import CorpusChoice

MARKDOWN = "![x](/x.png) **bold**"


def write_corpus(path, splits=("train", "train", "dev", "test"), unlabelled=None):
    draw = random.Random(0)
    rows = [("dialog", "speaker", "text", "state", "split", "topic")]
    for number in range(16):
        split = splits[number % len(splits)]
        food, area = draw.choice(("thai", "greek")), draw.choice(("north", "south"))
        for text, state in (
            (f"Some {food} food {MARKDOWN}", f"@food={food}"),
            (f"Up {area} please" if number % 3 else "You know where", f"@food={food}; {MARKDOWN}={area}"),
        ):
            rows.append((number, "user", text, "?" if split == unlabelled else state, split, MARKDOWN))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return CorpusChoice(f"={path.name}", str(path))
