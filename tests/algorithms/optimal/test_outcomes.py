"""The outcomes must be at least as informative as the reward, and nearly as likely in total."""

import numpy as np
import pytest
from scipy import stats

from tstar.algorithms.optimal.outcomes import discretize_rewards
from tstar.bounds import Exponential, Gaussian, Poisson

CASES = [
    (Gaussian(2), [0, 0.3, 0.5]),
    (Gaussian(2), [-3, 1, 4]),
    (Gaussian(2), [0, 1, 1e4]),
    (Exponential(), [1, 1.3, 2]),
    (Exponential(), [0.1, 1, 30]),
    (Poisson(), [0, 2, 40]),
]


def compute_exact_error(family, means, weights):
    """Return ∫ min(w₀ p₀, w₁ p₁), the Bayes error between two states, from their distribution functions."""
    if isinstance(family, Poisson):
        return (stats.poisson.pmf(np.arange(200)[:, None], means) * weights).min(axis=1).sum()
    low, high = means
    log_odds = np.log(weights[0] / weights[1])
    if isinstance(family, Gaussian):
        cutoff = (low + high) / 2 + family.sigma**2 * log_odds / (high - low)
        distribution = stats.norm(means, family.sigma)
    else:
        cutoff = (log_odds + np.log(high / low)) / (1 / low - 1 / high)
        distribution = stats.expon(scale=means)
    return weights[0] * distribution.sf(cutoff)[0] + weights[1] * distribution.cdf(cutoff)[1]


@pytest.mark.parametrize(("family", "means"), CASES)
def test_the_bayes_error_is_slightly_below_that_of_the_reward(family, means):
    means = np.array(means, float)
    outcomes = discretize_rewards(family, 0, family.build_parameters(means), 12, 0.01)[0]
    assert (outcomes >= 0).all()
    assert (outcomes.sum(axis=0) > 0.999).all() and (outcomes.sum(axis=0) <= 1 + 1e-12).all()
    for pair in [0, 1], [0, 2], [1, 2]:
        for weight in np.linspace(0.02, 0.98, 49):
            weights = np.array([weight, 1 - weight])
            error = (outcomes[:, pair] * weights).min(axis=1).sum()
            exact = compute_exact_error(family, means[pair], weights)
            assert exact - 0.01 <= error <= exact + 1e-12


@pytest.mark.parametrize(
    ("means", "sigmas"),
    [
        ([0, 0, 0], [1, 1.2, 2]),
        ([0, 0.5, -1], [0.7, 1, 1.5]),
        ([0, 1, 30], [0.01, 1, 10]),
        ([0, 2, 2], [1e-3, 10, 2e-3]),
    ],
)
@pytest.mark.parametrize("resolution", [6, 12])
def test_outcomes_are_one_sided_when_sigma_differs_by_state(means, sigmas, resolution, seed):
    family = Gaussian(np.transpose([sigmas]))
    outcomes = discretize_rewards(family, 0, np.transpose([means, sigmas]), resolution, 0.01)[0]
    assert (outcomes >= 0).all()
    assert (outcomes.sum(axis=0) > 0.995).all() and (outcomes.sum(axis=0) <= 1 + 1e-12).all()
    rewards = np.unique(means + np.outer(np.linspace(-9, 9, 20_001), sigmas))
    densities = stats.norm.pdf(rewards[:, np.newaxis], means, sigmas)
    rng = np.random.default_rng(seed)
    for _ in range(60):  # The Bayes risk of a decision problem, which more information can only lower.
        losses = rng.exponential(size=(3, 3)) ** 2 * (1 - np.eye(3))
        exact = np.trapezoid((densities @ losses).min(axis=1), rewards)
        risk = (outcomes @ losses).min(axis=1).sum()
        assert exact - 0.02 * losses.max() <= risk <= exact * (1 + 1e-5)  # the trapezoid rule's error


@pytest.mark.parametrize("gap", [0.3, 1.4, 2.5])
def test_no_likely_outcome_excludes_a_state_that_the_reward_leaves_plausible(gap):
    means = np.array([[0], [gap / 7], [gap]])
    outcomes = discretize_rewards(Gaussian(1), 0, means, 16, 1e-12)[0]
    assert (outcomes[(outcomes == 0).any(axis=1)].sum(axis=0) < 1e-4).all()
