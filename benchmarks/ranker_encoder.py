"""What a pretrained encoder would add to the ranker. Needs `transformers`; takes ranker.py's arguments.

python benchmarks/ranker_encoder.py CORPUS [--dialogs N]

The frozen encoder's vectors join the features: the mean of this turn, of the last one, and of each mention.
"""

import time
from functools import cache
from unittest.mock import patch

import numpy as np
import ranker
import torch
from transformers import AutoModel, AutoTokenizer

from kgdst.trackers.ranker.features import Featuriser, Spoken
from kgdst.trackers.ranker.utterance import Bag, Utterance

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LENGTH = 2.0  # of a vector; chosen by cross-validation on WOZ's train and dev
tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
plain_turn, plain_context, seconds = Featuriser._turn_bag, Utterance.context, list[float]()


@cache
def encode(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's vector, and its characters."""
    started = time.process_time()
    pieces = tokenizer(text, return_offsets_mapping=True, return_tensors="pt", truncation=True)
    spans = pieces.pop("offset_mapping")[0].numpy()
    with torch.inference_mode():
        vectors = encoder(**pieces).last_hidden_state[0].numpy()
    seconds.append(time.process_time() - started)
    return vectors, spans


@cache
def names(role: str) -> list[str]:
    return [f"encoded {role} {i}" for i in range(encoder.config.hidden_size)]


def mean_features(role: str, vectors: np.ndarray, length: float = LENGTH) -> Bag:
    mean = vectors.mean(axis=0)
    return dict(zip(names(role), (length * mean / np.linalg.norm(mean)).tolist(), strict=True))


def turn_bag(self: Featuriser, now: Spoken) -> Bag:
    last = mean_features("last", encode(self._past[0].text.text)[0], LENGTH / 2) if self._past else {}
    return {**plain_turn(self, now), **mean_features("now", encode(now.text.text)[0]), **last}


def context(self: Utterance, start: int, end: int, who: str) -> Bag:
    (vectors, spans), tokens = encode(self.text), self.tokens
    within = (spans[:, 0] < tokens[end - 1].end) & (spans[:, 1] > tokens[start].start)
    mention = mean_features(who, vectors[within]) if within.any() else {}
    return {**plain_context(self, start, end, who), **mention}


if __name__ == "__main__":
    torch.set_num_threads(1)
    with patch.object(Featuriser, "_turn_bag", turn_bag), patch.object(Utterance, "context", context):
        ranker.main()
    print(f"Encoding: {1000 * np.mean(seconds):.1f} ms an utterance. Only the first seed's time includes it.")
