"""Sampling rules that make stopping rules err. They share one kernel, so a search compiles one loop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...algorithms import Rule
from ...algorithms.history import History
from ...algorithms.setting import Setting
from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmax, argmin
from ...bounds.validation import validate_choice

POLICIES = ("round-robin", "first-arm", "last-arm", "leader", "least-deviant")
_ROUND_ROBIN, _FIRST_ARM, _LAST_ARM, _LEADER, _LEAST_DEVIANT = range(len(POLICIES))
_MAX_COUNT_RATIO = 16


@part
class AdversarialKernel(NamedTuple):
    policy: int
    true_means: Floats

    def choose(self, history: History, rng: Generator) -> int:
        counts = history.counts
        if self.policy == _ROUND_ROBIN:
            return history.t % len(counts)
        preferred_arm = self.find_preferred_arm(history)
        least_pulled_arm = argmin(counts)
        exceeds_count_ratio = counts[preferred_arm] >= _MAX_COUNT_RATIO * counts[least_pulled_arm]
        return least_pulled_arm if exceeds_count_ratio else preferred_arm

    def find_preferred_arm(self, history: History) -> int:
        if self.policy == _LEADER:
            return argmax(history.means)
        if self.policy != _LEAST_DEVIANT:
            return 0 if self.policy == _FIRST_ARM else len(history.counts) - 1
        best_arm, min_deviation = 0, np.inf
        for arm in range(len(history.counts)):
            deviation = history.counts[arm] * (history.means[arm] - self.true_means[arm]) ** 2
            if deviation < min_deviation:
                best_arm, min_deviation = arm, deviation
        return best_arm


@dataclass(frozen=True)
class AdversarialRule(Rule):
    """A sampling rule with which `assert_valid_stop` tests a stop. A valid stop allows any sampling rule.

    Parameters
    ----------
    policy : {"round-robin", "first-arm", "last-arm", "leader", "least-deviant"}
        All but the first prefer one arm, until it has 16 times the pulls of another. The leader has the
        largest sample mean. The least deviant arm minimizes N·(μ̂ − μ)², so that misleading estimates persist.
    """

    policy: str = "round-robin"

    def __post_init__(self) -> None:
        validate_choice("policy", self.policy, POLICIES)

    def kernel(self, setting: Setting) -> AdversarialKernel:
        if setting.truth is None:
            raise ValueError("AdversarialRule must be told the truth: pass a Bandit or model.instance(state)")
        return AdversarialKernel(policy=POLICIES.index(self.policy), true_means=np.array(setting.truth.means))
