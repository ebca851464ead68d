"""Rewards on finitely many values, with a distribution for each latent state and arm."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from ..array_types import Booleans, Floats
from ..jit import part
from ..validation import (
    MACHINE_EPSILON,
    MAX_MAGNITUDE,
    to_float_array,
    validate_probabilities,
    validate_range,
)
from .base import Family
from .count_divergence import compute_count_divergence
from .state_family import StateFamily, check_table_shape, to_nested_tuples

_SHORT_DECIMAL_DIGITS = 10
_MAX_EXACT_POWER = 22  # of 10, as a double
_MAX_LOG_TILT = 50.0  # Tilts up to sinh(50) over the range of the values separate any two of them.
_TILT_BISECTION_COUNT = 64  # The interval ends below the resolution of doubles.


@part
class CategoricalKernel(NamedTuple):
    """An arm's parameters are its mean and then its probabilities, whose logs are its likelihood terms."""

    values: Floats  # ascending

    def compute_kl(self, arm: int, parameters: Floats, other_parameters: Floats) -> float:
        total = 0.0  # Each value gives a non-negative term, so nothing cancels.
        for i in range(1, len(parameters)):
            shift = other_parameters[i] - parameters[i]
            total += compute_count_divergence(parameters[i], other_parameters[i], shift)
        return total

    def compute_kl_from_mean(self, arm: int, mean: float, parameters: Floats) -> float:
        score = (mean - parameters[0]) / (self.values[-1] - self.values[0])
        return 2 * score * score  # Pinsker's inequality

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        low = 0
        high = len(self.values) - 1
        while low < high:
            middle = (low + high) // 2
            if self.values[middle] < reward:
                low = middle + 1
            else:
                high = middle
        return terms[low] if self.values[low] == reward else -np.inf

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float:
        remainder = rng.random()
        index = 0
        for i in range(len(self.values)):
            if parameters[1 + i] > 0:  # Rounding must not select an impossible value.
                index = i
                remainder -= parameters[1 + i]
                if remainder < 0:
                    break
        return self.values[index]


@dataclass(frozen=True)
class Categorical(StateFamily):
    """Rewards on finitely many values, as `LatentModel.from_distributions` creates them.

    Where a model's mean differs from that of `probabilities`, as in a sweep over a mean, the distribution is
    tilted exponentially. That gives the closest distribution with the new mean, in KL divergence.

    Parameters
    ----------
    values : array_like of shape (values,)
        The possible rewards. They are sorted, together with their probabilities.
    probabilities : array_like of shape (..., states, arms, values)
        The probability of each value.
    """

    values: Any
    probabilities: Any

    mean_range = (-MAX_MAGNITUDE, MAX_MAGNITUDE)
    name = "categorical"

    def __post_init__(self) -> None:
        values = to_float_array("values", self.values)
        validate_range("values", values, *self.mean_range, "a reward must be finite, up to ±1e100")
        if values.ndim != 1 or not 1 < len(values) == len(np.unique(values)):
            raise ValueError(
                f"values must be a list of at least two distinct numbers, but is {values.tolist()}"
            )
        table = to_float_array("probabilities", self.probabilities)
        if table.ndim < 3 or table.shape[-1] != len(values):
            raise ValueError(
                f"probabilities must have the shape (states, arms, {len(values)}), with an entry for each of "
                f"values, but has the shape {table.shape}"
            )
        normalized = validate_probabilities("probabilities", table)
        # A second normalization would change last digits, and a copy would not equal the original.
        is_normalized = abs(table.sum(axis=-1, keepdims=True) - 1) <= len(values) * MACHINE_EPSILON
        table = np.where(is_normalized, table, normalized)
        order = values.argsort()
        object.__setattr__(self, "values", to_nested_tuples(values[order]))
        object.__setattr__(self, "probabilities", to_nested_tuples(table[..., order]))

    @cached_property
    def probability_table(self) -> Floats:
        """`probabilities` as an array."""
        return to_float_array("probabilities", self.probabilities)

    @cached_property
    def means(self) -> Floats:
        """The mean of each distribution, of shape (..., states, arms)."""
        return compute_means(self.kernel.values, self.probability_table)

    @cached_property
    def kernel(self) -> CategoricalKernel:  # pyright: ignore[reportIncompatibleMethodOverride]
        return CategoricalKernel(values=to_float_array("values", self.values))

    def has_same_parameterization(self, other: Family) -> bool:
        return type(other) is type(self) and cast(Categorical, other).values == self.values

    def select_member(self, batch_shape: tuple[int, ...], index: Any) -> Categorical:
        table = self.probability_table
        if table.ndim == 3:
            return self
        return replace(self, probabilities=np.broadcast_to(table, batch_shape + table.shape[-3:])[index])

    def check_means(self, field: str, means: Floats) -> Floats:
        check_table_shape("probabilities", self.means.shape, means)
        check_tilted_means(field, means, self.means, self.kernel.values, self.probability_table)
        return means

    def build_parameters(self, means: Floats) -> Floats:
        shape = np.broadcast_shapes(means.shape, self.means.shape)
        parameters = np.empty((*shape, 1 + len(self.values)))
        parameters[..., 0] = means
        parameters[..., 1:] = self.probability_table
        if (is_moved := means != self.means).any():
            moved = parameters[is_moved]
            parameters[is_moved, 1:] = _tilt_distributions(self.kernel.values, moved[:, 1:], moved[:, 0])
        return parameters

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(parameters[..., 1:])

    def may_have_infinite_kl(self, parameters: Floats) -> bool:
        return bool((parameters[..., 1:] == 0).any())

    def is_reward(self, rewards: Floats) -> Booleans:
        return np.isin(rewards, self.kernel.values)


