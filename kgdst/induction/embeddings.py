"""Dependency-based embeddings (Levy and Goldberg, 2014).

An item's contexts are its neighbours in the parse, each with the relation and its direction. Skip-gram with
negative sampling factorises the matrix of their pointwise mutual information, as the same authors showed,
so we factorise it directly: that is quicker on a small corpus and gives the same answer on every run.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

DIMENSIONS = 50

Dependencies: TypeAlias = Counter[tuple[int, int, str]]
"""How often each (head, dependent, relation) occurs."""

Key = TypeVar("Key", bound=Hashable)


def embed(dependencies: Dependencies, size: int) -> NDArray[np.float64]:
    """A vector of length one for each item, or of zeros for one with no dependency."""
    contexts: list[Counter[tuple[int, str, bool]]] = [Counter() for _ in range(size)]
    for (head, dependent, relation), count in dependencies.items():
        contexts[head][dependent, relation, False] += count
        contexts[dependent][head, relation, True] += count
    counts = count_matrix(contexts)[0].tocoo()
    if not counts.nnz:
        return np.zeros((size, 1))
    popularity = counts.sum(axis=0) ** 0.75  # as negative sampling smooths it
    expected = counts.sum(axis=1)[counts.row] * popularity[counts.col] / popularity.sum()
    information = sparse.csr_array((np.log(counts.data / expected).clip(0), counts.coords), counts.shape)
    vectors = _factorise(information)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 1e-6, vectors / lengths.clip(1e-6), 0)


def _factorise(matrix: sparse.csr_array) -> NDArray[np.float64]:
    """U·√Σ of a randomised SVD. ARPACK fails on the many equal singular values that rare words give."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], 2 * DIMENSIONS))
    for _ in range(8):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    projected = matrix.T @ basis
    squares, directions = np.linalg.eigh(projected.T @ projected)  # in rising order
    return np.asarray((basis @ directions * squares.round(9).clip(0) ** 0.25)[:, -DIMENSIONS:])


def count_matrix(rows: Sequence[Mapping[Key, float]]) -> tuple[sparse.csr_array, list[Key]]:
    """Stack counters into a matrix, and name its columns."""
    columns: dict[Key, int] = {}
    indices = [columns.setdefault(key, len(columns)) for row in rows for key in row]
    values = np.array([value for row in rows for value in row.values()], dtype=float)
    starts = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_array((values, np.array(indices, dtype=int), starts), (len(rows), len(columns)))
    matrix.eliminate_zeros()
    return matrix, list(columns)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sparse.csr_array(sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix)
