"""Exponential rewards."""

from fractions import Fraction

from ....bounds import Exponential
from ..intervals import INFINITE_INTERVAL, Interval, enclose_log
from .base import ExactArm


class ExponentialArm(ExactArm):
    family_type = Exponential
    shrink_rank = 3

    def enclose_divergence(self, mean: Fraction, other_mean: Fraction) -> Interval:
        if not other_mean:
            return INFINITE_INTERVAL
        return Interval(*(mean / other_mean - 1 + limit for limit in enclose_log(other_mean / mean)))

    def compute_variance(self, mean: Fraction) -> Fraction:
        return mean * mean
