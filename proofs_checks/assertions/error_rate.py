"""The test of the error probability."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms.confidence_intervals import compute_clopper_pearson_interval
from ...algorithms.rules.user_defined import RuleLike
from ...bounds import Query
from ...bounds.array_types import Floats
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.base import Subject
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

ANALYSIS_COUNT = 9  # With this many, the run count nearly doubles from one analysis to the next.
_EXCLUDED_ERROR_FACTOR = 1.25  # A pass rules out an error of this multiple of δ.
_FIRST_EXPECTED_ERRORS = 8  # δ times the first run count
_MAX_RUN_COUNT = 5_000_000


def assert_delta_correct(
    instance: Subject,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    **options: Any,
) -> None:
    """Assert that the error probability is at most δ, by exact binomial tests. A pass rules out 1.25δ.

    Parameters
    ----------
    instance : Bandit, LatentInstance or LatentModel
        A whole model is tested in every state and context.
    query : Query, optional
        By default, the instance's own.
    rule : Rule or callable, optional
        The sampling rule to simulate. Omit it to test results from other code.
    delta, log_delta : array_like
        One or more values of δ, or of ln δ. Give exactly one of the two.
    false_alarm : float
        The largest probability with which a correct algorithm fails this call.
    **options
        With a rule, the arguments of `simulate`. Runs are added until they decide, unless `runs` is given.
        Without a rule, `answers` and optionally `censored`, with a row for each run and a column for each δ.

    Raises
    ------
    AssertionError
        If the runs contradict the property.
    Inconclusive
        If too few runs finished to rule out an error of 1.25δ.
    """
    __tracebackhide__ = True
    log_inverse_deltas = compute_log_inverse_delta(delta, log_delta).reshape(-1)
    query, instances = resolve_problem(instance, query, rule, options)
    is_sequential = rule is not None and "runs" not in options
    test_count = len(instances) * len(log_inverse_deltas)
    levels = compute_levels(false_alarm, test_count, ANALYSIS_COUNT if is_sequential else 1)
    run_counts = plan_run_counts(np.exp(-log_inverse_deltas), levels) if is_sequential else []
    analyses = [
        run_sequential_test(
            collect_samples(true_instance, query, rule, log_inverse_deltas, run_counts, options),
            partial(_analyze_sample, levels=levels),
        )
        for true_instance in instances
    ]
    conclude_assertion("error rate / δ", analyses)


def compute_excluded_rate(delta: float | Floats) -> Any:
    """Return the error rate that a pass rules out: 1.25δ, but at most halfway from δ to 1."""
    return np.minimum(_EXCLUDED_ERROR_FACTOR * delta, (1 + delta) / 2)


def plan_run_counts(deltas: Floats, levels: Levels) -> list[int]:
    """Return run counts up to one at which every error count is either a pass or a failure."""
    __tracebackhide__ = True
    from scipy.stats import binom

    if deltas.min() * _MAX_RUN_COUNT < _FIRST_EXPECTED_ERRORS:
        raise Inconclusive(
            f"too few runs: errors at δ = {deltas.min():.3g} take over {_MAX_RUN_COUNT:,} to count. "
            "Use a larger δ, or estimate_error"
        )
    first_count = math.ceil(_FIRST_EXPECTED_ERRORS / deltas.min())
    candidates = np.geomspace(first_count, _MAX_RUN_COUNT, 100).round()[:, np.newaxis]
    max_error_counts = binom.isf(levels.failure, candidates, deltas)
    type_ii_rates = binom.cdf(max_error_counts, candidates, compute_excluded_rate(deltas))
    last_count = candidates[(type_ii_rates <= levels.success).all(axis=1)].min(initial=_MAX_RUN_COUNT)
    return np.unique(np.geomspace(first_count, last_count, ANALYSIS_COUNT).round().astype(int)).tolist()


def compute_rate_limits(event_count: int, run_count: int, tail_probability: float) -> Floats:
    """Return exact lower and upper limits on a probability, each of which errs with `tail_probability`."""
    return compute_clopper_pearson_interval(event_count, run_count, significance_level=2 * tail_probability)


def _analyze_sample(sample: RunSample, levels: Levels) -> Analysis:
    __tracebackhide__ = True
    if sample.wrong is None:
        raise ValueError("assert_delta_correct needs the answers")
    run_count = len(sample.wrong)
    analyses = []
    for delta_index, delta in enumerate(np.exp(-sample.log_inverse_deltas)):
        error_count = int(sample.wrong[:, delta_index].sum())
        censored_count = int(sample.censored[:, delta_index].sum())
        error_rate = error_count / run_count
        summary = (
            f"{sample.format_heading(delta_index)}\n"
            f"{error_count:,} were wrong ({error_rate:.3g}) and {censored_count:,} censored"
        )
        if (min_rate := compute_rate_limits(error_count, run_count, levels.failure)[0]) > delta:
            raise AssertionError(f"not δ-correct: {summary}, so the error is at least {min_rate:.3g}")
        # For a pass, every censored run might have ended in an error.
        low, high = compute_rate_limits(error_count + censored_count, run_count, levels.success)
        excluded_rate = compute_excluded_rate(delta)
        reason = f"too few finished runs to rule out an error of {excluded_rate:.3g}: {summary}"
        analyses.append(
            Analysis(
                score=error_rate / delta if error_count else 0.0,
                reason=reason if high > excluded_rate else None,
                is_futile=low > excluded_rate and error_rate <= delta,
            )
        )
    return merge_analyses(analyses)
