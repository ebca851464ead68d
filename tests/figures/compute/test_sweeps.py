"""Sweeps, against closed forms and against one library call for each point."""

import dataclasses

import numpy as np
import pytest
from figure_helpers import (
    ADCB,
    TWO_STATES,
    compute_kl,
)
from numpy.testing import assert_allclose, assert_array_equal

from tstar.algorithms import LLPT, simulate
from tstar.bounds import (
    Bandit,
    BestArm,
    Family,
    Gaussian,
    LatentModel,
    MinimumThreshold,
    lower_bound,
    population_bound,
    proposition1,
)
from tstar.figures import BOUNDS, Mean, curve


@pytest.mark.parametrize("name", BOUNDS)
def test_scaling_by_sigma_agrees_with_solving_at_each_sigma(name):
    sigmas, model = [0.3, 1, 7], TWO_STATES.replace(family=Gaussian(2))
    scaled = curve(model, over="sigma", values=sigmas, delta=0.02, bounds=name)
    solved = curve(
        lambda sigma: model.replace(family=Gaussian(sigma)), values=sigmas, delta=0.02, bounds=name
    )
    assert_allclose(scaled.lines[0].values, solved.lines[0].values, rtol=1e-10)


def test_scaling_by_sigma_holds_with_several_correct_answers():
    query = BestArm(0.3)
    result = curve(Bandit([1, 0.9, 0]), query, over="sigma", values=[0.5, 4], delta=1e-9).lines[0]
    expected = [lower_bound(Bandit([1, 0.9, 0], Gaussian(sigma)), query, 1e-9).value for sigma in (0.5, 4)]
    assert_allclose(result.values, expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("over", "kind", "values"),
    [("epsilon", BestArm, np.linspace(0, 26, 60)), ("threshold", MinimumThreshold, np.linspace(-11, 3, 60))],
)
def test_a_sweep_of_the_query_agrees_with_one_call_for_each_point(over, kind, values):
    result = curve(ADCB, kind(0), over=over, values=values, delta=0.01)
    expected = [population_bound(ADCB, kind(value), 0.01).value for value in values]
    assert len(set(expected)) > 4
    assert_allclose(result.lines[0].values, expected, rtol=1e-12)


def test_a_sweep_of_epsilon_with_free_means_and_of_proposition_1_agrees_too():
    instance, values = ADCB.instance("s5"), np.linspace(0, 12, 25)
    free, printed = curve(
        instance, over="epsilon", values=values, delta=0.01, bounds=["free", "proposition1"]
    ).lines
    assert_allclose(free.values, [lower_bound(instance.free(), BestArm(x), 0.01).value for x in values])
    assert_allclose(
        printed.values, [proposition1(instance, 0.01, rho=False, epsilon=x).value for x in values]
    )


def test_a_sweep_of_one_mean_passes_through_infinity():
    result = curve(Bandit([1, 0], arms=["old", "new"]), over=Mean("new"), values=[3, 0.5, 1], delta=0.05)
    assert_array_equal(result.x, [0.5, 1, 3])
    assert_allclose(result.lines[0].values, np.array([32, np.inf, 2]) * compute_kl(0.05), rtol=1e-10)
    assert result.x_axis.label == "Mean of new"


def test_a_sweep_of_a_latent_mean_changes_only_the_named_row():
    model = LatentModel([[2, 0], [0, 2]])
    result = curve(model.instance(0), over=Mean(1, state=1), values=[1, 4], delta=0.05)
    assert_allclose(result.lines[0].values, np.array([1 / 2, 1 / 8]) * compute_kl(0.05), rtol=1e-10)


def test_each_point_of_a_sweep_simulates_its_own_model(seed):
    result = curve(ADCB, over="sigma", values=[2, 9], delta=0.1, rules=LLPT(), runs=30, seed=seed)
    models = [ADCB.replace(family=Gaussian(sigma)) for sigma in (2, 9)]
    expected = [simulate(model, None, LLPT(), delta=0.1, runs=30, seed=seed).mean for model in models]
    assert_allclose(result["LLPT"].values, expected)


@pytest.fixture
def bandit(monkeypatch):
    monkeypatch.setattr(Family, "by_name", dict(Family.by_name))

    @dataclasses.dataclass(frozen=True)
    class ScaledGaussian(Gaussian):
        """Has σ = 1/`high`, in an integer field whose name is also a CSV column."""

        high: int = 1
        epsilon: float = 0.0

        name = "scaled-gaussian"

        def __post_init__(self):
            assert isinstance(self.high, int)
            object.__setattr__(self, "sigma", 1 / self.high)
            super().__post_init__()

    return Bandit([1, 0], ScaledGaussian())


def test_any_numeric_field_of_a_family_can_be_swept(bandit):
    result = curve(bandit, over="high", values=[1, 2], delta=0.05)
    assert_allclose(result.lines[0].values, np.array([8, 2]) * compute_kl(0.05), rtol=1e-10)
    assert result.columns()["swept_high"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="high must be a whole number"):
        curve(bandit, over="high", values=[1.5], delta=0.05)


def test_a_field_of_both_the_query_and_the_family_must_be_qualified(bandit):
    with pytest.raises(ValueError, match=r"'query.epsilon' or 'family.epsilon'"):
        curve(bandit, over="epsilon", values=[0.5], delta=0.05)
    result = curve(bandit, over="query.epsilon", values=[0.5], delta=0.05)
    assert_allclose(result.lines[0].values, 8 / 1.5**2 * compute_kl(0.05), rtol=1e-9)
