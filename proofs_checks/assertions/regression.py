"""The comparison of a rule's mean stopping time with a baseline's."""

import math
from collections.abc import Iterator
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms import Study
from ...algorithms.fingerprint import compute_fingerprint, list_differences
from ...algorithms.rules.user_defined import RuleLike
from ...algorithms.stopping.user_defined import StopLike
from ...bounds import Query
from ...bounds.array_types import Floats
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.base import Subject
from ...bounds.queries.base import resolve_query
from ...bounds.validation import validate_float
from .mean_limits import MeanEstimate, compute_min_skewness, format_mean
from .run_samples import RunSample, convert_study, simulate_samples, validate_subject
from .sequential import (
    DEFAULT_FALSE_ALARM,
    Analysis,
    Levels,
    compute_levels,
    conclude_assertion,
    merge_analyses,
    run_sequential_test,
    select_run_counts,
)

# With the default margin, the largest run count suffices for equally fast rules with uncorrelated runs.
_RUN_COUNTS = [500 * 2**exponent for exponent in range(10)]
_LOG_DELTA_TOLERANCE = 1e-12  # relative, since δ and ln δ round differently


def assert_no_regression(
    instance: Subject,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    baseline: RuleLike | Study | str | PathLike[str],
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    margin: float = 0.02,
    baseline_stop: StopLike | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    **options: Any,
) -> None:
    """Assert that E[τ] is at most 1 + `margin` times a baseline's. A pass rules out any larger ratio.

    Each run is paired with the baseline's run on the same random numbers. Errors are not compared.

    Parameters
    ----------
    instance : Bandit, LatentInstance or LatentModel
        For a whole model, the mean is over its prior, as in `simulate`.
    query, rule, false_alarm
        As in `assert_delta_correct`.
    baseline : Rule, callable, Study or path-like
        Another rule, a study of the same instance and query, or a file from `Study.save`.
    delta, log_delta : array_like
        One or more values of δ, or of ln δ. If `baseline` is a study, the default is all of its values.
    margin : float, default 0.02
        The relative increase that is tolerated. A negative one asserts an improvement.
    baseline_stop : Stop or callable, optional
        The stop of a baseline rule, if it differs from `stop`.
    **options
        The arguments of `simulate`, for both rules. Runs are added until they decide, unless `runs` is
        given. A study determines `runs`, and the default `seed`.

    Raises
    ------
    AssertionError
        If the ratio of the means exceeds 1 + `margin`.
    Inconclusive
        If the runs do not decide, as when the ratio is near 1 + `margin` or some were censored.
    """
    __tracebackhide__ = True
    query = resolve_query(query, validate_subject(instance))
    if not -1 < validate_float("margin", margin) < math.inf:
        raise ValueError(f"margin is {margin!r}, but must be finite and above -1")
    if isinstance(baseline, str | PathLike):
        baseline = Study.load(baseline)
    if isinstance(baseline, Study):
        if "runs" in options or baseline_stop is not None:
            raise ValueError("baseline is a study, which determines runs and baseline_stop: omit them")
        if delta is None and log_delta is None:
            log_delta = baseline.log_delta
    log_inverse_deltas = compute_log_inverse_delta(delta, log_delta).reshape(-1)

    if isinstance(baseline, Study):
        run_counts = [baseline.run_count]
        options = {"seed": baseline.seed} | options
        baseline_samples = _select_baseline(baseline, instance, query, log_inverse_deltas)
    else:
        run_counts = select_run_counts(options, _RUN_COUNTS)
        baseline_options = options if baseline_stop is None else options | {"stop": baseline_stop}
        baseline_samples = simulate_samples(
            instance, query, baseline, log_inverse_deltas, run_counts, baseline_options
        )
    levels = compute_levels(false_alarm, len(log_inverse_deltas), len(run_counts))
    samples = simulate_samples(instance, query, rule, log_inverse_deltas, run_counts, options)
    analysis = run_sequential_test(
        zip(baseline_samples, samples, strict=True), partial(_analyze_pair, margin=margin, levels=levels)
    )
    conclude_assertion("mean / baseline", [analysis])


def _select_baseline(
    study: Study, subject: Subject, query: Query, log_inverse_deltas: Floats
) -> Iterator[RunSample]:
    """Yield the study's runs at these δs, or raise a ValueError if it simulated another problem."""
    if study.shape:
        raise ValueError(f"baseline is a batch of shape {study.shape}: select one instance with study[index]")
    if not isinstance(study.fingerprint, str):
        raise ValueError("baseline has no fingerprint, so its problem is unknown: create it with simulate")
    if differences := list_differences(study.fingerprint, compute_fingerprint(subject, query)):
        raise ValueError(
            f"baseline was simulated with another {' and '.join(differences)} than {query} on {subject}"
        )
    saved_log_inverse_deltas = -np.ravel(study.log_delta)
    matches = np.isclose(
        log_inverse_deltas[:, np.newaxis], saved_log_inverse_deltas, rtol=_LOG_DELTA_TOLERANCE, atol=0
    )
    if not matches.any(axis=1).all():
        raise ValueError(
            f"baseline has runs at ln δ = {(-saved_log_inverse_deltas).tolist()}, "
            f"but this call needs {(-log_inverse_deltas).tolist()}"
        )
    yield convert_study(study, subject, query, columns=matches.argmax(axis=1))


def _analyze_pair(pair: tuple[RunSample, RunSample], margin: float, levels: Levels) -> Analysis:
    __tracebackhide__ = True
    baseline, sample = pair
    analyses = []
    for delta_index in range(len(sample.log_inverse_deltas)):
        times = sample.get_stopping_times(delta_index)
        baseline_times = baseline.get_stopping_times(delta_index)
        # Censored runs of the rule leave no upper limit, and those of the baseline no lower limit.
        excess = MeanEstimate.from_values(
            times - (1 + margin) * baseline_times,
            min_upper_skewness=compute_min_skewness(sample, delta_index),
            min_lower_skewness=compute_min_skewness(baseline, delta_index),
        )
        with np.errstate(divide="ignore", invalid="ignore"):  # A baseline may stop before any pull.
            ratio, ratio_error = np.array([times.mean(), excess.standard_error]) / baseline_times.mean()
        summary = (
            f"{sample.format_heading(delta_index)}\n{format_mean(sample, delta_index)}\n"
            f"baseline: {baseline.source}\n{format_mean(baseline, delta_index)}\n"
            f"the ratio is {ratio:.4f} ± {ratio_error:.2g}, and its limit is {1 + margin:g}"
        )
        if excess.compute_lower_limit(levels.failure) > 0:
            raise AssertionError(f"slower than the baseline: {summary}")
        reason = f"too few finished runs to rule out a ratio of {1 + margin:g}: {summary}"
        is_unbounded = math.isinf(excess.lower_skewness if excess.value > 0 else excess.upper_skewness)
        is_pass = excess.compute_upper_limit(levels.success) <= 0
        analyses.append(Analysis(ratio, None if is_pass else reason, is_futile=is_unbounded))
    return merge_analyses(analyses)
