"""One-parameter exponential families, parameterized by their means."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..array_types import Floats
from ..jit.decorators import compile_entry_point, register_function
from ..validation import to_float_array, unwrap_scalar, validate_range
from .base import Family, FamilyKernel

# The largest spacing of doubles at a sample mean, as a fraction of its standard error. Rounding then moves
# a z-score by at most half of this.
MAX_RELATIVE_SPACING = 0.05


class OneParameterKernel(FamilyKernel, Protocol):
    """The compiled methods. `mean` and `shift` are separate arguments because their sum would be rounded."""

    @property
    def min_mean(self) -> float: ...

    @property
    def max_mean(self) -> float: ...

    def is_homogeneous(self) -> bool:
        """Return whether equal means give equal distributions on all arms."""
        ...

    def divergence(self, arm: int, mean: float, other: float) -> float:
        """Return d(mean, other)."""
        ...

    def compute_shifted_divergence(self, arm: int, mean: float, shift: float) -> float:
        """Return d(mean, mean + shift)."""
        ...

    def compute_variance(self, arm: int, mean: float, shift: float) -> float:
        """Return the variance of a reward at mean + shift."""
        ...

    def compute_variance_slope(self, mean: float) -> float:
        """Return the derivative of the variance with respect to the mean."""
        ...

    def compute_transportation_cost(
        self, leader: int, challenger: int, means: Floats, weights: Floats, gap: float
    ) -> tuple[float, float]:
        """Return the least weighted divergence that closes `gap`, and the leader's downward shift."""
        ...

    def compute_confidence_interval(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        """Return an interval that contains every `other` with d(mean, other) ≤ radius."""
        ...

    def compute_confidence_bound(
        self, arm: int, mean: float, radius: float, direction: int, guess: float
    ) -> float:
        """Return the largest (`direction` 1) or smallest (−1) `other` with d(mean, other) ≤ radius.

        A `guess` near the result saves iterations, and changes only its last digits. Pass NaN for none.
        """
        ...

    def invert_divergence(self, arm: int, mean: float, radius: float) -> tuple[float, float]:
        """Return the smallest and the largest `other` with d(mean, other) ≤ radius."""
        ...

    def draw_posterior_mean(self, arm: int, mean: float, pull_count: float, rng: Generator) -> float:
        """Return one draw from the posterior of an arm's mean, under a vague conjugate prior."""
        ...


@register_function
def compute_kl(self: OneParameterKernel, arm: int, parameters: Floats, other_parameters: Floats) -> float:
    """`FamilyKernel.compute_kl` for any one-parameter kernel, which assigns it in its class body."""
    return self.divergence(arm, parameters[0], other_parameters[0])


@register_function
def compute_kl_from_mean(self: OneParameterKernel, arm: int, mean: float, parameters: Floats) -> float:
    """`FamilyKernel.compute_kl_from_mean` for any one-parameter kernel."""
    return self.divergence(arm, mean, parameters[0])


@register_function
def invert_divergence(self: OneParameterKernel, arm: int, mean: float, radius: float) -> tuple[float, float]:
    """`OneParameterKernel.invert_divergence` for any one-parameter kernel."""
    low = self.compute_confidence_bound(arm, mean, radius, -1, np.nan)
    return low, self.compute_confidence_bound(arm, mean, radius, 1, np.nan)


class OneParameterFamily(Family):
    """A one-parameter exponential family, in which an arm is described by its mean.

    These families have the best-arm oracle, the martingale bound and the GLR thresholds for free means.
    """

    @property
    @abstractmethod
    def kernel(self) -> OneParameterKernel: ...

    @abstractmethod
    def compute_natural_parameter(self, means: Floats) -> Floats:
        """Return θ, the slope of the log density in the reward."""

    def compute_bernstein_constant(self, means: Floats) -> Floats:
        """Return c with d(means, λ) ≥ s²/(2 + cs) for all λ, where s² is the log ratio's variance."""
        return np.full(means.shape, np.inf)

    def divergence(self, means: ArrayLike, others: ArrayLike) -> Any:
        """Return the KL divergence d(means, others).

        Parameters
        ----------
        means, others : array_like
            Means that broadcast against each other, with the arms on the last axis.

        Returns
        -------
        float or ndarray
        """
        means = self._validate_means("means", means)
        return self._map(map_divergence, means, self._validate_means("others", others))

    def compute_shifted_divergence(self, means: Floats, shifts: Floats) -> Any:
        """Return d(means, means + shifts), without rounding the sum."""
        return self._map(map_shifted_divergence, means, shifts)

    def compute_variance(self, means: ArrayLike) -> Any:
        """Return the variance of one reward at each mean."""
        return self._map(_map_variance, self._validate_means("means", means), np.zeros(()))

    def compute_kl(self, parameters: Floats, other_parameters: Floats) -> Floats:
        return self._map(map_divergence, parameters[..., 0], other_parameters[..., 0])

    def may_have_infinite_kl(self, parameters: Floats) -> bool:
        return bool((self.compute_variance(parameters[..., 0]) == 0).any())

    def check_free(self) -> None:
        pass

    def check_resolution(self, means: Floats, pull_counts: ArrayLike) -> None:
        deviations = np.sqrt(self.compute_variance(means))
        spacings = np.spacing(abs(means)) * np.sqrt(pull_counts)
        if (unresolved := (spacings > MAX_RELATIVE_SPACING * deviations) & (deviations > 0)).any():
            arm = int(unresolved.argmax())
            raise ValueError(
                f"arm {arm} has the mean {means[arm]:.17g} and the standard deviation {deviations[arm]:.3g}, "
                "so double precision cannot resolve its sample mean; subtract a common offset from the "
                "means, and use Gaussian rewards in place of very large counts"
            )

    def _validate_means(self, field: str, values: ArrayLike) -> Floats:
        largest = np.finfo(float).max
        low, high = max(self.kernel.min_mean, -largest), min(self.kernel.max_mean, largest)
        requirement = f"that is outside the range of {self.name} means"
        return validate_range(field, to_float_array(field, values), low, high, requirement)

    def _get_arm_shape(self) -> tuple[int, ...]:
        return ()

    def _map(self, function: Callable[..., None], first: Floats, second: Floats) -> Any:
        return map_kernel(function, self.kernel, first, second, self._get_arm_shape())


def map_kernel(
    function: Callable[..., None], kernel: object, first: Floats, second: Floats, arm_shape: tuple[int, ...]
) -> Any:
    """Apply `function`, such as `map_divergence`, to two arrays that broadcast to (..., arms)."""
    result = np.empty(np.broadcast_shapes(first.shape, second.shape, arm_shape))
    result[...] = first
    second = np.broadcast_to(second, result.shape).flatten()
    function(kernel, result.reshape(-1), second, (1, *result.shape)[-1])
    return unwrap_scalar(result)


@compile_entry_point
def map_divergence(family: OneParameterKernel, means: Floats, others: Floats, arm_count: int) -> None:
    for i in range(len(means)):
        means[i] = family.divergence(i % arm_count, means[i], others[i])


@compile_entry_point
def map_shifted_divergence(family: OneParameterKernel, means: Floats, shifts: Floats, arm_count: int) -> None:
    for i in range(len(means)):
        means[i] = family.compute_shifted_divergence(i % arm_count, means[i], shifts[i])


@compile_entry_point
def _map_variance(family: OneParameterKernel, means: Floats, shifts: Floats, arm_count: int) -> None:
    for i in range(len(means)):
        means[i] = family.compute_variance(i % arm_count, means[i], shifts[i])
