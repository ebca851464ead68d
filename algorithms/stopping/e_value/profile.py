"""The comparisons of one or two arms with unknown variances, or with bounded rewards.

Each arm has a statistic that increases with the distance from its sample mean to a null mean, and whose
exponential at the true mean is at most a non-negative martingale of mean 1. If a piece contains the true
means, the least sum of its arms' statistics over the piece is at most their sum at the truth.
docs/reward-families.md states both proofs.
"""

from typing import NamedTuple

import numpy as np

from ....bounds.families.bounded_kernel import BoundedKernel
from ....bounds.families.unknown_variance import (
    PRIOR_PRECISION,
    UnknownVarianceKernel,
    compute_score_divergence,
)
from ....bounds.jit import part
from ....bounds.jit.decorators import register_function, register_subroutine
from ....bounds.solvers.workspace import SparsePoints
from ...history import ProfileHistory

_SEARCH_TOLERANCE = 1e-4  # The search for a pair's minimum returns a value at most this much below it.
_MAX_INTERVAL_COUNT = 5000  # A search over any finite `gap` tests far fewer intervals.
_ROUNDING_FACTOR = 1 - 1e-9  # covers the relative error of a statistic


@register_function
def _get_shift(history: ProfileHistory, point: SparsePoints, move: int) -> float:
    return (point.anchors[move] - history.means[point.arms[move]]) + point.shifts[move]


@part
class BoundedComparison(NamedTuple):
    """An arm's statistic is N·d(μ̂, x) − ln(2√(N + 1)), which a universal portfolio's log wealth exceeds."""

    is_pair: bool

    def compute_cap(self, log_ratio: float) -> float:
        return log_ratio

    def bound_piece(self, history: ProfileHistory, point: SparsePoints, cutoff: float) -> float:
        family: BoundedKernel = history.family
        if self.is_pair:
            upper = int(point.arms[0])
            lower = int(point.arms[1])
            gap = point.shifts[1] - point.shifts[0]
            cost = family.compute_transportation_cost(upper, lower, history.means, history.counts, gap)[0]
            regret = family.compute_regret(upper) + family.compute_regret(lower)
            return cost * _ROUNDING_FACTOR - regret
        best = -np.inf
        for move in range(point.move_count[0]):
            arm = int(point.arms[move])
            cost = history.counts[arm] * point.compute_divergence(history.family, history.means, move)
            best = max(best, cost * _ROUNDING_FACTOR - family.compute_regret(arm))
        return best


class StudentArm(NamedTuple):
    pull_count: float  # 0 if the arm has no estimate of its variance, which makes its statistic 0
    sigma: float


@register_function
def _create_student_arm(family: UnknownVarianceKernel, arm: int) -> StudentArm:
    return StudentArm(family.counts[arm] if family.has_variance_estimate(arm) else 0.0, family.sigmas[arm])


@register_subroutine
def compute_student_statistic(arm: StudentArm, shift: float) -> float:
    """Return the log of the mixture likelihood ratio of the t-test (Wang and Ramdas, 2023).

    It is an increasing and concave function of shift².
    """
    shrinkage = PRIOR_PRECISION / (arm.pull_count + PRIOR_PRECISION)
    score = shift / arm.sigma
    difference = compute_score_divergence(score) - compute_score_divergence(score * np.sqrt(shrinkage))
    return arm.pull_count * difference * _ROUNDING_FACTOR + 0.5 * np.log(shrinkage)


@register_subroutine
def bound_student_pair(
    upper: StudentArm, lower: StudentArm, gap: float, guess: float, cutoff: float
) -> float:
    """Return a lower bound on the least sum of two statistics whose shifts sum to `gap`.

    The sum may have two local minima, so intervals of the upper arm's shift are excluded one after another.
    On each, the chords in shift² lie below both statistics, and their sum is a quadratic. If the minimum is
    at most `cutoff`, the result may be −∞.
    """
    best = compute_student_statistic(upper, guess) + compute_student_statistic(lower, gap - guess)
    start = 0.0  # as a fraction of `gap`
    width = 0.5
    for _ in range(_MAX_INTERVAL_COUNT):
        if not best > cutoff:
            break
        if start == 1:
            return best - _SEARCH_TOLERANCE
        end = min(max(start + width, np.nextafter(start, 2.0)), 1.0)
        upper_minimum = compute_student_statistic(upper, start * gap)
        lower_minimum = compute_student_statistic(lower, (1 - end) * gap)
        upper_rise = compute_student_statistic(upper, end * gap) - upper_minimum
        lower_rise = compute_student_statistic(lower, (1 - start) * gap) - lower_minimum
        best = min(best, upper_minimum + lower_minimum + min(upper_rise, lower_rise))
        # At start + u·(end − start), a chord has risen by the fraction u·(1 − k + k·u) of its rise.
        upper_curvature = (end - start) / (end + start)
        lower_curvature = (end - start) / ((1 - start) + (1 - end))
        quadratic = upper_rise * upper_curvature + lower_rise * lower_curvature
        linear = upper_rise * (1 - upper_curvature) - lower_rise * (1 + lower_curvature)
        position = min(max(-0.5 * linear / quadratic, 0.0), 1.0) if quadratic > 0 else 0.0
        bound = upper_minimum + lower_minimum + lower_rise + position * (linear + position * quadratic)
        if bound >= best - _SEARCH_TOLERANCE:
            start = end
            width *= 2
        elif end == np.nextafter(start, 2.0):
            best = bound
        else:
            width = 0.5 * (end - start)
    return -np.inf


@register_function
def _calibrate_sum(total: float) -> float:
    """Return −ln of the probability that two independent Exp(1) variables exceed `total` in sum."""
    return total - np.log1p(total) if total > 0 else 0.0


@part
class StudentComparison(NamedTuple):
    """The arms' rewards are independent sequences, so the suprema of their statistics are independent."""

    is_pair: bool

    def compute_cap(self, log_ratio: float) -> float:
        return log_ratio

    def bound_piece(self, history: ProfileHistory, point: SparsePoints, cutoff: float) -> float:
        family: UnknownVarianceKernel = history.family
        if self.is_pair:
            upper = _create_student_arm(family, point.arms[0])
            lower = _create_student_arm(family, point.arms[1])
            gap = point.shifts[1] - point.shifts[0]
            # A sum whose calibration exceeds `cutoff` exceeds this value.
            min_total = cutoff + np.log1p(cutoff + np.log1p(cutoff))
            return _calibrate_sum(bound_student_pair(upper, lower, gap, -point.shifts[0], min_total))
        best = -np.inf
        for move in range(point.move_count[0]):
            arm = _create_student_arm(family, point.arms[move])
            best = max(best, compute_student_statistic(arm, _get_shift(history, point, move)))
        return best
