import math

import numpy as np
import pytest

from tstar.algorithms import GLRStop, Uniform, simulate
from tstar.bounds import Bandit, LatentModel, Thresholding, characteristic_time
from tstar.proofs_checks import assert_delta_correct, verify

SIGNS = Bandit([0.5, 0.25, -0.2, -0.4], query=Thresholding(0))


def test_the_time_is_the_sum_of_the_inverse_divergences():
    oracle = characteristic_time(SIGNS)
    assert oracle.answer == (0, 1)
    assert oracle.weights == pytest.approx(np.array([8, 32, 50, 12.5]) / 102.5)
    assert verify(oracle).interval == pytest.approx((102.5, 102.5))


def test_an_arm_at_the_threshold_may_be_on_either_side():
    oracle = characteristic_time(Bandit([1, 0, -1]), Thresholding(0))
    assert oracle.times == {(0,): np.inf, (0, 1): np.inf}
    verify(oracle)
    latent = characteristic_time(LatentModel([[1, 0], [1, 1], [1, -2]]).instance(0), Thresholding(0))
    assert latent.times == pytest.approx({(0,): 2, (0, 1): 0.5})
    verify(latent)


def test_an_answer_beyond_64_arms_is_exact():
    means = np.tile([1.0, -1.0], 100)
    assert characteristic_time(Bandit(means), Thresholding(0)).answer == tuple(range(0, 200, 2))


def test_uniform_sampling_has_the_stopping_time_of_tirinzoni_and_degennes_code(seed):
    study = simulate(SIGNS, None, Uniform(), stop=GLRStop("heuristic"), delta=0.01, runs=1000, seed=seed)
    assert abs(study.mean - 1438) < 0.05 * 1438 + 3 * math.hypot(24, study.standard_error)


def test_external_answers_may_be_empty_or_differ_in_size():
    assert_delta_correct(SIGNS, Thresholding(1), delta=0.1, answers=[()] * 500)
    assert_delta_correct(SIGNS, delta=0.1, answers=[(0, 1)] * 500)
    with pytest.raises(AssertionError):
        assert_delta_correct(SIGNS, delta=0.1, answers=[(0, 1), (), (0,)] * 200)
