"""The stop by confidence intervals, and its proven threshold."""

import numpy as np
import pytest
from environment import LONG
from intervals import (
    assert_pulls,
    compute_bernoulli_bounds,
    compute_bernoulli_divergence,
    compute_heuristic_threshold,
    run_bernoulli_learner,
)

from tstar.algorithms import LLPT, LUCB, ConfidenceIntervalStop, Learner, Racing, simulate
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    Poisson,
    Thresholding,
    TopM,
    load,
)
from tstar.proofs_checks import assert_delta_correct

HEURISTIC = ConfidenceIntervalStop("heuristic")


def compute_proven_threshold(t, arm_count, delta):
    ratio = 1 + 1 / (4 + np.log(arm_count / delta))
    return ratio * (np.log(2 * arm_count / (delta * np.log(ratio))) + 1.5 * np.log(2 + np.log(t)))


def is_separated(query, means, lower, upper):
    if isinstance(query, Thresholding):
        return ((lower > query.threshold) | (upper < query.threshold)).all()
    m, epsilon, sign = query.ranking
    order = np.argsort(-sign * means, kind="stable")
    pessimistic, optimistic = (lower, upper) if sign > 0 else (-upper, -lower)
    return optimistic[order[m:]].max() - pessimistic[order[:m]].min() <= epsilon


@pytest.mark.parametrize(
    "query",
    [BestArm(), BestArm(0.3), BestArm(0.1, minimize=True), TopM(2, 0.05), Thresholding(0.7)],
    ids=repr,
)
def test_the_stop_is_the_first_separation_by_an_independent_solver(query, seed):
    learner = Learner(Bernoulli(), query, LUCB(), stop=HEURISTIC, delta=0.1, arms=4)
    for t, means, counts in run_bernoulli_learner(learner, [0.5, 1, 0, 0.2], np.random.default_rng(seed)):
        bounds = compute_bernoulli_bounds(means, counts, compute_heuristic_threshold(t, 0.1))
        assert learner.stopped == is_separated(query, means, *bounds), f"pull {t}"


def test_the_default_threshold_is_the_documented_formula():
    t = np.arange(2, 1000)
    statistics = (
        0.5 / (np.ceil(t / 2) ** -0.5 + np.floor(t / 2) ** -0.5) ** 2
    )  # the b at which the intervals touch
    stopping_time = t[statistics >= compute_proven_threshold(t, 2, 0.01)][0]
    learner = assert_pulls(Bandit([1, 0]), None, LUCB(), np.arange(stopping_time - 2) % 2)
    assert (learner.answer, learner.proven) == (0, True)


def test_the_traced_statistic_is_the_threshold_at_which_the_intervals_touch(seed):
    (trace,) = simulate(Bandit([1, 0]), None, LUCB(), delta=0.1, runs=1, seed=seed, trace=True).traces
    is_pulled = trace.arms[:, np.newaxis] == np.arange(2)
    counts = is_pulled.cumsum(axis=0)[1:]
    means = (is_pulled * trace.rewards[:, np.newaxis]).cumsum(axis=0)[1:] / counts
    expected = 0.5 * (np.ptp(means, axis=1) / (counts**-0.5).sum(axis=1)) ** 2
    np.testing.assert_allclose(trace.statistic[1:], expected, rtol=1e-8, atol=1e-12)


def compute_failure_probability(mean, thresholds):
    """Return the exact probability that a Bernoulli arm's lower bound ever exceeds its mean."""
    masses = np.ones(1)
    for count, threshold in enumerate(thresholds, 1):
        masses = np.convolve(masses, [1 - mean, mean])
        means = np.arange(count + 1) / count
        masses[(means > mean) & (count * compute_bernoulli_divergence(means, mean) > threshold)] = 0
    return 1 - masses.sum()


@pytest.mark.parametrize("mean", [0.02, 0.5, 0.9])
def test_a_bound_fails_with_at_most_its_share_of_delta_only_under_the_proven_threshold(mean):
    counts = np.arange(1, 1501)
    assert compute_failure_probability(mean, compute_proven_threshold(counts, 10, 0.1)) <= 0.01
    assert (
        compute_failure_probability(mean, [compute_heuristic_threshold(count, 0.1) for count in counts])
        > 0.01
    )


@pytest.mark.parametrize("family", [Gaussian()] + [Bernoulli(), Poisson(), Exponential()] * LONG, ids=repr)
@pytest.mark.parametrize("query", [BestArm(0.1), TopM(2, minimize=True), Thresholding(0.45)], ids=repr)
def test_the_default_is_delta_correct(family, query, seed):
    assert_delta_correct(Bandit([0.6, 0.9, 0.3], family), query, Racing(), delta=0.3, runs=200, seed=seed)


def test_only_the_default_threshold_on_a_built_in_query_is_proven():
    class ModifiedQuery(BestArm):
        pass

    bandit = Bandit([1, 0])
    assert not Learner(bandit, None, LUCB(), stop=HEURISTIC, delta=0.1).proven
    assert not Learner(bandit, ModifiedQuery(), LUCB(), delta=0.1).proven


@pytest.mark.parametrize(
    ("model", "query", "rule", "message"),
    [
        (load("adcb"), None, LLPT(), "needs free means"),
        (Bandit([1, 0]), AnyLowArm(0.5), LUCB(), "must be BestArm, TopM or Thresholding"),
    ],
)
def test_a_problem_that_the_stop_cannot_serve_is_refused(model, query, rule, message):
    with pytest.raises(ValueError, match=message):
        Learner(model, query, rule, stop=ConfidenceIntervalStop(), delta=0.1)
