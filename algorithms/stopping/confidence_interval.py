"""The stop of LUCB and racing: the arms' confidence intervals no longer overlap."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill
from ..components.log_weights import NO_INDEX
from ..history import FreeHistory
from ..profile_setting import ProfileSetting
from ..rule_components.arm_intervals import (
    THRESHOLD_FORMULAS,
    IntervalThreshold,
    are_separated,
    create_interval_threshold,
    find_critical_arms,
    is_in_interval,
    validate_threshold_name,
)
from ..rule_components.partition import Partition, create_partition
from ..setting import Setting
from .base import Stop

_LOG_STATISTIC_RANGE = (-30.0, 700.0)  # A smaller statistic is reported as 0, and exp overflows above.
_BISECTION_COUNT = 40  # leaves a relative error of 1e-9


@part
class ConfidenceIntervalStopKernel(NamedTuple):
    threshold: IntervalThreshold
    partition: Partition
    cached_time_factor: Floats  # of an earlier step, so it gives intervals that are no wider
    open_arms: Integers  # the member and the non-member that last prevented the stop, or one arm twice

    def start(self, history: FreeHistory) -> None:
        fill(self.open_arms, NO_INDEX)

    def is_still_open(self, history: FreeHistory, threshold: float) -> bool:
        member, non_member = int(self.open_arms[0]), int(self.open_arms[1])
        if member == NO_INDEX:
            return False
        if not self.partition.is_ranking:
            return is_in_interval(history, member, self.partition.threshold, threshold)
        return (
            self.partition.is_member[member]
            and not self.partition.is_member[non_member]
            and not are_separated(history, self.partition, member, non_member, threshold)
        )

    def should_stop(self, history: FreeHistory, delta_index: int, answer: Integers) -> bool:
        self.partition.update(history.means)
        if self.is_still_open(history, self.threshold.evaluate(delta_index, self.cached_time_factor[0])):
            return False
        self.cached_time_factor[0] = self.threshold.compute_time_factor(history.t)
        threshold = self.threshold.evaluate(delta_index, self.cached_time_factor[0])
        arms = find_critical_arms(history, self.partition, threshold)
        self.open_arms[0] = arms.member if arms.is_member_open else arms.non_member
        self.open_arms[1] = arms.non_member
        self.partition.encode(answer)
        if arms.is_member_open or arms.is_non_member_open:
            return False
        fill(self.open_arms, NO_INDEX)
        return True

    def compute_statistic(self, history: FreeHistory) -> float:
        """Return the largest threshold at which the intervals are separated."""
        self.partition.update(history.means)
        low, high = _LOG_STATISTIC_RANGE
        statistic = 0.0
        for _ in range(_BISECTION_COUNT):
            middle = 0.5 * (low + high)
            arms = find_critical_arms(history, self.partition, np.exp(middle))
            if arms.is_member_open or arms.is_non_member_open:
                high = middle
            else:
                low = middle
                statistic = np.exp(middle)
        return statistic


@dataclass(frozen=True)
class ConfidenceIntervalStop(Stop):
    """Stop when the empirical answer is correct for all means within the arms' confidence intervals.

    An arm's interval is {q: N·d(μ̂, q) ≤ b}. For `BestArm` and `TopM`, the largest upper bound outside the
    answer must exceed the least lower bound inside it by at most ε. For `Thresholding`, no interval may
    contain the query's threshold. It needs free means.

    Parameters
    ----------
    threshold : {None, "heuristic"}
        By default b = r·(ln(2K/(δ ln r)) + 1.5 ln(2 + ln t)) with r = 1 + 1/(4 + ln(K/δ)), which is proven
        for every built-in one-parameter family and any sampling rule. "heuristic" is b = ln((1 + ln t)/δ),
        which published experiments use, and which is not proven. With unknown variances or bounded rewards,
        an interval holds the means at which the arm's mixture martingale is at most K/δ, which is proven.

    Notes
    -----
    Fix a true top set. A wrong answer includes an arm outside it and omits an arm inside it that is more
    than ε better, so the first arm's pessimistic bound or the second arm's optimistic bound has failed. For
    `Thresholding`, too, only one bound of each arm can cause an error. Each of these K bounds fails with
    probability at most δ/K.
    """

    threshold: str | None = None

    name = "confidence-interval"

    def __post_init__(self) -> None:
        validate_threshold_name(self.threshold)

    def kernel(self, setting: Setting) -> ConfidenceIntervalStopKernel:
        return ConfidenceIntervalStopKernel(
            threshold=create_interval_threshold(self.threshold, setting),
            partition=create_partition(setting, self),
            cached_time_factor=np.zeros(1),
            open_arms=np.full(2, NO_INDEX),
        )

    def describe(self, setting: Setting) -> str:
        if isinstance(setting, ProfileSetting):
            return "confidence intervals from each arm's mixture martingale, level K/δ"
        return f"confidence intervals, threshold {THRESHOLD_FORMULAS[self.threshold]}"

    def is_proven(self, setting: Setting) -> bool:
        # A query's subclass, which may change what is correct, has no comparisons.
        return self.threshold is None and setting.query.get_comparisons(setting.n_arms) is not None
