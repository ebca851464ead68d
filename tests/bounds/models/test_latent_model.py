"""Priors, contexts, names and the posterior."""

import numpy as np
import pandas as pd
import pytest
from references import close, each_family
from scipy import stats

from tstar.bounds import Bernoulli, Gaussian, LatentModel, characteristic_time, proposition1

MEANS = np.array([[0.7, 0.2], [0.4, 0.6], [0.1, 0.3]])
PRIOR = np.array([0.5, 0.3, 0.2])
TABLE = np.array([[0.25, 0.75], [0.6, 0.4], [1, 0]])
DENSITIES = {
    "gaussian": lambda reward, mean: stats.norm.pdf(reward, mean),
    "bernoulli": stats.bernoulli.pmf,
    "poisson": stats.poisson.pmf,
    "exponential": lambda reward, mean: stats.expon.pdf(reward, scale=mean),
}


@each_family
def test_posterior_is_bayes_rule(family):
    rewards = {"bernoulli": [1, 0, 1], "poisson": [2, 0, 1]}.get(family.name, [0.2, 1.5, 0.9])
    history = list(zip([0, 1, 0], rewards, strict=True))
    joint = (
        PRIOR * TABLE[:, 0] * np.prod([DENSITIES[family.name](r, MEANS[:, a]) for a, r in history], axis=0)
    )
    actual = LatentModel(MEANS, family, prior=PRIOR, context=TABLE).posterior(0, history)
    assert actual == close(joint / joint.sum(), 1e-12)


def test_posterior_survives_a_history_whose_likelihood_underflows():
    model = LatentModel([[0, 1], [1e-3, 0]])
    odds = np.exp(5000 * (1e-3 * 0.5 - 1e-6 / 2))
    assert model.posterior(history=[(0, 0.5)] * 5000) == close([1 / (1 + odds), odds / (1 + odds)])


def test_an_impossible_state_has_posterior_zero():
    model = LatentModel([[0, 0.5], [0.5, 0], [0.5, 0.5]], Bernoulli(), context=TABLE)
    assert model.posterior(1, [(0, 1)]).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="impossible in every state"):
        model.posterior(1, [(0, 1), (1, 1)])


@pytest.mark.parametrize(
    ("context", "value", "density"),
    [
        ([stats.norm(s, 2) for s in range(3)], 0.4, "pdf"),
        ([stats.poisson(s + 1) for s in range(3)], 2, "pmf"),
        ([stats.multivariate_normal([s, 0]) for s in range(3)], [0.5, 1], "pdf"),
    ],
)
def test_scipy_contexts_multiply_the_prior_by_their_density(context, value, density):
    joint = PRIOR * [getattr(distribution, density)(value) for distribution in context]
    model = LatentModel(MEANS, prior=PRIOR, context=context)
    assert model.posterior(value) == close(joint / joint.sum())
    assert model.posterior([value, value]).tolist() == [model.posterior(value).tolist()] * 2


def test_names_resolve_to_indices():
    names = {"arms": ["rest", "drug"], "states": ["a", "b", "c"], "contexts": ["young", "old"]}
    model = LatentModel(MEANS, context=TABLE, **names)
    instance = model.instance("b", "old")
    assert (instance.state, instance.context, instance.state_name, instance.context_name) == (
        1,
        1,
        "b",
        "old",
    )
    assert model.posterior("old", [("drug", 0.3)]).tolist() == model.posterior(1, [(1, 0.3)]).tolist()


def test_labeled_rows_are_matched_by_name_and_not_by_order():
    frame = pd.DataFrame(MEANS, index=list("abc"), columns=["rest", "drug"])
    prior, table = pd.Series(PRIOR, list("abc"))[::-1], pd.DataFrame(TABLE, list("abc"))[::-1]
    model = LatentModel(frame, prior=prior, context=table)
    assert (model.states, model.arms) == (("a", "b", "c"), ("rest", "drug"))
    assert model.prior == close(PRIOR)
    assert model.context.table == close(TABLE)


@pytest.mark.parametrize("means", [lambda x: MEANS * (1 + x), {0: MEANS, 1: 2 * MEANS}])
def test_means_may_depend_on_the_context(means):
    model = LatentModel(means, context=[[0.5, 0.5]] * 3)
    base_time = characteristic_time(LatentModel(MEANS).instance(0)).time
    assert characteristic_time(model.instance(0, [0, 1, 0])).time == close(
        [base_time, base_time / 4, base_time]
    )
    assert model.instance(0, [0, 1])[1].means.tolist() == (2 * MEANS[0]).tolist()


def test_a_state_that_the_context_rules_out_is_no_alternative():
    model = LatentModel([[1, 0], [0, 3], [0.9, 1]], Gaussian(), context=TABLE)
    assert characteristic_time(model.instance(0, [0, 1])).time == close([2, 2 / 9])
    assert proposition1(model.instance(0, 1), 0.1, rho=True).binding == [1]
    assert [(instance.state, instance.context) for instance in model.instances()] == [
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
        (2, 0),
    ]


def test_a_model_copies_the_means():
    means = MEANS.copy()
    model = LatentModel(means)
    means[0, 0] = 9
    assert model.means.tolist() == MEANS.tolist()
