"""LUCB (Kalyanakrishnan, Tewari, Auer and Stone, 2012), with the divergence's intervals as in KL-LUCB."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.validation import validate_integer
from ..components.log_weights import NO_INDEX
from ..history import FreeHistory
from ..rule_components.arm_intervals import (
    THRESHOLD_GROWTH,
    IntervalThreshold,
    create_interval_threshold,
    find_critical_arms,
)
from ..rule_components.partition import Partition, create_partition
from ..setting import Setting
from .interval_rule import IntervalRule


@part
class LUCBKernel(NamedTuple):
    pulls_both: bool
    threshold: IntervalThreshold
    partition: Partition
    threshold_scale: Floats
    queued_arm: Integers  # the second pull of the round, or NO_INDEX

    def start(self, history: FreeHistory) -> None:
        self.threshold_scale[0] = 1.0
        self.queued_arm[0] = NO_INDEX

    def choose(self, history: FreeHistory, rng: Generator) -> int:
        arm = self.queued_arm[0]
        if arm != NO_INDEX:
            self.queued_arm[0] = NO_INDEX
            return arm
        self.partition.update(history.means)
        self.partition.encode(history.tracked)
        threshold = self.threshold.evaluate(0, self.threshold.compute_time_factor(history.t))
        member, non_member, is_member_open, is_non_member_open = find_critical_arms(
            history, self.partition, self.threshold_scale[0] * threshold
        )
        if not (is_member_open or is_non_member_open):
            self.threshold_scale[0] *= THRESHOLD_GROWTH
        if non_member == NO_INDEX or (is_member_open and not is_non_member_open):
            return member
        if member == NO_INDEX or (is_non_member_open and not is_member_open):
            return non_member
        if self.pulls_both:
            self.queued_arm[0] = non_member
            return member
        return member if history.counts[member] <= history.counts[non_member] else non_member


@dataclass(frozen=True)
class LUCB(IntervalRule):
    """Pull the least lower confidence bound inside the empirical answer, and the largest upper one outside.

    The intervals are those of `ConfidenceIntervalStop`, which is the default stop, so this is KL-LUCB
    (Kaufmann and Kalyanakrishnan, 2013). It serves `BestArm`, `TopM` and `Thresholding`, and ignores latent
    states. For `Thresholding`, an arm whose interval excludes the query's threshold is skipped.

    If its intervals separate and the run continues under a stricter stop, it raises its threshold by 10%.
    Otherwise it would never return to an arm that the stop still needs.

    Parameters
    ----------
    threshold : {None, "heuristic"}
        The threshold b of its intervals, as in `ConfidenceIntervalStop`. It does not change the stop.
    pulls_per_round : {2, 1}
        Whether to pull both arms, or only the one with fewer pulls.
    """

    pulls_per_round: int = 2

    name = "lucb"

    def __post_init__(self) -> None:
        super().__post_init__()
        pull_count = validate_integer("pulls_per_round", self.pulls_per_round, 1, 2)
        object.__setattr__(self, "pulls_per_round", pull_count)

    def kernel(self, setting: Setting) -> LUCBKernel:
        return LUCBKernel(
            pulls_both=self.pulls_per_round == 2,
            threshold=create_interval_threshold(self.threshold, setting),
            partition=create_partition(setting, self),
            threshold_scale=np.ones(1),
            queued_arm=np.full(1, NO_INDEX),
        )
