"""Label propagation (Murase et al., Equations 2-4 and Algorithm 1), and nothing else."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Vector: TypeAlias = NDArray[np.float64]

# No eigenvalue of I + λL is below 1, so a residual this small bounds the error in f too.
TOLERANCE = 1e-9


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


def solve(system: sparse.csr_array, y: Vector) -> Vector:
    """Conjugate gradients with a Jacobi preconditioner, on all the columns of `y` together."""
    residual = np.array(y[:, None] if y.ndim == 1 else y, dtype=np.float64)
    scale = 1 / system.diagonal()[:, None]
    f = np.zeros_like(residual)
    direction = scale * residual
    size = _dot(residual, direction)
    while _dot(residual, residual).max(initial=0) > TOLERANCE**2:
        image = system @ direction
        step = size / _dot(direction, image).clip(min=1e-300)  # a finished column has 0 / 0
        f += step * direction
        residual -= step * image
        scaled = scale * residual
        size, previous = _dot(residual, scaled), size
        direction = scaled + size / previous.clip(min=1e-300) * direction
    return f.clip(min=0).reshape(y.shape)


def _dot(left: Vector, right: Vector) -> Vector:
    products: Vector = np.einsum("ij,ij->j", left, right)
    return products
