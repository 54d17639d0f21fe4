"""Turning beliefs into confidences that come true as often as they say."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_PRIOR = 20.0  # holds the fit near "no change" when there are few values to fit
_SUREST = 1 - 1e-7


def calibrate(beliefs: ArrayLike, scaling: Sequence[float]) -> NDArray[np.float64]:
    """Platt scaling: a slope and a shift of the log odds.

    >>> calibrate([0.5, 0.9], (0.5, 0.0)).round(2)
    array([0.5 , 0.75])
    """
    confidences: NDArray[np.float64] = 1 / (1 + np.exp(-scaling[0] * _log_odds(beliefs) - scaling[1]))
    return confidences


def fit_scaling(beliefs: ArrayLike, right: ArrayLike) -> tuple[float, float]:
    from scipy.optimize import minimize

    odds, sign = _log_odds(beliefs), np.where(right, 1, -1)

    def cost(scaling: NDArray[np.float64]) -> Any:
        misfit = np.logaddexp(0, -sign * (scaling[0] * odds + scaling[1])).sum()
        return misfit + _PRIOR * ((scaling[0] - 1) ** 2 + scaling[1] ** 2)

    slope, shift = minimize(cost, [1.0, 0.0], bounds=[(0.1, 5), (-5, 5)]).x
    return float(slope), float(shift)


def calibration_error(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The gap between confidence and accuracy in bins of equal width, averaged over the values.

    >>> round(calibration_error([0.95, 0.95, 0.5, 0.5], [True, True, True, False]), 3)
    0.025
    """
    stated = np.asarray(confidences)
    gaps = np.bincount(np.minimum(stated * bins, bins - 1).astype(int), stated - np.asarray(right))
    return float(np.abs(gaps).sum() / len(stated))


def _log_odds(beliefs: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(np.asarray(beliefs, np.float64), 1 - _SUREST, _SUREST)
    odds: NDArray[np.float64] = np.log(clipped / (1 - clipped))
    return odds
