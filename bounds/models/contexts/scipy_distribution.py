"""One interface over scipy's frozen distributions and its newer ones, such as `scipy.stats.Normal`."""

import sys
from typing import Any

import numpy as np

from ...array_types import Floats

# The `logpdf` of these takes the batch on the last axis, although their `rvs` puts it first.
_BATCH_LAST_TYPES = {"dirichlet_frozen", "wishart_frozen", "invwishart_frozen"}
# These attributes of scipy's distributions hold no parameter.
_IGNORED_ATTRIBUTES = {"__doc__", "_ctor_param", "_dist", "_parse_arg_template", "_random_state"}


def is_distribution(value: object) -> bool:
    """Return whether `value` has the interface of either kind of scipy distribution."""
    return hasattr(value, "rvs") or hasattr(value, "icdf")


class ScipyDistribution:
    """The distribution of one context.

    A univariate distribution with array parameters stands for independent features of one context.

    Parameters
    ----------
    distribution : object
        A scipy distribution of either kind.

    Attributes
    ----------
    distribution : object
        The wrapped distribution.
    shape : tuple of int
        The shape of one context.
    is_continuous : bool
        Whether it has a density, and not a probability mass function.
    sf, ppf : callable or None
        The survival and quantile functions, if it has them.
    """

    def __init__(self, distribution: Any) -> None:
        from scipy.stats import rv_continuous, rv_discrete

        self.distribution = distribution
        self._is_frozen = not hasattr(distribution, "icdf")
        self._generator = getattr(distribution, "dist", distribution)
        self.sf: Any = getattr(distribution, "sf" if self._is_frozen else "ccdf", None)
        self.ppf: Any = getattr(distribution, "ppf" if self._is_frozen else "icdf", None)
        # The newer kind has both `logpdf` and `logpmf`, and scipy does not export its base classes.
        self._type_names = {base.__name__ for base in type(distribution).__mro__}
        self.is_continuous = (
            hasattr(distribution, "logpdf") and "DiscreteDistribution" not in self._type_names
        )
        is_univariate = not self._is_frozen or isinstance(self._generator, rv_continuous | rv_discrete)
        self._parameter_shape = np.shape(distribution.cdf(0)) if is_univariate else ()
        sample = self.draw(1, np.random.default_rng(0))
        self.shape: tuple[int, ...] = sample.shape[1:]
        if np.isnan(self.compute_log_density(sample)).any():
            raise ValueError("its parameters are invalid")

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `size` contexts, on the first axis."""
        if not self._is_frozen:
            return self.distribution.sample((size,), rng=rng)
        draw_count = max(size, 2)  # scipy drops the first axis of a single multivariate draw.
        shape = (draw_count, *self._parameter_shape) if self._parameter_shape else draw_count
        return np.asarray(self.distribution.rvs(size=shape, random_state=rng))[:size]

    def compute_log_density(self, contexts: np.ndarray) -> Floats:
        """Return the log-density or log-probability of each context on the first axis."""
        method = self.distribution.logpdf if self.is_continuous else self.distribution.logpmf
        values = method(np.moveaxis(contexts, 0, -1) if self._type_names & _BATCH_LAST_TYPES else contexts)
        return np.reshape(values, (len(contexts), np.prod(self._parameter_shape, dtype=int))).sum(axis=1)

    def get_support(self) -> tuple[Any, Any]:
        """Return the least and greatest value of each feature, or NaN if they are unknown."""
        distribution = self.distribution
        if hasattr(distribution, "cov_object") and distribution.cov_object.rank == distribution.dim:
            return -np.inf, np.inf  # a nonsingular multivariate normal
        return distribution.support() if hasattr(distribution, "support") else (np.nan, np.nan)

    def may_have_gaps(self) -> bool:
        """Return whether the density can be 0 between the ends of the support."""
        from scipy.stats import Mixture, rv_histogram

        return not self.is_continuous or isinstance(self._generator, rv_histogram | Mixture)

    def describe_parameters(self) -> str:
        """Return the distribution's type and all of its parameters, at full precision."""
        import scipy.stats

        distribution = self.distribution
        builtin = getattr(scipy.stats, str(getattr(self._generator, "name", "")), None)
        with np.printoptions(threshold=sys.maxsize, linewidth=sys.maxsize, floatmode="unique", legacy=False):
            if not self._is_frozen:
                return repr(distribution)
            if hasattr(distribution, "dist") and type(builtin) is type(self._generator):
                return f"{self._generator.name}{distribution.args}{distribution.kwds or ''}"
            return repr(_describe_value(distribution))


def _describe_value(value: Any) -> object:
    """Return the data that `value` holds, without memory addresses, random states or cached factors."""
    if isinstance(value, list | tuple):
        return [_describe_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _describe_value(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "covariance"):
        return _describe_value(value.covariance)
    if hasattr(value, "icdf"):
        return repr(value)
    if not hasattr(value, "rvs"):
        return type(value).__name__
    attributes = {
        name: item
        for name, item in sorted(getattr(value, "__dict__", {}).items())
        if name not in _IGNORED_ATTRIBUTES and (not callable(item) or name == "dist")
    }
    return {type(value).__name__: _describe_value(attributes)}
