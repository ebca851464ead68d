"""T* of linear models, against closed forms, free means and exact arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linear_models import SEVEN_ARMS, draw_transductive_bandit

from tstar.bounds import (
    BestArm,
    Gaussian,
    LinearBandit,
    Thresholding,
    TopM,
    allocation_time,
    characteristic_time,
    kl_factor,
    lower_bound,
)
from tstar.proofs_checks import CertificateError, strategies, verify

QUERIES = [BestArm(), BestArm(0.5, minimize=True), TopM(2), TopM(2, 0.5, minimize=True), Thresholding(0.1)]


def test_the_seven_arm_benchmark_matches_its_closed_form():
    # On orthogonal arms with pulls γ, each challenger needs a bound on Σ y²/γ. Arm 6 is never worth a pull.
    from scipy.optimize import minimize_scalar

    cosine_gap, sine = 1 - np.cos(0.1), np.sin(0.1)

    def compute_time(pulls):
        return pulls + sine**2 / (2 * cosine_gap**2 - cosine_gap**2 / pulls) + 4 / (2 - 1 / pulls)

    expected = minimize_scalar(compute_time, bounds=(1, 100)).fun
    oracle = characteristic_time(SEVEN_ARMS)
    assert expected == pytest.approx(222.2499, abs=5e-5)
    assert oracle.time == pytest.approx(expected, rel=1e-9)
    assert oracle.weights[6] == 0
    assert lower_bound(SEVEN_ARMS, delta=0.01).value == pytest.approx(expected * kl_factor(0.01), rel=1e-9)
    verify(oracle)


@pytest.mark.parametrize(
    ("means", "query", "expected"),
    [
        ([1, 0.85, 0.8, 0.7], BestArm(), 449.869630),
        ([-1, -0.85, -0.8, -0.7], BestArm(minimize=True), 449.869630),
        ([1, 0.8, 0.6, 0.4, 0.2], TopM(2), 234.45363),
        ([1, 0.8, 0.6, 0.4, 0.2], TopM(2, 0.1), 112.89489),
        ([0.5, 0.25, -0.2, -0.4], Thresholding(0), 102.5),
    ],
)
def test_independent_features_give_the_time_of_free_means(means, query, expected, seed):
    features = np.random.default_rng(seed).normal(size=(len(means), len(means) + 2))
    bandit = LinearBandit(features, np.linalg.pinv(features) @ means)
    assert characteristic_time(bandit, query).time == pytest.approx(expected, rel=1e-7)


def test_one_comparison_has_the_closed_form_of_a_half_space():
    sigmas, costs, difference = np.array([1, 2, 3]), np.array([4, 1, 9]), np.array([1, -2, 0])
    bandit = LinearBandit(np.eye(3), [1, 0.25, 7], Gaussian(sigmas), items=[difference, [0, 0, 0]])
    terms = abs(difference) * sigmas
    oracle = characteristic_time(bandit)
    assert oracle.time == pytest.approx(8 * terms.sum() ** 2, rel=1e-9)
    assert oracle.weights == pytest.approx(terms / terms.sum(), abs=1e-5)
    assert characteristic_time(bandit, costs=costs).time == pytest.approx(8 * (terms @ costs**0.5) ** 2)
    assert allocation_time(bandit, weights=[1, 1, 0]) == pytest.approx(8 * 2 * (terms**2).sum())
    assert allocation_time(bandit, weights=[1, 0, 1]) == np.inf
    verify(oracle)


@pytest.mark.parametrize("query", QUERIES, ids=repr)
def test_certificates_hold_with_dependent_features_and_a_sigma_for_each_arm(query, seed):
    oracle = characteristic_time(draw_transductive_bandit(np.random.default_rng(seed)), query)
    assert oracle.converged
    verify(oracle)


@given(st.booleans(), st.data())
def test_certificates_hold_on_generated_models(transductive, data):
    bandit = data.draw(strategies.linear_bandits(transductive=transductive))
    oracle = characteristic_time(bandit, data.draw(strategies.queries(bandit)))
    assert oracle.converged
    assert oracle.time < np.inf
    verify(oracle)


@pytest.mark.parametrize(
    ("items", "expected"),
    [([[1, 0], [0, 1]], np.inf), ([[1, 0], [1, 0]], 0), ([[1, 0], [1, 0], [0, 0]], 2)],
    ids=["tied", "equal", "equal-and-worse"],
)
def test_items_are_tied_only_if_their_features_differ(items, expected):
    oracle = characteristic_time(LinearBandit(np.eye(2), [1, 1], items=items))
    assert oracle.time == pytest.approx(expected)
    verify(oracle)


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_the_time_does_not_depend_on_units(scale):
    column_scales = np.geomspace(1e-6, 1e6, 6)
    features, theta = SEVEN_ARMS.features * column_scales, SEVEN_ARMS.theta / column_scales * scale
    oracle = characteristic_time(LinearBandit(features, theta, Gaussian(scale)))
    assert oracle.time == pytest.approx(characteristic_time(SEVEN_ARMS).time, rel=1e-9)
    verify(oracle)


def test_a_batch_equals_its_single_calls():
    batch = SEVEN_ARMS.replace(theta=[SEVEN_ARMS.theta, np.arange(6)])
    assert characteristic_time(batch).time.tolist() == [characteristic_time(batch[i]).time for i in (0, 1)]


@pytest.mark.parametrize("factors", [0.99, [1] * 6 + [1.01]], ids=["short", "not-linear"])
def test_a_point_that_is_not_an_alternative_is_rejected(factors):
    oracle = characteristic_time(SEVEN_ARMS)
    mixture = oracle.certificate.mixtures[0]
    shifts = mixture.shifts * np.broadcast_to(factors, 7)[mixture.arms]
    with pytest.raises(CertificateError, match="not an alternative"):
        verify(oracle, replace(oracle.certificate, mixtures={0: replace(mixture, shifts=shifts)}))


def test_suboptimal_weights_are_rejected():
    oracle = characteristic_time(SEVEN_ARMS)
    with pytest.raises(CertificateError, match="the weights prove only"):
        verify(oracle, replace(oracle.certificate, weights=oracle.weights + 1e-6))
