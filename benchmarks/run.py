"""Run the benchmarks behind the figures in docs/, each in a process of its own.

python benchmarks/run.py [DATA] [--results] [--only NAME ...]

Without --results: speed, in about 20 minutes. With it: the scores, in about 45.
DATA is a folder with any of the inputs below. A benchmark whose input is missing is skipped.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from kgdst.settings import Settings

INPUTS = {
    "WOZ": "woz",
    "DSTC2": "dstc2",
    "MULTIWOZ": "multiwoz22",
    "DSTC4": "dstc4-format",
    "EXTRACT": "wikidata/extract.nt.gz",
    "PROBES": "probes/dishes.tsv",
}
SPEED = """
page_speed
train_click
commands WOZ
propagation_speed EXTRACT WOZ
fuzzy_speed DSTC4
ranker_speed WOZ
cache_warming WOZ
grid_speed WOZ
dstc4_scale DSTC4
scaling
own_graph_speed
class_load WOZ
induction_speed DSTC2
"""
RESULTS = """
fresh_utterances
trackers_table WOZ
trackers_table DSTC2
trackers_table MULTIWOZ
learning_curve WOZ 14 50 150 400 --probes PROBES
learning_curve MULTIWOZ 14 50 150
learning_curve sample 4 9 18
woz_knowledge WOZ PROBES
ranker WOZ --probes PROBES
ranker WOZ --probes PROBES --starter
ranker WOZ --probes PROBES --without graph
ranker WOZ --probes PROBES --without augmentation
ranker WOZ --dialogs 50
ranker WOZ --dialogs 50 --without graph
ranker WOZ --hide food
ranker DSTC2
ranker MULTIWOZ
ranker sample
ranker_encoder WOZ --probes PROBES
ranker_encoder WOZ --dialogs 50
induction DSTC2
induction_transfer MULTIWOZ WOZ
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path(), help=", ".join(INPUTS.values()))
    parser.add_argument("--results", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    options, settings = parser.parse_args(), Settings.from_env()
    if not (settings.endpoint or settings.offline):
        parser.error("this is too much for the public service. Set KGDST_ENDPOINT or KGDST_OFFLINE=1.")
    failed = []
    for line in (RESULTS if options.results else SPEED).strip().splitlines():
        name, *words = line.split()
        if options.only and name not in options.only:
            continue
        print(f"\n## {line}", flush=True)
        paths = {word: options.data.resolve() / INPUTS[word] for word in words if word in INPUTS}
        if missing := [str(path) for path in paths.values() if not path.exists()]:
            print(f"Skipped: there is no {', '.join(missing)}.")
            continue
        command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *(paths.get(w, w) for w in words)]
        if subprocess.run(command).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
