"""The first layer's inputs: each term's features, in as few coordinates as lose nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from kgdst.dialog import Progress, Report, silent
from kgdst.trackers.network.examples import Examples
from kgdst.trackers.network.graph_features import GraphFeatures
from kgdst.trackers.network.terms import Features, Matrix

_TERMS_AT_ONCE = 256
_ROUNDING = 1e-5  # at a large λ, two words' f can be equal to within float32's precision
_NEGLIGIBLE = 1e-15  # products of smaller numbers are subnormal, which many processors are slow at


@dataclass(frozen=True)
class Channel:
    """One speaker's inputs, or both speakers'."""

    coordinates: Matrix  # (terms, inputs)
    columns: NDArray[np.intp]  # (inputs,) the entries of a description that they are made from
    triangle: Matrix | None  # description[columns] = triangle @ coordinates; None is the identity

    def weights(self, learned: Matrix, width: int) -> Matrix:
        """Turn (inputs, hidden) weights on coordinates into (width, hidden) weights on descriptions."""
        if self.triangle is not None and len(learned):
            learned = linalg.solve_triangular(self.triangle, learned, lower=True, trans="T")
        weights = np.zeros((width, learned.shape[1]), np.float32)
        weights[self.columns] = learned
        return weights


def make_inputs(examples: Examples, features: Features, report: Report = silent) -> list[Channel]:
    terms = examples.terms
    table = np.zeros((len(terms), features.width), np.float32)
    for start in range(0, len(terms), _TERMS_AT_ONCE):
        report(Progress("Computing features", start, len(terms)))
        table[start : start + _TERMS_AT_ONCE] = features.describe_all(terms[start : start + _TERMS_AT_ONCE])
    column_of = {key: column for column, key in enumerate(features.vocabulary)}
    made = []
    for observed in examples.train.observed:
        # A word that this speaker never said in training could get no weight.
        numbers = np.unique(observed.indices).tolist()
        said = dict(sorted((column_of[terms[i].key], i) for i in numbers if terms[i].key in column_of))
        columns = np.array([*said, *range(len(column_of), features.width)], dtype=np.intp)
        if isinstance(features, GraphFeatures) and said:
            made.append(_orthonormal(table, columns, list(said.values()), features.options.scaled))
        else:
            made.append(Channel(table.take(columns, axis=1), columns, None))
    report(Progress("Computing features", len(terms), len(terms)))
    return made


def _orthonormal(table: Matrix, columns: NDArray[np.intp], rows: Sequence[int], scaled: bool) -> Channel:
    """Gram-Schmidt on the words' features, commonest first: a Cholesky factor of their dot products.

    Lengths and angles stay those of the node features, with one coordinate a word in place of one a node.
    """
    products = table[np.ix_(np.array(rows), columns)].astype(np.float64)
    # A row's word was brought to length 1 and a column's was not, so the diagonal holds the lengths.
    lengths = products.diagonal().copy() if scaled else np.ones(len(rows))
    products /= lengths
    products[np.diag_indices_from(products)] *= 1 + _ROUNDING
    triangle = (lengths[:, None] * linalg.cholesky(products, lower=True, overwrite_a=True)).astype(np.float32)
    triangle[np.abs(triangle) < _NEGLIGIBLE] = 0
    coordinates = linalg.solve_triangular(triangle, table.take(columns, axis=1).T, lower=True).T
    coordinates[np.abs(coordinates) < _NEGLIGIBLE] = 0
    return Channel(np.ascontiguousarray(coordinates), columns, triangle)
