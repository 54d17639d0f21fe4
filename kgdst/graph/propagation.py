"""Label propagation (Murase et al., Equations 2-4 and Algorithm 1), and nothing else.

The solvers are beside it: `conjugate_gradients` for any graph, `fixed_graph` for one that is solved
thousands of times, and `iteration` for watching.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgdst.graph.conjugate_gradients import solve as solve

Vector: TypeAlias = NDArray[np.float64]


def remember(previous: Vector, observed: Vector, discount: float) -> Vector:
    """Fade earlier turns and add this one (Algorithm 1).

    >>> remember(np.array([1.0, 0.0]), np.array([0.0, 1.0]), discount=0.5)
    array([0.5, 1. ])
    """
    return discount * previous + observed


def laplacian(adjacency: sparse.csr_array) -> sparse.csr_array:
    """L = D - W, for a symmetric (n, n) adjacency W."""
    return sparse.csr_array(sparse.diags_array(adjacency.sum(axis=1)) - adjacency)


def system_matrix(adjacency: sparse.csr_array, smoothing: float) -> sparse.csr_array:
    """I + λL."""
    return sparse.csr_array(sparse.eye_array(adjacency.shape[0]) + smoothing * laplacian(adjacency))


def propagate(adjacency: sparse.csr_array, y: Vector, smoothing: float) -> Vector:
    """f = (I + λL)^-1 y (Equation 4). `y` is (n,), or (n, k) for k cases at once.

    >>> propagate(sparse.csr_array([[0.0, 1.0], [1.0, 0.0]]), np.array([1.0, 0.0]), smoothing=0.5)
    array([0.75, 0.25])
    """
    return solve(system_matrix(adjacency, smoothing), y)
