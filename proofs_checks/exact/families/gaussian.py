"""Gaussian rewards with a known σ."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Self, cast

from ....bounds import Family, Gaussian
from ..intervals import Interval
from .base import ExactArm


class GaussianArm(ExactArm):
    family_type = Gaussian
    shrink_rank = 0
    min_mean = -math.inf

    def __init__(self, sigma: float) -> None:
        self.variance = Fraction(sigma) ** 2

    @classmethod
    def from_family(cls, family: Family, arm: int) -> Self:
        sigma = cast(Gaussian, family).sigma
        return cls(sigma[arm] if isinstance(sigma, tuple) else sigma)

    def enclose_divergence(self, mean: Fraction, other_mean: Fraction) -> Interval:
        divergence = (mean - other_mean) ** 2 / (2 * self.variance)
        return Interval(divergence, divergence)

    def compute_variance(self, mean: Fraction) -> Fraction:
        return self.variance

    def bound_transportation_cost(
        self,
        challenger: ExactArm,
        means: tuple[Fraction, Fraction],
        weights: tuple[Fraction, Fraction],
        gap: Fraction,
    ) -> Fraction:
        variances = (self.variance, challenger.compute_variance(means[1]))
        return compute_hyperplane_cost(gap, zip(variances, weights, strict=True))


def compute_hyperplane_cost(offset: Fraction, terms: Iterable[tuple[Fraction, Fraction]]) -> Fraction:
    """Return the least weighted cost of changing ⟨u, μ⟩ by `offset`, by the Cauchy–Schwarz inequality.

    `terms` has the pair (uₐ² σₐ², weight) for each arm with uₐ ≠ 0.
    """
    total_variance = Fraction(0)
    for variance, weight in terms:
        if not weight:
            return Fraction(0)
        total_variance += variance / weight
    return offset**2 / (2 * total_variance)
