from dataclasses import replace

import numpy as np
import pytest
from environment import LONG
from hypothesis import given, settings
from hypothesis import strategies as st
from shaped_models import SHAPED_BANDITS, get_family_name

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Bounded,
    CustomQuery,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    MinimumThreshold,
    Thresholding,
    TopM,
    allocation_time,
    characteristic_time,
    lower_bound,
)
from tstar.proofs_checks import CertificateError, verify
from tstar.proofs_checks.shape_strategies import bounded_bandits, unknown_variance_bandits

each_bandit = pytest.mark.parametrize("bandit", SHAPED_BANDITS, ids=get_family_name)
long_only = pytest.mark.skipif(not LONG, reason="Each query compiles again for each family.")
margins = st.sampled_from([0, 0.07, 0.3])


def test_two_closest_points_give_the_reference_time():
    oracle = characteristic_time(Bandit([4, 0], GaussianUnknownVariance()))
    verify(oracle)
    assert oracle.time == pytest.approx(1 / np.log(2), rel=1e-10)  # The midpoint would give 1.2427.


@pytest.mark.parametrize(
    "means", [[0.5, 0.45, 0.43, 0.4], [1, 0.5, 0], [2e-6, 1e-6], [0.99, 1, 0.2]], ids=str
)
@pytest.mark.parametrize("epsilon", [0, 0.1])
def test_rewards_of_0_and_1_give_the_bernoulli_time(means, epsilon):
    bandit = Bandit.from_distributions([0, 1], np.transpose([np.subtract(1, means), means]), Bounded(0, 1))
    expected = characteristic_time(Bandit(means, Bernoulli()), BestArm(epsilon)).time
    assert characteristic_time(bandit, BestArm(epsilon)).time == pytest.approx(expected, rel=1e-9)


@settings(max_examples=300 if LONG else 25)
@given(unknown_variance_bandits(), margins)
def test_unknown_variance_is_certified_and_harder_than_known_variance(bandit, epsilon):
    oracle = characteristic_time(bandit, BestArm(epsilon))
    verify(oracle)
    assert oracle.converged
    known = bandit.replace(family=Gaussian(bandit.family.sigma))
    assert oracle.time > characteristic_time(known, BestArm(epsilon)).time


@settings(max_examples=200 if LONG else 8)
@given(bounded_bandits(max_arms=3), margins)
def test_bounded_rewards_are_certified_and_no_harder_than_bernoulli(bandit, epsilon):
    oracle = characteristic_time(bandit, BestArm(epsilon))
    verify(oracle)
    assert oracle.converged
    bernoulli = bandit.replace(family=Bernoulli())
    assert oracle.interval[0] <= characteristic_time(bernoulli, BestArm(epsilon)).interval[1]


@each_bandit
@pytest.mark.parametrize("factor", [1 - 1e-9, 1 + 1e-9])
def test_verifier_rejects_a_slightly_wrong_time(bandit, factor):
    oracle = characteristic_time(bandit)
    wrong = replace(oracle, time=oracle.time * factor, interval=tuple(np.multiply(oracle.interval, factor)))
    with pytest.raises(CertificateError):
        verify(wrong)


@each_bandit
def test_batch_equals_its_members(bandit):
    batch = bandit.replace(means=[bandit.means, bandit.means + np.array([0.2, 0, 0])])
    query = BestArm(1.5)
    bound = lower_bound(batch, query, [0.1, 1e-3])
    verify(bound)
    assert "martingale" not in str(bound.method)
    for row in range(2):
        np.testing.assert_array_equal(bound.value[row], lower_bound(batch[row], query, [0.1, 1e-3]).value)
    times = allocation_time(batch, query, weights=bound.oracle.weights)
    np.testing.assert_allclose(times, bound.oracle.time, rtol=1e-9)


@each_bandit
def test_tie_has_an_infinite_time(bandit):
    oracle = characteristic_time(bandit.replace(means=[2.5, 2.5, 2]))
    verify(oracle)
    assert oracle.time == np.inf


@long_only
@each_bandit
@pytest.mark.parametrize(
    "query",
    [BestArm(0.2, minimize=True), TopM(2, 0.5), Thresholding(2.5), MinimumThreshold(2.6), AnyLowArm(2.6)],
    ids=repr,
)
def test_other_queries_are_certified(bandit, query):
    bound = lower_bound(bandit, query, 0.01)
    verify(bound)
    assert bound.oracle.converged


@long_only
@each_bandit
@pytest.mark.parametrize(
    "options", [{"share": 0.5}, {"costs": [1, 2, 3]}, {"method": "cutting-planes"}], ids=str
)
def test_cutting_planes_are_certified(bandit, options):
    oracle = characteristic_time(bandit, **options)
    verify(oracle)
    assert oracle.converged


def test_threshold_at_the_rounding_error_of_an_end_is_refused():
    with pytest.raises(ValueError, match="away from both ends"):
        characteristic_time(Bandit([0.5, 0.2], Bounded(0, 1)), Thresholding(1e-17))


@each_bandit
def test_unsupported_queries_and_models_are_refused(bandit):
    for query in (AnyHalfSpace([[1, -1, 0]]), CustomQuery([0], lambda means: [0])):
        with pytest.raises(ValueError, match="serves the queries BestArm"):
            characteristic_time(bandit, query)
    with pytest.raises(ValueError, match="is for free means"):
        LatentModel([[2, 3], [3, 2]], bandit.family.remove_shapes())
