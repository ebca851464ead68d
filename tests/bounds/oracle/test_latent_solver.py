"""T* on latent models: its laws, its extremes, and the checks on the solvers."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from references import (
    close,
    divergence_table,
    exact_covering,
    families,
    grid,
    latent_times,
    least_pulls,
    mean_tables,
)
from scipy.optimize import linprog

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bernoulli,
    BestArm,
    Gaussian,
    LatentModel,
    MinimumThreshold,
    Poisson,
    allocation_time,
    characteristic_time,
    load,
)
from tstar.bounds.solvers import covering_lp as covering
from tstar.proofs_checks.verifier import verify

epsilons = st.sampled_from([0, 1 / 16, 1 / 4])


def oracle_of(means, family=None, epsilon=0.0, state=0):
    return characteristic_time(LatentModel(means, family).instance(state), BestArm(epsilon))


def time_of(*arguments, **options):
    return oracle_of(*arguments, **options).time


@given(mean_tables(), families, epsilons)
def test_each_answer_has_the_time_that_scipy_finds(means, family, epsilon):
    oracle, expected = oracle_of(means, family, epsilon), latent_times(family, means, epsilon)
    assert oracle.times == close(expected, 1e-7)
    assert oracle.time == close(min(expected.values()), 1e-7)
    assert oracle.answer == oracle.oracle_answers[0]
    assert allocation_time(oracle.solver.instance, BestArm(epsilon), weights=oracle.weights) == close(
        oracle.time
    )
    verify(oracle)


@given(mean_tables(), families, epsilons, st.data())
def test_permuting_arms_or_states_changes_nothing(means, family, epsilon, data):
    states, arms = (data.draw(st.permutations(range(size))) for size in means.shape)
    permuted = oracle_of(means[states][:, arms], family, epsilon, states.index(0))
    assert {arms[arm]: time for arm, time in permuted.times.items()} == close(
        oracle_of(means, family, epsilon).times
    )


@given(mean_tables(), st.integers(-8, 8))
def test_gaussian_times_scale_with_the_variance(means, power):
    scale, time = 10.0**power, time_of(means)
    assert time_of(means, Gaussian(scale)) == close(time * scale**2)
    assert time_of(means * scale) == close(time / scale**2)


@given(mean_tables(), families, epsilons)
def test_one_more_state_never_lowers_the_time(means, family, epsilon):
    assert time_of(means, family, epsilon) >= time_of(means[:-1], family, epsilon) * (1 - 1e-10)


@given(mean_tables(), families, st.data())
def test_one_more_arm_that_changes_no_answer_never_raises_the_time(means, family, data):
    parts = data.draw(st.lists(grid, min_size=len(means), max_size=len(means)))
    wider = np.column_stack([means, means.max(axis=1) * parts])
    assert time_of(wider, family) <= time_of(means, family) * (1 + 1e-10)


@given(mean_tables(), families, grid, grid)
def test_a_larger_epsilon_never_raises_the_time(means, family, one, other):
    assert time_of(means, family, max(one, other) / 2) <= time_of(means, family, min(one, other) / 2) * (
        1 + 1e-10
    )


@given(mean_tables(), families)
def test_structure_never_makes_a_problem_harder(means, family):
    instance = LatentModel(means, family).instance(0)
    assert characteristic_time(instance).time <= characteristic_time(instance.free()).time * (1 + 1e-10)


def test_a_batch_equals_its_single_calls(seed):
    batch = np.random.default_rng(seed).integers(0, 9, (5, 6, 4, 3)) / 8
    weights, instance = np.array([0.5, 0, 0.5]), LatentModel(batch, Bernoulli()).instance(0)
    together, allocated = oracle_of(batch, Bernoulli(), 0.125), allocation_time(instance, weights=weights)
    for index in np.ndindex(5, 6):
        alone = oracle_of(batch[index], Bernoulli(), 0.125)
        assert (together.time[index], together.answer[index]) == (alone.time, alone.answer)
        assert tuple(end[index] for end in together.interval) == alone.interval
        assert together.weights[index].tolist() == alone.weights.tolist()
        assert (together.times[index], together.reason[index]) == (alone.times, alone.reason)
        assert allocated[index] == allocation_time(instance[index], weights=weights)


@given(mean_tables(), families, st.data())
def test_an_allocation_takes_the_time_of_its_closest_alternative(means, family, data):
    weights = np.array(
        data.draw(st.lists(st.integers(0, 3), min_size=means.shape[1], max_size=means.shape[1]))
    )
    assume(weights.any())
    evidence, best = divergence_table(family, means) @ weights / weights.sum(), means == means.max(1)[:, None]
    rate = max(evidence[~best[:, arm]].min(initial=np.inf) for arm in np.flatnonzero(best[0]))
    found = allocation_time(LatentModel(means, family).instance(0), weights=weights)
    assert found == close(1 / rate if rate else np.inf)


@pytest.mark.parametrize(
    ("query", "wrong"),
    [
        (MinimumThreshold(0.3), {"lo": [2]}),
        (AnyLowArm(0.3), {0: [1, 2], 1: [2, 3]}),
        (AnyHalfSpace([[1, -1], [1, -0.25]]), {(0, -1): [1, 2], (1, 1): [3]}),
    ],
)
def test_any_query_works_on_a_latent_model(query, wrong):
    means = [[0.1, 0.2], [0.5, 0.1], [0.6, 0.4], [0.1, 0.8]]
    table = divergence_table(Poisson(), means)
    expected = {answer: exact_covering(table[states]) for answer, states in wrong.items()}
    assert characteristic_time(LatentModel(means, Poisson()).instance(0), query).times == close(expected)


@pytest.mark.parametrize("scale", [1e-8, 1e-4, 1e4, 1e8])
def test_scaling_the_means_loses_no_digit(scale):
    adcb = load("adcb")
    oracle = oracle_of(adcb.means * scale, adcb.family)
    assert oracle.time == close(1.001901190478 / scale**2, 1e-11)
    assert oracle.interval == close((oracle.time, oracle.time), 1e-11)


@pytest.mark.parametrize("family", [Gaussian(), Bernoulli()])
def test_divergences_of_very_different_sizes(family, seed):
    rng = np.random.default_rng(seed)
    for _ in range(6):
        truth = np.array([0.5, 0.5 - 1e-12, 0.3])
        others = truth + 10 ** rng.uniform(-11, -1, (3, 3)) * [-1, 1, 1]
        oracle = oracle_of([truth, *others], family)
        assert oracle.time == close(exact_covering(divergence_table(family, [truth, *others])[1:]))
        assert oracle.converged


def test_tied_best_arms_are_both_correct():
    oracle = oracle_of([[1, 1], [0, 1], [1, -1]])
    assert oracle.times == close({0: 2, 1: 0.5})
    assert (oracle.answer, oracle.oracle_answers) == (1, (1,))


@pytest.mark.parametrize(
    ("means", "time", "reason"),
    [
        ([[0.5, 0.1], [0.9, 0.2]], 0, "there is no alternative"),
        ([[0.5, 0.1]], 0, "there is no alternative"),
        ([[0.5, 0.1], [0, 0.1]], 0, "infinite divergence"),
    ],
)
def test_a_time_of_zero_has_its_reason(means, time, reason):
    oracle = oracle_of(means, Bernoulli())
    assert (oracle.time, oracle.interval) == (time, (time, time))
    assert reason in oracle.reason


def test_an_arm_with_infinite_divergence_keeps_some_weight():
    oracle = oracle_of([[0.5, 0.1], [0, 0.1], [0.5, 0.9]], Bernoulli())
    assert oracle.time == close(1 / divergence_table(Bernoulli(), [[0.1], [0.9]])[1, 0])
    assert allocation_time(oracle.solver.instance, weights=oracle.weights) == close(oracle.time)
    assert allocation_time(oracle.solver.instance, weights=[0, 1]) == np.inf


def test_an_alternative_that_no_arm_can_tell_apart():
    # The noise is so large that the divergence is 0 in doubles.
    model = LatentModel([[1e-90, 0], [0, 1e-90]], Gaussian(1e90), states=["mild", "severe"])
    oracle = characteristic_time(model.instance(0))
    assert (oracle.time, oracle.interval) == (np.inf, (np.inf, np.inf))
    assert "from state 'severe'" in oracle.reason


@pytest.mark.parametrize(
    ("means", "corners"),
    [
        ([[1, 0, 0], [0, 1, 0]], [[1, 0, 0], [0, 1, 0]]),
        ([[1, 0, 0], [0, 2, 0]], [[0, 1, 0]]),
        ([[1, 0, 0, 0], [1, 2, -2, 0], [1, 0, 0, 2]], [[0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5]]),
        ([[1, 0, 0], [0, 1, 0], [-1, 0, 0]], [[1, 0, 0], [0.25, 0.75, 0]]),
    ],
)
def test_corners_of_the_oracle_weights(means, corners):
    np.testing.assert_allclose(oracle_of(means).corners, corners, atol=1e-9)


@given(st.lists(st.lists(st.integers(-1, 1), min_size=4, max_size=4), min_size=2, max_size=5))
def test_corners_are_optimal_and_span_every_optimum(means):
    oracle = oracle_of(means)
    assume(oracle.time > 0)
    for answer, corners in oracle.corners_by_answer.items():
        table = divergence_table(Gaussian(), means)[np.max(means, axis=1) > np.array(means)[:, answer]]
        assert (corners @ table.T).min(axis=1) == close(np.full(len(corners), 1 / oracle.time))
        for direction in [[1, 2, 4, 8], [5, 1, 3, 2], [3, 9, 1, 4], [7, 4, 5, 1]]:
            least = linprog(direction, -table * oracle.time, -np.ones(len(table)), np.ones((1, 4)), [1]).fun
            assert (corners @ direction).min() == close(least, 1e-6)


def test_a_large_model_needs_no_array_of_states_by_states_by_arms(seed):
    means = np.random.default_rng(seed).normal(size=(2000, 200))
    oracle_of(means[:3])
    tracemalloc.start()
    oracle = oracle_of(means)
    mixture = oracle.certificate.mixtures[oracle.answer]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    table, wrong = (means - means[0]) ** 2 / 2, means.argmax(axis=1) != means[0].argmax()
    assert peak < 20 * means.nbytes
    assert wrong[mixture.states].all()
    assert 1 / (table[wrong] @ oracle.weights).min() == close(oracle.time)
    assert 1 / (mixture.masses @ table[mixture.states]).max() == close(oracle.time)


@pytest.mark.parametrize("solver", ["simplex", "cvxpy", "exact"])
def test_entries_that_highs_would_drop(solver):
    table = np.array([[[1.5e-9, 0, 9e-10], [0, 1.5e-9, 9e-10]]])
    assert covering.solve_covering(table, np.ones((1, 2)), solver=solver).value == close([1 / 9e-10])


TABLE = np.array([[3.0, 1, 0.5], [0.2, 2, 1], [1, 0.1, 4]])
LIES = {
    "too low": lambda pulls, prices: (pulls / 2, prices),
    "too high": lambda pulls, prices: (pulls * 2, prices * 2),
    "nonsense": lambda pulls, prices: (pulls * np.nan, -prices),
    "infeasible": lambda pulls, prices: None,
}


@pytest.mark.parametrize("lie", LIES.values(), ids=LIES)
def test_a_lying_solver_is_caught(lie, monkeypatch):
    honest, truth = covering._FALLBACKS["exact"], least_pulls(TABLE, np.ones(3))

    def solve():
        return covering.solve_covering(TABLE[np.newaxis], np.ones((1, 3)), solver="cvxpy")

    monkeypatch.setitem(covering._FALLBACKS, "cvxpy", lambda *problem: lie(*honest(*problem)))
    assert solve().interval[0] == close([truth, truth])
    # With nobody honest left, the interval is wide, but it is still true.
    monkeypatch.setitem(covering._FALLBACKS, "exact", covering._FALLBACKS["cvxpy"])
    low, high = solve().interval[0]
    assert low <= truth <= high
    assert high > 1.01 * low
