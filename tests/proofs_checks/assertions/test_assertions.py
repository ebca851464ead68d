"""The assertions fail faulty algorithms, pass correct ones, and are inconclusive without evidence."""

import numpy as np
import pytest
from environment import LONG
from outcomes import count_outcomes, list_seeds, record_run_counts
from scipy.stats import binom

from tstar.algorithms import LLPT, GLRStop, Greedy, PosteriorStop, TrackAndStop, Uniform
from tstar.bounds import Bandit, BestArm, Gaussian, LatentModel, load
from tstar.proofs_checks import (
    Inconclusive,
    assert_above_bound,
    assert_approaches_bound,
    assert_delta_correct,
    limit_tolerance,
)
from tstar.proofs_checks.assertions.error_rate import ANALYSIS_COUNT, compute_rate_limits, plan_run_counts
from tstar.proofs_checks.assertions.mean_limits import MeanEstimate
from tstar.proofs_checks.assertions.sequential import compute_levels
from tstar.proofs_checks.evidence.example_models import WALD_MODEL, create_tied_half_spaces

# Wald's test: its error is exactly 1/(1 + 2^k) at that δ, and its mean is exactly the bound.
WALDS_TEST = {"instance": WALD_MODEL.instance(0), "query": None, "rule": Uniform(), "stop": PosteriorStop()}
ONE_INFORMATIVE_ARM = LatentModel([[1, 0, 0, 0], [-1, 0.1, 0, 0]]).instance(0)


def test_a_test_that_meets_both_limits_exactly_passes(seed):
    assert_delta_correct(**WALDS_TEST, delta=1 / 17, seed=seed)
    assert_above_bound(**WALDS_TEST, delta=1 / 17, seed=seed)


def test_uniform_sampling_with_one_informative_arm_fails(seed):
    with pytest.raises(AssertionError, match="does not approach the bound") as exception_info:
        assert_approaches_bound(ONE_INFORMATIVE_ARM, BestArm(), Uniform(), seed=seed)
    assert all(
        part in str(exception_info.value)
        for part in (repr(ONE_INFORMATIVE_ARM), f"seed {seed}", "T* is 0.5", "at 10000")
    )
    assert_approaches_bound(ONE_INFORMATIVE_ARM, BestArm(), LLPT(), seed=seed)


@pytest.mark.parametrize("state", range(6))
def test_a_small_characteristic_time_is_tested_at_a_smaller_delta(state, seed):
    instance = load("adcb", sigma=0.3).instance(state)
    assert limit_tolerance(instance, log_delta=-1e4) > 0.4
    with pytest.raises(AssertionError, match=r"(?s)does not approach the bound.*at 100000"):
        assert_approaches_bound(instance, None, Uniform(), seed=seed)
    assert_approaches_bound(instance, None, LLPT(), seed=seed)


def test_a_model_too_large_for_a_small_tolerance_is_inconclusive_without_simulating(monkeypatch):
    monkeypatch.delattr("tstar.proofs_checks.assertions.run_samples.simulate")
    with pytest.raises(Inconclusive, match=r"default tolerance is 0\.7"):
        assert_approaches_bound(Bandit([1] + [0] * 199), None, Uniform())


def test_a_tolerance_that_is_large_at_every_delta_does_not_pass_a_ratio_of_two(seed):
    instance = LatentModel([[100, 0], [-100, 0.1]]).instance(0)
    with pytest.raises(Inconclusive, match="default tolerance"):
        assert_approaches_bound(instance.replace(family=Gaussian(0.3)), None, Uniform(), seed=seed)


def test_a_large_default_tolerance_at_the_users_delta_passes_only_a_ratio_near_one():
    bandit = Bandit([1, 0])  # T* = 8, and the default tolerance at ln(1/δ) = 100 is 1.04.
    with pytest.raises(Inconclusive, match=r"default tolerance is 1\.04"):
        assert_approaches_bound(bandit, log_delta=-100, stopping_times=[1400, 1500] * 20)
    with pytest.raises(AssertionError, match="does not approach"):
        assert_approaches_bound(bandit, log_delta=-100, stopping_times=[2400, 2500] * 20)
    assert_approaches_bound(bandit, log_delta=-100, stopping_times=[1400, 1500] * 20, tolerance=1)
    assert_approaches_bound(bandit, log_delta=-100, stopping_times=[850, 900] * 20)


