"""Word vectors, which the paper's second baseline knows in place of a graph. gensim reads and trains them."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgdst.errors import InputError
from kgdst.linking.text import stem

KEPT_VECTORS = 50_000  # of a file's commonest words, besides the wanted ones


def vector_table(vectors: Any, wanted: Collection[str]) -> tuple[list[str], NDArray[np.float16]]:
    """Stems, and a row for each from gensim's KeyedVectors. The rows are centred, and of length 1."""
    rows: dict[str, int] = {}
    for row, word in enumerate(vectors.index_to_key):
        if (key := stem(str(word).lower())) in wanted or row < KEPT_VECTORS:
            rows.setdefault(key, row)
    if rows.keys().isdisjoint(wanted):
        raise InputError("The word vectors hold no word of these dialogs. Choose another file.")
    table = vectors.vectors[list(rows.values())].astype(np.float64)
    if not np.isfinite(table).all():
        raise InputError("The word vectors hold values that are not numbers. Get a fresh copy.")
    table -= table.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
    return list(rows), table.astype(np.float16)


def train_vectors(sentences: Iterable[list[str]], seed: int) -> Any:
    """word2vec on the training turns. gensim's default of 5 passes suits Wikipedia, and is too few here."""
    from gensim.models import Word2Vec

    listed = list(sentences)
    passes = int(np.clip(1_000_000 / sum(map(len, listed)), 5, 50))
    return Word2Vec(listed, min_count=1, sg=1, epochs=passes, seed=seed, workers=1).wv


def read_vectors(path: Path, *, allow_pickle: bool = False, limit: int | None = None) -> Any:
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
        binary = ".bin" in map(str.lower, path.suffixes)
        return KeyedVectors.load_word2vec_format(name, binary=binary, limit=limit)
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(
            f"{path}: this is not a file that gensim saved. For word2vec's format, leave out --allow-pickle."
            if allow_pickle
            else f"{path}: this is not in word2vec's text or binary (.bin) format. gensim's own format is a "
            "pickle, which can run code: if you trust the file, add --allow-pickle to `kgdst train`."
        ) from error
