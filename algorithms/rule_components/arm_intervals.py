"""Confidence intervals {q: N·d(μ̂, q) ≤ b} of single arms, for LUCB, racing and their stop.

The argument `threshold` is b, and `partition.threshold` is the query's. A member's critical bound is its
pessimistic one, and a non-member's is its optimistic one.
"""

import math
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.jit.decorators import register_function, register_subroutine
from ...bounds.validation import validate_choice
from ..components.log_weights import NO_INDEX
from ..history import FreeHistory
from ..profile_setting import ProfileSetting
from ..setting import Setting
from .partition import Partition

THRESHOLD_FORMULAS = {
    None: "r·(ln(2K/(δ ln r)) + 1.5 ln(2 + ln t)) with r = 1 + 1/(4 + ln(K/δ))",
    "heuristic": "ln((1 + ln t)/δ)",
}
# A rule multiplies its threshold by this factor when its intervals separate but a stricter stop continues.
THRESHOLD_GROWTH = 1.1
_INVERSION_MARGIN = 1e-4  # relative; a bound on bounded rewards has an error of about 1e-6 in its divergence


@part
class IntervalThreshold(NamedTuple):
    """b = constants[delta_index] + coefficients[delta_index]·ln(offset + ln t)."""

    constants: Floats
    coefficients: Floats
    offset: float

    def compute_time_factor(self, t: int) -> float:
        return np.log(self.offset + np.log(t))

    def evaluate(self, delta_index: int, time_factor: float) -> float:
        return self.constants[delta_index] + self.coefficients[delta_index] * time_factor


def validate_threshold_name(name: object) -> None:
    validate_choice("threshold", name, THRESHOLD_FORMULAS)


def create_interval_threshold(name: str | None, setting: Setting) -> IntervalThreshold:
    """Return the named threshold. Under the default, one given bound ever fails with probability ≤ δ/K.

    Proof, for any one-parameter exponential family. Let x = ln(K/δ) and 1 < r ≤ e, and divide an arm's pull
    counts n into the ranges r^k ≤ n < r^(k+1), for k ≥ 0. Let b_k be the threshold at t = r^k, which is at
    most the one in use, since t ≥ n. A bound fails at n if n·d(μ̂, μ) > b_k with μ̂ on one given side of μ.
    Then μ̂ is beyond the mean z on that side with d(z, μ) = b_k/r^(k+1), so the likelihood ratio of z against
    μ exceeds exp(n·d(z, μ)) ≥ exp(b_k/r). By Ville's inequality, that has probability at most
    exp(−b_k/r) = e^−x·(ln r/2)·(2 + k ln r)^−1.5. The sum over k is at most e^−x·∫ ½u^−1.5 du over
    u ≥ 2 − ln r ≥ 1, which is at most e^−x. If no such z exists, the bound cannot fail in that range.

    With unknown variances or bounded rewards, the threshold is x, and it applies to the log of the arm's
    mixture martingale. `history.compute_max_log_ratio` converts it, and Ville's inequality applies directly.
    """
    log_inverse_deltas = np.array(setting.log_inverse_deltas)
    if name == "heuristic":
        setting.check_one_parameter("the heuristic threshold of confidence intervals")
        return IntervalThreshold(log_inverse_deltas, np.ones(len(log_inverse_deltas)), offset=1.0)
    exponents = log_inverse_deltas + math.log(setting.n_arms)
    if isinstance(setting, ProfileSetting):
        return IntervalThreshold(exponents * (1 + _INVERSION_MARGIN), np.zeros(len(exponents)), offset=2.0)
    excesses = 1 / (4 + exponents)  # r − 1, which nearly minimizes b
    constants = (1 + excesses) * (exponents + np.log(2 / np.log1p(excesses)))
    return IntervalThreshold(constants, 1.5 * (1 + excesses), offset=2.0)


@register_function
def is_in_interval(history: FreeHistory, arm: int, value: float, threshold: float) -> bool:
    family = history.family
    max_log_ratio = history.compute_max_log_ratio(arm, threshold)
    return (
        family.min_mean <= value <= family.max_mean
        and history.counts[arm] * family.divergence(arm, history.means[arm], value) <= max_log_ratio
    )


@register_function
def compute_bound(history: FreeHistory, arm: int, direction: int, threshold: float) -> float:
    radius = history.compute_max_log_ratio(arm, threshold) / history.counts[arm]
    return history.family.compute_confidence_bound(arm, history.means[arm], radius, direction, np.nan)


@register_function
def are_separated(
    history: FreeHistory, partition: Partition, member: int, non_member: int, threshold: float
) -> bool:
    """Return whether the non-member's critical bound is at most ε better than the member's."""
    sign, margin = partition.sign, partition.sign * partition.epsilon
    # `value` is where intervals of widths ∝ 1/√N would meet. If both intervals contain it, or neither does,
    # the result is known without computing a confidence bound.
    gap = history.means[member] - history.means[non_member] + margin
    value = history.means[member] - gap / (1 + np.sqrt(history.counts[member] / history.counts[non_member]))
    is_in_member_interval = is_in_interval(history, member, value, threshold)
    if is_in_member_interval == is_in_interval(history, non_member, value + margin, threshold):
        return not is_in_member_interval
    member_bound = compute_bound(history, member, -sign, threshold)
    return sign * (compute_bound(history, non_member, sign, threshold) - member_bound) <= partition.epsilon


class CriticalArms(NamedTuple):
    """The member and the non-member whose critical bounds are furthest toward the other side, or NO_INDEX.

    An arm is open while its bound prevents the stop.
    """

    member: int
    non_member: int
    is_member_open: bool
    is_non_member_open: bool


@register_subroutine
def find_critical_arms(history: FreeHistory, partition: Partition, threshold: float) -> CriticalArms:
    sign, member_count = partition.sign, partition.member_count
    member, low = _find_extreme_bound(history, partition, 0, member_count, -sign, threshold)
    non_member, high = _find_extreme_bound(
        history, partition, member_count, len(partition.order), sign, threshold
    )
    if partition.is_ranking:
        is_open = not sign * (high - low) <= partition.epsilon
        return CriticalArms(member, non_member, is_open, is_open)
    return CriticalArms(member, non_member, not low > partition.threshold, not high < partition.threshold)


@register_function
def _find_extreme_bound(
    history: FreeHistory, partition: Partition, start: int, end: int, direction: int, threshold: float
) -> tuple[int, float]:
    """Return the arm in order[start:end] whose bound is furthest in `direction`, and that bound."""
    extreme_arm, extreme_bound = NO_INDEX, -direction * np.inf
    for position in range(start, end):
        arm = partition.order[position]
        # This test costs one divergence, and skips the slower `compute_bound` for most arms.
        if direction * history.means[arm] > direction * extreme_bound or is_in_interval(
            history, arm, extreme_bound, threshold
        ):
            bound = compute_bound(history, arm, direction, threshold)
            if direction * bound > direction * extreme_bound:
                extreme_arm, extreme_bound = arm, bound
    return extreme_arm, extreme_bound
