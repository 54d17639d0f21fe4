"""Train and score `paper` on a generated corpus of DSTC4's size, with a generated Wikidata of made-up items.

python benchmarks/dstc4_scale.py DSTC4_FOLDER [SCALE]

Only the ontology comes from DSTC4_FOLDER. SCALE multiplies the dialogs. The scores mean nothing: this
measures CPU time and peak memory.
"""

import itertools
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, Label, Progress, Turn, make_frame
from kgdst.evaluation.evaluate import evaluate
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.trackers import train_tracker
from kgdst.trackers.model_file import load_model, save_model
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import PARENTS, SENSES, STATEMENTS, Item, Sense, Statement

# DSTC4 has 31,034 utterances and 273,580 words in 35 dialogs. Here all 35 are trained on or scored.
DIALOGS = {"train": 14, "dev": 6, "test": 15}
UTTERANCES = 887
WORDS = 9000
ITEMS = 400_000
PROPERTIES = ("P31", "P279", "P17", "P527", "P186", "P138", "P1552", "P2283", "P1889")
FILLING = "the you and it so to a yes okay is".split()
random = np.random.default_rng(0)


def zipf(size: int, power: float) -> Iterator[int]:
    chances = np.arange(1, size + 1) ** -power
    while True:
        yield from random.choice(size, 100_000, p=chances / chances.sum()).tolist()


def fill_cache(knowledge: Knowledge, words: list[str]) -> None:
    """Each word names an item. Statements favour popular items, so the graph has hubs and a core."""
    popular = zipf(ITEMS, 0.85)

    def item(number: int) -> Item:
        return Item(f"Q{900_000_000 + number}", f"item {number}")

    def statements(properties: tuple[str, ...], mean: float) -> tuple[Statement, ...]:
        chosen = random.choice(properties, random.geometric(1 / mean)).tolist()
        return tuple(Statement(name, name, item(next(popular))) for name in chosen)

    senses = {word: (Sense(item(ITEMS + i), word, "label", 10, ()),) for i, word in enumerate(words)}
    first = {sense.item.id: statements(PROPERTIES, 7.6) for (sense,) in senses.values()}
    reached = dict.fromkeys(statement.target.id for listed in first.values() for statement in listed)
    second = {qid: statements(PROPERTIES[:3], 2) for qid in reached}
    for question, answers in ((SENSES, senses), (STATEMENTS, first), (PARENTS, second)):
        knowledge.cache.write(question.kind, "generated", answers)


def generate(ontology: Ontology, words: list[str], scale: float) -> Corpus:
    """Sub-dialogs of about 9 utterances, whose values are now and then said."""
    common = zipf(len(words), 1.0)
    favourites = {
        values: zipf(len(values), 1.0) for slots in ontology.topics.values() for values in slots.values()
    }

    def dialog(name: str) -> Dialog:
        turns: list[Turn] = []
        labels: list[Label] = []
        while len(turns) < UTTERANCES:
            topic = str(random.choice(list(ontology.topics)))
            slots = random.choice(list(ontology.topics[topic]), random.integers(1, 4)).tolist()
            listed = ((slot, ontology.topics[topic][slot]) for slot in slots)
            pairs = [(slot, values[next(favourites[values])]) for slot, values in listed]
            for position in range(min(random.geometric(1 / 9), UTTERANCES - len(turns))):
                said = [words[next(common)] for _ in range(random.poisson(3.6))]
                said += random.choice(FILLING, random.poisson(4.5)).tolist()
                said += [value for _, value in pairs if random.random() < 0.15]
                text = " ".join(random.permutation(said).tolist())
                turns.append(Turn(text, "user" if len(turns) % 2 else "system", topic, position == 0))
                labels.append(Label(make_frame(pairs)))
        return Dialog(name, tuple(turns), (True,) * len(turns), tuple(labels))

    splits = {
        split: tuple(dialog(f"{split}-{i}") for i in range(max(1, round(count * scale))))
        for split, count in DIALOGS.items()
    }
    return Corpus("generated", "dstc4", ontology, splits)


def main(folder: str, scale: str = "1") -> None:
    syllables = [consonant + vowel for consonant in "bdgkmnptvz" for vowel in "aiou"]
    words = ["".join(parts) + "x" for parts in itertools.product(syllables, repeat=3)][::7][:WORDS]
    corpus = generate(load_corpus(folder).ontology, words, float(scale))
    turns = [turn for split in corpus.splits.values() for dialog in split for turn in dialog.turns]
    print(f"{len(turns):,} utterances, {sum(len(turn.text.split()) for turn in turns):,} words")
    with tempfile.TemporaryDirectory() as home:
        knowledge, path = (
            Knowledge(Settings(Path(home), offline=True), strict=True),
            Path(home) / "model.kgdst",
        )
        fill_cache(knowledge, words)
        started, stages = time.process_time(), dict[str, float]()

        def report(progress: Progress) -> None:
            stages[progress.stage] = time.process_time() - started

        save_model(train_tracker("paper", corpus, knowledge, report=report), path)
        model = load_model(path)
        scores = evaluate(model, corpus, "test", knowledge, report=report).scores.schedule1
        print(", ".join(f"{stage} until {seconds:.0f} s" for stage, seconds in stages.items()))
        config = model.dump()[0]
        print(
            f"{len(config['features']['nodes']):,} nodes, {len(config['outputs']):,} outputs, "
            f"a model of {path.stat().st_size / 1e6:.0f} MB, F {scores.f1:.2f}"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"Trained and scored in {time.process_time() - started:.0f} s of CPU time, within {peak:.1f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
