"""Statistics and likelihoods stay accurate at large means, or the model is refused."""

import numpy as np
import pytest
from scipy import stats

from tstar.algorithms import LLPT, Learner, TrackAndStop, Uniform, simulate
from tstar.bounds import Bandit, Gaussian, LatentModel, Poisson


@pytest.mark.parametrize("offset", [1e12, 1e14, 1e18])
def test_large_poisson_means_keep_the_error_below_delta(offset, seed):
    # The states are 0.3 standard deviations apart, so the normal limit takes about 100 pulls.
    scores = 0.3 * np.eye(2)
    poisson, gaussian = (
        simulate(model.instance(0), None, LLPT(), delta=0.01, runs=3000, seed=seed)
        for model in (LatentModel(offset + offset**0.5 * scores, Poisson()), LatentModel(scores))
    )
    assert stats.binom.sf((~poisson.correct).sum() - 1, 3000, 0.01) > 1e-6
    assert abs(poisson.mean - gaussian.mean) < 5 * np.hypot(poisson.standard_error, gaussian.standard_error)


def test_large_poisson_rewards_follow_their_distribution(seed):
    model = LatentModel(1e14 + 1e5 * np.eye(2), Poisson()).instance(0)
    study = simulate(model, None, LLPT(), delta=0.1, max_steps=1, runs=50_000, pulls=True, seed=seed)
    assert stats.kstest((study.sample_means[:, 0] - model.means[0]) / 1e7, "norm").pvalue > 1e-6


def test_a_large_gaussian_offset_leaves_the_stopping_time_unchanged(seed):
    shifted, centered = (
        simulate(Bandit([offset + 1, offset]), None, Uniform(), delta=0.01, runs=200, seed=seed)
        for offset in (1e13, 0)
    )
    assert shifted.correct.all()
    assert abs(shifted.mean - centered.mean) < centered.standard_error


def test_sample_means_have_no_summation_error(seed):
    shifted, centered = (
        simulate(
            Bandit([offset + 0.01, offset]),
            None,
            Uniform(),
            log_delta=-1e3,
            max_steps=1e6,
            runs=1,
            pulls=True,
            seed=seed,
        )
        for offset in (1e10, 0)
    )
    np.testing.assert_allclose(
        shifted.sample_means - 1e10, centered.sample_means, rtol=0, atol=2 * np.spacing(1e10)
    )


@pytest.mark.parametrize(
    "subject",
    [
        Bandit([1e13 + 0.05, 1e13]),
        LatentModel(1e16 + 2 * np.eye(2)),
        LatentModel(1e32 + 1e17 * np.eye(2), Poisson()),
    ],
    ids=["free", "latent", "poisson"],
)
def test_means_that_doubles_cannot_resolve_are_refused(subject):
    with pytest.raises(ValueError, match="double precision cannot resolve"):
        simulate(subject, None, Uniform(), log_delta=-1e3)


def test_a_learner_refuses_rewards_that_doubles_cannot_resolve():
    learner = Learner(Gaussian(), None, TrackAndStop(), delta=0.1, arms=2)
    with pytest.raises(ValueError, match="double precision cannot resolve"):
        learner.tell(1e16)
    assert learner.t == 0
