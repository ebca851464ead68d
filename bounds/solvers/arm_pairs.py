"""The piece of an alternative in which a challenger's mean exceeds the leader's by ε."""

from ..array_types import Floats
from ..families.one_parameter import OneParameterKernel
from ..families.transportation_cost import compute_max_shifts
from ..jit.decorators import register_function
from ..validation import MACHINE_EPSILON
from .workspace import SparsePoints

ULP = MACHINE_EPSILON  # at 1
_MAX_RELATIVE_ALLOWANCE = 1e-3  # With huge means, one rounding could otherwise absorb all of ε.


@register_function
def compute_gap(leader_mean: float, challenger_mean: float, epsilon: float) -> float:
    """Return leader_mean + ε − challenger_mean, rounded up, or 0 if it is within one rounding of 0."""
    difference = leader_mean - challenger_mean
    if epsilon == 0:
        return difference * (1 + 4 * ULP)
    rounded = difference - leader_mean  # Knuth's two-sum recovers the rounding error of the difference.
    gap = (difference + epsilon) + ((leader_mean - (difference - rounded)) - (challenger_mean + rounded))
    allowance = ULP * (abs(leader_mean) + abs(challenger_mean) + epsilon)
    if abs(gap) <= min(allowance, _MAX_RELATIVE_ALLOWANCE * epsilon):
        return 0.0
    return gap * (1 + 4 * ULP)


@register_function
def compute_pair_cost(
    family: OneParameterKernel, means: Floats, weights: Floats, leader: int, challenger: int, epsilon: float
) -> tuple[float, float]:
    """Return the transportation cost of the pair, and the leader's downward shift at the closest point."""
    gap = compute_gap(means[leader], means[challenger], epsilon)
    if gap > 0:
        return family.compute_transportation_cost(leader, challenger, means, weights, gap)
    return 0.0, 0.0


@register_function
def move_pair(
    family: OneParameterKernel,
    means: Floats,
    leader: int,
    challenger: int,
    gap: float,
    leader_shift: float,
    points: SparsePoints,
) -> None:
    """Close `gap` in the latest point: lower the leader by `leader_shift`, and raise the challenger."""
    max_challenger_shift = compute_max_shifts(family, means[leader], means[challenger])[1]
    points.move_mean(leader, means[leader], -leader_shift)
    points.move_mean(challenger, means[challenger], min(gap - leader_shift, max_challenger_shift))


@register_function
def move_to_closest_pair(
    family: OneParameterKernel,
    means: Floats,
    weights: Floats,
    leader: int,
    challenger: int,
    epsilon: float,
    points: SparsePoints,
) -> None:
    """Move the latest point to the pair's closest alternative under `weights`."""
    gap = max(compute_gap(means[leader], means[challenger], epsilon), 0.0)
    leader_shift = compute_pair_cost(family, means, weights, leader, challenger, epsilon)[1]
    move_pair(family, means, leader, challenger, gap, leader_shift, points)
