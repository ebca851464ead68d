"""Two-sided confidence intervals for a probability and for a mean."""

import numpy as np
from numpy.typing import ArrayLike

from ..bounds.array_types import Floats


def compute_clopper_pearson_interval(
    success_count: ArrayLike,
    run_count: int,
    *,
    significance_level: float,
    max_success_count: ArrayLike | None = None,
) -> Floats:
    """Compute the exact interval of Clopper and Pearson for a binomial probability.

    Parameters
    ----------
    success_count : array_like
        The number of runs in which the event occurred.
    run_count : int
        The number of independent runs.
    significance_level : float
        One minus the coverage. Each tail gets half of it.
    max_success_count : array_like, optional
        The count for the upper limit, if censored runs may hide further successes.

    Returns
    -------
    ndarray
        The lower and the upper limit, stacked along a new first axis.
    """
    from scipy.special import betainccinv, betaincinv

    min_count = np.asarray(success_count, float)
    max_count = min_count if max_success_count is None else np.asarray(max_success_count, float)
    tail_probability = significance_level / 2
    lower = betaincinv(min_count, run_count - min_count + 1, tail_probability)
    upper = betainccinv(max_count + 1, run_count - max_count, tail_probability)
    return np.array([np.where(min_count > 0, lower, 0), np.where(max_count < run_count, upper, 1)])


def compute_student_interval(
    mean: ArrayLike, standard_error: ArrayLike, run_count: float | Floats, *, significance_level: float
) -> Floats:
    """Compute Student's interval for a mean. It is exact only if the sample mean is normal.

    Parameters
    ----------
    mean : array_like
        The sample mean.
    standard_error : array_like
        The sample standard deviation (with `ddof=1`) divided by the square root of `run_count`.
    run_count : float or ndarray
        The number of independent runs. With one run, both limits are NaN.
    significance_level : float
        One minus the coverage. Each tail gets half of it.

    Returns
    -------
    ndarray
        The lower and the upper limit, stacked along a new first axis. The lower one may be negative.
    """
    from scipy.special import stdtrit

    # The lower quantile is accurate for small levels, where 1 − significance_level / 2 rounds to 1.
    half_width = -stdtrit(run_count - 1, significance_level / 2) * np.asarray(standard_error, float)
    center = np.asarray(mean, float)
    return np.array([center - half_width, center + half_width])
