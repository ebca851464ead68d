"""Families in which an arm has an unknown shape besides its mean.

Queries compare means, so bounds and rules need only the profile divergence d(μ, x): the least KL divergence
from an arm's distribution to any member of the family with the mean x. A profile kernel holds one shape for
each arm, either the true one or a running estimate, and has the methods of `OneParameterKernel` that need no
variance function. So the queries' pieces, and the rules that are built on them, serve these families too.
"""

from abc import abstractmethod
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Floats
from .base import Family
from .one_parameter import map_divergence, map_kernel, map_shifted_divergence


class Estimator(Protocol):
    """A profile kernel that shares the arrays of a history's counts and sample means."""

    def reset(self) -> None: ...

    def observe(self, arm: int, reward: float, previous_mean: float) -> None:
        """Add a reward that the shared arrays already include."""
        ...

    def compute_max_log_ratio(self, arm: int, level: float) -> float:
        """Return a value that N·d(μ̂, true mean) ever exceeds with probability at most exp(−level)."""
        ...


class Profile(NamedTuple):
    """The true arms of one instance. Solvers pass it to a query in place of a `OneParameterFamily`."""

    kernel: Any

    def divergence(self, means: Floats, others: ArrayLike) -> Floats:
        return map_kernel(map_divergence, self.kernel, means, np.asarray(others), ())

    def compute_shifted_divergence(self, means: Floats, shifts: Floats) -> Floats:
        return map_kernel(map_shifted_divergence, self.kernel, means, shifts, ())


class ProfileFamily(Family):
    """A family for free means. Its fields also hold the true shapes, which an algorithm is not told."""

    @abstractmethod
    def create_profile(self, means: Floats) -> Profile:
        """Return the true arms, for one vector of means."""

    @abstractmethod
    def create_estimator(self, counts: Floats, means: Floats) -> Estimator:
        """Return a kernel that shares `counts` and the sample `means`, and allocates its other arrays."""

    @abstractmethod
    def remove_shapes(self) -> Self:
        """Return the family as an algorithm knows it."""

    @abstractmethod
    def includes_family(self, other: Family) -> bool:
        """Return whether every distribution of `other` is a member of this family."""

    def check_free(self) -> None:
        pass

    def check_latent(self) -> None:
        raise ValueError(
            f"the {self.name} family is for free means, since a latent state has known distributions: use "
            "Gaussian(sigma) or LatentModel.from_distributions"
        )

    def compute_likelihood_terms(self, parameters: Floats) -> Floats:
        raise ValueError(
            f"this computation needs a likelihood, which a mean does not determine in the {self.name} family"
        )
