"""Turning beliefs into confidences that come true as often as they say."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

_PRIOR = 20.0  # holds the fit near "no change" when there are few values to fit
_SUREST = 1 - 1e-7


def calibrate(beliefs: ArrayLike, scaling: Sequence[float]) -> NDArray[np.float64]:
    """Platt scaling: a slope and a shift of the log odds.

    >>> calibrate([0.5, 0.9], (0.5, 0.0)).round(2)
    array([0.5 , 0.75])
    """
    log_odds = logit(np.asarray(beliefs, np.float64).clip(1 - _SUREST, _SUREST))
    return np.asarray(expit(scaling[0] * log_odds + scaling[1]))


def fit_scaling(beliefs: ArrayLike, right: ArrayLike) -> list[float]:
    def cost(scaling: Sequence[float]) -> Any:
        chances = calibrate(beliefs, scaling)
        misfit = -np.log(np.where(right, chances, 1 - chances) + 1e-12).sum()
        return misfit + _PRIOR * ((scaling[0] - 1) ** 2 + scaling[1] ** 2)

    return list(map(float, minimize(cost, [1.0, 0.0], bounds=[(0.1, 5), (-5, 5)]).x))
