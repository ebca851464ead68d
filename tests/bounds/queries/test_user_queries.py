"""T* of a CustomQuery and of a ConvexQuery."""

import pickle
from itertools import combinations

import cvxpy
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from references import close, divergence, exact_covering, families, mean_lists
from scipy.optimize import minimize_scalar
from user_queries import find_best_arms, linear_best_arm, list_half_spaces, thresholding, top_m

from tstar.bounds import (
    Bandit,
    Bernoulli,
    ConvexQuery,
    CustomQuery,
    Exponential,
    Gaussian,
    LatentModel,
    Poisson,
    allocation_time,
    characteristic_time,
    lower_bound,
)

FEATURES = np.array([[1, 0], [0, 1], [np.cos(0.1), np.sin(0.1)]])


def outside(sets, inside):
    """Are the means outside the union of `sets`?"""
    return ConvexQuery([False, True], lambda means: [not inside(means)], lambda means, _: sets(means))


def assert_brackets(oracle, expected):
    assert oracle.converged
    assert oracle.interval[0] <= expected * (1 + 1e-12)
    assert oracle.interval[1] >= expected * (1 - 1e-12)


@given(mean_lists(2, 4), families)
@example(np.array([1, 53, 53]) / 64, Gaussian())
def test_top_one_is_the_best_arm(means, family):
    bandit = Bandit(means, family)
    assert_brackets(characteristic_time(bandit, top_m(len(means), 1)), characteristic_time(bandit).time)


def test_top_two_matches_a_convex_program():
    means, pulls = np.array([0.9, 0.6, 0.5, 0.1]), cvxpy.Variable(4)
    spread = cvxpy.inv_pos(pulls)
    pairs = [spread[a] + spread[b] <= (means[a] - means[b]) ** 2 / 2 for a in (0, 1) for b in (2, 3)]
    oracle = characteristic_time(Bandit(means), top_m(4, 2))
    assert oracle.time == close(cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(pulls)), pairs).solve(), 1e-5)
    assert oracle.answer == (0, 1)


def test_top_two_on_a_latent_model_needs_only_the_correct_answers():
    means = np.array([[3, 2, 1], [2, 3, 1], [3, 1, 2], [0, 2, 1]])
    query = CustomQuery(combinations(range(3), 2), lambda row: [tuple(sorted(row.argsort()[1:]))])
    expected = exact_covering((means[2:] - means[0]) ** 2 / 2)
    assert characteristic_time(LatentModel(means).instance(0), query).time == close(expected)


@pytest.mark.parametrize("family", [Gaussian([1, 2, 3]), Bernoulli(), Poisson()], ids=str)
@pytest.mark.parametrize("means", [[0.1, 0.45, 0.9], [0, 1, 0.5 + 1e-7]])
def test_thresholding_sums_the_inverse_divergences(family, means):
    bandit, times = Bandit(means, family), [1 / divergence(family, x, 0.5, a) for a, x in enumerate(means)]
    assert_brackets(characteristic_time(bandit, thresholding(3, 0.5)), sum(times))
    assert allocation_time(bandit, thresholding(3, 0.5), weights=[1, 1, 1]) == close(3 * max(times), 1e-7)


def linear_time(weights):
    """2 maxₐ ‖x₀ − xₐ‖² / Δₐ² in the inverse design matrix's norm (Soare, Lazaric and Munos, 2014)."""
    inverse, differences = np.linalg.inv(FEATURES.T * weights @ FEATURES), FEATURES[0] - FEATURES[1:]
    return max(2 * each @ inverse @ each / (each @ [2, 0]) ** 2 for each in differences)


def test_the_linear_bandit_has_its_optimal_design():
    bandit, query = Bandit(FEATURES @ [2, 0]), linear_best_arm(FEATURES)
    # By Elfving's theorem the closest challenger alone takes 2 ‖x₀ − x₂‖₁² / Δ², and arm 1 does not bind.
    difference = abs(FEATURES[0] - FEATURES[2])
    assert linear_time([*difference / difference.sum(), 0]) == close(
        2 * (difference.sum() / 2 / difference[0]) ** 2
    )
    assert_brackets(characteristic_time(bandit, query), linear_time([*difference / difference.sum(), 0]))
    for weights in ([0.2, 0.3, 0.5], [0.5, 0, 0.5]):
        assert allocation_time(bandit, query, weights=weights) == close(linear_time(weights), 1e-7)
    assert allocation_time(bandit, query, weights=[1, 0, 0]) == np.inf


def test_a_linear_bandit_may_be_barred_from_an_arm():
    oracle = characteristic_time(
        Bandit(FEATURES @ [2, 0]), linear_best_arm(FEATURES), constraints=([0, 1, 0], 0)
    )
    best = minimize_scalar(lambda w: linear_time([w, 0, 1 - w]), bounds=(0, 1), options={"xatol": 1e-10})
    assert oracle.time == close(best.fun, 1e-6)


@given(
    mean_lists(2, 3), st.sampled_from([Gaussian(), Bernoulli(), Poisson()]), st.sampled_from([1e-8, 1, 1e8])
)
def test_convex_sets_give_the_best_arm_time_at_any_scale(means, family, scale):
    bandit = Bandit(means * min(scale, family.mean_range[1]), family)
    oracle = characteristic_time(bandit, ConvexQuery(range(len(means)), find_best_arms, list_half_spaces))
    assert_brackets(oracle, characteristic_time(bandit).time)


@pytest.mark.parametrize("means", [[0.5, 0.499999, 0.3], [1, 0, 0.5], [1 - 1e-7, 1, 0], [2e-7, 1e-7, 0]])
def test_convex_sets_on_hard_bernoulli_means(means):
    bandit = Bandit(means, Bernoulli())
    oracle = characteristic_time(bandit, ConvexQuery(range(3), find_best_arms, list_half_spaces))
    assert_brackets(oracle, characteristic_time(bandit).time)


