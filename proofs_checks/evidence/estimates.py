"""Simulated quantities with confidence intervals, for the ledger's statistical claims."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms import Rule, Stop, Study, TrackAndStop, simulate
from ...algorithms.confidence_intervals import compute_clopper_pearson_interval, compute_student_interval
from ...bounds import Bandit, Family, characteristic_time
from ...bounds.models.base import Instance
from ..ledger import SIGNIFICANCE_LEVEL

MAX_OPTIMAL_RATIO = 1.05
"""The ratio that an optimal rule must reach at ln(1/δ) = 1e4. With k challengers, expect 1 + 2√(ln k)/100."""

_LIMIT_LOG_INVERSE_DELTA = 1e4  # large enough to show a rule's limit


class Estimate(NamedTuple):
    """A value and its 99.99% confidence interval. A comparison is None unless the whole interval agrees.

    Attributes
    ----------
    value, low, high : float
        The estimate and the ends of its interval.
    """

    value: float
    low: float
    high: float

    def is_below(self, other: float | Estimate) -> bool | None:
        """Return whether the true value is at most `other`."""
        if not isinstance(other, Estimate):
            other = Estimate(other, other, other)
        if self.high <= other.low:
            return True
        return False if self.low > other.high else None

    def is_above(self, limit: float) -> bool | None:
        """Return whether the true value is at least `limit`."""
        return Estimate(limit, limit, limit).is_below(self)

    def scale(self, factor: float) -> Estimate:
        """Return the estimate multiplied by a positive `factor`."""
        return Estimate(*(factor * value for value in self))

    def __str__(self) -> str:
        return f"{self.value:.4g} [{self.low:.4g}, {self.high:.4g}]"


def estimate_probability(events: ArrayLike) -> Estimate:
    """Estimate an event's probability, with the exact interval of Clopper and Pearson.

    Parameters
    ----------
    events : array_like of bool, of shape (runs,)
        Whether the event occurred in each independent run, such as `Study.wrong`.

    Returns
    -------
    Estimate
    """
    events = np.asarray(events)
    if events.ndim != 1 or events.dtype != bool or not events.size:
        raise ValueError(
            f"events must have one bool for each run, but is {events.dtype} of shape {events.shape}"
        )
    event_count = int(events.sum())
    interval = compute_clopper_pearson_interval(
        event_count, events.size, significance_level=SIGNIFICANCE_LEVEL
    )
    return Estimate(event_count / events.size, *interval.tolist())


def estimate_error_rate(study: Study) -> Estimate:
    """Estimate the probability of stopping with a wrong answer."""
    return estimate_probability(study.wrong)


def estimate_mean_stopping_time(study: Study) -> Estimate:
    """Estimate E[τ], with Student's approximate interval. A censored run makes the upper limit infinite.

    Parameters
    ----------
    study : Study
        At least two runs, on one instance or model and at one δ.

    Returns
    -------
    Estimate
    """
    times = study.stopping_times
    if times.ndim != 1 or len(times) < 2:
        raise ValueError(
            f"study must have one δ and 2 or more runs, but its results have shape {times.shape}"
        )
    standard_error = times.std(ddof=1) / math.sqrt(len(times))
    low, high = compute_student_interval(
        study.mean_at_least, standard_error, len(times), significance_level=SIGNIFICANCE_LEVEL
    ).tolist()
    return Estimate(study.mean_at_least, low, math.inf if study.censored.any() else high)


def simulate_near_tie(family: Family, stop: Stop, seed: int) -> Study:
    """Run 500 pulls at δ = 0.1 on two arms that are almost tied, where half of all stops are wrong."""
    bandit = Bandit([0.5, 0.5 - 1e-6], family)
    return simulate(bandit, None, TrackAndStop(), stop=stop, delta=0.1, runs=1200, seed=seed, max_steps=500)


def estimate_bound_ratio(
    instance: Instance, rule: Rule, seed: int, runs: int = 30, **options: Any
) -> Estimate:
    """Estimate E[τ]/(T* ln(1/δ)) at ln(1/δ) = 1e4. `options` go to `simulate`."""
    study = simulate(
        instance, None, rule, log_delta=-_LIMIT_LOG_INVERSE_DELTA, runs=runs, seed=seed, **options
    )
    asymptotic_mean = characteristic_time(instance).time * _LIMIT_LOG_INVERSE_DELTA
    return estimate_mean_stopping_time(study).scale(1 / asymptotic_mean)
