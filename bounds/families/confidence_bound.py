"""The inverse of the divergence in its second argument, where the variance depends on the mean."""

import numpy as np

from ..jit.decorators import register_function, register_subroutine
from ..validation import MACHINE_EPSILON
from .one_parameter import OneParameterKernel

_MIN_DISTANCE = 1e-300  # from an end of the range at 0; a closer bound is rounded to that end
_MAX_HALLEY_STEP = 0.5  # relative to the scale on which the slope changes
_FINAL_STEP = 1e-5  # Halley's method cubes the relative error, so a step this short leaves a few ulp.
_MAX_ITERATIONS = 100


@register_function
def solve_confidence_bound(
    self: OneParameterKernel, arm: int, mean: float, radius: float, direction: int, guess: float
) -> float:
    """`compute_confidence_bound` for any kernel whose range of means has a lower end."""
    return _solve(self, int(arm), mean, radius, float(direction), guess)


@register_subroutine
def _solve(
    family: OneParameterKernel, arm: int, mean: float, radius: float, direction: float, guess: float
) -> float:
    end = family.max_mean if direction > 0 else family.min_mean
    if radius == 0 or mean == end:
        return mean
    if radius == np.inf:
        return end
    bound = guess
    if not _is_between(mean, bound, end, direction):
        # The first two terms of the series in √radius
        deviation = np.sqrt(2 * radius * family.compute_variance(arm, mean, 0.0))
        bound = mean + direction * deviation + 2 / 3 * radius * family.compute_variance_slope(mean)
        if not _is_between(mean, bound, end, direction):
            bound = 0.5 * (mean + _compute_limit(family, arm, mean, radius, direction))
    pole = end if end < np.inf else family.min_mean
    for _ in range(_MAX_ITERATIONS):
        shift = bound - mean
        if direction * shift <= 0:  # The bound is within one rounding of the mean.
            return mean
        variance = family.compute_variance(arm, bound, 0.0)
        relative_excess = (family.divergence(arm, mean, bound) - radius) / shift
        step = -relative_excess * variance
        curvature = step / shift + relative_excess * family.compute_variance_slope(bound)  # step·d″/d′
        scale = min(abs(shift), abs(bound - pole))
        if abs(curvature) < _MAX_HALLEY_STEP and abs(step) < _MAX_HALLEY_STEP * scale:
            bound += step / (1 + 0.5 * curvature)
            if abs(step) <= max(_FINAL_STEP * scale, MACHINE_EPSILON * bound):
                break
            continue
        # d is convex in ln|bound − pole|, so Newton's method in that coordinate converges from any start.
        limit = _compute_limit(family, arm, mean, radius, direction)
        if bound == limit and direction * step > 0:
            return limit if abs(step) <= MACHINE_EPSILON * bound < abs(end - bound) else end
        previous = bound
        distance = bound - pole
        if step / distance > -1:  # Each form avoids the cancellation of the other.
            bound += distance * np.expm1(step / distance)
        else:
            bound = pole + distance * np.exp(step / distance)
        if direction * bound <= direction * mean:  # only by rounding
            bound = mean + _FINAL_STEP * shift
        elif not direction * bound < direction * limit:
            bound = limit
        if bound == previous:
            break
    return bound


@register_function
def _is_between(mean: float, value: float, end: float, direction: float) -> bool:
    return direction * mean < direction * value < direction * end


@register_subroutine
def _compute_limit(
    family: OneParameterKernel, arm: int, mean: float, radius: float, direction: float
) -> float:
    """Return the family's outer bound, moved inside the range of means, at whose ends d is infinite."""
    low, high = family.compute_confidence_interval(arm, mean, radius)
    if direction > 0:
        return min(high, family.max_mean * (1 - 0.5 * MACHINE_EPSILON))
    return max(low, family.min_mean + _MIN_DISTANCE)
