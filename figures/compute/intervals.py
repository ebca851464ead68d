"""Means of simulated quantities, with their confidence intervals."""

import numpy as np
from numpy.typing import NDArray

from ...bounds.array_types import Floats
from ..data.line import SIGNIFICANCE_LEVEL, Line


def compute_mean_interval(mean: Floats, standard_error: Floats, run_count: float | Floats) -> Floats:
    """Return Student's interval for the mean of a nonnegative quantity, clipped at 0."""
    from ...algorithms.confidence_intervals import compute_student_interval

    interval = compute_student_interval(
        mean, standard_error, run_count, significance_level=SIGNIFICANCE_LEVEL
    )
    return np.maximum(interval, 0)


def build_mean_line(label: str, samples: NDArray[np.float64 | np.bool_], caveat: str = "") -> Line:
    """Return the mean of `samples`, which has a row for each run."""
    run_count = len(samples)
    mean = samples.mean(axis=0)
    error = samples.std(axis=0, ddof=1) / np.sqrt(run_count) if run_count > 1 else np.full_like(mean, np.nan)
    return Line(
        label, "simulation", mean, caveat, error, compute_mean_interval(mean, error, run_count), run_count
    )