def find_support_range(values: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest possible value of each distribution."""
    support = np.where(probabilities > 0, values, np.nan)
    return np.nanmin(support, axis=-1), np.nanmax(support, axis=-1)


def check_tilted_means(
    field: str, means: Floats, original_means: Floats, values: Floats, probabilities: Floats
) -> None:
    """Raise a ValueError unless tilting can move `original_means` to `means`."""
    low, high = (np.broadcast_to(ends, means.shape) for ends in find_support_range(values, probabilities))
    if len(invalid := np.argwhere(~((low < means) & (means < high) | (means == original_means)))):
        index = tuple(invalid[0])
        raise ValueError(
            f"{field}{''.join(f'[{i}]' for i in index)} is {means[index]:g}, but must lie strictly "
            f"between the least and greatest possible reward, {low[index]:g} and {high[index]:g}"
        )


def compute_means(values: Floats, probabilities: Floats) -> Floats:
    """Return the means of distributions of shape (..., arms, values), with ties preserved exactly.

    An error in the last digit would decide which of two tied arms is correct. So a mean within rounding of a
    short decimal becomes that decimal, and arms' means within rounding of each other become equal.
    """
    means = (probabilities * values).sum(axis=-1)
    scales = (probabilities * abs(values)).sum(axis=-1)
    tolerances = (len(values) + 2) * MACHINE_EPSILON * scales
    digit_counts = _SHORT_DECIMAL_DIGITS - np.ceil(np.log10(np.maximum(scales, 1 / MAX_MAGNITUDE)))
    factors = 10.0 ** np.clip(digit_counts, 0, _MAX_EXACT_POWER)
    decimals = np.round(means * factors) / factors
    means = np.where(abs(decimals - means) <= tolerances, decimals, means)
    order = means.argsort(axis=-1)
    ascending = np.take_along_axis(means, order, -1)
    is_distinct = np.diff(ascending, prepend=-np.inf) > np.take_along_axis(tolerances, order, -1)
    group_starts = np.maximum.accumulate(np.where(is_distinct, np.arange(means.shape[-1]), 0), axis=-1)
    np.put_along_axis(means, order, np.take_along_axis(ascending, group_starts, -1), -1)
    return means


def _tilt_distributions(values: Floats, probabilities: Floats, means: Floats) -> Floats:
    """Return each row of `probabilities` times exp(θ·values), normalized, for the θ that gives its mean."""
    from scipy.special import softmax

    offsets = (values - means[:, np.newaxis]) / np.ptp(values)
    with np.errstate(divide="ignore"):
        log_probabilities = np.log(probabilities)
    log_tilts = np.zeros((len(means), 1))
    tilted = probabilities
    for iteration in range(1, _TILT_BISECTION_COUNT):
        log_tilts -= np.sign((tilted * offsets).sum(axis=1, keepdims=True)) * _MAX_LOG_TILT / 2**iteration
        tilted = softmax(log_probabilities + np.sinh(log_tilts) * offsets, axis=1)
    return tilted
