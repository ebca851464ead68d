"""The logarithm behind the Bernoulli, Poisson and exponential divergences, without its cancellation."""

import math

import numpy as np

from ..array_types import Floats
from ..jit.decorators import register_function

_SERIES_RADIUS = 0.17  # Ten terms of the series reach full precision up to this |w|.
_MAX_SAFE = 1e300  # Sums and ratios beyond this may overflow.


def compute_count_bernstein_constant(variances: Floats) -> Floats:
    """The Bernstein constant, if moving θ by t divides the variance v by at most e^t: d ≥ v(e^−t − 1 + t)."""
    return np.where(variances > 0, variances, np.inf) ** -0.5


@register_function
def compute_count_divergence(mean: float, other: float, shift: float) -> float:
    """mean·ln(mean/other) − mean + other, to full precision, where shift = other − mean."""
    if mean == 0:
        return other
    if other <= 0:
        return np.inf
    if abs(shift) < _SERIES_RADIUS * mean + _SERIES_RADIUS * other:
        w = 0.5 * shift / (0.5 * mean + 0.5 * other) if mean > _MAX_SAFE else shift / (mean + other)
        # ln(other/mean) = 2 artanh w, whose first term cancels exactly against the shift.
        s = w * w
        s2 = s * s
        s4 = s2 * s2
        head = (1 / 3 + s * (1 / 5)) + s2 * (1 / 7 + s * (1 / 9))
        tail = (1 / 11 + s * (1 / 13)) + s2 * (1 / 15 + s * (1 / 17)) + s4 * (1 / 19 + s * (1 / 21))
        return w * (shift - 2 * s * mean * (head + s4 * tail))
    ratio = other / mean  # Unlike numpy's, math's logarithm is the same in Python and in compiled code.
    if 1 / _MAX_SAFE < ratio < _MAX_SAFE:
        return shift - mean * math.log(ratio)
    return shift - mean * (math.log(other) - math.log(mean))
