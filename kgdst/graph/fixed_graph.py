"""Equation 4 on a graph that stays the same, where I + λL is worth factorising once.

A knowledge graph is a small, tangled core with a wide fringe of nodes that have few edges. Gaussian
elimination peels the fringe off, a layer at a time, and the core that is left is inverted outright.
docs/training.md says why this is not scipy's `splu`.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from kgdst.graph import propagation
from kgdst.graph.graph import Cut
from kgdst.graph.propagation import Vector

MAX_DEGREE = 48  # eliminating a node joins all its neighbours, so one with more stays in the core
SMALL_CORE = 64
LARGEST_CORE = 6000  # its inverse takes 290 MB; a larger one is solved by conjugate gradients


class _Fringe(NamedTuple):
    """Nodes with no edge between them, at `start:end` in the order of elimination."""

    start: int
    end: int
    diagonal: Vector
    onward: sparse.csc_array  # the share of each one's score that goes to each later node
    back: sparse.csr_array  # its transpose


class FixedGraph:
    """Exact scores for one adjacency and one λ. Safe to share between threads.

    >>> pair = FixedGraph(["a", "b"], sparse.csr_array([[0.0, 1.0], [1.0, 0.0]]), smoothing=0.5)
    >>> pair.solve(np.array([1.0, 0.0]))
    array([0.75, 0.25])
    """

    def __init__(self, nodes: Sequence[str], adjacency: sparse.csr_array, smoothing: float) -> None:
        self.index = {node: number for number, node in enumerate(nodes)}
        self.nodes, self.size, self.adjacency, self.smoothing = nodes, len(nodes), adjacency, smoothing
        self._system = propagation.system_matrix(adjacency, smoothing)
        self._core, left = self._system, np.arange(self.size)
        peeled = []
        while len(left) > SMALL_CORE and (fringe := _find_fringe(self._core)).sum() > len(left) / 100:
            diagonal, rest = self._core.diagonal()[fringe], self._core[~fringe]
            onward = -rest[:, fringe] @ sparse.diags_array(1 / diagonal)
            peeled.append((left[fringe], left[~fringe], diagonal, onward.tocoo()))
            self._core, left = sparse.csr_array(rest[:, ~fringe] + onward @ rest[:, fringe].T), left[~fringe]
        self._order = np.concatenate([*(layer[0] for layer in peeled), left])
        self._position = np.argsort(self._order)
        self._fringes, end = [], 0
        for gone, kept, diagonal, shares in peeled:
            start, end = end, end + len(gone)
            rows = self._position[kept[shares.row]] - end
            onward = sparse.csc_array((shares.data, (rows, shares.col)), shape=shares.shape)
            self._fringes.append(_Fringe(start, end, diagonal[:, None], onward, onward.T))
        self._inverse = _invert(self._core) if 0 < len(left) <= LARGEST_CORE else None

    def solve(self, y: Vector) -> Vector:
        """f = (I + λL)^-1 y. `y` is (n,), or (n, k) for k cases at once."""
        f = (y[:, None] if y.ndim == 1 else y)[self._order].astype(np.float64, copy=False)
        for fringe in self._fringes:
            f[fringe.end :] += fringe.onward @ f[fringe.start : fringe.end]
        core = f[self.size - self._core.shape[0] :]
        if self._inverse is None:
            core[:] = propagation.solve(self._core, core)
        elif len(reached := np.flatnonzero(core.any(axis=1))) < len(core) / 3:
            core[:] = self._inverse[reached].T @ core[reached]  # a word reaches little of the core
        else:
            core[:] = self._inverse @ core
        for fringe in reversed(self._fringes):
            f[fringe.start : fringe.end] /= fringe.diagonal
            f[fringe.start : fringe.end] += fringe.back @ f[fringe.end :]
        return np.asarray(f[self._position].reshape(y.shape))

    def solve_each(self, cases: Sequence[tuple[str, Mapping[Cut, float]]]) -> Vector:
        """(n, k): the f that each node gives alone, once its changes are added to the edges' weights.

        A negative weight takes away. The node and the edges' ends may be new; f leaves such nodes out.
        """
        y, changed = np.zeros((self.size, len(cases))), []
        for column, (node, changes) in enumerate(cases):
            if changes or node not in self.index:
                changed.append(column)
            else:
                y[self.index[node], column] = 1
        f = self.solve(y)
        for column in changed:
            f[:, column] = self._solve_changed(*cases[column])[: self.size]
        return f

    @cached_property
    def weights(self) -> dict[Cut, float]:
        """Each edge's, by the ids of its ends."""
        upper = sparse.triu(self.adjacency, format="coo")
        edges = zip(upper.row.tolist(), upper.col.tolist(), upper.data.tolist(), strict=True)
        return {frozenset((self.nodes[one], self.nodes[other])): weight for one, other, weight in edges}

    @cached_property
    def without_edges(self) -> "FixedGraph":
        return FixedGraph(self.nodes, sparse.csr_array(self.adjacency.shape), self.smoothing)

    def _solve_changed(self, node: str, changes: Mapping[Cut, float]) -> Vector:
        """The factors do not hold for a changed graph, so it is solved by conjugate gradients."""
        new = sorted(end for end in {node}.union(*changes) if end not in self.index)
        number = ChainMap(self.index, {end: self.size + place for place, end in enumerate(new)})
        size = self.size + len(new)
        ends = np.array([(number[min(pair)], number[max(pair)]) for pair in changes], int).reshape(-1, 2)
        added = sparse.csr_array((list(changes.values()), tuple(ends.T)), shape=(size, size))
        before = sparse.block_diag([self._system, sparse.eye_array(len(new))], format="csr")
        system = before + self.smoothing * propagation.laplacian(added + added.T)
        return propagation.solve(system, np.eye(1, size, number[node])[0])


def _find_fringe(system: sparse.csr_array) -> NDArray[np.bool_]:
    """Nodes of low degree, no two of them neighbours: each has a lower rank than all its neighbours."""
    degree = np.diff(system.indptr) - 1
    rank = degree + np.random.default_rng(0).random(len(degree))  # ties in order would peel a chain slowly
    lowest = np.minimum.reduceat(rank[system.indices], system.indptr[:-1])
    return np.asarray((rank == lowest) & (degree <= min(MAX_DEGREE, 2 * np.median(degree))))


def _invert(system: sparse.csr_array) -> Vector:
    """By way of a Cholesky factor, which is half the work of a general inverse and fills one triangle."""
    factor, _ = lapack.dpotrf(system.toarray().T, overwrite_a=True)
    triangle: Vector = lapack.dpotri(factor, overwrite_c=True)[0].T
    triangle += np.tril(triangle, -1).T
    return triangle
