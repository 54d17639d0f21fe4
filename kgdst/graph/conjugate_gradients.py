"""Solving I + λL by conjugate gradients, which suits a graph that changes with every turn."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# No eigenvalue of I + λL is below 1, so a residual this small bounds the error in f too.
TOLERANCE = 1e-9


def solve(system: sparse.csr_array, y: NDArray[np.float64]) -> NDArray[np.float64]:
    """With a Jacobi preconditioner. Unlike scipy's `cg`, it takes all the columns of `y` together."""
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
    f[(f < 0) & (f >= -TOLERANCE)] = 0  # the sign of so small a score is noise; a lower one is left to show
    return f.reshape(y.shape)


def _dot(left: NDArray[np.float64], right: NDArray[np.float64]) -> NDArray[np.float64]:
    products: NDArray[np.float64] = np.einsum("ij,ij->j", left, right)
    return products
