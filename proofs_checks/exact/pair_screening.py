"""Find about K of the m(K − m) pairs, among which is the one of least transportation cost.

That cost is the minimum over x of F(x) + G(x). F is the least cost of lowering an upper arm to x, and G the
least cost of raising a lower arm to x + ε. For two arms of one side, the ratio of their costs is monotone in
x, since d(μ, x) is the integral of |μ − y|/variance(y) from x to μ. So where one arm certainly costs less at
some x, it stays so on the left of x if its mean is higher, and on the right if it is lower.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from .families import ExactArm
from .intervals import Interval, Vector, apply_weight

_MAX_DEPTH = 80  # of the bisection, after which all remaining pairs are kept
_MAX_UNSCREENED_ARMS = 2  # With so few arms on one side, the pairs cost no more than screening them.


class _Side(NamedTuple):
    arms: list[ExactArm]
    means: Vector
    weights: Vector
    direction: int  # in which the means move
    offset: Fraction

    def remove_duplicates(self, indices: list[int]) -> list[int]:
        """Return one arm for each distinct cost function."""
        return list({self._get_key(arm): arm for arm in indices}.values())

    def _get_key(self, arm: int) -> tuple[Fraction, ...]:
        return self.means[arm], self.weights[arm], self.arms[arm].compute_variance(self.means[arm])

    def _enclose_cost(self, arm: int, x: Fraction) -> Interval:
        mean, target = self.means[arm], x + self.offset
        if self.direction * (target - mean) <= 0:
            return Interval(Fraction(0), Fraction(0))
        divergence = self.arms[arm].enclose_divergence(mean, target)
        return Interval(*(apply_weight(self.weights[arm], end) for end in (divergence.low, divergence.high)))

    def split(self, indices: list[int], x: Fraction) -> tuple[list[int], list[int]]:
        """Return the arms that may cost least on the left of `x`, and those on its right."""
        costs = {arm: self._enclose_cost(arm, x) for arm in indices}
        best = min(indices, key=lambda arm: costs[arm].high)
        kept_by_half = {}
        for half in (-1, 1):
            if costs[best].high == 0 and half != self.direction:  # The cost stays 0 in this half.
                kept_by_half[half] = [best]
            else:
                kept_by_half[half] = [
                    arm
                    for arm in indices
                    if costs[arm].low <= costs[best].high or half * (self.means[best] - self.means[arm]) > 0
                ]
        return kept_by_half[-1], kept_by_half[1]


def list_critical_pairs(
    arms: list[ExactArm],
    means: Vector,
    weights: Vector,
    uppers: list[int],
    lowers: list[int],
    epsilon: Fraction,
) -> set[tuple[int, int]]:
    """Return pairs (upper, lower) that include the closest, given that every gap is positive."""
    if not (uppers and lowers):
        return set()
    if not arms[0].is_one_parameter:
        return set(product(uppers, lowers))
    upper_side = _Side(arms, means, weights, direction=-1, offset=Fraction(0))
    lower_side = _Side(arms, means, weights, direction=1, offset=epsilon)

    def screen(
        uppers: list[int], lowers: list[int], low: Fraction, high: Fraction, depth: int
    ) -> Iterator[tuple[int, int]]:
        if min(len(uppers), len(lowers)) <= _MAX_UNSCREENED_ARMS or depth == _MAX_DEPTH:
            yield from product(uppers, lowers)
            return
        middle = (low + high) / 2
        left_uppers, right_uppers = upper_side.split(uppers, middle)
        left_lowers, right_lowers = lower_side.split(lowers, middle)
        yield from screen(left_uppers, left_lowers, low, middle, depth + 1)
        yield from screen(right_uppers, right_lowers, middle, high, depth + 1)

    low = Fraction(max(min(means) - epsilon, arms[0].min_mean))
    high = Fraction(min(max(means), arms[0].max_mean - epsilon))
    return set(
        screen(upper_side.remove_duplicates(uppers), lower_side.remove_duplicates(lowers), low, high, 0)
    )
