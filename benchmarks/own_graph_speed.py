"""CPU time to read a made-up catalogue, to prepare it, and to track a turn that names two of its things.

python benchmarks/own_graph_speed.py [--edges 100000]
"""

import argparse
import random
import time
from statistics import median

import psutil

from kgdst.corpora.ontology import load_ontology
from kgdst.graph.user_graph import parse_graph
from kgdst.trackers import build_tracker
from kgdst.trackers.conversation import Conversation
from kgdst.trackers.graphs import with_graph

COLUMNS = {"kind": 300, "brand": 500, "colour": 12, "size": 5}  # and how many values each has


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=100_000)
    things, draw = parser.parse_args().edges // len(COLUMNS), random.Random(0)

    def words(count: int) -> list[str]:
        return ["".join(draw.choices("abdefgiklmoprtuv", k=8)) for _ in range(count)]

    slots = {column: words(count) for column, count in COLUMNS.items()}
    names = list(map(" ".join, zip(words(things), words(things), strict=True)))
    rows = [[name, *map(draw.choice, slots.values())] for name in names]
    data = "\n".join(map(",".join, [["name", *slots], *rows])).encode()
    Conversation(build_tracker("zero-shot", load_ontology({"slots": slots}))).say("This loads the libraries")

    started = time.process_time()
    facts = parse_graph(data, "catalogue")
    print(f"{len(facts):,} edges are read in {time.process_time() - started:.1f} s")
    for title, listed in (("columns", slots), ("columns and things", slots | {"product": names})):
        started = time.process_time()
        tracker = with_graph(build_tracker("zero-shot", load_ontology({"slots": listed})), facts)
        Conversation(tracker).say(names[0])
        prepared, times, right = time.process_time() - started, [], 0
        for _ in range(5):
            conversation = Conversation(tracker)
            for row in draw.sample(rows, 10):
                started = time.process_time()
                state = conversation.say(f"Forget the {draw.choice(names)}, I would like to buy the {row[0]}")
                times.append(time.process_time() - started)
                right += [state.frame.get(slot) for slot in slots] == [(cell,) for cell in row[1:]]
        print(
            f"With the {title} as values: ready in {prepared:.1f} s, {1000 * median(times):.0f} ms a turn, "
            f"{right} of {len(times)} frames right, {psutil.Process().memory_info().rss / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
