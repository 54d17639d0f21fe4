"""The baselines' features: a bag of words, with or without summed word vectors."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgdst.errors import InputError
from kgdst.linking.presets import Edits
from kgdst.linking.text import stem
from kgdst.trackers.network.terms import Matrix, Term

KEPT_VECTORS = 50_000  # of a file's commonest words, besides those of the training dialogs


class WordFeatures:
    def __init__(self, vocabulary: Sequence[str], embedded: Sequence[str], vectors: NDArray[Any]) -> None:
        self.vocabulary, self.width = vocabulary, len(vocabulary) + int(vectors.shape[1])
        self._columns = {key: i for i, key in enumerate(vocabulary)}
        self._rows, self._vectors = {key: i for i, key in enumerate(embedded)}, vectors
        if len(self._rows) != len(vectors):
            raise ValueError("Each embedded word needs one vector.")

    @classmethod
    def bag(cls, vocabulary: Sequence[str]) -> "WordFeatures":
        return cls(vocabulary, (), np.zeros((0, 0), np.float16))

    @classmethod
    def with_vectors(cls, vocabulary: Sequence[str], vectors: Any) -> "WordFeatures":
        """`vectors` are gensim's KeyedVectors. They are centred and scaled to weigh as much as the word."""
        wanted, rows = set(vocabulary), dict[str, int]()
        for row, word in enumerate(vectors.index_to_key):
            if (key := stem(str(word).lower())) in wanted or row < KEPT_VECTORS:
                rows.setdefault(key, row)
        if wanted.isdisjoint(rows):
            raise InputError("The word vectors hold no word of these dialogs. Choose another file.")
        table = vectors.vectors[list(rows.values())].astype(np.float64)
        if not np.isfinite(table).all():
            raise InputError("The word vectors hold values that are not numbers. Get a fresh copy.")
        table -= table.mean(axis=0)
        table /= np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
        return cls(vocabulary, list(rows), table.astype(np.float16))

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "WordFeatures":
        return cls(config["vocabulary"], config["embedded"], arrays["vectors"])

    def dump(self) -> tuple[Mapping[str, Any], Mapping[str, NDArray[Any]]]:
        return {"vocabulary": list(self.vocabulary), "embedded": list(self._rows)}, {"vectors": self._vectors}

    def describe(self, term: Term, edits: Edits) -> Matrix:
        return np.asarray(self.describe_all([term])[0])

    def describe_all(self, terms: Sequence[Term]) -> Matrix:
        table = np.zeros((len(terms), self.width), np.float32)
        for row, term in zip(table, terms, strict=True):
            if term.key in self._columns:
                row[self._columns[term.key]] = 1
            if term.key in self._rows:
                row[len(self.vocabulary) :] = self._vectors[self._rows[term.key]]
        return table


def train_vectors(sentences: Iterable[Sequence[str]], seed: int) -> Any:
    """word2vec on the training turns. gensim's default of 5 passes suits Wikipedia, and is too few here."""
    from gensim.models import Word2Vec

    listed = list(sentences)
    passes = int(np.clip(1_000_000 / sum(map(len, listed)), 5, 50))
    return Word2Vec(listed, min_count=1, sg=1, epochs=passes, seed=seed, workers=1).wv


def read_vectors(path: Path, *, allow_pickle: bool = False) -> Any:
    """A file in word2vec's text or binary (.bin) format or, if allowed, in gensim's own."""
    from gensim.models import KeyedVectors

    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give the path of a file of word vectors.")
    name = str(path.resolve())  # gensim would fetch anything that looks like a URL
    try:
        if allow_pickle:
            loaded = KeyedVectors.load(name)
            vectors = getattr(loaded, "wv", loaded)
            if not isinstance(vectors, KeyedVectors):
                raise TypeError(type(vectors))
            return vectors
        return KeyedVectors.load_word2vec_format(name, binary=".bin" in map(str.lower, path.suffixes))
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(
            f"{path}: this is not a file that gensim saved. For word2vec's format, leave out --allow-pickle."
            if allow_pickle
            else f"{path}: this is not in word2vec's text or binary (.bin) format. gensim's own format is a "
            "pickle, which can run code: if you trust the file, add --allow-pickle to `kgdst train`."
        ) from error
