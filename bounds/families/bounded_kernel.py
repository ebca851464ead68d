"""The profile kernel of bounded rewards: a histogram for each arm, with a limited number of values.

An arm's first distinct rewards are stored exactly. After that, a new reward is stored only if it is the
first in its cell of the range. Otherwise its mass is divided between its two neighbors so that the mean is
preserved. The dual objective is concave in the reward, so this can only lower every divergence.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..array_types import Floats, Integers
from ..jit import part
from ..jit.array_ops import fill
from ..jit.decorators import register_subroutine
from ..validation import MACHINE_EPSILON
from .bounded_dual import MovingArm, solve_pair_dual
from .transportation_cost import INTERIOR_FACTOR

_EXACT_VALUE_COUNT = 64
_CELL_COUNT = 64
HISTOGRAM_CAPACITY = _EXACT_VALUE_COUNT + (_CELL_COUNT + 1) + 2  # The ends of the range are stored on demand.
# A confidence bound within a relative distance of exp(−33) from an end of the range is rounded to that end.
_MAX_LOG_SHRINKAGE = 33.0
# Near an end of the range, rounding errors are amplified. So divergences are rounded up, and pair costs down.
_SHIFT_ERROR = 4 * MACHINE_EPSILON
_GAP_ERROR = 16 * MACHINE_EPSILON
_MAX_ITERATIONS = 60


@part
class BoundedKernel(NamedTuple):
    values: Floats  # [arm, index], ascending
    masses: Floats  # [arm, index], positive
    sizes: Integers
    counts: Floats  # the sum of each arm's masses
    means: Floats
    squared_deviations: Floats  # the sum of mass·(value − mean)²
    min_mean: float
    max_mean: float
    tolerance: float

    def reset(self) -> None:
        fill(self.sizes, 0)
        fill(self.squared_deviations, 0.0)

    def observe(self, arm: int, reward: float, previous_mean: float) -> None:
        if self.counts[arm] > 1:
            self.squared_deviations[arm] += max((reward - previous_mean) * (reward - self.means[arm]), 0.0)
        size = self.sizes[arm]
        if size < _EXACT_VALUE_COUNT:
            _add_mass(self, arm, reward, 1.0)
            return
        index = self.find_index(arm, reward)
        below = self.values[arm, index - 1] if index > 0 else self.min_mean
        above = self.values[arm, index] if index < size else self.max_mean
        if reward in (below, above) or self.get_cell(below) < self.get_cell(reward) < self.get_cell(above):
            _add_mass(self, arm, reward, 1.0)
        else:
            _add_mass(self, arm, below, (above - reward) / (above - below))
            _add_mass(self, arm, above, (reward - below) / (above - below))

    def compute_regret(self, arm: int) -> float:
        """Return how far N·d can exceed a universal portfolio's log wealth (Cover and Ordentlich, 1996)."""
        return 0.5 * np.log(4 * (self.counts[arm] + 1))

    def compute_max_log_ratio(self, arm: int, level: float) -> float:
        return level + self.compute_regret(arm)

    def get_cell(self, value: float) -> int:
        return int((value - self.min_mean) / (self.max_mean - self.min_mean) * _CELL_COUNT)

    def find_index(self, arm: int, value: float) -> int:
        """Return the number of the arm's values that are below `value`."""
        index = 0
        for i in range(self.sizes[arm]):
            index += self.values[arm, i] < value
        return index

    def is_homogeneous(self) -> bool:
        return False

    def get_max_shift(self, arm: int, direction: float) -> float:
        return max(self.max_mean - self.means[arm] if direction > 0 else self.means[arm] - self.min_mean, 0.0)

    def divergence(self, arm: int, mean: float, other: float) -> float:
        if not 0 <= arm < len(self.means):  # Users' rules call this method.
            raise IndexError("arm is out of range")
        if mean != self.means[arm]:
            raise ValueError("with bounded rewards, the argument mean must be the arm's own sample mean")
        return self.compute_shifted_divergence(arm, mean, other - mean)

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        if shift == 0:
            return 0.0
        shift *= 1 + _SHIFT_ERROR
        direction = 1.0 if shift > 0 else -1.0
        if not abs(shift) < self.get_max_shift(arm, direction):
            return np.inf
        return _solve_shifts(self, int(arm), direction, 1.0, int(arm), np.inf, abs(shift))[0]

    def compute_transportation_cost(
        self, leader: int, challenger: int, means: Floats, weights: Floats, gap: float
    ) -> tuple[float, float]:
        max_decrease = self.get_max_shift(leader, -1.0) * INTERIOR_FACTOR
        max_increase = self.get_max_shift(challenger, 1.0) * INTERIOR_FACTOR
        gap = min(gap, max_decrease + max_increase)
        low = max(gap - max_increase, 0.0)
        high = min(gap, max_decrease)
        min_gap = gap * (1 - _GAP_ERROR)
        if weights[challenger] == 0:
            decrease = max(min_gap - self.get_max_shift(challenger, 1.0), 0.0)
            return weights[leader] * self.compute_shifted_divergence(leader, means[leader], -decrease), low
        if weights[leader] == 0:
            increase = max(min_gap - self.get_max_shift(leader, -1.0), 0.0)
            divergence = self.compute_shifted_divergence(challenger, means[challenger], increase)
            return weights[challenger] * divergence, high
        cost, shift, _ = _solve_shifts(
            self, int(leader), -1.0, weights[leader], int(challenger), weights[challenger], min_gap
        )
        return cost, min(max(shift, low), high)

    def compute_confidence_bound(
        self, arm: int, mean: float, radius: float, direction: int, guess: float
    ) -> float:
        return _solve_confidence_bound(self, int(arm), radius, float(direction))

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        """The mean under Dirichlet weights on the arm's rewards and on both ends of the range."""
        high_weight = rng.standard_exponential()
        total_weight = high_weight + rng.standard_exponential()
        total = high_weight * (self.max_mean - self.min_mean)
        for i in range(self.sizes[arm]):
            weight = rng.standard_gamma(self.masses[arm, i])
            total_weight += weight
            total += weight * (self.values[arm, i] - self.min_mean)
        return self.min_mean + total / total_weight


