import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shaped_models import create_history

from tstar.bounds import Bandit, GaussianUnknownVariance, characteristic_time


def test_pair_cost_is_the_global_minimum(seed):
    rng = np.random.default_rng(seed)
    half_grid = np.geomspace(1e-9, 0.5, 5000)
    shifts = np.concatenate([half_grid, 1 - half_grid[::-1]])
    bimodal_count = 0
    for _ in range(300):
        sigmas = 10 ** rng.uniform(-2.5, 0.5, 2)
        weights = 10 ** rng.uniform(-1, 1, 2)
        means = np.array([1.0, 0.0])
        kernel = GaussianUnknownVariance(sigmas).create_profile(means).kernel
        costs = weights @ np.log1p((np.array([shifts, 1 - shifts]).T / sigmas).T ** 2) / 2
        bimodal_count += ((costs[1:-1] < costs[:-2]) & (costs[1:-1] < costs[2:])).sum() == 2
        cost, shift = kernel.compute_transportation_cost(0, 1, means, weights, 1.0)
        assert costs.min() * (1 - 1e-4) <= cost <= costs.min() * (1 + 1e-12)
        assert weights @ np.log1p((np.array([shift, 1 - shift]) / sigmas) ** 2) / 2 == pytest.approx(cost)
    assert bimodal_count > 30


def test_estimate_is_the_maximum_likelihood_sigma_at_a_large_offset(seed):
    noise = np.random.default_rng(seed).normal(size=500)
    history = create_history(GaussianUnknownVariance(), [1e9 + noise])
    assert history.family.sigmas[0] == pytest.approx(noise.std(), rel=1e-6)


def test_constant_arm_takes_the_range_of_all_rewards_as_sigma():
    history = create_history(GaussianUnknownVariance(), [[0.1] * 50, [2.1], [1, 2]])
    assert history.family.sigmas.tolist() == pytest.approx([2, 2, 0.5])


def test_posterior_draws_follow_students_distribution(seed):
    rewards = np.array([1.0, 2, 4, 7])
    history = create_history(GaussianUnknownVariance(), [rewards])
    rng = np.random.default_rng(seed)
    draws = [history.family.draw_posterior_mean(0, 3.5, 4.0, rng) for _ in range(5000)]
    assert stats.kstest(draws, stats.t(3, 3.5, stats.sem(rewards)).cdf).pvalue > 1e-5


def test_labeled_sigma_is_matched_to_the_arms():
    family = GaussianUnknownVariance(pd.Series({"b": 2, "a": 1}))
    assert Bandit([0, 1], family, arms=["a", "b"]).family.sigma == (1, 2)


@pytest.mark.parametrize(
    "create, message",
    [
        (lambda: GaussianUnknownVariance(0), "must be positive"),
        (lambda: GaussianUnknownVariance([[1, 2]]), "is a table"),
        (lambda: Bandit([0, 1, 2], GaussianUnknownVariance([1, 2])), "sigma has 2 values"),
        (lambda: characteristic_time(Bandit([0, 1], GaussianUnknownVariance(None))), "sigma is None"),
    ],
)
def test_invalid_input_is_refused(create, message):
    with pytest.raises(ValueError, match=message):
        create()
