"""Exponentially distributed rewards."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..array_types import Booleans, Floats
from ..jit import part
from ..validation import MAX_MAGNITUDE
from .confidence_bound import solve_confidence_bound
from .count_divergence import compute_count_divergence
from .one_parameter import OneParameterFamily, compute_kl, compute_kl_from_mean, invert_divergence
from .transportation_cost import solve_transportation_cost

_MAX_RADIUS = 100.0  # keeps the square of a confidence limit finite


@part
class ExponentialKernel(NamedTuple):
    min_mean: float = 5e-324
    max_mean: float = np.inf

    compute_kl = compute_kl
    compute_kl_from_mean = compute_kl_from_mean
    invert_divergence = invert_divergence
    compute_confidence_bound = solve_confidence_bound
    compute_transportation_cost = solve_transportation_cost

    def is_homogeneous(self) -> bool:
        return True

    def divergence(self, arm: int, mean: float, other: float) -> float:
        return compute_count_divergence(other, mean, mean - other) / other

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        return (
            compute_count_divergence(mean + shift, mean, -shift) / (mean + shift)
            if mean + shift > 0
            else np.inf
        )

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        return (mean + shift) * (mean + shift)

    def compute_variance_slope(self, mean: float) -> float:
        return 2 * mean

    def compute_confidence_interval(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        # d = r − 1 − ln r with r = mean/other, which is at least (r − 1)² / (2 max(r, 1)) and −1 − ln r.
        max_ratio = 1 + radius + np.sqrt(radius * (radius + 2))
        min_ratio = max(1 - np.sqrt(2 * radius), np.exp(-1 - min(radius, _MAX_RADIUS)))
        return mean / max_ratio, mean / min_ratio

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        return -self.divergence(0, reward, terms[0])

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        return parameters[0] * rng.standard_exponential()

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        return mean * pull_count / rng.standard_gamma(pull_count)


@dataclass(frozen=True)
class Exponential(OneParameterFamily):
    """Exponential waiting times, given by their means and not their rates."""

    name = "exponential"
    mean_range = (1 / MAX_MAGNITUDE, MAX_MAGNITUDE)

    @property
    def kernel(self) -> ExponentialKernel:
        return ExponentialKernel()

    def compute_natural_parameter(self, means: Floats) -> Floats:
        return -1 / means

    def compute_bernstein_constant(self, means: Floats) -> Floats:
        return np.full(means.shape, 2.0)  # d = u − ln(1 + u), with u = mean/λ − 1 and |u| = s.

    def is_reward(self, rewards: Floats) -> Booleans:
        return rewards > 0