@register_subroutine
def _add_mass(kernel: BoundedKernel, arm: int, value: float, mass: float) -> None:
    index = kernel.find_index(arm, value)
    size = kernel.sizes[arm]
    if index == size or kernel.values[arm, index] != value:
        for i in range(size, index, -1):
            kernel.values[arm, i] = kernel.values[arm, i - 1]
            kernel.masses[arm, i] = kernel.masses[arm, i - 1]
        kernel.values[arm, index] = value
        kernel.masses[arm, index] = 0.0
        kernel.sizes[arm] = size + 1
    kernel.masses[arm, index] += mass


@register_subroutine
def _create_moving_arm(kernel: BoundedKernel, arm: int, direction: float, weight: float) -> MovingArm:
    return MovingArm(
        values=kernel.values[arm, : kernel.sizes[arm]],
        masses=kernel.masses[arm, : kernel.sizes[arm]],
        mass_scale=1 / kernel.counts[arm],
        mean=kernel.means[arm],
        variance=kernel.squared_deviations[arm] / kernel.counts[arm],
        direction=direction,
        max_shift=kernel.get_max_shift(arm, direction) if weight < np.inf else 0.0,
        weight=weight,
    )


@register_subroutine
def _solve_shifts(
    kernel: BoundedKernel,
    arm: int,
    direction: float,
    weight: float,
    other_arm: int,
    other_weight: float,
    gap: float,
) -> tuple[float, float, float]:
    """Call `solve_pair_dual` for two arms that move in opposite directions."""
    first = _create_moving_arm(kernel, arm, direction, weight)
    second = _create_moving_arm(kernel, other_arm, -direction, other_weight)
    return solve_pair_dual(first, second, gap, kernel.tolerance)


@register_subroutine
def _solve_confidence_bound(kernel: BoundedKernel, arm: int, radius: float, direction: float) -> float:
    """The divergence is convex in u = −ln(1 − s/R), so Newton's method in u converges from any start."""
    max_shift = kernel.get_max_shift(arm, direction)
    if radius == 0 or max_shift == 0:
        return kernel.means[arm]
    deviation = np.sqrt(2 * radius * kernel.squared_deviations[arm] / kernel.counts[arm])
    shrinkage = min(max(deviation / max_shift, radius), _MAX_LOG_SHRINKAGE)
    for _ in range(_MAX_ITERATIONS):
        shift = -max_shift * np.expm1(-shrinkage)
        divergence, _, slope = _solve_shifts(kernel, arm, direction, 1.0, arm, np.inf, shift)
        step = (radius - divergence) / (slope * (max_shift - shift))
        if shrinkage == _MAX_LOG_SHRINKAGE and step >= 0:
            return kernel.max_mean if direction > 0 else kernel.min_mean
        shrinkage = min(shrinkage + step, _MAX_LOG_SHRINKAGE)
        if abs(step) <= kernel.tolerance * shrinkage:
            break
    return kernel.means[arm] - direction * max_shift * np.expm1(-shrinkage)
