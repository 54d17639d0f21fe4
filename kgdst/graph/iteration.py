"""Label propagation a round at a time, and the objective that it lowers (Murase et al., Equations 1-3).

The trackers solve Equation 3 outright, with `propagation.py`. This is the slow way there, for watching.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kgdst.graph.propagation import Vector, laplacian


class Objective(NamedTuple):
    """The two terms of J(f). The paper prints (f_i + f_j)² in Equation 1; its Equation 2 has the minus."""

    fit: float  # Σ (y_i - f_i)²: stay near what was observed
    roughness: float  # λ Σ w_ij (f_i - f_j)², over each edge once: agree with your neighbours

    @property
    def total(self) -> float:
        return self.fit + self.roughness


def objective(adjacency: sparse.csr_array, y: Vector, f: Vector, smoothing: float) -> Objective:
    """J(f) = ‖y - f‖² + λ·fᵀLf (Equation 2).

    >>> pair = sparse.csr_array([[0.0, 1.0], [1.0, 0.0]])
    >>> objective(pair, np.array([1.0, 0.0]), np.array([0.75, 0.25]), smoothing=0.5)
    Objective(fit=0.125, roughness=0.125)
    """
    return Objective(float((y - f) @ (y - f)), float(smoothing * f @ (laplacian(adjacency) @ f)))


def iterate(adjacency: sparse.csr_array, y: Vector, smoothing: float, rounds: int) -> Vector:
    """(rounds + 1, n): f after each round of Jacobi's method on (I + λL) f = y, starting from f = y.

    In a round, every node takes the weighted mean of its own y and its neighbours' f. J never rises.

    >>> pair = sparse.csr_array([[0.0, 1.0], [1.0, 0.0]])
    >>> iterate(pair, np.array([1.0, 0.0]), smoothing=1.0, rounds=2)
    array([[1.  , 0.  ],
           [0.5 , 0.5 ],
           [0.75, 0.25]])
    """
    degree, history = adjacency.sum(axis=1), [y]
    for _ in range(rounds):
        history.append((y + smoothing * (adjacency @ history[-1])) / (1 + smoothing * degree))
    return np.array(history)
