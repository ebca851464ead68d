"""What the queries for the best arms share: the margin by which one arm is at least as good as another."""

import math
from collections.abc import Hashable
from fractions import Fraction

from ....bounds import BestArm, TopM
from ..families import ExactArm
from ..intervals import Real, Vector
from ..pair_screening import list_critical_pairs
from .base import MACHINE_EPSILON, ExactQuery

_MAX_RELATIVE_ROUNDING = Fraction(1, 1000)  # of ε, so that a tiny ε is not absorbed by large means


class ExactRankingQuery[Answer: Hashable](ExactQuery[Answer]):
    """An answer is correct if no lower arm exceeds an upper arm by more than ε."""

    def __init__(self, query: BestArm | TopM) -> None:
        self.epsilon = Fraction(query.epsilon)
        self.minimize = query.minimize

    def get_members(self, answer: Answer) -> set[int]:
        """Return the arms that `answer` names."""
        return set(answer) if isinstance(answer, tuple) else {answer}  # pyright: ignore[reportReturnType]

    def _partition_arms(self, answer: Answer, arm_count: int) -> tuple[list[int], list[int]]:
        """Return the upper arms and the lower arms."""
        members = self.get_members(answer)
        others = [arm for arm in range(arm_count) if arm not in members]
        return (others, sorted(members)) if self.minimize else (sorted(members), others)

    def _find_extremes(self, answer: Answer, means: Vector) -> tuple[Fraction, Fraction] | None:
        """Return the least upper mean and the largest lower mean, or None if there is only one arm."""
        uppers, lowers = self._partition_arms(answer, len(means))
        if not (uppers and lowers):
            return None
        return min(means[arm] for arm in uppers), max(means[arm] for arm in lowers)

    def _compute_gap(self, upper_mean: Fraction, lower_mean: Fraction) -> Fraction:
        gap = upper_mean + self.epsilon - lower_mean
        magnitude = abs(upper_mean) + abs(lower_mean) + self.epsilon
        rounding_error = min(MACHINE_EPSILON * magnitude, _MAX_RELATIVE_ROUNDING * self.epsilon)
        return gap if abs(gap) > rounding_error else Fraction(0)

    def is_acceptable(self, member_mean: Fraction, omitted_mean: Fraction) -> bool:
        """Return whether an answer may include one mean and omit another."""
        if self.minimize:
            return self._compute_gap(omitted_mean, member_mean) >= 0
        return self._compute_gap(member_mean, omitted_mean) >= 0

    def compute_margin(self, answer: Answer, means: Vector) -> Real:
        extremes = self._find_extremes(answer, means)
        return self._compute_gap(*extremes) if extremes else math.inf

    def is_alternative(self, answer: Answer, point: Vector) -> bool:
        extremes = self._find_extremes(answer, point)
        return extremes is not None and extremes[1] >= extremes[0] + self.epsilon

    def bound_cost(self, answer: Answer, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        uppers, lowers = self._partition_arms(answer, len(means))
        costs = (
            arms[upper].bound_transportation_cost(
                arms[lower],
                means=(means[upper], means[lower]),
                weights=(weights[upper], weights[lower]),
                gap=means[upper] + self.epsilon - means[lower],
            )
            for upper, lower in list_critical_pairs(arms, means, weights, uppers, lowers, self.epsilon)
        )
        return min(costs, default=math.inf)


def list_example_margins(grid: list[float]) -> list[float]:
    """Return values of ε that are 0 or lie between the differences of means on `grid`."""
    return [round(multiple * (grid[1] - grid[0]), 12) for multiple in (0.0, 0.5, 1.5)]
