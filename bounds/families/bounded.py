"""Rewards of any distribution on a known range."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..array_types import Booleans, Floats
from ..validation import MAX_MAGNITUDE, to_float_array, validate_float, validate_probabilities, validate_range
from .base import Family
from .bernoulli import Bernoulli
from .bounded_kernel import HISTOGRAM_CAPACITY, BoundedKernel
from .categorical import Categorical, CategoricalKernel, check_tilted_means, find_support_range
from .profile import Profile, ProfileFamily
from .state_family import to_nested_tuples

_MIN_RELATIVE_WIDTH = 1e-6  # of the range, so that doubles resolve sample means in it
# Tolerances for bounds and for an algorithm's steps. A cost's relative error is about their square.
_BOUND_TOLERANCE = 1e-8
_STEP_TOLERANCE = 1e-3


@dataclass(frozen=True, repr=False)
class Bounded(ProfileFamily):
    """Rewards with free means, of which the algorithm knows only that they lie in [`low`, `high`].

    Parameters
    ----------
    low, high : float, default 0.0 and 1.0
        The range of the rewards, ends included.
    values, probabilities : array_like, optional
        The true distributions, as `Bandit.from_distributions` sets them. Where a bandit has other means, as
        in a sweep, they are tilted exponentially. Without them, each true reward is `low` or `high`, which is
        the hardest case for given means.
    """

    low: float = 0.0
    high: float = 1.0
    values: Any = None
    probabilities: Any = None

    name = "bounded"

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", validate_float("low", self.low))
        object.__setattr__(self, "high", validate_float("high", self.high))
        if not self.low < self.high:
            raise ValueError(f"low is {self.low!r} and high is {self.high!r}, but low must be less than high")
        min_width = max(_MIN_RELATIVE_WIDTH * max(abs(self.low), abs(self.high)), 1 / MAX_MAGNITUDE)
        if self.high - self.low < min_width:
            raise ValueError(
                f"the range from low={self.low!r} to high={self.high!r} is too narrow for double precision: "
                "shift and rescale the rewards"
            )
        if self.values is None and self.probabilities is None:
            return
        if self.values is None or self.probabilities is None:
            raise ValueError("values and probabilities must be given together")
        values = to_float_array("values", self.values)
        requirement = f"rewards must lie in [{self.low:g}, {self.high:g}]"
        validate_range("values", values, self.low, self.high, requirement)
        table = to_float_array("probabilities", self.probabilities)
        if table.ndim < 2 or table.shape[-1] != values.size:
            raise ValueError(
                f"probabilities must have the shape (arms, {values.size}), with an entry for each of values, "
                f"but has the shape {table.shape}"
            )
        validate_probabilities("probabilities", table)
        object.__setattr__(self, "values", self._distributions.values)
        object.__setattr__(self, "probabilities", to_nested_tuples(self._get_table()))

    @cached_property
    def _distributions(self) -> Categorical:
        """The true distributions, as those of a single latent state."""
        return Categorical(self.values, np.expand_dims(self.probabilities, -3))

    def _get_table(self) -> Floats:
        return self._distributions.probability_table[..., 0, :, :]

    @property
    def means(self) -> Floats:
        """The means of `probabilities`."""
        support_range = find_support_range(self.kernel.values, self._get_table())
        return np.clip(self._distributions.means[..., 0, :], *support_range)

    @property
    def mean_range(self) -> tuple[float, float]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.low, self.high

    @property
    def kernel(self) -> CategoricalKernel:
        return CategoricalKernel(values=to_float_array("values", self.values or self.mean_range))

    def is_reward(self, rewards: Floats) -> Booleans:
        return (self.low <= rewards) & (rewards <= self.high)

    def check_means(self, field: str, means: Floats) -> Floats:
        super().check_means(field, means)
        if self.values is None:
            return means
        if means.shape[-self.means.ndim :] != self.means.shape:
            raise ValueError(
                f"probabilities has the shape {self._get_table().shape}, which does not fit the shape "
                f"{means.shape} of {field}"
            )
        check_tilted_means(field, means, self.means, self.kernel.values, self._get_table())
        return means

    def for_means(self, means: Floats) -> Bounded:
        if self.values is None or np.array_equal(means, self.means):
            return self
        parameters = self._distributions.build_parameters(np.expand_dims(means, -2))
        return replace(self, probabilities=parameters[..., 0, :, 1:])

    def select_member(self, batch_shape: tuple[int, ...], index: Any) -> Bounded:
        if self.values is None:
            return self
        return replace(self, probabilities=self._get_table()[index])

    def build_parameters(self, means: Floats) -> Floats:
        if self.values is None:
            table = np.stack([self.high - means, means - self.low], axis=-1) / (self.high - self.low)
        else:
            table = self.for_means(means)._get_table()
        return np.concatenate([means[..., np.newaxis], table], axis=-1)

    def create_profile(self, means: Floats) -> Profile:
        values = self.kernel.values
        table = self.build_parameters(means)[:, 1:] if self.values is None else self._get_table()
        # `means` is rounded, so a linear tilt gives each distribution exactly that mean.
        deviations = values - means[:, np.newaxis]
        variances = (table * deviations**2).sum(axis=1)
        tilts = (table * deviations).sum(axis=1) / np.where(variances > 0, variances, np.inf)
        table = table * (1 - tilts[:, np.newaxis] * deviations)
        order = np.argsort(table <= 0, axis=1, kind="stable")
        kernel = BoundedKernel(
            values=values[order],
            masses=np.take_along_axis(table, order, 1),
            sizes=(table > 0).sum(axis=1),
            counts=table.sum(axis=1),
            means=np.array(means),
            squared_deviations=variances,
            min_mean=self.low,
            max_mean=self.high,
            tolerance=_BOUND_TOLERANCE,
        )
        return Profile(kernel)

    def create_estimator(self, counts: Floats, means: Floats) -> BoundedKernel:
        return BoundedKernel(
            values=np.zeros((len(means), HISTOGRAM_CAPACITY)),
            masses=np.zeros((len(means), HISTOGRAM_CAPACITY)),
            sizes=np.zeros(len(means), np.int64),
            counts=counts,
            means=means,
            squared_deviations=np.zeros(len(means)),
            min_mean=self.low,
            max_mean=self.high,
            tolerance=_STEP_TOLERANCE,
        )

    def remove_shapes(self) -> Bounded:
        return replace(self, values=None, probabilities=None)

    def includes_family(self, other: Family) -> bool:
        if isinstance(other, Bounded | Categorical):
            return bool(self.is_reward(other.kernel.values).all())
        return type(other) is Bernoulli and self.low <= 0 and self.high >= 1

    def __repr__(self) -> str:
        shapes = "" if self.values is None else f", <distributions on {len(self.values)} values>"
        return f"{type(self).__name__}(low={self.low!r}, high={self.high!r}{shapes})"
