import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from shaped_models import RATINGS, create_history

from tstar.bounds import Bandit, Bounded
from tstar.bounds.families.bounded_kernel import HISTOGRAM_CAPACITY


def compute_sample_divergence(rewards, mean):
    """The dual on [0, 1], by a general optimizer."""
    ratios = rewards / mean if mean < rewards.mean() else (1 - rewards) / (1 - mean)
    result = minimize_scalar(
        lambda stake: -np.log1p(stake * (ratios - 1)).mean(), bounds=(0, 1), options={"xatol": 1e-12}
    )
    return -result.fun


@pytest.mark.parametrize("mean, expected", [(0.2, 0.187808), (0.45, 0.102761), (0.8, 1.091403)])
def test_divergences_match_reference_values(mean, expected):
    bandit = Bandit.from_distributions([0.1, 0.3, 0.5, 0.9], [[0.4, 0.3, 0.2, 0.1]], Bounded(0, 1))
    kernel = bandit.family.create_profile(bandit.means).kernel
    assert kernel.divergence(0, bandit.means[0], mean) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("shape", [(2, 5), (0.1, 3), (300, 300)], ids=str)
def test_binning_limits_the_size_and_only_lowers_divergences(shape, seed):
    rewards = np.random.default_rng(seed).beta(*shape, 1500)
    history = create_history(Bounded(0, 1), [rewards])
    kernel, size = history.family, history.family.sizes[0]
    assert size <= HISTOGRAM_CAPACITY
    assert kernel.masses[0, :size] @ kernel.values[0, :size] == pytest.approx(rewards.sum(), rel=1e-12)
    for mean in rewards.mean() * np.array([0.5, 0.95, 1.05, 1.5]):
        exact = compute_sample_divergence(rewards, mean)
        assert 0.95 * exact <= kernel.divergence(0, history.means[0], mean) <= exact * (1 + 1e-6)


def test_histogram_holds_the_worst_order_of_rewards():
    rewards = [*np.linspace(0.501, 0.502, 64), *(np.arange(64) + 0.5) / 64, 1e-9, 1 - 1e-9, 0, 1]
    assert 120 < create_history(Bounded(0, 1), [rewards]).family.sizes[0] <= HISTOGRAM_CAPACITY


@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize("rewards", [[0.3], [0.1, 0.1, 0.9, 0.4], [0, 1, 1]], ids=str)
def test_confidence_bound_inverts_the_divergence(rewards, direction):
    history = create_history(Bounded(0, 1), [rewards])
    for radius in (1e-3, 0.1, 3.0):
        bound = history.family.compute_confidence_bound(0, history.means[0], radius, direction, np.nan)
        assert direction * (bound - history.means[0]) > 0
        assert compute_sample_divergence(np.array(rewards), bound) == pytest.approx(radius, rel=1e-3)


def test_posterior_draws_have_the_dirichlet_moments(seed):
    history = create_history(Bounded(1, 5), [[2, 2, 2, 4]])
    rng = np.random.default_rng(seed)
    draws = np.array([history.family.draw_posterior_mean(0, 2.5, 4.0, rng) for _ in range(20_000)])
    atoms = np.array([1, 5, 2, 2, 2, 4])
    assert draws.mean() == pytest.approx(atoms.mean(), abs=0.02)
    assert draws.var() == pytest.approx(atoms.var() / 7, rel=0.06)


def test_divergence_refuses_another_first_mean():
    with pytest.raises(ValueError, match="own sample mean"):
        create_history(Bounded(0, 1), [[0.2, 0.4]]).family.divergence(0, 0.5, 0.6)


def test_other_means_tilt_the_distributions():
    batch = RATINGS.replace(means=[RATINGS.means, [2.5, 3.4, 2]])
    np.testing.assert_array_equal(batch[0].parameters, RATINGS.parameters)
    np.testing.assert_allclose(batch[1].parameters[:, 1:] @ [1, 2, 3, 5], [2.5, 3.4, 2], rtol=1e-12)


def test_data_frame_names_the_arms_and_is_matched_to_the_values():
    table = pd.DataFrame([[0.75, 0.25], [0.5, 0.5]], index=["new", "old"], columns=[5, 1])
    bandit = Bandit.from_distributions([1, 5], table, Bounded(1, 5))
    assert bandit.arms == ("new", "old")
    assert bandit.means.tolist() == [4, 3]


@pytest.mark.parametrize(
    "create, message",
    [
        (lambda: Bounded(1, 1), "low must be less than high"),
        (lambda: Bounded(0, np.inf), "high"),
        (lambda: Bounded(1e12, 1e12 + 1), "too narrow"),
        (lambda: Bounded(0, 1, values=[0, 1]), "given together"),
        (lambda: Bandit([0.5, 2], Bounded(0, 1)), r"must lie in \[0, 1\]"),
        (lambda: Bandit.from_distributions([0, 2], [[0.5, 0.5]], Bounded(0, 1)), r"values\[1\]"),
        (lambda: Bandit.from_distributions([0, 1], [0.5, 0.5], Bounded(0, 1)), r"shape \(arms, 2\)"),
        (lambda: Bandit.from_distributions([0, 1], [[0.5, 0.6]], Bounded(0, 1)), "sum"),
        (lambda: Bandit.from_distributions([0, 1], [[0.5, 0.5]], None), "such as Bounded"),
        (lambda: RATINGS.replace(means=[2, 3, 4]), "least and greatest possible reward, 1 and 3"),
        (lambda: RATINGS.replace(means=[2, 3]), "does not fit"),
    ],
)
def test_invalid_input_is_refused(create, message):
    with pytest.raises(ValueError, match=message):
        create()
