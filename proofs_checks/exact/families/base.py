"""The interface of a family in exact arithmetic. It takes only parameters from the solvers' families."""

import math
import struct
from abc import ABC, abstractmethod
from bisect import bisect_left
from fractions import Fraction
from typing import ClassVar, Self

from ....bounds import Family
from ..intervals import Interval, Real, apply_weight, sum_reals

_DOUBLE_BIT_PATTERNS = range(0x7FF0 << 48)  # the finite doubles from 0 up, in ascending order


class ExactArm(ABC):
    """One arm's reward distributions, indexed by their mean.

    Attributes
    ----------
    family_type : type
        The family that this class mirrors. Setting it registers the class with `verify` and `strategies`.
    shrink_rank : int
        Hypothesis shrinks toward the family with the lowest rank.
    min_mean, max_mean : Fraction or float
        The range of the means.
    is_one_parameter : bool
        Whether the mean and the variance function determine the distribution. If not, the class stands for
        one true distribution, and its divergence is the least to any member of the family with another mean.
    """

    by_family_type: ClassVar[dict[type[Family], type[ExactArm]]] = {}
    family_type: ClassVar[type[Family]]
    shrink_rank: ClassVar[int] = 100
    min_mean: ClassVar[Real] = Fraction(0)
    max_mean: ClassVar[Real] = math.inf
    is_one_parameter: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "family_type" in vars(cls):
            ExactArm.by_family_type[cls.family_type] = cls

    @classmethod
    def from_family(cls, family: Family, arm: int) -> Self:
        """Create one arm of `family`. A family with parameters overrides this."""
        return cls()

    @classmethod
    def create_example_family(cls) -> Family:
        """Return the family that `strategies.families` draws."""
        return cls.family_type()

    @abstractmethod
    def enclose_divergence(self, mean: Fraction, other_mean: Fraction) -> Interval:
        """Enclose d(mean, other_mean)."""

    @abstractmethod
    def compute_variance(self, mean: Fraction) -> Fraction:
        """Return the variance of the rewards."""

    def is_valid_mean(self, mean: Fraction) -> bool:
        """Return whether `mean` is in the family's range."""
        return self.min_mean <= mean <= self.max_mean

    def bound_transportation_cost(
        self,
        challenger: ExactArm,
        means: tuple[Fraction, Fraction],
        weights: tuple[Fraction, Fraction],
        gap: Fraction,
    ) -> Real:
        """Return a lower bound on the weighted cost of lowering this arm and raising `challenger` by `gap`
        in total. `means` and `weights` give this arm first.

        This version is for means that start at 0. The cost's slope in this arm's shift is rational and
        changes sign once, so bisection brackets the best shift exactly. This arm's term increases with the
        shift and the challenger's decreases, so each is evaluated at its own end of the bracket.
        """
        leader_mean, challenger_mean = means
        leader_weight, challenger_weight = weights
        if not any(weights):
            return Fraction(0)
        min_shift = Fraction(max(0, challenger_mean + gap - self.max_mean) if self.max_mean < math.inf else 0)
        max_shift = min(gap, leader_mean)

        def decode_shift(bit_pattern: int) -> Fraction:
            # The double is the odds of a position in the range, which resolves both ends equally well.
            if bit_pattern == len(_DOUBLE_BIT_PATTERNS):
                return max_shift
            odds = Fraction(struct.unpack("d", struct.pack("q", bit_pattern))[0])
            return max_shift - (max_shift - min_shift) / (1 + odds)

        def is_increasing(bit_pattern: int) -> bool:
            leader_shift = decode_shift(bit_pattern)
            challenger_shift = gap - leader_shift
            leader_variance = self.compute_variance(leader_mean - leader_shift)
            challenger_variance = challenger.compute_variance(challenger_mean + challenger_shift)
            return (
                leader_weight * leader_shift * challenger_variance
                >= challenger_weight * challenger_shift * leader_variance
            )

        upper_pattern = bisect_left(_DOUBLE_BIT_PATTERNS, True, lo=1, key=is_increasing)
        leader_target = leader_mean - decode_shift(upper_pattern - 1)
        challenger_target = challenger_mean + gap - decode_shift(upper_pattern)
        leader_cost = self.enclose_divergence(leader_mean, leader_target).low
        challenger_cost = challenger.enclose_divergence(challenger_mean, challenger_target).low
        return sum_reals(
            [apply_weight(leader_weight, leader_cost), apply_weight(challenger_weight, challenger_cost)]
        )


def create_exact_arms(family: Family, arm_count: int) -> list[ExactArm]:
    """Return the exact arms of a built-in family. A subclass is refused, since its divergence may differ."""
    if type(family) not in ExactArm.by_family_type:
        raise ValueError(
            f"cannot verify the family {type(family).__name__}: the verifier has no divergence for that class"
        )
    return [ExactArm.by_family_type[type(family)].from_family(family, arm) for arm in range(arm_count)]
