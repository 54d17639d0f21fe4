"""One turn of a ranker, beside one pass of bert-base-uncased over the same turn. Needs `transformers`.

python benchmarks/ranker_speed.py CORPUS

A turn is the system's utterance and the user's answer. The ranker's time covers linking from the cache,
tracking and explaining, on dialogs that it has not heard. Both get one thread. Times are CPU time.
"""

import sys
import time

import torch
from transformers import AutoModel, AutoTokenizer

from kgdst.corpora import load_corpus
from kgdst.linking.warming import warm
from kgdst.trackers import train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.wikidata.knowledge import Knowledge

BERT, DIALOGS = "google-bert/bert-base-uncased", 60


def main(source: str) -> None:
    corpus, knowledge = load_corpus(source), Knowledge.from_env(strict=True)
    ranker = train_tracker("ranker", corpus, knowledge, epochs=1)
    dialogs = corpus.split("test" if corpus.splits.get("test") else "dev")[:DIALOGS]
    warm(knowledge, corpus.ontology, dialogs, "default")
    pairs = [
        (dialog.turns[i - 1].text if i else "", turn.text)
        for dialog in dialogs
        for i, turn in enumerate(dialog.turns)
        if turn.speaker == "user"
    ]
    started = time.process_time()
    for dialog in dialogs:
        track_dialog(ranker, dialog.turns, knowledge)
    ours = 1000 * (time.process_time() - started) / len(pairs)

    torch.set_num_threads(1)
    tokenizer, bert = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT).eval()
    with torch.inference_mode():
        bert(**tokenizer(*pairs[0], return_tensors="pt"))
        started = time.process_time()
        for pair in pairs:
            bert(**tokenizer(*pair, return_tensors="pt"))
    theirs = 1000 * (time.process_time() - started) / len(pairs)
    print(f"{len(pairs)} turns: BERT {theirs:.1f} ms, ranker {ours:.2f} ms: {theirs / ours:.0f}x")


if __name__ == "__main__":
    main(sys.argv[1])
