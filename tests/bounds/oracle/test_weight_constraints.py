"""A fixed share for the leader, a cost for each arm, and linear constraints on the weights."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import close, families, grid, latent_times, mean_lists, mean_tables

from tstar.bounds import (
    Bandit,
    Bernoulli,
    BestArm,
    Gaussian,
    LatentModel,
    allocation_time,
    characteristic_time,
)
from tstar.proofs_checks.verifier import verify


@given(mean_lists(unique=True), families, grid)
def test_a_fixed_share_agrees_with_cutting_planes(means, family, share):
    bandit = Bandit(means, family)
    oracle = characteristic_time(bandit, share=share)
    assert oracle.time == close(characteristic_time(bandit, share=share, method="cutting-planes").time)
    assert oracle.time == close(allocation_time(bandit, weights=oracle.weights))
    assert oracle.weights[means.argmax()] == close(share)


@given(mean_lists(unique=True), families)
def test_the_oracle_share_is_best_and_a_half_is_within_a_factor_of_two(means, family):
    bandit = Bandit(means, family)
    unconstrained = characteristic_time(bandit)
    assert characteristic_time(bandit, share=unconstrained.weights[unconstrained.answer]).time == close(
        unconstrained.time
    )
    assert unconstrained.interval[0] <= characteristic_time(bandit, share=0.5).time <= 2 * unconstrained.time


def test_a_fixed_share_closes_with_deviations_ten_orders_apart(seed):
    rng = np.random.default_rng(seed)
    for _ in range(10):
        batch = Bandit(1 - 10 ** rng.uniform(-9, 0, (300, 4)), Gaussian(10 ** rng.uniform(-5, 5, 4)))
        assert characteristic_time(batch, share=0.5).converged.all()


@given(grid, grid, grid, grid)
def test_two_gaussian_arms_with_costs(first_cost, second_cost, sigma, gap):
    oracle = characteristic_time(Bandit([gap, 0], Gaussian([1, sigma])), costs=[first_cost, second_cost])
    assert oracle.time == close(2 * (first_cost**0.5 + sigma * second_cost**0.5) ** 2 / gap**2)
    assert oracle.weights[0] / oracle.weights[1] == close((second_cost / first_cost) ** 0.5 / sigma, 1e-3)


@pytest.mark.parametrize("max_weight", [1e-6, 0.1, 0.5, 0.9, 1])
def test_two_gaussian_arms_with_a_maximum_weight(max_weight):
    oracle, share = (
        characteristic_time(Bandit([1, 0]), constraints=([1, 0], max_weight)),
        min(max_weight, 0.5),
    )
    assert oracle.time == close(2 / (share * (1 - share)))
    assert oracle.weights[0] <= max_weight * (1 + 1e-9)
    verify(oracle)


@given(mean_tables(), families, grid, st.data())
def test_latent_costs_and_constraints_match_scipy(means, family, max_weight, data):
    arm_count = means.shape[1]
    costs, first_arm_row = data.draw(mean_lists(arm_count, arm_count)), np.eye(arm_count)[0]
    oracle = characteristic_time(
        LatentModel(means, family).instance(0), costs=costs, constraints=(first_arm_row, max_weight)
    )
    assert oracle.times == close(
        latent_times(family, means, costs=costs, sides=[max_weight - first_arm_row]), 1e-7
    )
    assert oracle.weights[0] <= max_weight * (1 + 1e-9)
    assert oracle.weights.sum() == close(1)


@given(mean_tables(), grid)
def test_a_latent_share_matches_scipy(means, share):
    oracle = characteristic_time(LatentModel(means).instance(0), share=share)
    for answer, time in oracle.times.items():
        share_row = np.eye(means.shape[1])[answer] - share
        assert time == close(latent_times(Gaussian(), means, sides=[share_row, -share_row])[answer], 1e-7)
    assert oracle.weights[oracle.answer] == close(share)


@pytest.mark.parametrize(
    "instance",
    [
        Bandit([0.5, 0.1], Bernoulli()),
        LatentModel([[0.5, 0.1], [0.05, 0.1]], Bernoulli()).instance(0),
        LatentModel([[0.5, 0.1], [0, 0.1]], Bernoulli()).instance(0),
    ],
    ids=["free", "latent", "infinite divergence"],
)
def test_forbidding_the_only_informative_arm_gives_infinite_time(instance):
    oracle = characteristic_time(instance, constraints=([1, 0], 0))
    assert oracle.interval == (np.inf, np.inf)
    assert "constraints allow no pull" in oracle.reason


@pytest.mark.parametrize(
    ("instance", "epsilon", "options"),
    [
        (LatentModel([[0.1, 0.14], [0, 0.79], [1, 0.36]], Bernoulli()).instance(0), 0.1, {"share": 0.3}),
        (
            LatentModel([[0.6, 0.3, 0.2], [0.6, 0, 0.7], [0.6, 0.3, 0.9]], Bernoulli()).instance(0),
            0,
            {"constraints": ([[1, -1, 0], [-1, 1, 0]], [0, 0])},
        ),
        (Bandit([0.9316, 0.2089, 0.199, 0.991], Bernoulli()), 0.99, {"constraints": ([1, 0, 0, 0], 0)}),
    ],
)
def test_certificates_satisfy_the_constraints_at_the_ends_of_the_range(instance, epsilon, options):
    oracle = characteristic_time(instance, BestArm(epsilon), **options)
    assert verify(oracle).interval == close((oracle.time, oracle.time))


def test_an_answer_whose_share_violates_the_constraints_has_infinite_time():
    oracle = characteristic_time(Bandit([1, 0.5]), BestArm(0.6), share=0.9, constraints=([1, 0], 0.2))
    assert oracle.times == close({0: np.inf, 1: 2 / (0.9 * 0.1) / 0.1**2})


def test_a_constraint_that_always_holds_changes_nothing():
    bandit = Bandit([1, 0.7, 0.2])
    assert characteristic_time(bandit, constraints=([1, 1, 1], 1)).time == close(
        characteristic_time(bandit).time
    )
