"""Gaussian rewards whose variances the algorithm must estimate.

The closest Gaussian with the mean x has the variance σ² + (x − μ)², so d(μ, x) = ½ ln(1 + (x − μ)²/σ²)
(Jourdan, Degenne and Kaufmann, 2023). It is not convex in x, and a pair's cost can have two local minima.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..array_types import Booleans, Floats, Names
from ..jit import part
from ..jit.array_ops import fill
from ..jit.decorators import register_function, register_subroutine
from ..validation import MACHINE_EPSILON
from .base import Family
from .gaussian import Gaussian, GaussianKernel
from .one_parameter import MAX_RELATIVE_SPACING
from .profile import Profile, ProfileFamily

PRIOR_PRECISION = 1.0  # c, of the t-test's normal prior on (true mean − null mean)/σ
_MAX_SCORE = 1e150  # The square of a larger one may overflow.
_FINAL_STEP = 1e-5  # relative; Newton's method squares it, and the cost's error is the square of that
_MAX_ITERATIONS = 60  # At a double root, each iteration halves the error.


@register_function
def compute_score_divergence(score: float) -> float:
    """Return ½ ln(1 + score²)."""
    return 0.5 * math.log1p(score * score) if abs(score) < _MAX_SCORE else math.log(abs(score))


@register_subroutine
def _find_near_minimum(
    weight: float, other_weight: float, variance: float, other_variance: float, squared_gap: float
) -> float:
    """Return the fraction u of the gap that one arm covers at the local minimum that is nearest to its mean.

    The weights sum to 1. The cost's slope has the sign of a cubic in u, which is negative at 0 and concave
    below (1 + weight)/3, so Newton's method from 0 converges from below. Without a root there, return −1.
    """
    quadratic = (1 + weight) * squared_gap
    linear = weight * (squared_gap + other_variance) + other_weight * variance
    constant = other_weight * variance
    limit = (1 + weight) / 3
    if limit * quadratic > linear:  # The cubic has a local maximum.
        limit -= np.sqrt((limit * quadratic - linear) / (3 * squared_gap))
    if ((squared_gap * limit - quadratic) * limit + linear) * limit < constant * (1 - 16 * MACHINE_EPSILON):
        return -1.0
    fraction = 0.0
    for _ in range(_MAX_ITERATIONS):
        value = ((squared_gap * fraction - quadratic) * fraction + linear) * fraction - constant
        step = -value / ((3 * squared_gap * fraction - 2 * quadratic) * fraction + linear)
        if not step > 0:
            break
        step = min(step, limit - fraction)
        fraction += step
        if step <= _FINAL_STEP * fraction:
            break
    return fraction


@part
class UnknownVarianceKernel(NamedTuple):
    sigmas: Floats  # true, or else the maximum-likelihood estimates
    counts: Floats
    means: Floats
    squared_deviations: Floats  # the sum of (reward − sample mean)²
    reward_range: Floats  # the least and the largest reward of all arms
    min_mean: float = -np.inf
    max_mean: float = np.inf

    def reset(self) -> None:
        fill(self.sigmas, 1.0)
        fill(self.squared_deviations, 0.0)
        self.reward_range[0] = np.inf
        self.reward_range[1] = -np.inf

    def observe(self, arm: int, reward: float, previous_mean: float) -> None:
        if self.counts[arm] > 1:
            self.squared_deviations[arm] += (reward - previous_mean) * (reward - self.means[arm])
        if self.reward_range[0] <= reward <= self.reward_range[1]:
            self.update_sigma(arm)
            return
        self.reward_range[0] = min(self.reward_range[0], reward)
        self.reward_range[1] = max(self.reward_range[1], reward)
        for other in range(len(self.sigmas)):
            self.update_sigma(other)

    def has_variance_estimate(self, arm: int) -> bool:
        """Return whether the arm's rewards vary by enough that doubles resolve their sample mean."""
        min_error = MACHINE_EPSILON / MAX_RELATIVE_SPACING * self.means[arm] * self.counts[arm]
        return self.squared_deviations[arm] > min_error * min_error

    def update_sigma(self, arm: int) -> None:
        """Update the arm's σ. An estimate of 0 would stop its pulls, so the range of rewards replaces it."""
        if self.has_variance_estimate(arm):
            self.sigmas[arm] = np.sqrt(self.squared_deviations[arm] / self.counts[arm])
        elif self.reward_range[1] > self.reward_range[0]:
            self.sigmas[arm] = self.reward_range[1] - self.reward_range[0]

    def compute_max_log_ratio(self, arm: int, level: float) -> float:
        """Return N·d where the log of the t-test's mixture martingale is `level`, or ∞ if it stays below."""
        count = self.counts[arm]
        shrinkage = PRIOR_PRECISION / (count + PRIOR_PRECISION)
        offset_level = level - 0.5 * np.log(shrinkage)
        excess = shrinkage * np.expm1(2 * offset_level / count) / (1 - shrinkage)
        if excess >= 1 or not self.has_variance_estimate(arm):
            return np.inf
        return offset_level - 0.5 * count * math.log1p(-excess)

    def is_homogeneous(self) -> bool:
        return False

    def divergence(self, arm: int, mean: float, other: float) -> float:
        if not 0 <= arm < len(self.sigmas):  # Users' rules call this method.
            raise IndexError("arm is out of range")
        return self.compute_shifted_divergence(arm, mean, other - mean)

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        return compute_score_divergence(shift / self.sigmas[arm])

    def compute_transportation_cost(
        self, leader: int, challenger: int, means: Floats, weights: Floats, gap: float
    ) -> tuple[float, float]:
        if weights[leader] == 0 or weights[challenger] == 0:
            return 0.0, gap if weights[leader] == 0 else 0.0
        return _minimize_pair_cost(
            weights[leader], weights[challenger], self.sigmas[leader], self.sigmas[challenger], gap
        )

    def compute_confidence_bound(
        self, arm: int, mean: float, radius: float, direction: int, guess: float
    ) -> float:
        return mean + direction * self.sigmas[arm] * np.sqrt(np.expm1(2 * radius))

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        """Student's t, under the prior 1/σ."""
        chi_squared = 2 * rng.standard_gamma(0.5 * max(pull_count - 1, 1.0))
        return mean + self.sigmas[arm] * rng.standard_normal() / np.sqrt(chi_squared)


