"""The family of negated rewards, which turns a search for the smallest mean into one for the largest."""

from typing import NamedTuple

from ..jit import part
from .one_parameter import OneParameterKernel


@part
class MirroredKernel(NamedTuple):
    """The methods of `OneParameterKernel` that the best-arm oracle calls."""

    original: OneParameterKernel
    min_mean: float
    max_mean: float

    def is_homogeneous(self) -> bool:
        return self.original.is_homogeneous()

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        return self.original.compute_shifted_divergence(arm, -mean, -shift)

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        return self.original.compute_variance(arm, -mean, -shift)

    def compute_variance_slope(self, mean: float) -> float:
        return -self.original.compute_variance_slope(-mean)
