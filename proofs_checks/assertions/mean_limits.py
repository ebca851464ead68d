"""One-sided confidence limits on a mean of stopping times."""

import math
from dataclasses import dataclass
from typing import Self

from ...algorithms.confidence_intervals import compute_student_interval
from ...bounds.array_types import Floats
from .run_samples import RunSample

MIN_RUN_COUNT = 30  # for the sample mean to be near normal
# A first-passage time is near inverse Gaussian, whose skewness is 3 times its coefficient of variation.
_SKEWNESS_PER_VARIATION = 3
# The first-order correction alone misses an inverse Gaussian mean up to twice as often as its level allows.
_CORRECTION_SAFETY_FACTOR = 1.5


@dataclass(frozen=True)
class MeanEstimate:
    """Student's limits, widened for skewness.

    A sample that lacks the long tail understates the mean, the variance and the skewness together. So each
    side assumes at least the skewness of a first-passage time.
    """

    value: float
    standard_error: float
    run_count: int
    upper_skewness: float  # infinite where censoring leaves no limit
    lower_skewness: float

    @classmethod
    def from_values(cls, values: Floats, min_upper_skewness: float, min_lower_skewness: float = 0.0) -> Self:
        mean = values.mean()
        deviation = values.std(ddof=1) if len(values) > 1 else math.inf
        skewness = (((values - mean) / deviation) ** 3).mean() if deviation > 0 else 0.0
        return cls(
            value=mean,
            standard_error=deviation / math.sqrt(len(values)),
            run_count=len(values),
            upper_skewness=max(skewness, min_upper_skewness),
            lower_skewness=max(-skewness, min_lower_skewness),
        )

    def compute_lower_limit(self, tail_probability: float) -> float:
        return self.value - self._compute_margin(tail_probability, self.lower_skewness)

    def compute_upper_limit(self, tail_probability: float) -> float:
        return self.value + self._compute_margin(tail_probability, self.upper_skewness)

    def _compute_margin(self, tail_probability: float, skewness: float) -> float:
        if self.run_count < MIN_RUN_COUNT:
            return math.inf
        quantile = compute_student_interval(0, 1, self.run_count, significance_level=2 * tail_probability)[1]
        # The Cornish–Fisher factor of a studentized mean is 1 + correction. 1/(1 − correction) exceeds it.
        correction = skewness * (quantile + 0.5 / quantile) / (3 * math.sqrt(self.run_count))
        correction *= _CORRECTION_SAFETY_FACTOR
        return quantile * self.standard_error / (1 - correction) if correction < 1 else math.inf


def compute_min_skewness(sample: RunSample, delta_index: int) -> float:
    """Return the skewness to assume of τ. A censored run may have any length, so it leaves no upper limit."""
    times = sample.get_stopping_times(delta_index)
    if sample.censored[:, delta_index].any():
        return math.inf
    return _SKEWNESS_PER_VARIATION * times.std() / times.mean() if times.any() else 0.0


def estimate_mean(sample: RunSample, delta_index: int) -> MeanEstimate:
    """Estimate E[τ] at one δ. A censored run contributes the time at which it was censored."""
    times = sample.get_stopping_times(delta_index)
    return MeanEstimate.from_values(times, compute_min_skewness(sample, delta_index))


def format_mean(sample: RunSample, delta_index: int) -> str:
    mean = estimate_mean(sample, delta_index)
    censored_count = sample.censored[:, delta_index].sum()
    censored = f" or more, with {censored_count:,} runs censored" if censored_count else ""
    return f"the mean stopping time is {mean.value:.6g} ± {mean.standard_error:.2g}{censored}"
