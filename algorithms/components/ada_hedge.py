"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014): exponential weights that tune their own rate."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmin, copy_into, fill, is_equal

_INITIAL_GAP = 0.01  # as in the authors' code for DKM; it makes the first learning rate finite
_MAX_LEARNERS = 256
# An arm of weight 0 could move without limit in the closest alternative, so smaller weights are raised.
_MIN_LOG_WEIGHT = -20.0
_MIN_WEIGHT = float(np.exp(_MIN_LOG_WEIGHT))


@part
class AdaHedge(NamedTuple):
    """One learner over the arms for each recently used answer. Call `load_weights`, and then `update`."""

    answers: Integers  # [slot], encoded
    last_use: Floats  # [slot], the step, or −1 for an empty slot
    cumulative_gains: Floats  # [slot, arm], minus the slot's maximum
    gaps: Floats  # [slot], the cumulative mixability gap
    slot: Integers  # of the current learner
    normalizer: Floats  # of `weights`
    weights: Floats
    log_arm_count: float

    def reset(self) -> None:
        fill(self.last_use, -1)

    def find_slot(self, answer: Integers) -> int:
        """Return the slot of `answer`. If it has none, a new learner replaces the least recently used."""
        if self.last_use[self.slot[0]] >= 0 and is_equal(self.answers[self.slot[0]], answer):
            return self.slot[0]
        for slot in range(len(self.answers)):
            if self.last_use[slot] >= 0 and is_equal(self.answers[slot], answer):
                return slot
        slot = argmin(self.last_use)
        copy_into(self.answers[slot], answer)
        fill(self.cumulative_gains[slot], 0.0)
        self.gaps[slot] = _INITIAL_GAP
        return slot

    def load_weights(self, answer: Integers, t: int) -> None:
        """Select the learner of `answer` at step `t`, and write its distribution to `weights`."""
        slot = self.slot[0] = self.find_slot(answer)
        self.last_use[slot] = t
        rate = self.log_arm_count / self.gaps[slot]
        total = 0.0
        for arm in range(len(self.weights)):
            self.weights[arm] = self.compute_weight(rate * self.cumulative_gains[slot, arm])
            total += self.weights[arm]
        self.normalizer[0] = total
        for arm in range(len(self.weights)):
            self.weights[arm] *= 1 / total

    def update(self, gains: Floats) -> None:
        """Update the current learner with `gains`, which has one finite value for each arm."""
        slot = self.slot[0]
        rate = self.log_arm_count / self.gaps[slot]
        cumulative_gains = self.cumulative_gains[slot]
        expected_gain = 0.0
        max_gain = -np.inf
        for arm in range(len(gains)):
            expected_gain += self.weights[arm] * gains[arm]
            cumulative_gains[arm] += gains[arm]
            max_gain = max(max_gain, cumulative_gains[arm])
        total = 0.0
        for arm in range(len(gains)):
            cumulative_gains[arm] -= max_gain
            total += self.compute_weight(rate * cumulative_gains[arm])
        # ln Σ w·exp(rate·gains)/rate, from the normalizers before and after, which cannot overflow
        mix_gain = max_gain + np.log(total / self.normalizer[0]) / rate
        self.gaps[slot] += max(mix_gain - expected_gain, 0.0)

    def compute_weight(self, log_weight: float) -> float:
        if log_weight == 0:
            return 1.0
        return np.exp(log_weight) if log_weight > _MIN_LOG_WEIGHT else _MIN_WEIGHT


def create_ada_hedge(arm_count: int, answer_count: int, answer_size: int) -> AdaHedge:
    """Return learners for a query with `answer_count` answers, each encoded in `answer_size` integers."""
    slot_count = min(answer_count, _MAX_LEARNERS)
    return AdaHedge(
        answers=np.zeros((slot_count, answer_size), np.int64),
        last_use=np.full(slot_count, -1.0),
        cumulative_gains=np.zeros((slot_count, arm_count)),
        gaps=np.zeros(slot_count),
        slot=np.zeros(1, np.int64),
        normalizer=np.zeros(1),
        weights=np.zeros(arm_count),
        log_arm_count=float(np.log(max(arm_count, 2))),
    )
