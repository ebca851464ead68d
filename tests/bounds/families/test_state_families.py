"""Latent models whose states differ in more than their means."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats
from state_models import NOISE_MODEL, RATING_MODEL, RATINGS, SIGMAS

from tstar.bounds import (
    Bandit,
    Bernoulli,
    BestArm,
    Bounded,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    LinearBandit,
    characteristic_time,
    kl_factor,
    lower_bound,
    population_bound,
    proposition1,
)
from tstar.bounds.models.batches import list_members
from tstar.figures import Mean, curve
from tstar.proofs_checks import assert_family_conforms

MEANS = NOISE_MODEL.means


def compute_reference_divergences(model, state):
    if model is RATING_MODEL:
        return stats.entropy(np.array(RATINGS)[state], RATINGS, axis=-1)
    divergences = np.empty(MEANS.shape)
    for other, arm in np.ndindex(MEANS.shape):
        true = stats.Normal(mu=MEANS[state, arm], sigma=SIGMAS[state][arm])
        alternative = stats.Normal(mu=MEANS[other, arm], sigma=SIGMAS[other][arm])
        rewards = true.mu + true.sigma * np.linspace(-12, 12, 401)
        log_ratios = true.logpdf(rewards) - alternative.logpdf(rewards)
        divergences[other, arm] = integrate.trapezoid(true.pdf(rewards) * log_ratios, rewards)
    return divergences


@pytest.mark.parametrize("model", [NOISE_MODEL, RATING_MODEL], ids=["sigma", "categorical"])
def test_bounds_match_an_lp_over_scipys_divergences(model):
    bounds = []
    for instance in model.instances():
        divergences = compute_reference_divergences(model, instance.state)
        assert instance.divergences() == pytest.approx(divergences, rel=1e-10, abs=1e-14)
        rows = divergences[model.means.argmax(axis=1) != instance.means.argmax()]
        rows = rows[np.isfinite(rows).all(axis=1)]
        time = optimize.linprog(np.ones(2), -rows, -np.ones(len(rows))).fun
        bounds.append(time * kl_factor(0.05))
        assert characteristic_time(instance).time == pytest.approx(time)
        assert lower_bound(instance, delta=0.05).value == pytest.approx(bounds[-1])
        assert proposition1(instance, 0.05, rho=False).value == pytest.approx(bounds[-1])
    assert population_bound(model, delta=0.05).value == pytest.approx(np.mean(bounds))


def test_the_posterior_uses_each_states_density():
    densities = stats.norm.pdf([0.3, -2.0], MEANS, SIGMAS).prod(axis=1)
    assert NOISE_MODEL.posterior(history=[(0, 0.3), (1, -2.0)]) == pytest.approx(densities / densities.sum())
    masses = np.array(RATINGS)[:, 0, 2] * np.array(RATINGS)[:, 1, 0]
    assert RATING_MODEL.posterior(history=[(0, 3), (1, 1)]) == pytest.approx(masses / masses.sum())
    with pytest.raises(ValueError, match=r"reward 2\.5 cannot come from the categorical"):
        RATING_MODEL.posterior(history=[(0, 2.5)])


def test_special_cases_equal_the_one_parameter_families():
    means = np.array([[0.7, 0.2, 0.4], [0.1, 0.6, 0.0], [0.3, 0.3, 0.9]])
    pairs = [
        (LatentModel.from_distributions([1, 0], np.stack([means, 1 - means], -1)), Bernoulli()),
        (LatentModel(means, Gaussian([[1, 2, 3]] * 3)), Gaussian([1, 2, 3])),
    ]
    for model, family in pairs:
        np.testing.assert_array_equal(model.means, means)
        for state in range(3):
            expected = LatentModel(means, family).instance(state).divergences()
            assert model.instance(state).divergences() == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("sigma", "expected"), [(1 + 2**-40, 2**-80), (1e-100, 100 * math.log(10) - 0.5), (1e50, 0.5e100)]
)
def test_the_divergence_between_sigmas_neither_cancels_nor_underflows(sigma, expected):
    model = LatentModel([[0], [0]], Gaussian([[sigma], [1]]))
    assert model.instance(0).divergences()[1, 0] == pytest.approx(expected, rel=1e-11, abs=0)


def test_rounding_breaks_no_tie_between_means():
    rng = np.random.default_rng(0)
    values = np.arange(1, 6)
    for total in (10, 7):
        counts = rng.multinomial(total, np.full(5, 0.2), (50, 8))
        means = LatentModel.from_distributions(values, counts / total).means
        sums = counts @ values
        assert ((means[..., None] == means[:, None]) == (sums[..., None] == sums[:, None])).all()
        assert (means[sums == 3 * total] == 3).all()
        assert means == pytest.approx(sums / total, rel=1e-15)
    rare = LatentModel.from_distributions([0, 1], [[[1, 1e-30], [1, 2e-30]]])
    assert rare.means.tolist() == [[1e-30, 2e-30]]


def test_a_moved_mean_tilts_its_distribution():
    means = RATING_MODEL.means.copy()
    means[0, 0] = 1.2
    parameters = RATING_MODEL.replace(means=means).instance(0).parameters
    assert parameters[0, 1:] @ [1, 2, 3] == pytest.approx(1.2, rel=1e-14)
    assert np.diff(np.log(parameters[0, 1:] / RATINGS[0][0]), 2) == pytest.approx(0, abs=1e-13)
    assert parameters[1, 1:].tolist() == RATINGS[0][1]
    means[0, 0] = 3.5
    with pytest.raises(ValueError, match=r"means\[0\]\[0\] is 3.5, but must lie strictly between .* 1 and 3"):
        RATING_MODEL.replace(means=means)


def test_each_member_of_a_batch_keeps_its_own_shapes():
    tables = np.array([RATINGS, RATINGS[::-1]])
    sigmas = np.array([SIGMAS, SIGMAS[::-1]])
    cases = [
        (
            LatentModel.from_distributions([1, 2, 3], tables),
            LatentModel.from_distributions([1, 2, 3], tables[1]),
        ),
        (LatentModel([MEANS, MEANS], Gaussian(sigmas)), LatentModel(MEANS, Gaussian(sigmas[1]))),
    ]
    for batch, second in cases:
        expected = characteristic_time(second.instance(0)).time
        assert characteristic_time(batch.instance(0)).time[1] == pytest.approx(expected)
        assert characteristic_time(batch.instance(0)[1]).time == expected
        assert list_members(batch)[1][1].family == second.family


def test_labels_are_matched_and_not_taken_by_position():
    states, arms = list("wxyz"), ["a", "b"]
    sigmas = pd.DataFrame(SIGMAS, states, arms)
    model = LatentModel(pd.DataFrame(MEANS, states, arms), Gaussian(sigmas.iloc[::-1, ::-1]))
    assert model.family == NOISE_MODEL.family
    column = LatentModel(MEANS, Gaussian(sigmas[["a"]].iloc[::-1]), states=states)
    assert column.instance("z").parameters[:, 1].tolist() == [SIGMAS[3][0]] * 2
    with pytest.raises(ValueError, match="sigma is labeled"):
        LatentModel(MEANS, Gaussian(sigmas), states=list("abcd"), arms=arms)

    frame = pd.DataFrame(np.reshape(RATINGS, (8, 3)), pd.MultiIndex.from_product([states, arms]), [1, 2, 3])
    shuffled = frame.iloc[[1, 0, 6, 2, 3, 7, 4, 5], ::-1]
    model = LatentModel.from_distributions([1, 2, 3], shuffled, states=states, arms=arms)
    assert model.family == RATING_MODEL.family
    model = LatentModel.from_distributions([1, 2, 3], shuffled)
    assert (model.states, model.arms) == (tuple("wzxy"), ("b", "a"))
    assert model.instance("x").means.tolist() == RATING_MODEL.means[1, ::-1].tolist()


@pytest.mark.parametrize("model", [NOISE_MODEL, RATING_MODEL], ids=["sigma", "categorical"])
def test_the_families_conform_and_survive_copying(model):
    assert_family_conforms(model.family, model.means)
    assert pickle.loads(pickle.dumps(model)).family == model.replace(query=BestArm(0.1)).family


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Gaussian([[1, 1], [1, 0]]), r"sigma\[1\]\[1\] is 0.0"),
        (lambda: LatentModel(MEANS, Gaussian([[1, 2], [3, 4]])), r"shape \(2, 2\) .* the shape \(4, 2\)"),
        (lambda: LatentModel.from_distributions([1, 2, 3], {"x": RATINGS[0]}), "an array or a data frame"),
        (lambda: Bandit([0, 1], Gaussian(SIGMAS)), "needs a LatentModel"),
        (lambda: characteristic_time(Bandit(MEANS, Gaussian(SIGMAS))), "need a LatentModel"),
        (lambda: LinearBandit(np.eye(2), [0, 1], Gaussian(SIGMAS)), "Gaussian"),
        (lambda: LatentModel.from_distributions([1, 1, 2], RATINGS), "two distinct numbers"),
        (lambda: LatentModel.from_distributions([1, 2], RATINGS), r"the shape \(states, arms, 2\)"),
        (lambda: LatentModel.from_distributions([1, 2, 3], RATINGS[0]), r"the shape \(states, arms, 3\)"),
        (
            lambda: LatentModel.from_distributions([1, 2], [[[0.5, 0.6]]]),
            r"probabilities\[0\]\[0\] sums to 1.1",
        ),
    ],
)
def test_invalid_input_names_its_cause(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("model", [NOISE_MODEL, RATING_MODEL], ids=["sigma", "categorical"])
def test_a_sweep_over_a_mean_keeps_each_states_shape(model):
    values = model.means[0, 1] - np.array([0.2, 0])
    (line,) = curve(model.instance(0), over=Mean(1, 0), values=values, delta=0.05).lines
    moved = model.replace(means=model.means - 0.2 * (np.arange(8) == 1).reshape(4, 2))
    expected = [lower_bound(each.instance(0), delta=0.05).value for each in (moved, model)]
    assert line.values == pytest.approx(expected)
    assert expected[0] < expected[1]


@pytest.mark.parametrize(
    ("model", "family_type"), [(NOISE_MODEL, GaussianUnknownVariance), (RATING_MODEL, Bounded)]
)
def test_free_means_are_never_easier_than_the_latent_model(model, family_type):
    for instance in model.instances():
        bandit = instance.free()
        assert (type(bandit.family), bandit.means.tolist()) == (family_type, instance.means.tolist())
        assert characteristic_time(bandit).time >= characteristic_time(instance).time
    expected = SIGMAS[3] if model is NOISE_MODEL else RATINGS[3]
    assert (
        np.array(bandit.family.sigma if model is NOISE_MODEL else bandit.family.probabilities).tolist()
        == expected
    )
