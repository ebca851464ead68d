"""The paper's LP and its alternative states."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import close, divergence_table, families, grid, kl, least_pulls, mean_tables

from tstar.bounds import BestArm, LatentModel, alternative_states, lower_bound, proposition1

NEAR_TIE_MEANS = [[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1]]


@given(mean_tables(), families, grid, st.data())
def test_the_value_is_that_of_the_printed_lp(means, family, half_delta, data):
    likelihood = np.array(data.draw(st.lists(grid, min_size=len(means), max_size=len(means))))
    delta, best = half_delta / 2, means == means.max(axis=1, keepdims=True)
    instance = LatentModel(means, family, context=np.column_stack([likelihood, 1 - likelihood])).instance(
        0, 0
    )
    alternatives, factor = np.flatnonzero(~(best & best[0]).any(axis=1)), kl(delta, 1 - delta)
    table, right_hand_sides = (
        divergence_table(family, means)[alternatives],
        1 - np.log(likelihood[0] / likelihood[alternatives]) / factor,
    )
    solution = proposition1(instance, delta, rho=True)
    assert alternative_states(instance) == alternatives.tolist()
    assert solution.value == close(factor * least_pulls(table, right_hand_sides), 1e-7)
    assert solution.interval[0] <= solution.value <= solution.interval[1]
    assert solution.value == close(factor * solution.gamma.sum())
    assert (
        solution.binding
        == alternatives[
            np.isclose(table @ solution.gamma, right_hand_sides, 1e-9, 0) & (right_hand_sides > 0)
        ].tolist()
    )


@given(mean_tables(), families, grid)
def test_equal_likelihoods_make_rho_vanish(means, family, likelihood):
    instance = LatentModel(means, family, context=[[likelihood, 1 - likelihood]] * len(means)).instance(0, 1)
    assert proposition1(instance, 0.1, rho=True).value == proposition1(instance, 0.1, rho=False).value


def test_epsilon_shrinks_the_alternative_states():
    instance = LatentModel(NEAR_TIE_MEANS).instance(0)
    assert [alternative_states(instance, epsilon) for epsilon in (0, 0.1, 0.15, 1)] == [
        [1, 2],
        [1, 2],
        [2],
        [],
    ]
    assert alternative_states(LatentModel(NEAR_TIE_MEANS, query=BestArm(0.15)).instance(0)) == [2]


def test_unproven_forms_have_a_caveat():
    instance = LatentModel([[2, 0], [0, 2]], context=[[0.25, 0.75], [0.75, 0.25]]).instance(0, 0)
    without_rho, with_rho = (proposition1(instance, 0.16, rho=rho) for rho in (False, True))
    assert (without_rho.proven, without_rho.caveat, with_rho.proven) == (True, None, False)
    assert without_rho.value == close(lower_bound(instance, delta=0.16).value)
    assert "ρ" in with_rho.caveat
    with_epsilon = proposition1(LatentModel(NEAR_TIE_MEANS).instance(0), 0.05, rho=False, epsilon=0.1)
    assert not with_epsilon.proven
    assert "another correct answer" in with_epsilon.caveat


@pytest.mark.parametrize("rho", [False, True])
def test_a_batch_of_models_contexts_and_deltas_equals_its_single_calls(rho, seed):
    rng = np.random.default_rng(seed)
    means, table, deltas = rng.normal(size=(2, 1, 4, 3)), rng.dirichlet(np.ones(3), 4), [0.3, 1e-3]
    batch_solution = proposition1(LatentModel(means, context=table).instance(1, [0, 1, 2]), deltas, rho=rho)
    for index in np.ndindex(2, 3, 2):
        instance = LatentModel(means[index[0], 0], context=table).instance(1, index[1])
        single_solution = proposition1(instance, deltas[index[2]], rho=rho)
        assert batch_solution.value[index] == close(single_solution.value, 1e-14)
        assert batch_solution.weights[index] == close(single_solution.weights, 1e-14)
        assert np.flatnonzero(batch_solution.binding[index]).tolist() == single_solution.binding
