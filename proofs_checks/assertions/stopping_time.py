"""Tests of the mean stopping time against the lower bound and against T*."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms.rules.user_defined import RuleLike
from ...bounds import LatentInstance, Query, characteristic_time, lower_bound
from ...bounds.array_types import Floats
from ...bounds.delta import MIN_LOG_DELTA, compute_log_inverse_delta
from ...bounds.models.base import Instance, Subject
from ...bounds.validation import to_float_array, validate_float
from .mean_limits import MIN_RUN_COUNT, estimate_mean, format_mean
from .run_samples import RunSample, collect_samples, resolve_problem
from .sequential import (
    DEFAULT_FALSE_ALARM,
    Analysis,
    Inconclusive,
    Levels,
    compute_levels,
    conclude_assertion,
    merge_analyses,
    run_sequential_test,
)

_EXCLUDED_SHORTFALL = 0.15  # A pass of `assert_above_bound` rules out this relative shortfall.
_EXCLUDED_TOLERANCE_FACTOR = 1.5  # A pass of `assert_approaches_bound` rules out this many tolerances.
_LIMIT_RUN_COUNTS = [MIN_RUN_COUNT * 2**exponent for exponent in range(5)]
_DEFAULT_LOG_INVERSE_DELTAS = (10.0, 100.0, 1e3, 1e4)
_EXTRA_LOG_INVERSE_DELTAS = (3e4, 1e5, 3e5, -MIN_LOG_DELTA)
_MAX_DEFAULT_TOLERANCE = 0.15  # A larger one would pass rules that are clearly not optimal.
_MAX_EXTRA_RUN_COST = 1e9  # pulls × arms in one run; 40 such runs take about a minute


def assert_above_bound(
    instance: Subject,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    bound: ArrayLike | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    **options: Any,
) -> None:
    """Assert that the mean stopping time is at least a lower bound. A pass rules out 15% less.

    The test is Student's with a correction for skewness, so its error rates are approximate.

    Parameters
    ----------
    instance, query, rule, delta, log_delta, false_alarm
        As in `assert_delta_correct`.
    bound : array_like, optional
        A bound for each δ, in place of `lower_bound`.
    **options
        With a rule, the arguments of `simulate`. Without one, `stopping_times` and optionally `censored`,
        with a row for each run and a column for each δ.

    Raises
    ------
    AssertionError
        If the mean is below the bound.
    Inconclusive
        If too few runs finished to rule out a mean 15% below the bound.
    """
    __tracebackhide__ = True
    log_inverse_deltas = compute_log_inverse_delta(delta, log_delta).reshape(-1)
    query, instances = resolve_problem(instance, query, rule, options)
    if bound is not None:
        bound = to_float_array("bound", bound).reshape(-1)
        if bound.shape != log_inverse_deltas.shape or np.isnan(bound).any():
            raise ValueError(f"bound must have a number for each of {len(log_inverse_deltas)} δs")
    run_counts = []
    if rule is not None and "runs" not in options:
        # The variance of τ/E[τ] falls as 1/ln(1/δ).
        max_run_count = int(np.clip(20_000 / log_inverse_deltas.max(initial=1), 4 * MIN_RUN_COUNT, 4000))
        run_counts = [
            max_run_count >> shift for shift in range(5, -1, -1) if max_run_count >> shift >= MIN_RUN_COUNT
        ]
    levels = compute_levels(false_alarm, len(instances) * len(log_inverse_deltas), len(run_counts) or 1)
    analyses = []
    for true_instance in instances:
        samples = collect_samples(true_instance, query, rule, log_inverse_deltas, run_counts, options)
        bounds = (
            lower_bound(true_instance, query, log_delta=-log_inverse_deltas).value if bound is None else bound
        )
        analyze = partial(
            _analyze_shortfall,
            bounds=np.atleast_1d(bounds),
            levels=levels,
            interim_run_counts=run_counts[:-1],
        )
        analyses.append(run_sequential_test(samples, analyze))
    conclude_assertion("bound / mean", analyses)


def _analyze_shortfall(
    sample: RunSample, bounds: Floats, levels: Levels, interim_run_counts: list[int]
) -> Analysis:
    __tracebackhide__ = True
    # An early pass must rule out any shortfall, or it would hide one that the remaining runs can detect.
    shortfall = 0 if len(sample.censored) in interim_run_counts else _EXCLUDED_SHORTFALL
    analyses = []
    for delta_index, bound in enumerate(bounds):
        mean = estimate_mean(sample, delta_index)
        summary = (
            f"{sample.format_heading(delta_index)}\n"
            f"{format_mean(sample, delta_index)}, and the bound is {bound:.6g}"
        )
        if mean.compute_upper_limit(levels.failure) < bound:
            raise AssertionError(f"below the bound: {summary}")
        is_pass = mean.compute_lower_limit(levels.success) >= (1 - shortfall) * bound
        reason = f"too few finished runs to rule out a mean {shortfall:.0%} below the bound: {summary}"
        analyses.append(Analysis(bound / mean.value if mean.value else 0.0, None if is_pass else reason))
    return merge_analyses(analyses)


def assert_approaches_bound(
    instance: Subject,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    tolerance: float | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    **options: Any,
) -> None:
    """Assert that at the smallest δ, E[τ] is at most (1 + tolerance)·T*·ln(1/δ), and not below the bound.

    A pass rules out one and a half times the tolerance. The test is as in `assert_above_bound`.

    Parameters
    ----------
    instance, query, rule, false_alarm
        As in `assert_delta_correct`.
    delta, log_delta : array_like, optional
        By default ln(1/δ) is 10, 100, 1e3 and 1e4. A simulation continues, up to 1e6, until the default
        tolerance is at most 0.15.
    tolerance : float, optional
        By default `limit_tolerance`. If that exceeds 0.15, a pass is decided with 0.15 instead.
    **options
        As in `assert_above_bound`.

    Raises
    ------
    AssertionError
        If the ratio exceeds 1 + `tolerance`, or the mean is below `lower_bound`.
    Inconclusive
        If too few runs finished, or the ratio is too high to pass and too low to fail.
    """
    __tracebackhide__ = True
    query, instances = resolve_problem(instance, query, rule, options)
    if tolerance is not None and not 0 <= validate_float("tolerance", tolerance) < math.inf:
        raise ValueError(f"tolerance is {tolerance!r}, but must be finite and at least 0")
    analysis_count = len(_LIMIT_RUN_COUNTS) if rule is not None and "runs" not in options else 1
    # Each sample gets two one-sided tests.
    levels = compute_levels(false_alarm, 2 * len(instances), analysis_count)
    analyses = []
    for true_instance in instances:
        oracle = characteristic_time(true_instance, query)
        if not 0 < oracle.time < math.inf:
            raise ValueError(f"there is no ratio to approach, since T* is {oracle.time}: {oracle.reason}")
        if delta is not None or log_delta is not None:
            log_inverse_deltas = compute_log_inverse_delta(delta, log_delta).reshape(-1)
        elif rule is not None and tolerance is None:
            log_inverse_deltas = _select_log_inverse_deltas(true_instance, oracle.time)
        else:
            log_inverse_deltas = np.array(_DEFAULT_LOG_INVERSE_DELTAS)
        max_log_inverse_delta = log_inverse_deltas.max()
        default_tolerance = _compute_tolerance(true_instance, oracle.time, max_log_inverse_delta)
        fail_tolerance = default_tolerance if tolerance is None else tolerance
        pass_tolerance = min(default_tolerance, _MAX_DEFAULT_TOLERANCE) if tolerance is None else tolerance
        max_steps = math.ceil(1000 + 4 * (1 + fail_tolerance) * oracle.time * max_log_inverse_delta)
        run_options = options if rule is None else {"max_steps": max_steps} | options
        samples = collect_samples(
            true_instance, query, rule, log_inverse_deltas, _LIMIT_RUN_COUNTS, run_options
        )
        analyze = partial(
            _analyze_ratio,
            time=oracle.time,
            bound=float(lower_bound(true_instance, query, log_delta=-max_log_inverse_delta).value),
            fail_tolerance=fail_tolerance,
            pass_tolerance=pass_tolerance,
            levels=levels,
        )
        analyses.append(run_sequential_test(samples, analyze))
    conclude_assertion("mean / (T* ln(1/δ))", analyses)


def _select_log_inverse_deltas(instance: Instance, time: float) -> Floats:
    """Return the default values of ln(1/δ), extended toward a tolerance of `_MAX_DEFAULT_TOLERANCE`."""
    __tracebackhide__ = True
    selected = list(_DEFAULT_LOG_INVERSE_DELTAS)
    for candidate in _EXTRA_LOG_INVERSE_DELTAS:
        tolerance = _compute_tolerance(instance, time, selected[-1])
        if tolerance <= _MAX_DEFAULT_TOLERANCE:
            break
        if time * candidate * instance.n_arms > _MAX_EXTRA_RUN_COST:
            raise Inconclusive(
                f"the default tolerance is {tolerance:.3g} at ln(1/δ) = {selected[-1]:g}, and a pass needs "
                f"at most {_MAX_DEFAULT_TOLERANCE}. At ln(1/δ) = {candidate:g} each run takes about "
                f"{time * candidate:.1e} pulls of {instance.n_arms} arms. Use a smaller model, or pass "
                "log_delta or tolerance to simulate this one"
            )
        selected.append(candidate)
    return np.array(selected)


def _analyze_ratio(
    sample: RunSample, time: float, bound: float, fail_tolerance: float, pass_tolerance: float, levels: Levels
) -> Analysis:
    __tracebackhide__ = True
    last_index = int(sample.log_inverse_deltas.argmax())
    asymptotic_mean = time * sample.log_inverse_deltas[last_index]
    mean = estimate_mean(sample, last_index)
    ratios = ", ".join(
        f"{sample.get_stopping_times(index).mean() / (time * value):.3f} at {value:g}"
        for index, value in enumerate(sample.log_inverse_deltas)
    )
    summary = (
        f"{sample.format_heading(last_index)}\n"
        f"{format_mean(sample, last_index)}, T* is {time:.6g}, "
        f"and the ratio's limit is {1 + fail_tolerance:.3f}\n"
        f"ratios against ln(1/δ): {ratios}"
    )
    if mean.compute_lower_limit(levels.failure) > (1 + fail_tolerance) * asymptotic_mean:
        raise AssertionError(f"does not approach the bound: {summary}")
    if mean.compute_upper_limit(levels.failure) < bound:
        raise AssertionError(f"below the bound, so it cannot be δ-correct: {summary}")
    ratio = mean.value / asymptotic_mean
    excluded_ratio = 1 + _EXCLUDED_TOLERANCE_FACTOR * pass_tolerance
    max_mean = mean.compute_upper_limit(levels.success)
    if max_mean <= excluded_ratio * asymptotic_mean:
        return Analysis(ratio)
    if math.isfinite(max_mean) and pass_tolerance < fail_tolerance:
        reason = (
            f"the default tolerance is {fail_tolerance:.3g} at the smallest δ, and the runs do not rule "
            f"out a ratio of {excluded_ratio:.3f}. Use a smaller δ or a larger T*, or pass tolerance: "
            f"{summary}"
        )
        return Analysis(ratio, reason, is_futile=excluded_ratio < ratio < 1 + fail_tolerance)
    return Analysis(ratio, f"too few finished runs to rule out a ratio of {excluded_ratio:.3f}: {summary}")


def limit_tolerance(instance: Instance, query: Query | None = None, *, log_delta: float) -> float:
    """Compute how far above 1 the ratio E[τ]/(T* L) of an asymptotically optimal algorithm may be.

    With L = ln(1/δ), K arms and k alternatives, it is the sum of four lower-order terms:
    (2√(ln k) + 2)/√L for the slowest alternative and for the estimate's convergence, K/√(T* L) for forced
    exploration, 30K/L for a proven threshold, and (K + 1)/(T* L) for rounding to whole pulls.

    Parameters
    ----------
    instance : Bandit or LatentInstance
        The true means and their model.
    query : Query, optional
        By default, the instance's own.
    log_delta : float
        ln δ.

    Returns
    -------
    float
        The tolerance, which is a heuristic allowance and not a proven bound.
    """
    log_inverse_delta = float(compute_log_inverse_delta(None, log_delta))
    return _compute_tolerance(instance, characteristic_time(instance, query).time, log_inverse_delta)


def _compute_tolerance(instance: Instance, time: float, log_inverse_delta: float) -> float:
    arm_count = instance.n_arms
    alternative_count = instance.model.n_states if isinstance(instance, LatentInstance) else arm_count
    step_count = time * log_inverse_delta
    noise_term = (2 * math.sqrt(math.log(alternative_count)) + 2) / math.sqrt(log_inverse_delta)
    exploration_term = arm_count / math.sqrt(step_count)
    threshold_term = 30 * arm_count / log_inverse_delta
    return noise_term + exploration_term + threshold_term + (arm_count + 1) / step_count
