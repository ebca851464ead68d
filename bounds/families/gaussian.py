"""Gaussian rewards with known standard deviations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..array_types import Booleans, Floats, Names
from ..jit import part
from ..labels import align_by_label, is_pandas
from ..validation import MAX_MAGNITUDE, to_float_array
from .one_parameter import OneParameterFamily, compute_kl, compute_kl_from_mean, invert_divergence
from .state_gaussian import MAX_GAUSSIAN_REWARD, StateGaussian, validate_sigma


@part
class GaussianKernel(NamedTuple):
    sigmas: Floats
    stride: int  # 0 if one σ serves all arms
    min_mean: float = -np.inf
    max_mean: float = np.inf

    compute_kl = compute_kl
    compute_kl_from_mean = compute_kl_from_mean
    invert_divergence = invert_divergence

    def get_sigma(self, arm: int) -> float:
        return self.sigmas[arm * self.stride]

    def is_homogeneous(self) -> bool:
        return self.stride == 0

    def divergence(self, arm: int, mean: float, other: float) -> float:
        if not 0 <= arm * self.stride < len(self.sigmas):  # Users' rules call this method.
            raise IndexError("arm is out of range")
        return self.compute_shifted_divergence(arm, mean, other - mean)

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        score = shift / self.get_sigma(arm)
        return 0.5 * score * score

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        return self.get_sigma(arm) * self.get_sigma(arm)

    def compute_variance_slope(self, mean: float) -> float:
        return 0.0

    def compute_transportation_cost(
        self, leader: int, challenger: int, means: Floats, weights: Floats, gap: float
    ) -> tuple[float, float]:
        leader_term = self.compute_variance(leader, 0.0, 0.0) * weights[challenger]
        total = leader_term + self.compute_variance(challenger, 0.0, 0.0) * weights[leader]
        if total == 0:
            return 0.0, 0.0
        scale = gap / total
        return 0.5 * gap * scale * weights[leader] * weights[challenger], scale * leader_term

    def compute_confidence_interval(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        width = self.get_sigma(arm) * np.sqrt(2 * radius)
        return mean - width, mean + width

    def compute_confidence_bound(
        self, arm: int, mean: float, radius: float, direction: int, guess: float
    ) -> float:
        return mean + direction * self.get_sigma(arm) * np.sqrt(2 * radius)

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        return (reward - terms[0]) * (reward - terms[0]) * terms[1]

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        return parameters[0] + self.get_sigma(arm) * rng.standard_normal()

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        return mean + self.get_sigma(arm) / np.sqrt(pull_count) * rng.standard_normal()


@dataclass(frozen=True)
class Gaussian(OneParameterFamily):
    """Gaussian rewards with a known standard deviation.

    Parameters
    ----------
    sigma : float or array_like, default 1.0
        The standard deviation: one value, or one for each arm. A latent model also takes a table with a row
        for each state, and a column for each arm or a single column. The result is then a family of another
        class, which is not a `OneParameterFamily`.
    """

    sigma: Any = 1.0

    name = "gaussian"
    mean_range = (-MAX_MAGNITUDE, MAX_MAGNITUDE)
    constant_variance = True
    _labeled_sigma = None

    def __new__(cls, sigma: Any = 1.0, *args: Any, **kwargs: Any) -> Any:
        if cls is Gaussian and not isinstance(sigma, float) and to_float_array("sigma", sigma).ndim > 1:
            return StateGaussian(sigma)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        sigma = validate_sigma(self.sigma)
        if sigma.ndim > 1:
            raise ValueError(f"sigma must be one number or one for each arm, but has shape {sigma.shape}")
        if is_pandas(self.sigma):
            object.__setattr__(self, "_labeled_sigma", self.sigma.copy())
        object.__setattr__(self, "sigma", tuple(sigma.tolist()) if sigma.ndim else sigma.item())

    def for_arms(self, arms: Names) -> Gaussian:
        if self._labeled_sigma is None:
            return self
        return replace(self, sigma=align_by_label("sigma", self._labeled_sigma, arms).to_numpy())

    @cached_property
    def kernel(self) -> GaussianKernel:  # pyright: ignore[reportIncompatibleMethodOverride]
        sigmas = to_float_array("sigma", np.atleast_1d(self.sigma))
        return GaussianKernel(sigmas=sigmas, stride=int(np.ptp(sigmas) > 0))

    def _get_arm_shape(self) -> tuple[int, ...]:
        return (len(self.sigma),) if isinstance(self.sigma, tuple) else ()

    def check_arms(self, arm_count: int) -> None:
        if isinstance(self.sigma, tuple) and len(self.sigma) != arm_count:
            raise ValueError(f"sigma has {len(self.sigma)} values, but the model has {arm_count} arms")

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        return np.stack(np.broadcast_arrays(parameters[..., 0], -0.5 / self.kernel.sigmas**2), axis=-1)

    def compute_natural_parameter(self, means: Floats) -> Floats:
        return means / self.kernel.sigmas**2

    def compute_bernstein_constant(self, means: Floats) -> Floats:
        return np.zeros(means.shape)

    def is_reward(self, rewards: Floats) -> Booleans:
        return abs(rewards) <= MAX_GAUSSIAN_REWARD
