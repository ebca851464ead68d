"""A slower rule fails against another rule or a saved study, and a mismatched baseline is refused."""

from functools import cache

import numba
import pytest
from environment import DATA_DIRECTORY, LONG
from outcomes import count_outcomes, list_seeds
from scipy.stats import binom

from tstar.algorithms import GLRStop, Uniform, simulate
from tstar.bounds import Bandit, BestArm, Gaussian, LatentModel
from tstar.proofs_checks import Inconclusive, assert_no_regression

# Only arm 0 is informative.
INSTANCE = LatentModel([[0.5, 0], [-0.5, 0]]).instance(0)
SAVED_BANDIT = Bandit([1, 0.5, 0])


@cache
def create_rule(slowdown):
    """By Wald's identity, E[τ] is exactly 1 + `slowdown` times that of pulling only arm 0."""

    @numba.njit
    def choose_arm(history, rng):
        return int(rng.random() < slowdown / (1 + slowdown))

    return choose_arm


def compare_rules(slowdown, **options):
    options = {"baseline": create_rule(0), "delta": 0.05} | options
    assert_no_regression(INSTANCE, None, create_rule(slowdown), **options)


def test_a_rule_that_is_five_percent_slower_fails(seed):
    with pytest.raises(AssertionError, match=r"(?s)^slower than the baseline.*the ratio is 1\.0[3-7]"):
        compare_rules(0.05, seed=seed)


def test_an_equal_or_faster_rule_passes(seed):
    compare_rules(0, seed=seed)
    compare_rules(0, baseline=create_rule(0.05), seed=seed)


def test_the_margin_is_the_boundary_between_a_pass_and_a_failure(seed):
    compare_rules(0.05, margin=0.08, seed=seed)
    compare_rules(0, baseline=Uniform(), margin=-0.4, seed=seed)
    with pytest.raises(AssertionError, match=r"^slower"):
        compare_rules(0, baseline=Uniform(), margin=-0.6, seed=seed)


def test_at_the_margin_false_alarms_and_passes_are_as_rare_as_stated():
    seeds = list_seeds(500 if LONG else 40)
    outcomes = count_outcomes(
        lambda seed: compare_rules(0.05, margin=0.05, false_alarm=0.05, runs=500, seed=seed), seeds
    )
    assert outcomes["fail"] <= binom.isf(1e-4, len(seeds), 0.05)
    assert outcomes["pass"] <= binom.isf(1e-4, len(seeds), 0.01)


@pytest.mark.skipif(not LONG, reason="each call takes all 256,000 runs")
def test_at_the_margin_the_sequential_test_keeps_its_error_rates():
    seeds = list_seeds(20)
    outcomes = count_outcomes(
        lambda seed: compare_rules(0.05, margin=0.05, false_alarm=0.05, seed=seed), seeds
    )
    assert outcomes["fail"] <= binom.isf(1e-4, len(seeds), 0.05)
    assert outcomes["pass"] <= binom.isf(1e-4, len(seeds), 0.01)


def test_a_slower_stop_fails(seed):
    with pytest.raises(AssertionError, match=r"^slower"):
        assert_no_regression(
            SAVED_BANDIT,
            None,
            Uniform(),
            stop=GLRStop(scale=1.05),
            baseline=Uniform(),
            baseline_stop=GLRStop(),
            delta=0.05,
            seed=seed,
        )


def test_a_saved_study_gives_the_seed_the_runs_and_the_deltas(tmp_path, seed):
    path = tmp_path / "baseline.json"
    simulate(INSTANCE.model, None, create_rule(0), delta=[0.1, 0.01], runs=20_000, seed=seed + 5).save(path)
    assert_no_regression(INSTANCE.model, None, create_rule(0), baseline=path, margin=0)
    with pytest.raises(AssertionError, match=rf"(?s)^slower.*seed {seed + 5}; 20,000 runs at δ = 0\.01"):
        assert_no_regression(INSTANCE.model, None, create_rule(0.05), baseline=str(path), delta=0.01)


def test_a_study_from_the_first_version_of_the_format_is_a_baseline():
    options = {"baseline": DATA_DIRECTORY / "study-1.json"}
    assert_no_regression(SAVED_BANDIT, None, Uniform(), stop=GLRStop(), margin=0, **options)
    with pytest.raises(AssertionError, match=r"^slower"):
        assert_no_regression(SAVED_BANDIT, None, Uniform(), stop=GLRStop(scale=2), **options)


@pytest.mark.parametrize(
    ("instance", "query", "options", "message"),
    [
        (Bandit([1, 0.5, 0.1]), None, {}, "another model than"),
        (LatentModel([[1, 0.5, 0], [0, 1, 0]]).instance(0), None, {}, "another model than"),
        (SAVED_BANDIT.replace(family=Gaussian(2)), BestArm(0.1), {}, "another family and query than"),
        (SAVED_BANDIT, None, {"delta": 0.2}, "has runs at ln δ"),
        (SAVED_BANDIT, None, {"runs": 10}, "determines runs"),
        (SAVED_BANDIT, None, {"margin": -1}, "margin is -1"),
    ],
)
def test_a_mismatched_study_is_refused(instance, query, options, message):
    with pytest.raises(ValueError, match=message):
        assert_no_regression(instance, query, Uniform(), baseline=DATA_DIRECTORY / "study-1.json", **options)


def test_censoring_never_decides_in_its_own_favor(seed):
    options = {"delta": 0.05, "seed": seed}
    complete = simulate(INSTANCE, None, create_rule(0), **options)
    # The capped mean of this slower rule is below the baseline's.
    with pytest.raises(Inconclusive, match="censored"):
        assert_no_regression(INSTANCE, None, Uniform(), baseline=complete, max_steps=4)
    capped = simulate(INSTANCE, None, Uniform(), max_steps=4, **options)
    with pytest.raises(Inconclusive, match="censored"):
        assert_no_regression(INSTANCE, None, create_rule(0), baseline=capped)
    with pytest.raises(Inconclusive, match="500 runs"):
        compare_rules(0, max_steps=4)


def test_censoring_on_the_slower_side_still_decides(seed):
    options = {"delta": 0.05, "seed": seed}
    with pytest.raises(AssertionError, match=r"(?s)^slower.*censored"):
        assert_no_regression(
            INSTANCE,
            None,
            Uniform(),
            baseline=simulate(INSTANCE, None, create_rule(0), **options),
            max_steps=20,
        )
    capped = simulate(INSTANCE, None, Uniform(), max_steps=20, **options)
    assert capped.censored.any()
    assert_no_regression(INSTANCE, None, create_rule(0), baseline=capped)
