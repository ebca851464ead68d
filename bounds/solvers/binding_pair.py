"""The fewest pulls of one arm that give a pair the cost 1, when the pulls of its partner are fixed.

If the partner's mean shifts by t and the arm's by gap − t, with divergences A and B, the arm needs
(1 − nA)/B pulls, where n is the partner's count. That is largest where A + BA′/B′ = 1/n, and the left side
increases with t.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats
from ..families.one_parameter import OneParameterKernel
from ..families.transportation_cost import compute_max_shifts
from ..jit.decorators import register_function
from .arm_pairs import ULP

_MAX_NEWTON_ITERATIONS = 40  # Rounding can stall Newton's method, so bisection follows.
_MAX_ITERATIONS = 120
_SHIFT_ERROR = 24 * ULP  # relative to the gap: a pair's certified cost uses shifts that are shorter by less


class BindingPair(NamedTuple):
    pull_count: float  # of the arm, which is infinite if no count suffices
    partner_shift: float  # t, as a distance
    arm_shift: float
    divergence_ratio: float  # A/B, or 0 if the partner's pulls suffice alone
    partner_divergence: float
    count_elasticity: float  # the derivative of ln(count) with respect to ln n
    ratio_elasticity: float  # that of ln(A/B)


@register_function
def solve_binding_pair(
    family: OneParameterKernel,
    means: Floats,
    arm: int,
    partner: int,
    partner_count: float,
    direction: int,
    gap: float,
    shift: float,
    tolerance: float,
) -> BindingPair:
    """The partner's mean moves in `direction`, 1 or −1. `shift` is a warm start for t, or 0."""
    mean, partner_mean = means[arm], means[partner]
    if direction < 0:
        max_partner_shift, max_arm_shift = compute_max_shifts(family, partner_mean, mean)
    else:
        max_arm_shift, max_partner_shift = compute_max_shifts(family, mean, partner_mean)
    min_shift = max(0.0, gap - max_arm_shift)
    max_shift = min(gap * (1 - ULP), max_partner_shift)
    target = 1 / partner_count
    if not min_shift < shift < max_shift or family.min_mean == -np.inf:
        variance = family.compute_variance(partner, partner_mean, 0.25 * direction * max_shift)
        shift = min(max(2 * variance * target / gap, min_shift), max_shift)  # exact for Gaussians
    low, high = -np.inf, np.inf
    iteration = 0
    while True:
        arm_shift = max_arm_shift if 0 < shift == min_shift else min(gap - shift, max_arm_shift)
        partner_divergence = family.compute_shifted_divergence(partner, partner_mean, direction * shift)
        divergence = family.compute_shifted_divergence(arm, mean, -direction * arm_shift)
        partner_precision = 1 / family.compute_variance(partner, partner_mean, direction * shift)
        precision = 1 / family.compute_variance(arm, mean, -direction * arm_shift)
        partner_slope, slope = shift * partner_precision, arm_shift * precision
        arm_term = divergence * (partner_slope / slope)
        # The three terms of the derivative of ln(A′/B′) with respect to t
        shift_term = gap / shift / arm_shift
        variance_term = family.compute_variance_slope(mean - direction * arm_shift) * precision
        partner_term = family.compute_variance_slope(partner_mean + direction * shift) * partner_precision
        derivative = 1 / (arm_term * (shift_term + direction * (variance_term - partner_term)))
        residual = target - partner_divergence - arm_term
        step = residual * derivative
        if residual > 0:
            low = shift
        else:
            high = shift
        iteration += 1
        if (
            abs(step) * (shift_term + abs(variance_term) + abs(partner_term)) <= tolerance
            or abs(step) <= 2 * ULP * shift
            or min(high, max_shift) <= max(low, min_shift) * (1 + ULP)
            or iteration == _MAX_ITERATIONS
        ):
            break
        is_interior = min_shift < shift < max_shift
        if (
            is_interior
            and max(low, min_shift) < shift + step < min(high, max_shift)
            and iteration < _MAX_NEWTON_ITERATIONS
        ):
            shift += step
        elif high == np.inf and is_interior:
            shift = max_shift
        elif low < min_shift and min_shift > 0 and is_interior:
            shift = min_shift
        else:
            shift = 0.5 * (max(low, min_shift) + min(high, max_shift))
    remaining_cost = 1 - partner_count * partner_divergence
    count = max(remaining_cost, 0.0) / divergence * (1 + _SHIFT_ERROR * gap * slope / divergence)
    is_slack = remaining_cost < 0 and high == min_shift
    if is_slack:  # The arm's mean is within rounding of the range's end. This small count keeps it there.
        count = partner_count * partner_slope / slope
    elif low == max_shift and gap <= max_partner_shift:
        count = np.inf
    return BindingPair(
        pull_count=count,
        partner_shift=shift,
        arm_shift=arm_shift,
        divergence_ratio=(0.0 if is_slack else partner_divergence) / divergence,
        partner_divergence=partner_divergence,
        count_elasticity=-partner_divergence / arm_term,
        ratio_elasticity=-target * derivative * (partner_slope / partner_divergence + slope / divergence),
    )
