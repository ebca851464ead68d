"""The profile divergence of bounded rewards, from its dual (Honda and Takemura, 2010).

Let D be a reward's deviation from the mean, in the direction in which the mean moves, and let R be the
distance from the mean to that end of the range. A shift s costs the maximum of E ln(1 + λ(s − D)) over
0 ≤ λ ≤ 1/(R − s). That cost is convex in s, and its slope is the maximizing multiplier λ.

At a pair's closest point, weight × λ has one value ν for both arms. For any ν and any feasible shifts,
Σ weight·E ln(1 + λ(s − D)) + ν(gap − Σ s) is a lower bound on the pair's cost. So an inexact solution can
only delay a stop.
"""

import math
from typing import NamedTuple

import numpy as np

from ..array_types import Floats
from ..jit.decorators import register_subroutine
from ..validation import MACHINE_EPSILON
from .count_divergence import compute_count_divergence

_MIN_ARGUMENT = 1e-13  # of a logarithm, far above its rounding error; the cost changes by about this fraction
_ROUNDING_STEP = 4 * MACHINE_EPSILON  # A smaller relative step is rounding error.
_MAX_ITERATIONS = 200


class MovingArm(NamedTuple):
    values: Floats  # ascending
    masses: Floats  # positive
    mass_scale: float  # the reciprocal of their sum
    mean: float
    variance: float  # only for the initial guess
    direction: float  # 1 or −1
    max_shift: float  # R
    weight: float  # positive, and infinite if the arm cannot move


@register_subroutine
def _solve_shift(arm: MovingArm, multiplier: float, guess: float, tolerance: float) -> tuple[float, float]:
    """Return the shift s at which the cost has the slope `multiplier`, and ds/dλ.

    The harmonic mean of 1 + λ(s − D) is concave in s, and equals 1 there unless the constraint on λ binds.
    """
    if multiplier == 0:
        return 0.0, 0.0
    extreme_index = len(arm.values) - 1 if arm.direction > 0 else 0
    inverse = 1 / multiplier
    pole = arm.direction * (arm.values[extreme_index] - arm.mean) - inverse
    constrained_shift = arm.max_shift - inverse
    # No argument is below its value's probability, since their reciprocals average to at most 1.
    min_shift = max(pole + max(arm.masses[extreme_index] * arm.mass_scale, _MIN_ARGUMENT) * inverse, 0.0)
    min_shift = min(max(min_shift, constrained_shift), arm.max_shift)
    shift = max(min(guess, arm.max_shift), min_shift)
    derivative = 0.0
    for _ in range(_MAX_ITERATIONS):
        first_moment = second_moment = square_sum = derivative = 0.0
        for i in range(len(arm.values)):
            difference = shift - arm.direction * (arm.values[i] - arm.mean)
            reciprocal = 1 / max(1 + multiplier * difference, _MIN_ARGUMENT)
            term = arm.masses[i] * reciprocal
            first_moment += term
            second_moment += term * reciprocal
            square_sum += term * difference * difference
            derivative += term * difference * difference * reciprocal
        step = (multiplier * square_sum * arm.mass_scale - shift) * first_moment / second_moment
        if shift == min_shift and step <= 0:
            return shift, inverse * inverse if shift > 0 else 0.0
        derivative /= second_moment
        is_converged = abs(step) <= max(tolerance * min(shift, shift - pole), _ROUNDING_STEP * shift)
        shift = max(shift + step, min_shift)
        if is_converged:
            break
    return shift, derivative


@register_subroutine
def _evaluate_objective(arm: MovingArm, multiplier: float, shift: float) -> float:
    """Return weight·E ln(1 + λ(s − D)). For a small λs, its linear term is summed exactly, by E D = 0."""
    if multiplier == 0:
        return 0.0
    is_small = multiplier * shift < 1
    total = 0.0
    for i in range(len(arm.values)):
        excess = max(multiplier * (shift - arm.direction * (arm.values[i] - arm.mean)), _MIN_ARGUMENT - 1)
        term = -compute_count_divergence(1.0, 1 + excess, excess) if is_small else math.log(1 + excess)
        total += arm.masses[i] * term
    return arm.weight * (total * arm.mass_scale + (multiplier * shift if is_small else 0.0))


@register_subroutine
def solve_pair_dual(
    first: MovingArm, second: MovingArm, gap: float, tolerance: float
) -> tuple[float, float, float]:
    """Return the least cost of shifts that sum to `gap`, the first arm's shift, and the slope ν.

    `gap` must be less than the sum of the arms' `max_shift`. The cost's relative error is about `tolerance`².
    """
    total_weight = first.weight + (second.weight if second.weight < np.inf else 0.0)
    low = 0.0
    high = total_weight / (first.max_shift + second.max_shift - gap)  # since each s ≥ R − 1/λ
    slope = gap / max(first.variance / first.weight + second.variance / second.weight, gap / high)
    shift = slope * first.variance / first.weight
    other_shift = slope * second.variance / second.weight
    correction = residual = 0.0
    for iteration in range(1, _MAX_ITERATIONS + 1):
        shift, derivative = _solve_shift(first, slope / first.weight, shift, tolerance)
        other_shift, other_derivative = _solve_shift(second, slope / second.weight, other_shift, tolerance)
        derivative /= first.weight
        other_derivative /= second.weight
        residual = gap - shift - other_shift
        if residual > 0:
            low = slope
        else:
            high = slope
        step = residual / (derivative + other_derivative) if derivative + other_derivative > 0 else np.inf
        correction = step * derivative if abs(step) < slope else 0.0
        if (
            abs(residual) <= _ROUNDING_STEP * gap
            or (abs(residual) <= tolerance * gap and abs(step) <= tolerance * slope)
            or high - low <= _ROUNDING_STEP * high
            or iteration == _MAX_ITERATIONS
        ):
            break
        if not low < slope + step < high:
            step = (np.sqrt(low) * np.sqrt(high) if low > 0 else 0.5 * high) - slope
        slope += step
        shift += step * derivative
        other_shift += step * other_derivative
    cost = _evaluate_objective(first, slope / first.weight, shift) + slope * residual
    cost += _evaluate_objective(second, slope / second.weight, other_shift)
    return max(cost, 0.0), shift + correction, slope