@register_subroutine
def _minimize_pair_cost(
    weight: float, other_weight: float, sigma: float, other_sigma: float, gap: float
) -> tuple[float, float]:
    """Return the lower of the two local minima, and the first arm's shift there."""
    scale = 1 / max(gap, sigma, other_sigma)
    variance = (sigma * scale) * (sigma * scale)
    other_variance = (other_sigma * scale) * (other_sigma * scale)
    squared_gap = (gap * scale) * (gap * scale)
    share = weight / (weight + other_weight)
    other_share = other_weight / (weight + other_weight)
    min_cost = np.inf
    best_shift = 0.0
    shift = gap * _find_near_minimum(share, other_share, variance, other_variance, squared_gap)
    if shift >= 0:
        min_cost = weight * compute_score_divergence(shift / sigma)
        min_cost += other_weight * compute_score_divergence((gap - shift) / other_sigma)
        best_shift = shift
    shift = gap * _find_near_minimum(other_share, share, other_variance, variance, squared_gap)
    if shift >= 0:
        cost = weight * compute_score_divergence((gap - shift) / sigma)
        cost += other_weight * compute_score_divergence(shift / other_sigma)
        if cost < min_cost:
            return cost, gap - shift
    return min_cost, best_shift


@dataclass(frozen=True)
class GaussianUnknownVariance(ProfileFamily):
    """Gaussian rewards with free means, where the algorithm is told no variance and each arm has its own.

    Parameters
    ----------
    sigma : float, array_like or None, default 1.0
        The true standard deviation: one value, or one for each arm. Bounds and simulated rewards use it. A
        `Learner` does not, so there it may be None.

    Examples
    --------
    >>> round(characteristic_time(Bandit([4, 0], GaussianUnknownVariance())).time, 6)
    1.442695
    """

    sigma: Any = 1.0

    name = "gaussian-unknown-variance"
    mean_range = Gaussian.mean_range

    def __post_init__(self) -> None:
        if self.sigma is None:
            return
        if not isinstance(self._true_family, Gaussian):
            raise ValueError("sigma must be one number or one for each arm, but is a table")
        object.__setattr__(self, "sigma", self._true_family.sigma)

    @cached_property
    def _true_family(self) -> Gaussian:
        return Gaussian(1.0 if self.sigma is None else self.sigma)

    @property
    def kernel(self) -> GaussianKernel:
        return self._true_family.kernel

    def for_arms(self, arms: Names) -> GaussianUnknownVariance:
        family = self._true_family.for_arms(arms)
        return self if family is self._true_family else replace(self, sigma=family.sigma)

    def check_arms(self, arm_count: int) -> None:
        self._true_family.check_arms(arm_count)

    def check_resolution(self, means: Floats, pull_counts: ArrayLike) -> None:
        if self.sigma is not None:
            self._true_family.check_resolution(means, pull_counts)

    def is_reward(self, rewards: Floats) -> Booleans:
        return self._true_family.is_reward(rewards)

    def build_parameters(self, means: Floats) -> Floats:
        self._check_sigma()
        return super().build_parameters(means)

    def _check_sigma(self) -> None:
        if self.sigma is None:
            raise ValueError("sigma is None, but bounds and simulations need the true standard deviations")

    def create_profile(self, means: Floats) -> Profile:
        self._check_sigma()
        kernel = self.create_estimator(np.zeros(len(means)), np.array(means))
        kernel.sigmas[:] = self.sigma
        return Profile(kernel)

    def create_estimator(self, counts: Floats, means: Floats) -> UnknownVarianceKernel:
        return UnknownVarianceKernel(
            sigmas=np.ones(len(means)),
            counts=counts,
            means=means,
            squared_deviations=np.zeros(len(means)),
            reward_range=np.zeros(2),
        )

    def remove_shapes(self) -> GaussianUnknownVariance:
        return replace(self, sigma=None)

    def includes_family(self, other: Family) -> bool:
        return type(other) in (Gaussian, GaussianUnknownVariance)
