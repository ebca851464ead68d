"""What every family provides, to Python and to compiled code. Latent models need nothing more."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..array_types import Booleans, Floats, Integers, Names
from ..jit.decorators import compile_entry_point
from ..registry import register_subclass
from ..validation import to_float_array, validate_range


class FamilyKernel(Protocol):
    """A family's compiled methods. `parameters` describes one arm, and its first entry is the mean."""

    def compute_kl(self, arm: int, parameters: Floats, other_parameters: Floats) -> float:
        """Return the KL divergence from the first distribution to the second."""
        ...

    def compute_kl_from_mean(self, arm: int, mean: float, parameters: Floats) -> float:
        """Return a lower bound, such as 0, on the KL divergence from any distribution with this `mean`."""
        ...

    def compute_log_likelihood(self, reward: float, terms: Floats) -> float:
        """Return the log density, up to a term in `reward` alone, from `Family.compute_likelihood_terms`."""
        ...

    def draw_reward(self, arm: int, parameters: Floats, rng: Generator) -> float: ...


class Family(ABC):
    """A kind of reward distribution, in which each arm is described by a vector of parameters.

    A subclass provides `kernel` and `is_reward`, which is enough for latent models. Free means need a
    `OneParameterFamily`. If the subclass is a frozen dataclass with a `name`, model files can select it.

    Attributes
    ----------
    name : str
        The name in model files and on the command line.
    mean_range : tuple of float
        The smallest and the largest mean.
    constant_variance : bool
        Whether the variance is independent of the mean.
    """

    by_name: ClassVar[dict[str, type[Family]]] = {}
    name: ClassVar[str] = "custom"
    mean_range: ClassVar[tuple[float, float]]
    constant_variance: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        register_subclass(Family.by_name, cls, "name")

    @property
    @abstractmethod
    def kernel(self) -> FamilyKernel:
        """The methods of this family that compiled code calls."""

    @abstractmethod
    def is_reward(self, rewards: Floats) -> Booleans:
        """Return which of these finite numbers the family can produce."""

    def build_parameters(self, means: Floats) -> Floats:
        """Return the arms' parameters, on a new last axis whose first entry is the mean.

        On a latent model, `means` is the whole table of shape (..., states, arms).
        """
        return means[..., np.newaxis]

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        """Return what the kernel's log-likelihood needs of each arm, in place of its `parameters`."""
        return parameters

    def may_have_infinite_kl(self, parameters: Floats) -> bool:
        """Return False only if the divergences between these arms are all finite."""
        return True

    def compute_kl(self, parameters: Floats, other_parameters: Floats) -> Floats:
        """Return the KL divergence of each arm. The arguments broadcast to (..., arms, parameters)."""
        first, second = np.broadcast_arrays(parameters, other_parameters)
        divergences = np.empty(first.shape[:-1])
        rows, other_rows = (
            np.array(array, float, order="C").reshape(-1, first.shape[-1]) for array in (first, second)
        )
        _fill_kl(self.kernel, rows, other_rows, first.shape[-2], divergences.reshape(-1))
        return divergences

    def compute_log_likelihood(self, parameters: Floats, arms: Integers, rewards: Floats) -> Floats:
        """Return the log-likelihood of `rewards` from `arms`, up to a constant, for each row of arms."""
        terms = np.array(self.compute_likelihood_terms(parameters), order="C")
        totals = np.zeros(terms.shape[:-2])
        _add_log_likelihood(
            self.kernel, terms.reshape(-1, *terms.shape[-2:]), arms, rewards, totals.reshape(-1)
        )
        return totals

    def check_free(self) -> None:
        """Raise a ValueError unless the family can be used with free means."""
        raise ValueError(f"free means need a OneParameterFamily, so {self!r} serves only latent models")

    def check_resolution(self, means: Floats, pull_counts: ArrayLike) -> None:  # noqa: B027
        """Raise a ValueError if doubles cannot resolve the sample means of this many pulls."""

    def check_arms(self, arm_count: int) -> None:  # noqa: B027
        """Raise a ValueError if the family's parameters do not fit this number of arms."""

    def for_arms(self, arms: Names) -> Family:
        """Return the family with any labeled parameters in the order of `arms`."""
        return self

    def for_means(self, means: Floats) -> Family:
        """Return the family of a `Bandit` with these means, which `check_means` has accepted."""
        return self

    def select_member(self, batch_shape: tuple[int, ...], index: Any) -> Self:
        """Return the family of part of a batch."""
        return self

    def check_latent(self) -> None:  # noqa: B027
        """Raise a ValueError unless the family can be used in a latent model."""

    def check_means(self, field: str, means: Floats) -> Floats:
        """Return `means`, or raise a ValueError that names `field` if they are outside `mean_range`."""
        low, high = self.mean_range
        validate_range(field, means, low, high, f"{self.name} means must lie in [{low:g}, {high:g}]")
        self.check_arms(means.shape[-1])
        return means

    def check_rewards(self, rewards: ArrayLike) -> Floats:
        """Return `rewards` as an array, or raise a ValueError if the family cannot produce one."""
        rewards = to_float_array("rewards", rewards)
        is_finite = np.isfinite(rewards)
        if (invalid := rewards[~(is_finite & self.is_reward(np.where(is_finite, rewards, 0.0)))]).size:
            raise ValueError(f"reward {float(invalid[0])!r} cannot come from the {self.name} family")
        return rewards


@compile_entry_point
def _fill_kl(
    family: FamilyKernel, first: Floats, second: Floats, arm_count: int, divergences: Floats
) -> None:
    for row in range(len(divergences)):
        divergences[row] = family.compute_kl(row % arm_count, first[row], second[row])


@compile_entry_point
def _add_log_likelihood(
    family: FamilyKernel, terms: Floats, arms: Integers, rewards: Floats, totals: Floats
) -> None:
    for row in range(len(totals)):
        for pull in range(len(arms)):
            totals[row] += family.compute_log_likelihood(rewards[pull], terms[row, arms[pull]])
