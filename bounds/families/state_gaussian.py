"""Gaussian rewards whose standard deviation differs by latent state."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..array_types import Booleans, Floats, Names
from ..jit import part
from ..labels import align_by_label
from ..validation import MAX_MAGNITUDE, to_float_array, validate_range
from .count_divergence import compute_count_divergence
from .state_family import StateFamily, check_table_shape, to_nested_tuples

MAX_GAUSSIAN_REWARD = 100 * MAX_MAGNITUDE


@part
class StateGaussianKernel(NamedTuple):
    """An arm's parameters are (μ, σ), and its likelihood terms are (μ, 1/σ, −ln σ)."""

    min_mean: float = -np.inf  # A kernel needs at least one field.

    def compute_kl(self, arm: int, parameters: Floats, other_parameters: Floats) -> float:
        sigma = parameters[1]
        other_sigma = other_parameters[1]
        ratio = sigma / other_sigma
        if 0.5 < ratio < 2:  # Here ratio² − 1 − ln(ratio²) would cancel.
            variance_shift = (sigma - other_sigma) / other_sigma * (ratio + 1)
            variance_term = compute_count_divergence(1.0, ratio * ratio, variance_shift)
        else:
            variance_term = ratio * ratio - 1 - 2 * np.log(ratio)
        return 0.5 * variance_term + self.compute_kl_from_mean(arm, parameters[0], other_parameters)

    def compute_kl_from_mean(self, arm: int, mean: float, parameters: Floats) -> float:
        score = (mean - parameters[0]) / parameters[1]
        return 0.5 * score * score

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        score = (reward - terms[0]) * terms[1]
        return terms[2] - 0.5 * score * score

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        return parameters[0] + parameters[1] * rng.standard_normal()


@dataclass(frozen=True)
class StateGaussian(StateFamily):
    """What ``Gaussian(sigma)`` returns if `sigma` is a table. It is not a one-parameter family.

    Parameters
    ----------
    sigma : array_like of shape (..., states, arms) or (..., states, 1)
        The standard deviations. A data frame's labels are matched to the model's states and arms.
    """

    sigma: Any

    mean_range = (-MAX_MAGNITUDE, MAX_MAGNITUDE)
    constant_variance = True
    _labeled_sigma = None

    def __post_init__(self) -> None:
        table = validate_sigma(self.sigma)
        if not isinstance(self.sigma, np.ndarray):
            object.__setattr__(self, "_labeled_sigma", deepcopy(self.sigma))
        object.__setattr__(self, "sigma", to_nested_tuples(table))

    @cached_property
    def sigma_table(self) -> Floats:
        """`sigma` as an array."""
        return to_float_array("sigma", self.sigma)

    @property
    def kernel(self) -> StateGaussianKernel:
        return StateGaussianKernel()

    def for_labels(self, states: Names, arms: Names) -> StateGaussian:
        if self._labeled_sigma is None:
            return self
        sigma = align_by_label("sigma", self._labeled_sigma, states, -2)
        if self.sigma_table.shape[-1] > 1:
            sigma = align_by_label("sigma", sigma, arms, -1)
        return replace(self, sigma=to_float_array("sigma", sigma))

    def select_member(self, batch_shape: tuple[int, ...], index: Any) -> StateGaussian:
        table = self.sigma_table
        if table.ndim == 2:
            return self
        return replace(self, sigma=np.broadcast_to(table, batch_shape + table.shape[-2:])[index])

    def check_means(self, field: str, means: Floats) -> Floats:
        *leading_shape, arm_count = self.sigma_table.shape
        check_table_shape("sigma", (*leading_shape, means.shape[-1] if arm_count == 1 else arm_count), means)
        return super().check_means(field, means)

    def build_parameters(self, means: Floats) -> Floats:
        return np.stack(np.broadcast_arrays(means, self.sigma_table), axis=-1)

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        sigmas = parameters[..., 1]
        return np.stack([parameters[..., 0], 1 / sigmas, -np.log(sigmas)], axis=-1)

    def may_have_infinite_kl(self, parameters: Floats) -> bool:
        return False

    def is_reward(self, rewards: Floats) -> Booleans:
        return abs(rewards) <= MAX_GAUSSIAN_REWARD

    def __repr__(self) -> str:
        return f"Gaussian(sigma={self.sigma})"


StateGaussian.name = "gaussian"  # In the class body, it would compete with Gaussian for the registry's entry.


def validate_sigma(sigma: ArrayLike) -> Floats:
    """Return standard deviations as an array."""
    requirement = "a standard deviation must be positive (1e-100 to 1e100)"
    return validate_range(
        "sigma", to_float_array("sigma", sigma), 1 / MAX_MAGNITUDE, MAX_MAGNITUDE, requirement
    )
