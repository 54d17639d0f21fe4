"""Warm an empty cache from each endpoint, and count the answers that differ from the first one's.

python benchmarks/engines.py CORPUS URL URL...

The endpoints must hold the same data. A turn that names ten countries is timed on each, from an empty cache.
"""

import sys
import tempfile
import time
from pathlib import Path

from kgdst.corpora import load_corpus
from kgdst.linking.linker import Linker
from kgdst.linking.presets import PRESETS
from kgdst.linking.warming import warm
from kgdst.settings import Settings
from kgdst.wikidata.knowledge import Knowledge

COUNTRIES = "Singapore, Malaysia, Japan, France, Germany, Italy, Spain, Brazil, India and Australia"


def main(source: str, *endpoints: str) -> None:
    corpus, first = load_corpus(source), None
    dialogs = [dialog for split in corpus.splits.values() for dialog in split]
    for endpoint in endpoints:
        with tempfile.TemporaryDirectory() as home:
            knowledge = Knowledge(Settings(Path(home), endpoint), strict=True)
            started = time.perf_counter()
            for preset in PRESETS:
                warm(knowledge, corpus.ontology, dialogs, preset)
            warmed, requests = time.perf_counter() - started, knowledge.service.requests
            answers = {(row.kind, row.key): row.answer for row in knowledge.cache.stored()}
            started = time.perf_counter()
            Linker(Knowledge(Settings(Path(home, "turn"), endpoint), strict=True)).read(COUNTRIES)
            turn = time.perf_counter() - started
        first = first or answers
        different = sorted(key for key in first.keys() | answers.keys() if first.get(key) != answers.get(key))
        print(f"{endpoint}: {len(answers):,} answers from {requests} requests in {warmed:.0f} s.", end=" ")
        print(f"{len(different)} differ {different[:5]}. Ten countries: {turn:.2f} s.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
