"""Poisson rewards."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..array_types import Booleans, Floats
from ..jit import part
from ..jit.decorators import register_allocating_subroutine
from ..validation import MAX_MAGNITUDE
from .confidence_bound import solve_confidence_bound
from .count_divergence import compute_count_bernstein_constant, compute_count_divergence
from .one_parameter import OneParameterFamily, compute_kl, compute_kl_from_mean, invert_divergence
from .transportation_cost import solve_transportation_cost

# Above this mean, the rounding error in the acceptance test of `rng.poisson` exceeds the error of the
# Cornish-Fisher expansion, which is of order 1/mean.
_MAX_EXACT_MEAN = 1e8


@register_allocating_subroutine
def _draw_count(mean: float, rng: Generator) -> float:
    if mean > _MAX_EXACT_MEAN:
        score = rng.standard_normal()
        return np.rint(mean + (np.sqrt(mean) * score + (score * score - 1) / 6))
    return float(rng.poisson(mean))


@part
class PoissonKernel(NamedTuple):
    min_mean: float = 0.0
    max_mean: float = np.inf

    compute_kl = compute_kl
    compute_kl_from_mean = compute_kl_from_mean
    invert_divergence = invert_divergence
    compute_confidence_bound = solve_confidence_bound
    compute_transportation_cost = solve_transportation_cost

    def is_homogeneous(self) -> bool:
        return True

    def divergence(self, arm: int, mean: float, other: float) -> float:
        return compute_count_divergence(mean, other, other - mean)

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        return compute_count_divergence(mean, mean + shift, shift)

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        return mean + shift

    def compute_variance_slope(self, mean: float) -> float:
        return 1.0

    def compute_confidence_interval(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        # d(x, y) ≥ (x − y)² / (2 max(x, y))
        low = max(0.0, mean - np.sqrt(2 * radius * mean))
        return low, mean + radius + np.sqrt(radius * (radius + 2 * mean))

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        # reward·ln(mean) − mean would lose the differences between large means to rounding.
        return -self.divergence(0, reward, terms[0])

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        return _draw_count(parameters[0], rng)

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        return rng.standard_gamma(1 + mean * pull_count) / pull_count


@dataclass(frozen=True)
class Poisson(OneParameterFamily):
    """Poisson counts. Means are 0 or more."""

    name = "poisson"
    mean_range = (0.0, MAX_MAGNITUDE)

    @property
    def kernel(self) -> PoissonKernel:
        return PoissonKernel()

    def compute_natural_parameter(self, means: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(means)

    def compute_bernstein_constant(self, means: Floats) -> Floats:
        return compute_count_bernstein_constant(self.compute_variance(means))

    def is_reward(self, rewards: Floats) -> Booleans:
        return (rewards >= 0) & (rewards == np.floor(rewards))
