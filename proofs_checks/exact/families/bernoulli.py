"""Bernoulli rewards."""

from fractions import Fraction

from ....bounds import Bernoulli
from ..intervals import Interval, sum_reals
from .base import ExactArm
from .poisson import PoissonArm


class BernoulliArm(ExactArm):
    family_type = Bernoulli
    shrink_rank = 1
    max_mean = Fraction(1)

    def enclose_divergence(self, mean: Fraction, other_mean: Fraction) -> Interval:
        # The linear terms of the two Poisson divergences cancel.
        success = PoissonArm().enclose_divergence(mean, other_mean)
        failure = PoissonArm().enclose_divergence(1 - mean, 1 - other_mean)
        return Interval(sum_reals([success.low, failure.low]), sum_reals([success.high, failure.high]))

    def compute_variance(self, mean: Fraction) -> Fraction:
        return mean * (1 - mean)
