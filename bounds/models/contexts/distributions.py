"""Contexts that follow one scipy distribution in each state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...array_types import Booleans, Floats
from .base import Contexts
from .scipy_distribution import ScipyDistribution

_MAX_SUPPORT_RADIUS = 100_000
_MAX_TAIL_MASS = 1e-15  # The mass outside an enumerated support is below the rounding error of a sum.
_SUM_TOLERANCE = 1e-9  # covers the rounding of a sum over an enumerated support
_QUADRATURE_TOLERANCE = 1e-14  # absolute, so that a divergence of 0 converges
_MAX_QUADRATURE_ERROR = 1e-4  # A larger error estimate means that the quadrature failed.
# Splitting at these quantiles puts the nodes where the mass is, whatever the location and scale.
_BREAKPOINT_QUANTILES = np.array([0, 1e-9, 1e-3, 0.1, 0.5, 0.9, 1 - 1e-3, 1 - 1e-9, 1])


class ContextDistributions(Contexts):
    """One scipy distribution for each state. A context is resolved to its value.

    Parameters
    ----------
    distributions : sequence
        Frozen distributions such as ``scipy.stats.norm(0, 1)``, or newer ones such as
        ``scipy.stats.Normal()``. Array parameters give one context with independent features.

    Attributes
    ----------
    distributions : tuple
        The distributions, as they were passed.
    """

    def __init__(self, distributions: Sequence[Any]) -> None:
        self.distributions = tuple(distributions)
        self.n_states = len(distributions)
        try:
            self._adapters = [ScipyDistribution(distribution) for distribution in distributions]
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(
                f"context must hold a frozen scipy.stats distribution for each state ({error})"
            ) from None
        if len({adapter.is_continuous for adapter in self._adapters}) > 1:
            raise ValueError(
                "context mixes discrete and continuous distributions, whose likelihoods do not compare"
            )
        shapes = {adapter.shape for adapter in self._adapters}
        if len(shapes) > 1:
            raise ValueError(
                f"context's distributions must draw values of one shape, but draw {sorted(shapes)}"
            )
        self._shape = shapes.pop()

    def __repr__(self) -> str:
        return f"<{self.n_states} distributions>"

    def resolve(self, context: ArrayLike, *, by_index: bool = False) -> Any:
        value = np.array(context)
        if value.dtype.kind not in "iuf" or not np.isfinite(value).all():
            raise ValueError(f"context must be finite numbers, but is {context!r}")
        if value.shape[value.ndim - len(self._shape) :] != self._shape:
            raise ValueError(
                f"context has shape {value.shape}, but its distributions draw shape {self._shape}"
            )
        return value[()]

    def get_label(self, context: Any) -> Any:
        return context

    def compute_log_likelihood(self, context: ArrayLike) -> Floats:
        batch_shape = np.shape(context)[: np.ndim(context) - len(self._shape)]
        contexts = np.reshape(context, (-1, *self._shape))
        try:
            columns = [adapter.compute_log_density(contexts) for adapter in self._adapters]
        except ValueError as error:
            raise ValueError(f"context {context!r} is not a value of its distributions ({error})") from None
        log_likelihood = np.stack(columns, axis=-1).reshape(*batch_shape, self.n_states)
        if not (log_likelihood < np.inf).all():
            raise ValueError(f"context {context!r} has an undefined or infinite density")
        return log_likelihood

    def draw(self, state: int, size: int, rng: np.random.Generator) -> np.ndarray:
        return self._adapters[state].draw(size, rng)

    def enumerate_support(self, state: int) -> tuple[Floats, Floats] | None:
        adapter = self._adapters[state]
        if self._shape or adapter.is_continuous:
            return None
        # `ppf` can be very slow for heavy tails, so double `radius` until the mass outside is negligible.
        median = adapter.distribution.median()
        radius = 16
        while adapter.distribution.cdf(median - radius) + adapter.sf(median + radius) > _MAX_TAIL_MASS:
            radius *= 2
            if radius > _MAX_SUPPORT_RADIUS:
                return None
        values = median + np.arange(-2 * radius, 2 * radius + 1)
        probabilities = adapter.distribution.pmf(values)
        if not probabilities.sum() > 1 - _SUM_TOLERANCE:
            return None
        return values[probabilities > 0], probabilities[probabilities > 0]

    def find_covering_states(self, state: int) -> Booleans:
        """Return a mask of the states whose range of contexts includes that of `state`."""
        supports = [adapter.get_support() for adapter in self._adapters]
        state_low, state_high = supports[state]
        return np.array([np.all((low <= state_low) & (high >= state_high)) for low, high in supports])

    def has_common_support(self, state: int) -> bool:
        may_have_gaps = any(adapter.may_have_gaps() for adapter in self._adapters)
        return not may_have_gaps and bool(self.find_covering_states(state).all())

    def compute_divergences(self, state: int) -> Floats:
        is_covering = self.find_covering_states(state)
        if support := self.enumerate_support(state):
            return np.where(
                is_covering, self._sum_divergences(state, *support) * (1 + _SUM_TOLERANCE), np.inf
            )
        adapter = self._adapters[state]
        if self._shape or not adapter.is_continuous:
            raise ValueError(
                "this promise needs a table of contexts, or distributions of one number that are continuous "
                f"or spread over at most {_MAX_SUPPORT_RADIUS:,} whole numbers"
            )
        pairs = zip(self._adapters, is_covering, strict=True)
        return np.array(
            [_integrate_divergence(adapter, other) if covers else np.inf for other, covers in pairs]
        )

    def describe_parameters(self) -> list[str]:
        return [adapter.describe_parameters() for adapter in self._adapters]


def _integrate_divergence(first: ScipyDistribution, second: ScipyDistribution) -> float:
    """Return KL(first ‖ second) by quadrature, or infinity on failure, which only weakens a bound."""
    from scipy.integrate import tanhsinh

    def compute_integrand(x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            density = first.distribution.pdf(x)
            log_ratio = first.distribution.logpdf(x) - second.distribution.logpdf(x)
            return np.where(density > 0, density * log_ratio, 0)

    quantiles = first.ppf(_BREAKPOINT_QUANTILES)
    # The second density may have a kink at its median, as a Laplace density does.
    kink = np.clip(second.distribution.median(), quantiles[1], quantiles[-2])
    breakpoints = np.unique(np.append(quantiles, kink))
    if np.isposinf(compute_integrand(first.ppf(np.linspace(0, 1, 1001)[1:-1]))).any():
        return np.inf  # tanhsinh would treat these points as singularities, and ignore them.
    result: Any = tanhsinh(compute_integrand, breakpoints[:-1], breakpoints[1:], atol=_QUADRATURE_TOLERANCE)
    value = result.integral.sum()
    error = result.error.sum()
    return float(max(value + error, 0)) if error <= _MAX_QUADRATURE_ERROR * (1 + abs(value)) else np.inf
