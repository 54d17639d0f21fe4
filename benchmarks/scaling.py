"""CPU time and memory of `zero-shot` at the usual size, and ten times the dialog, corpus, ontology or cache.

python benchmarks/scaling.py
"""

import random
import string
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from servers import tourist_turns

from kgdst.api import open_tracker
from kgdst.corpora.ontology import default_ontology
from kgdst.dialog import Turn
from kgdst.settings import Settings
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata import knowledge as source
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import Item, Sense

TEXTS = tourist_turns()
Job = Callable[[], object]


def made_up(count: int) -> list[str]:
    letters = random.Random(0)
    return [
        " ".join("".join(letters.choices(string.ascii_lowercase, k=7)) for _ in "ab") for _ in range(count)
    ]


def turns(start: int, count: int) -> list[Turn]:
    """With one topic throughout, so that the graph is never started afresh."""
    return [Turn(text, topic="FOOD") for text in TEXTS[start : start + count]]


def dialog(scale: int, home: Path) -> Job:
    return lambda: track_dialog(open_tracker(), turns(0, 30 * scale))


def corpus(scale: int, home: Path) -> Job:
    return lambda: [track_dialog(open_tracker(), turns(10 * n, 10)) for n in range(5 * scale)]


def ontology(scale: int, home: Path) -> Job:
    """Includes building the graph of the ontology."""
    topics = {"FOOD": {**default_ontology().topics["FOOD"], "PLACE": tuple(made_up(2000 * scale))}}
    return lambda: track_dialog(
        open_tracker(ontology=replace(default_ontology(), topics=topics)), turns(0, 30)
    )


def cache(scale: int, home: Path) -> Job:
    settings = Settings(home, offline=True)
    names = made_up(20_000 * scale)
    answers = {name: (Sense(Item("Q1", name), name, "label", 1, ()),) for name in names}
    Knowledge(settings).cache.write("senses", "made up", answers)

    def job() -> object:
        source._shared.cache_clear()
        return track_dialog(open_tracker(), turns(0, 100), Knowledge(settings))

    return job


def measure(job: Job) -> tuple[float, float]:
    job()  # fetches what is not cached
    started = time.process_time()
    job()
    seconds = time.process_time() - started
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


if __name__ == "__main__":
    for case in (dialog, corpus, ontology, cache):
        with tempfile.TemporaryDirectory() as folder:
            (time_1, size_1), (time_10, size_10) = (measure(case(n, Path(folder, str(n)))) for n in (1, 10))
        print(
            f"10x the {case.__name__}: {time_1:.2f} -> {time_10:.2f} s ({time_10 / time_1:.1f}x), "
            f"{size_1:.1f} -> {size_10:.1f} MB ({size_10 / size_1:.1f}x)"
        )
