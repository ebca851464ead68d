"""What a strategy assumes about its model, and when a proof covers it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from two_parameter_family import ProportionalNoise

from tstar.algorithms import LLPT, Learner, OracleWeights, TrackAndStop, simulate
from tstar.bounds import AnyHalfSpace, Bandit, Gaussian, LatentModel, characteristic_time, lower_bound

# From the last state the divergences are (0, ½, 0) and (0, 0, 2), so w* = (0, 0.8, 0.2).
MEANS = np.array([[0.5, 1, 0], [0.5, 0, 2], [0.5, 0, 0]])
TRUTH = LatentModel(MEANS).instance(2)


def count_oracle_pulls(believed):
    options = {"log_delta": -1e4, "max_steps": 100, "runs": 1, "pulls": True}
    return simulate(TRUTH, None, OracleWeights(), believed=believed, **options).pulls[0].tolist()


def test_oracle_weights_find_the_true_means_in_a_reordered_model():
    assert count_oracle_pulls(LatentModel(MEANS[::-1])) == [0, 80, 20]


def test_oracle_weights_use_the_true_model_if_the_believed_one_lacks_its_state():
    assert count_oracle_pulls(LatentModel(MEANS[:2])) == [0, 80, 20]


def test_a_believed_model_with_reordered_arms_is_refused():
    truth, believed = (LatentModel(MEANS, arms=list(arms)) for arms in ("abc", "cba"))
    with pytest.raises(ValueError, match="must list its arms as the true model does"):
        simulate(truth, None, LLPT(), believed=believed, delta=0.1)


def test_a_believed_model_with_other_contexts_is_refused():
    truth, believed = (LatentModel(MEANS, context=np.full((3, size), 1 / size)) for size in (4, 2))
    with pytest.raises(ValueError, match="same contexts"):
        simulate(truth, None, LLPT(), believed=believed, delta=0.1)


def test_a_users_family_is_never_reported_as_proven():
    class Subclass(Gaussian):
        pass

    family = Subclass(pd.Series([1.0, 1.0], ["b", "a"]))
    bandit = Bandit([2, 0], family, arms=["a", "b"])
    assert not simulate(bandit, None, TrackAndStop(), delta=0.1, runs=1).proven
    assert not Learner(bandit, None, TrackAndStop(), delta=0.1).proven


def test_arms_with_two_parameters_work_on_a_latent_model(seed):
    model = LatentModel([[2, 1], [1, 2]], ProportionalNoise())
    # KL(N(2, 1), N(1, ¼)) = ½(4 − 1 − ln 4 + 4)
    assert characteristic_time(model.instance(0)).time == pytest.approx(2 / (7 - np.log(4)))
    densities = stats.norm.pdf(1.7, [2, 1], [1, 0.5])
    np.testing.assert_allclose(model.posterior(history=[(0, 1.7)]), densities / densities.sum())
    study = simulate(model.instance(0), None, LLPT(), delta=0.01, runs=5000, seed=seed)
    assert not study.proven
    assert study.mean > lower_bound(model.instance(0), delta=0.01).value
    assert stats.binom.sf((~study.correct).sum() - 1, 5000, 0.01) > 1e-6


def test_free_means_need_a_one_parameter_family():
    with pytest.raises(ValueError, match="need a OneParameterFamily"):
        simulate(Bandit([2, 1], ProportionalNoise()), None, TrackAndStop(), delta=0.1)


def test_labeled_normals_follow_the_arms():
    query = AnyHalfSpace(pd.DataFrame([[1, 0]], columns=["b", "a"]))
    assert characteristic_time(Bandit([1, 2], arms=["a", "b"]), query).time == pytest.approx(0.5)
