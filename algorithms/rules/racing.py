"""KL-Racing (Kaufmann and Kalyanakrishnan, 2013)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill
from ...bounds.jit.decorators import register_function
from ..components.log_weights import NO_INDEX
from ..history import FreeHistory
from ..rule_components.arm_intervals import (
    THRESHOLD_GROWTH,
    IntervalThreshold,
    are_separated,
    create_interval_threshold,
    is_in_interval,
)
from ..rule_components.partition import Partition, create_partition
from ..setting import Setting
from .interval_rule import IntervalRule


@part
class RacingKernel(NamedTuple):
    threshold: IntervalThreshold
    partition: Partition
    threshold_scale: Floats  # above 1 after a restart
    is_active: Booleans
    scores: Floats  # an active arm's sample mean, and ±∞ for a removed arm, which fixes its membership
    last_arm: Integers

    def start(self, history: FreeHistory) -> None:
        self.threshold_scale[0] = 1.0
        fill(self.is_active, True)
        self.last_arm[0] = len(self.is_active) - 1  # The initial pulls are the first round.

    def choose(self, history: FreeHistory, rng: Generator) -> int:
        arm = _find_next_active_arm(self.is_active, self.last_arm[0] + 1)
        if arm == NO_INDEX:
            if self.end_round(history):
                self.threshold_scale[0] *= THRESHOLD_GROWTH
                fill(self.is_active, True)
            arm = _find_next_active_arm(self.is_active, 0)
        self.last_arm[0] = arm
        return arm

    def end_round(self, history: FreeHistory) -> bool:
        """Remove arms, and return whether the race is decided."""
        for arm in range(len(self.scores)):
            if self.is_active[arm]:
                self.scores[arm] = history.means[arm]
        self.partition.update(self.scores)
        self.partition.encode(history.tracked)
        threshold = self.threshold.evaluate(0, self.threshold.compute_time_factor(history.t))
        threshold *= self.threshold_scale[0]
        if not self.partition.is_ranking:
            for arm in range(len(self.scores)):
                if self.is_active[arm] and not is_in_interval(
                    history, arm, self.partition.threshold, threshold
                ):
                    self.remove_arm(arm)
            return _find_next_active_arm(self.is_active, 0) == NO_INDEX
        # The first race removes at most one arm in each round, as published.
        for _ in range(1 if self.threshold_scale[0] == 1 else len(self.scores)):
            arm = self.find_removable_arm(history, threshold)
            if arm == NO_INDEX:
                break
            self.remove_arm(arm)
            if self.find_best_member() == NO_INDEX or self.find_worst_non_member() == NO_INDEX:
                return True
        return False

    def remove_arm(self, arm: int) -> None:
        self.is_active[arm] = False
        self.scores[arm] = self.partition.sign * (np.inf if self.partition.is_member[arm] else -np.inf)

    def find_best_member(self) -> int:
        return self.find_extreme_active_arm(0, self.partition.m, self.partition.sign)

    def find_worst_non_member(self) -> int:
        return self.find_extreme_active_arm(self.partition.m, len(self.scores), -self.partition.sign)

    def find_extreme_active_arm(self, start: int, end: int, direction: int) -> int:
        extreme_arm, max_score = NO_INDEX, -np.inf
        for position in range(start, end):
            arm = self.partition.order[position]
            if self.is_active[arm] and direction * self.scores[arm] > max_score:
                extreme_arm, max_score = arm, direction * self.scores[arm]
        return extreme_arm

    def find_removable_arm(self, history: FreeHistory, threshold: float) -> int:
        """Return the worst active arm, or else the best, if it is separated from the other side."""
        worst_arm = self.find_worst_non_member()
        if worst_arm == NO_INDEX or self.is_separated(history, worst_arm, threshold):
            return worst_arm
        if self.partition.m > 1:  # A single member is not separated from all if it overlaps the worst arm.
            best_arm = self.find_best_member()
            if self.is_separated(history, best_arm, threshold):
                return best_arm
        return NO_INDEX

    def is_separated(self, history: FreeHistory, arm: int, threshold: float) -> bool:
        """Return whether the interval of `arm` is separated from every active one on the other side."""
        partition = self.partition
        is_member = partition.is_member[arm]
        for position in range(
            partition.m if is_member else 0, len(self.scores) if is_member else partition.m
        ):
            other = partition.order[position]
            member, non_member = (arm, other) if is_member else (other, arm)
            if self.is_active[other] and not are_separated(history, partition, member, non_member, threshold):
                return False
        return True


@register_function
def _find_next_active_arm(is_active: Booleans, start: int) -> int:
    for arm in range(start, len(is_active)):
        if is_active[arm]:
            return arm
    return NO_INDEX


class Racing(IntervalRule):
    """Pull every active arm once in each round, and remove an arm when its confidence interval decides it.

    After a round, the worst active arm is rejected if its upper bound is at most ε above the lower bound of
    each active arm in the empirical answer. Otherwise the best active arm is accepted by the symmetric
    test. For `Thresholding`, every arm whose interval excludes the query's threshold is removed. The rule
    serves `BestArm`, `TopM` and `Thresholding`, and ignores latent states.

    The default stop is `ConfidenceIntervalStop()`. If the race is decided and the stop has not ended the run,
    the race restarts with all arms, all rewards so far, and a threshold that is 10% higher.

    Parameters
    ----------
    threshold : {None, "heuristic"}
        The threshold b of its intervals, as in `ConfidenceIntervalStop`. It does not change the stop.
    """

    name = "racing"

    def kernel(self, setting: Setting) -> RacingKernel:
        return RacingKernel(
            threshold=create_interval_threshold(self.threshold, setting),
            partition=create_partition(setting, self),
            threshold_scale=np.ones(1),
            is_active=np.ones(setting.n_arms, bool),
            scores=np.zeros(setting.n_arms),
            last_arm=np.zeros(1, np.int64),
        )
