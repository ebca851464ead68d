"""Rewards of 0 or 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..array_types import Booleans, Floats
from ..jit import part
from ..jit.decorators import register_function
from .confidence_bound import solve_confidence_bound
from .count_divergence import compute_count_bernstein_constant, compute_count_divergence
from .one_parameter import OneParameterFamily, compute_kl, compute_kl_from_mean, invert_divergence
from .transportation_cost import solve_transportation_cost


@register_function
def _compute_failure_probability(mean: float, shift: float) -> float:
    """1 − mean − shift. The rounding error of 1 − mean is added back, since it dominates a result near 0."""
    complement = 1 - mean
    return (complement - shift) + ((1 - complement) - mean)


@part
class BernoulliKernel(NamedTuple):
    min_mean: float = 0.0
    max_mean: float = 1.0

    compute_kl = compute_kl
    compute_kl_from_mean = compute_kl_from_mean
    invert_divergence = invert_divergence
    compute_confidence_bound = solve_confidence_bound
    compute_transportation_cost = solve_transportation_cost

    def is_homogeneous(self) -> bool:
        return True

    def divergence(self, arm: int, mean: float, other: float) -> float:
        # Successes and failures each give a non-negative term, so nothing cancels.
        return compute_count_divergence(mean, other, other - mean) + compute_count_divergence(
            1 - mean, 1 - other, mean - other
        )

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        return compute_count_divergence(mean, mean + shift, shift) + compute_count_divergence(
            1 - mean, _compute_failure_probability(mean, shift), -shift
        )

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        return (mean + shift) * _compute_failure_probability(mean, shift)

    def compute_variance_slope(self, mean: float) -> float:
        return 1 - 2 * mean

    def compute_confidence_interval(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        width = np.sqrt(0.5 * radius)  # Pinsker's inequality
        return max(0.0, mean - width), min(1.0, mean + width)

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        return terms[0] if reward > 0 else terms[1]

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        return 1.0 if rng.random() < parameters[0] else 0.0

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        return rng.beta(1 + mean * pull_count, 1 + (1 - mean) * pull_count)


@dataclass(frozen=True)
class Bernoulli(OneParameterFamily):
    """Rewards of 0 or 1. Means lie in [0, 1], ends included."""

    name = "bernoulli"
    mean_range = (0.0, 1.0)

    @property
    def kernel(self) -> BernoulliKernel:
        return BernoulliKernel()

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.concatenate([np.log(parameters), np.log1p(-parameters)], axis=-1)

    def compute_natural_parameter(self, means: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(means) - np.log1p(-means)

    def compute_bernstein_constant(self, means: Floats) -> Floats:
        return compute_count_bernstein_constant(self.compute_variance(means))

    def is_reward(self, rewards: Floats) -> Booleans:
        return (rewards == 0) | (rewards == 1)
