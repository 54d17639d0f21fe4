"""The requests that warming an empty cache takes, beside one query for each distinct word.

python benchmarks/cache_warming.py CORPUS

The baseline is counted, not sent, and is generous: its one query would have to find a word's items and edges.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from kgdst.corpora import load_corpus
from kgdst.linking.presets import PRESETS
from kgdst.linking.text import tokenize
from kgdst.linking.warming import warm
from kgdst.settings import Settings
from kgdst.wikidata.knowledge import Knowledge


def main(source: str) -> None:
    corpus = load_corpus(source)
    dialogs = [dialog for split in corpus.splits.values() for dialog in split]
    tokens = (token for dialog in dialogs for turn in dialog.turns for token in tokenize(turn.text))
    words = len({token.word for token in tokens if not (token.stop or token.private)})
    with tempfile.TemporaryDirectory() as home:
        knowledge = Knowledge(replace(Settings.from_env(), home=Path(home)), strict=True)
        started = time.perf_counter()
        for preset in PRESETS:
            warm(knowledge, corpus.ontology, dialogs, preset)
        requests, seconds = knowledge.service.requests, time.perf_counter() - started
    print(f"{words:,} words, {requests} requests in {seconds:.1f} s: {words / requests:.0f}x fewer")


if __name__ == "__main__":
    main(sys.argv[1])
