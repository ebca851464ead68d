"""The bounds in doubles never exceed the exact costs, and are tight enough to exclude most states."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from state_models import NOISE_MODEL, RATING_MODEL

from tstar.bounds import Bernoulli, BestArm, Exponential, Gaussian, LatentModel, Poisson
from tstar.proofs_checks.exact import alternatives
from tstar.proofs_checks.exact.families import create_exact_arms
from tstar.proofs_checks.exact.models import create_alternatives
from tstar.proofs_checks.exact.state_screening import bound_state_costs

RANDOM_MEANS = np.random.default_rng(0).uniform(0.05, 0.95, (40, 4))


@pytest.mark.parametrize(
    ("family", "max_mean"),
    [(Gaussian(3e-7), 1e300), (Bernoulli(), 1), (Poisson(), 1e308), (Exponential(), 1e308)],
)
@given(data=st.data())
def test_bound_is_at_most_the_exact_cost(family, max_mean, data):
    means = st.floats(5e-324, max_mean)
    mean = data.draw(means)
    other_mean = data.draw(means | st.floats(0.999, 1).map(lambda factor: mean * factor))
    weight = Fraction(data.draw(st.floats(0, 1e300)))
    (arm,) = create_exact_arms(family, 1)
    divergence = arm.enclose_divergence(Fraction(mean), Fraction(other_mean)).high
    bound = bound_state_costs(family, np.array([[[mean]], [[other_mean]]]), 0, [weight]).item(1)
    assert divergence == np.inf or 0 <= bound <= weight * divergence


@pytest.mark.parametrize(
    "model",
    [NOISE_MODEL, RATING_MODEL]
    + [LatentModel(RANDOM_MEANS, family) for family in (Gaussian(), Bernoulli(), Poisson(), Exponential())],
)
def test_screening_does_not_change_the_least_cost(monkeypatch, model):
    weights = [Fraction(arm + 1, 7) for arm in range(model.n_arms)]

    def compute_costs():
        exact_models = [create_alternatives(instance, BestArm()) for instance in model.instances()[:4]]
        costs = [each.bound_cost(each.correct_answers[0], weights) for each in exact_models]
        return costs, sum(len(each._enclosures) for each in exact_models)

    costs, divergence_count = compute_costs()
    monkeypatch.setattr(alternatives, "bound_state_costs", lambda *_: np.zeros(model.n_states))
    expected_costs, full_count = compute_costs()
    assert costs == expected_costs
    assert model.n_states < len(RANDOM_MEANS) or divergence_count < full_count / 5
