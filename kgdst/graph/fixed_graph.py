"""Equation 4 on a graph that stays the same, where I + λL is worth factorising once.

A knowledge graph is a small, tangled core with a wide fringe of nodes that have few edges. Gaussian
elimination peels the fringe off, a layer at a time, and the core that is left is inverted outright.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from kgdst.graph import propagation
from kgdst.graph.propagation import Vector

MAX_DEGREE = 48  # eliminating a node joins all its neighbours, so one with more stays in the core
SMALL_CORE = 64
LARGEST_CORE = 6000  # its inverse takes 290 MB; a larger one is solved by conjugate gradients
CACHE_BYTES = 128 * 2**20


class _Layer(NamedTuple):
    """Nodes with no edge between them, at `start:end` in the order of elimination."""

    start: int
    end: int
    diagonal: Vector
    onward: sparse.csc_array  # the share of each one's score that goes to each later node
    back: sparse.csr_array  # its transpose


class FixedGraph:
    """Exact scores for one adjacency and one λ. Safe to share between threads.

    >>> FixedGraph(sparse.csr_array([[0.0, 1.0], [1.0, 0.0]]), smoothing=0.5).propagate({0: 1.0})
    array([0.75, 0.25])
    """

    def __init__(self, adjacency: sparse.csr_array, smoothing: float) -> None:
        self.size, self.smoothing = int(adjacency.shape[0]), smoothing
        self._core, left = propagation.system_matrix(adjacency, smoothing), np.arange(self.size)
        peeled = []
        while len(left) > SMALL_CORE and (fringe := _fringe(self._core)).sum() > len(left) / 100:
            diagonal, rest = self._core.diagonal()[fringe], self._core[~fringe]
            onward = -rest[:, fringe] @ sparse.diags_array(1 / diagonal)
            peeled.append((left[fringe], left[~fringe], diagonal, onward.tocoo()))
            self._core, left = sparse.csr_array(rest[:, ~fringe] + onward @ rest[:, fringe].T), left[~fringe]
        self._order = np.concatenate([*(layer[0] for layer in peeled), left])
        self._position = np.argsort(self._order)
        self._layers, end = [], 0
        for gone, kept, diagonal, shares in peeled:
            start, end = end, end + len(gone)
            rows = self._position[kept[shares.row]] - end
            onward = sparse.csc_array((shares.data, (rows, shares.col)), shape=shares.shape)
            self._layers.append(_Layer(start, end, diagonal[:, None], onward, onward.T))
        self._inverse = _invert(self._core) if 0 < len(left) <= LARGEST_CORE else None
        self.column = lru_cache(CACHE_BYTES // (8 * self.size + 1024))(self._column)
        """The f that one observed node gives alone. It is cached, so it is read-only."""

    def solve(self, y: Vector) -> Vector:
        """f = (I + λL)^-1 y, for a y with no negative entry. It is (n,), or (n, k) for k cases at once."""
        f = (y[:, None] if y.ndim == 1 else y)[self._order].astype(np.float64, copy=False)
        for layer in self._layers:
            f[layer.end :] += layer.onward @ f[layer.start : layer.end]
        core = f[self.size - self._core.shape[0] :]
        if self._inverse is None:
            core[:] = propagation.solve(self._core, core)
        elif len(reached := np.flatnonzero(core.any(axis=1))) < len(core) / 3:
            core[:] = self._inverse[reached].T @ core[reached]  # a word reaches little of the core
        else:
            core[:] = self._inverse @ core
        for layer in reversed(self._layers):
            f[layer.start : layer.end] /= layer.diagonal
            f[layer.start : layer.end] += layer.back @ f[layer.end :]
        return np.asarray(f[self._position].reshape(y.shape))

    def columns(self, nodes: Sequence[int]) -> Vector:
        """(n, k): `column` for many nodes at once, without filling the cache."""
        y = np.zeros((self.size, len(nodes)))
        y[nodes, np.arange(len(nodes))] = 1
        return self.solve(y)

    def propagate(self, y: Mapping[int, float]) -> Vector:
        """f for a few observed nodes. f is linear in y, so a node is solved for only once."""
        f = np.zeros(self.size)
        for node, weight in y.items():
            f += weight * self.column(node)
        return f

    def column_after(self, node: int, changes: Mapping[tuple[int, int], float]) -> Vector:
        """`column` on the graph with these weights added to its edges. A negative weight takes away.

        Numbers from `size` up are new nodes, and f covers them too. The change is small, so Woodbury's
        identity gives the exact answer from the columns of the nodes that it touches.
        """
        touched = sorted({node, *(end for pair in changes for end in pair)})
        place = {number: i for i, number in enumerate(touched)}
        old = [number for number in touched if number < self.size]
        added = np.zeros((len(touched), len(touched)))
        for (one, other), weight in changes.items():
            added[place[one], place[other]] += weight
        added += added.T
        inverse = np.eye(len(touched))  # before the change, a new node is alone
        for i, number in enumerate(old):
            inverse[i, : len(old)] = self.column(number)[old]
        change = self.smoothing * (np.diag(added.sum(axis=1)) - added)
        identity = np.eye(len(touched))
        y = np.linalg.solve(identity + change @ inverse, identity[place[node]])
        f = np.zeros(max(self.size, touched[-1] + 1))
        f[: self.size] = self.propagate(dict(zip(old, y, strict=False)))
        f[touched[len(old) :]] = y[len(old) :]
        return f.clip(min=0)

    def _column(self, node: int) -> Vector:
        f = self.columns([node])[:, 0]
        f.flags.writeable = False
        return f


def _fringe(system: sparse.csr_array) -> NDArray[np.bool_]:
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
