"""Turning target weights into pulls (Garivier and Kaufmann, 2016). All-zero weights count as uniform."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmin, fill, sum_array
from ...bounds.jit.decorators import register_function
from ...bounds.validation import validate_choice


@register_function
def find_max_deficit_arm(scale: float, weights: Floats, counts: Floats) -> int:
    """Return the first arm that maximizes scale·weights − counts."""
    best_arm, max_deficit = 0, -np.inf
    for arm in range(len(counts)):
        deficit = scale * weights[arm] - counts[arm]
        if deficit > max_deficit:
            best_arm, max_deficit = arm, deficit
    return best_arm


@part
class Tracker(NamedTuple):
    is_cumulative: bool  # C-tracking, or else D-tracking
    cumulative_weights: Floats

    def reset(self, initial_pull_count: int) -> None:
        fill(self.cumulative_weights, initial_pull_count / len(self.cumulative_weights))

    def select_arm(self, weights: Floats, counts: Floats, t: int) -> int:
        arm_count = len(counts)
        if not self.is_cumulative:
            least_pulled_arm = argmin(counts)
            if counts[least_pulled_arm] < np.sqrt(t) - arm_count / 2:
                return least_pulled_arm
            return find_max_deficit_arm(t, weights, counts)
        # Clip `weights` below at `min_weight`, and rescale the excess above it so that the sum is 1.
        min_weight = 0.5 / np.sqrt(arm_count * arm_count + t)
        excess = 0.0
        for arm in range(arm_count):
            excess += max(weights[arm] - min_weight, 0.0)
        min_weight, scale = (
            (min_weight, (1 - arm_count * min_weight) / excess) if excess > 0 else (1 / arm_count, 0.0)
        )
        for arm in range(arm_count):
            self.cumulative_weights[arm] += min_weight + scale * max(weights[arm] - min_weight, 0.0)
        return find_max_deficit_arm(1.0, self.cumulative_weights, counts)


@part
class PlainTracker(NamedTuple):
    """C-tracking with no lower bound on the weights, for rules that explore by optimism."""

    cumulative_weights: Floats

    def reset(self, initial_pull_count: int) -> None:
        fill(self.cumulative_weights, initial_pull_count / len(self.cumulative_weights))

    def select_arm(self, weights: Floats, counts: Floats) -> int:
        total = sum_array(weights)
        for arm in range(len(counts)):
            self.cumulative_weights[arm] += weights[arm] * (1 / total) if total > 0 else 1 / len(counts)
        return find_max_deficit_arm(1.0, self.cumulative_weights, counts)


def create_tracker(tracking: str, arm_count: int) -> Tracker:
    validate_choice("tracking", tracking, ("C", "D"))
    return Tracker(is_cumulative=tracking == "C", cumulative_weights=np.zeros(arm_count))