def test_a_curved_set():
    # By symmetry the weights are equal, and the closest point of the ball is on the diagonal.
    query = outside(lambda means: [[cvxpy.norm(means) <= 1]], lambda means: means @ means <= 1)
    assert_brackets(characteristic_time(Bandit([0.9, 0.9]), query), 2 / (0.9 - 0.5**0.5) ** 2)


def test_a_curved_set_whose_domain_excludes_the_means():
    query = outside(lambda means: [[cvxpy.sum(cvxpy.sqrt(means)) >= 2]], lambda means: means.min() >= 1)
    assert_brackets(characteristic_time(Bandit([-1, -1]), query), 2 / 2**2)


@pytest.mark.parametrize(
    "sets",
    [
        lambda means: [],
        lambda means: [[means[0] <= 0.1, means[0] >= 0.2]],
        lambda means: [[means[1] >= 1.5]],
        lambda means: [[cvxpy.norm(means) <= 0.1, means[0] >= 0.2]],
    ],
)
def test_an_empty_alternative_needs_no_pull(sets):
    assert characteristic_time(Bandit([0.5, 0.5], Bernoulli()), outside(sets, lambda _: False)).interval == (
        0,
        0,
    )


def test_a_set_at_an_infinite_divergence_leaves_an_honest_interval():
    query = outside(lambda means: [[means[1] >= 1]], lambda means: means[1] == 1)
    assert characteristic_time(Bandit([0.5, 0.5], Bernoulli()), query).interval[0] == 0


def test_cutting_planes_that_do_not_close_say_so():
    bandit = Bandit([0.9, 0.5, 0.4], Bernoulli())
    oracle, exact = characteristic_time(bandit, top_m(3, 1), rounds=2), characteristic_time(bandit).time
    assert not oracle.converged
    assert "did not close" in oracle.reason
    assert "did not close" in repr(oracle)
    assert oracle.interval[0] < exact < oracle.interval[1]
    assert lower_bound(bandit, top_m(3, 1), 0.1, rounds=2).value < lower_bound(bandit, delta=0.1).value


def test_a_used_query_can_go_to_another_process():
    query, bandit = ConvexQuery(range(2), find_best_arms, list_half_spaces), Bandit([1, 0])
    characteristic_time(bandit, query)
    assert_brackets(characteristic_time(bandit, pickle.loads(pickle.dumps(query))), 8)


def convex(alternative):
    return ConvexQuery(range(2), find_best_arms, alternative)


def custom(closest=None, correct=find_best_arms):
    return CustomQuery(range(2), correct, closest)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (convex(lambda means, _: [[cvxpy.norm(means) >= 2]]), "set 0 of the alternative to 0 is not convex"),
        (convex(lambda means, _: [means[0] <= means[1]]), "must be a list of constraints"),
        (convex(lambda means, _: means[0] <= means[1]), "must return a list of lists"),
        (convex(lambda means, _: [[True]]), "only <=, >= and == are allowed"),
        (convex(lambda means, _: [[means == cvxpy.Variable(2)]]), "variables of its own"),
        (convex(lambda means, _: [[means[0] >= means[1]]]), "that answer is correct there"),
        (custom(), "needs its closest function"),
        (custom(lambda means, *_: [0.5]), "a mean for each of 2 arms"),
        (custom(lambda means, *_: [np.nan, 0]), "NaN"),
        (custom(lambda means, *_: [0.6, 0.4]), "that answer is correct there"),
        (custom(lambda means, weights, _: [-weights[0]] * 2), "it is not the closest"),
        (custom(print, lambda means: 0), "must return a list"),
        (custom(print, lambda means: []), "returned no answer"),
        (custom(print, lambda means: [7]), "7, which is not one of the query's answers"),
    ],
)
def test_a_faulty_query_is_refused(query, message):
    with pytest.raises(ValueError, match=message):
        characteristic_time(Bandit([1, 0]), query)


@pytest.mark.parametrize(
    ("correct", "means", "time"),
    [
        (lambda means: np.flatnonzero(means > means[::-1]), [1, 0], 8),
        (lambda means: [means.argmax()], [1, 0], 8),
        (lambda means: np.flatnonzero(np.isclose(means, means.max())), [1, 1], np.inf),
    ],
)
def test_any_convention_on_the_boundary_is_accepted(correct, means, time):
    query = custom(lambda means, weights, _: [weights @ means] * 2, correct)
    assert characteristic_time(Bandit(means), query).time == close(time)


def test_exponential_rewards_cannot_take_convex_sets():
    with pytest.raises(ValueError, match="not convex in the mean"):
        characteristic_time(Bandit([2, 1], Exponential()), convex(list_half_spaces))


def test_decimals_on_the_boundary_of_a_convex_set_have_an_infinite_time():
    query = outside(lambda means: [[means[0] <= means[1] + 0.1]], lambda means: means[0] <= means[1] + 0.1)
    assert characteristic_time(Bandit([0.4, 0.3]), query).time == np.inf


def test_convex_sets_are_converted_again_after_a_global_has_changed():
    levels = [1.0]
    query = outside(lambda means: [[means[0] >= levels[0]]], lambda means: means[0] >= levels[0])
    assert_brackets(characteristic_time(Bandit([0, 0]), query), 2)
    levels[0] = 2.0
    assert_brackets(characteristic_time(Bandit([0, 0]), query), 0.5)


def test_a_list_inside_an_answer_stands_for_a_tuple():
    query = CustomQuery([(0, (1, 2))], lambda means: [(0, [1, 2])], lambda means, weights, answer: [])
    assert query.list_correct(np.zeros(3)) == [0]
