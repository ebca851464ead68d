"""Quantiles of stopping times of which some are censored."""

import numpy as np
from numpy.typing import ArrayLike

from ..bounds.array_types import Booleans, Floats, Integers

_RANK_MARGIN = 2.0**-50  # In doubles 0.07 × 100 exceeds 7, but the rank that is meant is 7.


def compute_quantile_limits(
    times: Integers | Floats, censored: Booleans, probabilities: ArrayLike, axis: int = 0
) -> tuple[Floats, Floats]:
    """Return the least and the greatest sample quantile that the runs on `axis` allow.

    A censored run could have stopped at any time after its entry in `times`. A quantile is the order
    statistic of rank ⌈probability × runs⌉, and the axes of `probabilities` replace `axis`.
    """
    ranks = np.ceil(np.multiply(probabilities, times.shape[axis] * (1 - _RANK_MARGIN))).astype(int)
    low, high = (
        np.sort(values, axis).take(np.maximum(ranks - 1, 0), axis)
        for values in (times.astype(float), np.where(censored, np.inf, times))
    )
    return low, high
