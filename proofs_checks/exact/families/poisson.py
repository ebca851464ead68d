"""Poisson rewards."""

from fractions import Fraction

from ....bounds import Poisson
from ..intervals import INFINITE_INTERVAL, Interval, enclose_log
from .base import ExactArm


class PoissonArm(ExactArm):
    family_type = Poisson
    shrink_rank = 2

    def enclose_divergence(self, mean: Fraction, other_mean: Fraction) -> Interval:
        if not mean:
            return Interval(other_mean, other_mean)
        if not other_mean:
            return INFINITE_INTERVAL
        return Interval(*(mean * limit + other_mean - mean for limit in enclose_log(mean / other_mean)))

    def compute_variance(self, mean: Fraction) -> Fraction:
        return mean
