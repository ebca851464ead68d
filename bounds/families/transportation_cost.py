"""The transportation cost from a challenger to the leader, where the variance depends on the mean."""

from ..array_types import Floats
from ..jit.decorators import register_function
from .one_parameter import OneParameterKernel

# A shift is scaled by this factor to stay inside the range of means, at whose ends d is infinite.
INTERIOR_FACTOR = 1 - 2.0**-48
_ZERO_MARGIN_TOLERANCE = 1e-14  # exceeds the upward rounding of a gap with ε = 0
_STEP_TOLERANCE = 1e-15  # a few ulp
_MAX_ITERATIONS = 100


@register_function
def compute_max_shifts(
    family: OneParameterKernel, leader_mean: float, challenger_mean: float
) -> tuple[float, float]:
    """Return how far the leader's mean can decrease, and how far the challenger's can increase."""
    return (
        (leader_mean - family.min_mean) * INTERIOR_FACTOR,
        (family.max_mean - challenger_mean) * INTERIOR_FACTOR,
    )


@register_function
def _compute_remaining_gap(gap: float, free_shift: float) -> float:
    """Return what remains of `gap`, which was rounded up, once an arm of weight 0 has moved."""
    return gap - free_shift if gap * INTERIOR_FACTOR > free_shift else 0.0


@register_function
def solve_transportation_cost(
    self: OneParameterKernel, leader: int, challenger: int, means: Floats, weights: Floats, gap: float
) -> tuple[float, float]:
    """`compute_transportation_cost` for any kernel, by Newton's method on a polynomial slope."""
    leader_mean, challenger_mean = means[leader], means[challenger]
    leader_weight, challenger_weight = weights[leader], weights[challenger]
    max_decrease, max_increase = compute_max_shifts(self, leader_mean, challenger_mean)
    epsilon = gap - (leader_mean - challenger_mean)
    # `gap` was rounded up, which is costly if ε nearly spans the range. The cost uses shorter shifts.
    rounding = min(gap, epsilon) * (1 - INTERIOR_FACTOR)
    if challenger_weight == 0:
        decrease = _compute_remaining_gap(gap - rounding, self.max_mean - challenger_mean)
        cost = 0.0
        if leader_weight > 0:
            cost = leader_weight * self.compute_shifted_divergence(leader, leader_mean, -decrease)
        return cost, (gap - max_increase if decrease > 0 else 0.0)
    if leader_weight == 0:
        increase = _compute_remaining_gap(gap - rounding, leader_mean - self.min_mean)
        cost = challenger_weight * self.compute_shifted_divergence(challenger, challenger_mean, increase)
        return cost, min(gap, leader_mean - self.min_mean)

    low, high = max(0.0, gap - max_increase), min(gap, max_decrease)
    decrease = min(max(gap * challenger_weight / (leader_weight + challenger_weight), low), high)
    # With ε = 0 the arms meet at one mean, where their variances are equal, so the weighted mean is exact.
    if abs(epsilon) > _ZERO_MARGIN_TOLERANCE * gap:
        for _ in range(_MAX_ITERATIONS):
            increase = min(gap - decrease, max_increase)
            leader_variance = self.compute_variance(leader, leader_mean, -decrease)
            challenger_variance = self.compute_variance(challenger, challenger_mean, increase)
            slope = (
                leader_weight * decrease * challenger_variance
                - challenger_weight * increase * leader_variance
            )
            if slope > 0:
                high = decrease
            else:
                low = decrease
            step = slope / (
                leader_weight
                * (challenger_variance - decrease * self.compute_variance_slope(challenger_mean + increase))
                + challenger_weight
                * (leader_variance + increase * self.compute_variance_slope(leader_mean - decrease))
            )
            if abs(step) <= _STEP_TOLERANCE * decrease or high - low <= _STEP_TOLERANCE * high:
                break
            decrease = decrease - step if low < decrease - step < high else 0.5 * (low + high)
    increase = min(max(gap - decrease - rounding, 0.0), max_increase)
    leader_divergence = self.compute_shifted_divergence(leader, leader_mean, -decrease * INTERIOR_FACTOR)
    challenger_divergence = self.compute_shifted_divergence(challenger, challenger_mean, increase)
    return leader_weight * leader_divergence + challenger_weight * challenger_divergence, decrease