@pytest.mark.parametrize("tolerance", [np.inf, np.nan, -0.1])
def test_a_tolerance_that_makes_the_test_vacuous_is_refused(tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        assert_approaches_bound(
            Bandit([1, 0]), log_delta=-100, stopping_times=[900] * 40, tolerance=tolerance
        )


def test_teflon_on_tied_half_spaces_fails(seed):
    with pytest.raises(AssertionError, match="does not approach the bound"):
        assert_approaches_bound(create_tied_half_spaces(5, mean=-0.5), None, TrackAndStop(), seed=seed)


def test_the_posterior_stop_in_an_unlikely_state_fails(seed):
    model = LatentModel([[0.5, 0], [0, 0.5]], prior=[0.9, 0.1])
    with pytest.raises(AssertionError, match=r"(?s)not δ-correct.*state=1"):
        assert_delta_correct(model, BestArm(), LLPT(), stop=PosteriorStop(), delta=0.05, seed=seed)
    assert_delta_correct(model, BestArm(), LLPT(), delta=0.05, seed=seed)


def test_a_halved_threshold_fails_all_three_assertions(seed):
    problem = LatentModel([[0.5, 0], [0, 0.5]]).instance(0), BestArm(), LLPT()
    with pytest.raises(AssertionError, match="not δ-correct"):
        assert_delta_correct(*problem, stop=GLRStop(scale=0.5), delta=0.01, seed=seed)
    with pytest.raises(AssertionError, match=r"^below the bound"):
        assert_above_bound(*problem, stop=GLRStop(scale=0.5), delta=0.01, seed=seed)
    with pytest.raises(AssertionError, match=r"^below the bound"):
        assert_approaches_bound(*problem, stop=GLRStop(scale=0.5), seed=seed)


def test_a_bound_inflated_by_a_fifth_fails(seed):
    with pytest.raises(AssertionError, match=r"^below the bound"):
        assert_above_bound(**WALDS_TEST, delta=1 / 17, bound=1.2 * 180 / 17, seed=seed)


@pytest.mark.parametrize("assertion", [assert_delta_correct, assert_above_bound, assert_approaches_bound])
def test_too_few_runs_are_never_a_pass(assertion, seed):
    with pytest.raises(Inconclusive, match="too few"):
        assertion(ONE_INFORMATIVE_ARM, BestArm(), LLPT(), delta=0.01, runs=5, seed=seed)


def test_a_rule_that_never_stops_is_never_a_pass():
    problem = LatentModel([[1, 0], [1, 2]], prior=[0.6, 0.4]).instance(1), None, Greedy("map")
    with pytest.raises(Inconclusive, match="censored"):
        assert_delta_correct(*problem, delta=0.1, max_steps=100)
    with pytest.raises(AssertionError, match="does not approach"):
        assert_approaches_bound(*problem)


def test_a_delta_too_small_to_count_errors_at_is_inconclusive_without_simulating():
    with pytest.raises(Inconclusive, match="estimate_error"):
        assert_delta_correct(ONE_INFORMATIVE_ARM, BestArm(), LLPT(), delta=1e-12)


def test_false_alarms_on_results_from_other_code_are_as_rare_as_stated(seed):
    rng = np.random.default_rng(seed)
    alarm_count = count_outcomes(
        lambda _: assert_delta_correct(
            Bandit([1, 0]), delta=0.1, answers=rng.random(1000) < 0.1, false_alarm=0.2
        ),
        range(200),
    )["fail"]
    assert 10 <= alarm_count <= 68  # The exact test's size is 0.18; these are five standard errors from it.


def compute_exact_outcomes(error_rate, delta, false_alarm):
    """Return the probabilities of a failure and of a pass, by recursion over the error count."""
    levels = compute_levels(false_alarm, 1, ANALYSIS_COUNT)
    undecided = np.ones(1)
    failure_probability = pass_probability = 0
    for run_count in plan_run_counts(np.array([delta]), levels):
        increment = run_count - (len(undecided) - 1)
        undecided = np.convolve(undecided, binom.pmf(np.arange(increment + 1), increment, error_rate))
        error_counts = np.arange(run_count + 1)
        is_failure = compute_rate_limits(error_counts, run_count, levels.failure)[0] > delta
        is_pass = compute_rate_limits(error_counts, run_count, levels.success)[1] <= 1.25 * delta
        failure_probability += undecided[is_failure].sum()
        pass_probability += undecided[is_pass & ~is_failure].sum()
        undecided[is_failure | is_pass] = 0
    return failure_probability, pass_probability


@pytest.mark.parametrize("delta", [0.3, 0.1])
def test_the_sequential_error_test_always_decides_and_keeps_both_error_rates(delta):
    failure_probability, pass_probability = compute_exact_outcomes(delta, delta, 1e-6)
    assert failure_probability <= 1e-6
    assert failure_probability + pass_probability == pytest.approx(1, abs=1e-9)
    assert compute_exact_outcomes(1.25 * delta, delta, 1e-6)[1] <= 0.01


@pytest.mark.parametrize("assertion", [assert_delta_correct, assert_above_bound])
def test_sequential_false_alarms_are_rare_where_the_property_is_tight(assertion):
    seeds = list_seeds(500 if LONG else 15)
    outcomes = count_outcomes(
        lambda seed: assertion(**WALDS_TEST, delta=1 / 17, false_alarm=0.05, seed=seed), seeds
    )
    assert outcomes["fail"] <= binom.isf(1e-4, len(seeds), 0.05)
    assert not outcomes["inconclusive"]


def test_the_bare_threshold_fails_on_a_near_tie(seed):
    with pytest.raises(AssertionError, match="not δ-correct"):
        assert_delta_correct(Bandit([0.03, 0]), None, Uniform(), stop=GLRStop("bare"), delta=0.05, seed=seed)


@pytest.mark.parametrize(
    ("assertion", "fixed_run_count"), [(assert_delta_correct, 1400), (assert_above_bound, 4000)]
)
def test_a_clear_case_takes_a_fraction_of_a_fixed_sample(assertion, fixed_run_count, monkeypatch, seed):
    run_counts = record_run_counts(monkeypatch)
    assertion(Bandit([1, 0]), None, Uniform(), stop=GLRStop(), delta=0.05, seed=seed)
    assert sum(run_counts.values()) < fixed_run_count / 4


@pytest.mark.parametrize("run_count", [30, 125])
@pytest.mark.parametrize("distribution", ["wald", "exponential", "lognormal"])
def test_the_upper_limit_of_a_skewed_mean_keeps_its_level(distribution, run_count, seed):
    """Student's limit misses these means 5 to 12 times as often as its level."""
    rng = np.random.default_rng(seed)
    parameters = {"wald": (1, 2), "exponential": (1,), "lognormal": (-0.18, 0.6)}[distribution]  # mean 1
    samples = getattr(rng, distribution)(*parameters, size=(50_000 if LONG else 3000, run_count))
    miss_count = sum(
        MeanEstimate.from_values(values, 3 * values.std() / values.mean()).compute_upper_limit(1e-3) < 1
        for values in samples
    )
    assert miss_count <= binom.isf(1e-4, len(samples), 1e-3)
