"""Importance sampling agrees with exact error probabilities and with counting."""

import numba
import numpy as np
import pytest
from environment import LONG
from scipy import stats

from tstar.algorithms import EBTC, LLPT, GLRStop, PosteriorStop, TrackAndStop, Uniform, simulate
from tstar.bounds import (
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    LinearBandit,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
    load,
)
from tstar.proofs_checks import Inconclusive, estimate_error
from tstar.proofs_checks.evidence.example_models import WALD_MODEL

long = pytest.mark.skipif(not LONG, reason="compiles more loops, or needs many runs")
FIVE_ARMS = Bandit([2, 1.5, 1, 0.5, 0])

# Wald's test, whose error at δ = 1/(1 + 2^k) is exactly δ.
WALDS_TEST = {"instance": WALD_MODEL.instance(0), "query": None, "rule": Uniform(), "stop": PosteriorStop()}


@pytest.mark.parametrize("steps", [4, 40])
def test_importance_sampling_finds_walds_exact_error(steps, seed):
    error = 1 / (1 + 2**steps)  # 9.1e-13 for 40
    estimate = estimate_error(**WALDS_TEST, delta=error, runs=20_000, seed=seed, confidence=1 - 1e-6)
    low, high = estimate.interval
    assert (
        low * (1 - 1e-9) <= error <= high * (1 + 1e-9) < 1.05 * error
    )  # The weights are exact up to rounding.


@pytest.mark.parametrize(
    ("instance", "rule", "stop", "delta"),
    [
        (load("adcb").instance(1), LLPT(), None, 0.02),
        (Bandit([1, 0.5, 0]), EBTC(), GLRStop("bare"), 0.02),
        *(
            pytest.param(*case, marks=long)
            for case in [
                (
                    LatentModel([[1, 0], [0, 1]], Gaussian([[1, 2], [2, 1]])).instance(0),
                    Uniform(),
                    None,
                    0.02,
                ),
                (Bandit([1, 0.8, -1, -1, -2]), TrackAndStop(), None, 0.4),
                (Bandit([1, 0.7, 0.4, 0], query=TopM(2)), Uniform(), GLRStop("bare"), 0.05),
                (Bandit([0.5, 0.1, 0], Bernoulli(), query=Thresholding(0.38)), Uniform(), None, 0.4),
                (Bandit([1, 0.5], query=MinimumThreshold(0)), Uniform(), GLRStop("bare"), 0.05),
                (LinearBandit([[1, 0], [0, 1], [0.7, 0.3]], [1, 0]), Uniform(), GLRStop("bare"), 0.05),
            ]
        ),
    ],
    ids=repr,
)
def test_importance_sampling_agrees_with_counting(instance, rule, stop, delta, seed):
    options = {"stop": stop, "delta": delta, "seed": seed}
    error_count = simulate(instance, None, rule, runs=100_000, **options).wrong.sum()
    counted = stats.binomtest(error_count, 100_000).proportion_ci(1 - 1e-4)
    low, high = estimate_error(instance, None, rule, confidence=1 - 1e-4, **options).interval
    assert low <= counted.high and counted.low <= high < 2 * low
    assert error_count >= 30  # Otherwise the count would agree with almost any estimate.


def create_fixed_sample_stop(step_count):
    return numba.njit(lambda history, _: history.means.argmax() if history.t >= step_count else None)


def compute_fixed_sample_error(sums):
    """Return the probability that some arm's sum exceeds the first arm's, given their distributions."""
    first, *others = sums
    if hasattr(first, "pmf"):
        values = np.arange(2 * first.mean() + 100)
        masses = first.pmf(values)
    else:
        values, spacing = np.linspace(first.ppf(1e-30), first.mean(), 10_001, retstep=True)
        masses = first.pdf(values) * spacing
    with np.errstate(divide="ignore"):
        return masses @ -np.expm1(sum(np.log1p(-other.sf(values)) for other in others))


FIXED_SAMPLE_CASES = {
    "gaussian": (Bandit([2, 0.6, 0.6, 0.5, 0]), 50, lambda n, mean: stats.norm(n * mean, np.sqrt(n))),
    "bernoulli": (Bandit([0.9, 0.3, 0.25, 0.2, 0], Bernoulli()), 50, stats.binom),
    "poisson": (Bandit([5, 2, 2, 1.5, 1], Poisson()), 40, lambda n, mean: stats.poisson(n * mean)),
}


@pytest.mark.parametrize(
    "family", ["gaussian", *(pytest.param(name, marks=long) for name in list(FIXED_SAMPLE_CASES)[1:])]
)
def test_intervals_cover_the_exact_error_of_a_fixed_sample_on_five_arms(family, seed):
    bandit, pull_count, create_sum = FIXED_SAMPLE_CASES[family]
    expected = compute_fixed_sample_error([create_sum(pull_count, mean) for mean in bandit.means])
    assert 1e-14 < expected < 1e-10
    options = {"stop": create_fixed_sample_stop(5 * pull_count), "delta": 1e-12, "confidence": 0.99}
    seeds = range(100 * seed, 100 * seed + (10 if LONG else 1))
    lows, highs = np.transpose(
        [estimate_error(bandit, None, Uniform(), seed=i, **options).interval for i in seeds]
    )
    assert (highs < 1.5 * lows).all()
    # The exact value is outside two of ten 99% intervals with probability 0.4%.
    assert ((lows <= expected) & (expected <= highs)).sum() >= max(len(seeds) - 1, 1)


@long
def test_the_default_stop_has_an_interval_on_five_arms_at_a_small_delta(seed):
    first, second = (
        estimate_error(FIVE_ARMS, BestArm(), Uniform(), delta=1e-12, seed=2 * seed + i).interval
        for i in (0, 1)
    )
    assert 0 < max(first[0], second[0]) < min(first[1], second[1]) < 1e-12


def test_an_estimate_is_refused_where_it_could_not_be_trusted():
    with pytest.raises(Inconclusive, match="reached the cap of 20 pulls"):
        estimate_error(FIVE_ARMS, None, EBTC(), stop=GLRStop("bare"), delta=1e-12, max_steps=20)
    with pytest.raises(ValueError, match="a distribution for each mean"):
        estimate_error(Bandit([1, 0], GaussianUnknownVariance(sigma=1)), None, Uniform(), delta=0.1)
    with pytest.raises(ValueError, match="exponential rewards: pass alternatives"):
        estimate_error(Bandit([2, 1], Exponential()), None, Uniform(), delta=0.1)
    with pytest.raises(ValueError, match="up to 32 arms"):
        estimate_error(Bandit(np.arange(33)), None, Uniform(), delta=0.1)


def test_importance_sampling_reaches_the_smallest_deltas(seed):
    estimate = estimate_error(load("adcb").instance(1), None, LLPT(), log_delta=np.log(1e-12), seed=seed)
    assert 1e-14 < estimate.interval[0] < estimate.interval[1] < 1e-12
    with pytest.raises(Inconclusive, match="too few runs"):
        estimate_error(load("adcb").instance(1), None, LLPT(), delta=1e-12, runs=10, seed=seed)
