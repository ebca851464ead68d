"""Bounds and studies as the lines of a curve. The runs of a batch are pooled over its instances."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...bounds.array_types import Floats
from ..data.line import SIGNIFICANCE_LEVEL, Line
from .bounds import BoundValues
from .intervals import compute_mean_interval
from .simulations import RuleStudies

if TYPE_CHECKING:
    from ...algorithms import Study

_UNPROVEN_BOUND = "not a proven bound"


def build_bound_line(label: str, bound: BoundValues) -> Line:
    """Return a bound's line, with a caveat unless it is proven."""
    if not bound.is_estimate:
        return Line(label, "bound", bound.values, "" if bound.is_proven else _UNPROVEN_BOUND)
    caveat = f"{_UNPROVEN_BOUND}: its contexts are sampled"
    interval = compute_mean_interval(bound.values, bound.standard_error, np.inf)
    return Line(label, "bound", bound.values, caveat, bound.standard_error, interval)


def build_rule_line(rule: RuleStudies) -> Line:
    """Return the mean stopping time, with a point for each study and δ."""
    studies = rule.studies
    run_counts = sorted({math.prod(study.shape) * study.run_count for study in studies})
    if len(run_counts) > 1:
        sizes = [count // studies[0].run_count for count in run_counts]
        raise ValueError(f"every point needs the same number of instances, but they have {sizes}")
    means = np.hstack([_pool_runs(study, study.stopping_times).mean(axis=0) for study in studies])
    standard_errors, sample_sizes = np.hstack([_estimate_error(study) for study in studies])
    return Line(
        label=rule.label,
        kind="simulation",
        values=means,
        caveat=rule.caveat,
        standard_error=standard_errors,
        interval=compute_mean_interval(means, standard_errors, sample_sizes),
        runs=run_counts[0],
        censored=np.hstack([_pool_runs(study, study.censored).sum(axis=0) for study in studies], dtype=float),
        errors=np.hstack([_pool_runs(study, study.wrong).sum(axis=0) for study in studies], dtype=float),
    )


def build_quantile_line(rule: RuleStudies, probability: float) -> Line:
    """Return a quantile of the stopping time, with the distribution-free interval of order statistics."""
    from scipy.special import bdtr

    from ...algorithms.quantiles import compute_quantile_limits

    line = build_rule_line(rule)
    # The number of runs below the true quantile is binomial.
    cumulative = bdtr(np.arange(line.runs + 1), line.runs, probability)
    low_rank = np.searchsorted(cumulative, SIGNIFICANCE_LEVEL / 2)
    high_rank = np.searchsorted(cumulative, 1 - SIGNIFICANCE_LEVEL / 2) + 1
    probabilities = [low_rank / line.runs, probability, min(high_rank / line.runs, 1)]
    limits = [
        compute_quantile_limits(
            _pool_runs(study, study.stopping_times), _pool_runs(study, study.censored), probabilities
        )
        for study in rule.studies
    ]
    low, high = np.concatenate(limits, axis=-1)
    interval = np.array([low[0], high[2]])
    interval[0] *= low_rank > 0
    if high_rank > line.runs:
        interval[1] = np.inf
    is_lower_limit = (low[1] < high[1]).astype(float)
    return replace(line, values=low[1], standard_error=None, interval=interval, is_lower_limit=is_lower_limit)


def compute_seconds_per_step(study: Study) -> float:
    """Return the time per step over all instances that were timed, or NaN if none was."""
    seconds = np.ravel(study.seconds_per_step)
    step_counts = study.stopping_times.reshape(len(seconds), study.run_count, -1).max(axis=2).sum(axis=1)
    is_timed = ~np.isnan(seconds)
    return float(np.average(seconds[is_timed], weights=step_counts[is_timed])) if is_timed.any() else np.nan


def _pool_runs(study: Study, array: np.ndarray) -> np.ndarray:
    """Return `array` with a row for each run of each instance, and a column for each δ."""
    return array.reshape(-1, np.size(study.log_delta))


def _estimate_error(study: Study) -> Floats:
    """Return the standard error of the mean over fixed instances, and the sample size for its interval."""
    instance_count = math.prod(study.shape)
    if study.run_count == 1 and instance_count > 1:
        # The variance between the instances' single runs is an upper limit on that within each instance.
        times = _pool_runs(study, np.where(study.censored, np.nan, study.stopping_times))
        errors = times.std(axis=0, ddof=1) / np.sqrt(instance_count)
        return np.array([errors, np.full_like(errors, instance_count)])
    errors = np.reshape(study.standard_error, (instance_count, -1))
    total_error = np.linalg.norm(errors, axis=0)
    # Welch and Satterthwaite's degrees of freedom, since a few instances may have nearly all the variance.
    with np.errstate(invalid="ignore"):
        effective_count = np.fmax(1 / ((errors / total_error) ** 4).sum(axis=0), 1)
    return np.array([total_error / instance_count, 1 + (study.run_count - 1) * effective_count])
