"""Each family's likelihood ratio under a tilt, which is a shift of the coordinate η.

η is mean/σ for Gaussian rewards, logit(mean) for Bernoulli rewards, and ln(mean) for the other two families.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ....bounds import Bernoulli, Exponential, Family, Gaussian, Poisson
from ....bounds.families.gaussian import GaussianKernel
from ....bounds.jit import part

# Added to the count of each outcome, so that a sample mean at an end of the range has a finite η.
_PSEUDOCOUNT = 0.5
_MIN_LOG1P_ARGUMENT = -0.99  # Closer to −1, adding 1 would cancel most digits.


class TiltEstimate(NamedTuple):
    """The maximum-likelihood tilt. It only selects the atoms to sum, so no proof depends on its accuracy."""

    tilt: float  # η(sample mean) − η(null mean)
    tilt_error: float  # its standard error
    mean_error: float  # the standard error of a sample mean under the null


class TiltKernel(Protocol):
    @property
    def max_tilt(self) -> float:
        """Twice this tilt does not overflow in `compute_log_ratio`."""
        ...

    @property
    def is_scale_family(self) -> bool:
        """Whether log ratios are convex in the reciprocal of the null mean, and not in the null mean."""
        ...

    def estimate_tilt(self, arm: int, mean: float, count: float, null_mean: float) -> TiltEstimate: ...

    def compute_factor(self, arm: int, tilt: float) -> float:
        """Return the term of the log ratio that does not depend on the null mean."""
        ...

    def compute_log_ratio(
        self, mean: float, null_mean: float, tilt: float, factor: float
    ) -> tuple[float, float]:
        """Return the tilted mean's log ratio per pull against `null_mean`, and its slope in `null_mean`."""
        ...


@part
class GaussianTilt(NamedTuple):
    family: GaussianKernel
    max_tilt: float = 1e100
    is_scale_family: bool = False

    def estimate_tilt(self, arm: int, mean: float, count: float, null_mean: float) -> TiltEstimate:
        sigma = self.family.get_sigma(arm)
        error = 1 / np.sqrt(count)
        return TiltEstimate((mean - null_mean) / sigma, error, sigma * error)

    def compute_factor(self, arm: int, tilt: float) -> float:
        return tilt / self.family.get_sigma(arm)

    def compute_log_ratio(
        self, mean: float, null_mean: float, tilt: float, factor: float
    ) -> tuple[float, float]:
        return factor * (mean - null_mean) - 0.5 * tilt * tilt, -factor


@part
class BernoulliTilt(NamedTuple):
    max_tilt: float = 100.0
    is_scale_family: bool = False

    def estimate_tilt(self, arm: int, mean: float, count: float, null_mean: float) -> TiltEstimate:
        successes = count * mean + _PSEUDOCOUNT
        failures = count * (1 - mean) + _PSEUDOCOUNT
        null_successes = count * null_mean + _PSEUDOCOUNT
        null_failures = count * (1 - null_mean) + _PSEUDOCOUNT
        return TiltEstimate(
            np.log(successes * null_failures / (failures * null_successes)),
            np.sqrt(1 / successes + 1 / failures),
            np.sqrt(null_successes * null_failures / count) / count,
        )

    def compute_factor(self, arm: int, tilt: float) -> float:
        return np.expm1(tilt)

    def compute_log_ratio(
        self, mean: float, null_mean: float, tilt: float, factor: float
    ) -> tuple[float, float]:
        if null_mean * factor < _MIN_LOG1P_ARGUMENT:
            normalizer = max(1 - null_mean, 0.0) + null_mean * np.exp(tilt)
            return mean * tilt - np.log(normalizer), -factor / normalizer
        return mean * tilt - np.log1p(null_mean * factor), -factor / (1 + null_mean * factor)


@part
class PoissonTilt(NamedTuple):
    max_tilt: float = 100.0
    is_scale_family: bool = False

    def estimate_tilt(self, arm: int, mean: float, count: float, null_mean: float) -> TiltEstimate:
        total = count * mean + _PSEUDOCOUNT
        null_total = count * null_mean + _PSEUDOCOUNT
        return TiltEstimate(np.log(total / null_total), 1 / np.sqrt(total), np.sqrt(null_total) / count)

    def compute_factor(self, arm: int, tilt: float) -> float:
        return np.expm1(tilt)

    def compute_log_ratio(
        self, mean: float, null_mean: float, tilt: float, factor: float
    ) -> tuple[float, float]:
        return mean * tilt - null_mean * factor, -factor


@part
class ExponentialTilt(NamedTuple):
    max_tilt: float = 100.0
    is_scale_family: bool = True

    def estimate_tilt(self, arm: int, mean: float, count: float, null_mean: float) -> TiltEstimate:
        error = 1 / np.sqrt(count)
        return TiltEstimate(np.log(mean / null_mean), error, null_mean * error)

    def compute_factor(self, arm: int, tilt: float) -> float:
        return -np.expm1(-tilt)

    def compute_log_ratio(
        self, mean: float, null_mean: float, tilt: float, factor: float
    ) -> tuple[float, float]:
        term = factor * (mean / null_mean)
        return term - tilt, -term / null_mean


def create_tilt_kernel(family: Family) -> TiltKernel | None:
    """Return the kernel of a built-in one-parameter family, or None for any other family."""
    if type(family) is Gaussian:
        return GaussianTilt(family.kernel)
    kernels: dict[type, TiltKernel] = {
        Bernoulli: BernoulliTilt(),
        Poisson: PoissonTilt(),
        Exponential: ExponentialTilt(),
    }
    return kernels.get(type(family))
