import json
import math
from itertools import combinations

import cvxpy
import numpy as np
import pytest
from command_line import run
from environment import LONG

from tstar.algorithms import GLRStop, Learner, StickyTrackAndStop, TrackAndStop, Uniform, simulate
from tstar.bounds import Bandit, Gaussian, LatentModel, TopM, characteristic_time, lower_bound
from tstar.proofs_checks import assert_approaches_bound, assert_delta_correct, verify

FIVE_ARMS = Bandit([1, 0.8, 0.6, 0.4, 0.2])
THOUSAND_MEANS = np.random.default_rng(0).normal(size=1000)
TOP_HUNDRED = tuple(sorted(np.argsort(THOUSAND_MEANS)[900:].tolist()))


def solve_with_cvxpy(means, sigmas, members, epsilon):
    """In the variances v = σ²/n of the sample means, the constraints are linear."""
    variances = cvxpy.Variable(len(means))
    others = set(range(len(means))) - set(members)
    constraints = [
        variances[i] + variances[j] <= (means[i] - means[j] + epsilon) ** 2 / 2
        for i in members
        for j in others
    ]
    return cvxpy.Problem(cvxpy.Minimize(sigmas**2 @ cvxpy.inv_pos(variances)), constraints).solve("CLARABEL")


@pytest.mark.parametrize(("epsilon", "expected"), [(0, 234.45363), (0.1, 112.89489)])
def test_the_top_two_of_five_have_the_reference_time(epsilon, expected):
    oracle = characteristic_time(FIVE_ARMS, TopM(2, epsilon))
    assert oracle.answer == (0, 1)
    assert verify(oracle).interval == pytest.approx((expected, expected), abs=5e-6)


def test_with_a_sigma_for_each_arm_every_correct_answer_is_solved():
    means, sigmas = np.array([2, 1.1, 1, 0.9, 0]), np.array([1, 4, 0.3, 0.3, 1])
    oracle = characteristic_time(Bandit(-means, Gaussian(sigmas)), TopM(2, 1.0, minimize=True))
    expected = {answer: solve_with_cvxpy(means, sigmas, answer, 1.0) for answer in [(0, 1), (0, 2), (0, 3)]}
    assert {answer: oracle.times[answer] for answer in expected} == pytest.approx(expected, rel=1e-5)
    assert oracle.time == pytest.approx(min(oracle.times.values()), rel=1e-12)
    verify(oracle)


@pytest.mark.parametrize("minimize", [False, True])
def test_correct_answers_are_those_of_the_definition(minimize, seed):
    rng = np.random.default_rng(seed)
    for m in range(1, 7):
        means = rng.integers(0, 5, 7).astype(float)
        scores = -means if minimize else means
        query = TopM(m, rng.integers(3), minimize)
        expected = [
            scores[list(members)].min() + query.epsilon >= np.delete(scores, members).max()
            for members in combinations(range(7), m)
        ]
        assert query.correct(means).tolist() == expected
        assert query.is_correct(means, np.arange(len(expected))).tolist() == expected
        assert query.count_correct(means) == sum(expected)


@pytest.mark.parametrize("epsilon", [0, 0.05])
def test_the_top_hundred_of_a_thousand_are_one_verified_answer(epsilon):
    oracle = characteristic_time(Bandit(THOUSAND_MEANS), TopM(100, epsilon))
    assert oracle.converged
    assert list(oracle.certificate.mixtures) == [TOP_HUNDRED] == [oracle.answer]
    verify(oracle)


def test_a_tie_at_the_boundary_makes_the_time_infinite():
    oracle = characteristic_time(Bandit(np.zeros(200)), TopM(100))
    assert verify(oracle).interval == (np.inf, np.inf)
    assert "tied" in oracle.reason


def test_numerous_correct_answers_are_counted_and_never_listed():
    bandit, query = Bandit(np.linspace(0, 0.1, 60)), TopM(30, 1.0)
    assert query.count_correct(bandit.means) == pytest.approx(math.comb(60, 30), rel=1e-12)
    assert lower_bound(bandit, query, log_delta=-1000).value > 0
    with pytest.raises(ValueError, match="limit with 60 arms is 16,666"):
        _ = characteristic_time(bandit, query).times
    with pytest.raises(ValueError, match="a sigma for each arm"):
        characteristic_time(Bandit(bandit.means, Gaussian(np.arange(1, 61))), query)


def test_on_a_latent_model_only_states_with_another_top_set_are_alternatives():
    model = LatentModel([[3, 2, 0], [2, 3, 0], [3, 2, 4]])
    oracle = characteristic_time(model.instance(0), TopM(2))
    assert oracle.answer == (0, 1)
    assert verify(oracle).interval == pytest.approx((2 / 4**2, 2 / 4**2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "m must be a whole number, 1 or more"),
        ((1.5,), "m must be a whole number"),
        ((True,), "m must be a whole number"),
        ((5,), "m is 5, but must be less than the number of arms"),
        ((2, -1), "epsilon is -1"),
        ((2, 0, "no"), "minimize is 'no'"),
    ],
)
def test_invalid_parameters_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        characteristic_time(FIVE_ARMS, TopM(*arguments))


def test_uniform_sampling_has_the_stopping_time_of_tirinzoni_and_degennes_code(seed):
    study = simulate(
        FIVE_ARMS, TopM(2), Uniform(), stop=GLRStop("heuristic"), delta=0.01, runs=500, seed=seed
    )
    assert abs(study.mean - 3275) < 0.05 * 3275 + 3 * math.hypot(114, study.standard_error)


def test_runs_and_the_learner_name_the_top_hundred_of_a_thousand():
    means = np.where(np.isin(np.arange(1000), TOP_HUNDRED), 50.0, 0.0)
    bandit = Bandit(means, query=TopM(100))
    study = simulate(bandit, None, Uniform(), stop=GLRStop(), delta=0.01, runs=2)
    assert [bandit.query.answers(1000)[index] for index in study.answers.flat] == [TOP_HUNDRED] * 2
    assert study.error_rate == 0
    learner = Learner(bandit, None, Uniform(), stop=GLRStop(), delta=0.01)
    while not learner.stopped:
        learner.tell(means[learner.ask()])
    assert learner.answer == TOP_HUNDRED


@pytest.mark.skipif(not LONG, reason="each rule compiles the oracle into the loop")
@pytest.mark.parametrize("rule", [TrackAndStop(), StickyTrackAndStop()])
def test_tracking_approaches_the_bound(rule, seed):
    assert_approaches_bound(Bandit([4, 3, 2, 1, 0]), TopM(2), rule, seed=seed)


def test_external_answers_may_be_any_collection_of_arms():
    bandit = Bandit([1, 0.5, 0], arms=["a", "b", "c"], query=TopM(2))
    for answer in [(0, 1), [1, 0], {"b", "a"}]:
        assert_delta_correct(bandit, delta=0.1, answers=[answer] * 500)
    with pytest.raises(AssertionError):
        assert_delta_correct(bandit, delta=0.1, answers=[("a", "c")] * 500)


@pytest.mark.parametrize("query", [["top-m:m=2,minimize=true"], ["top-m", "--m", 2, "--minimize"]])
def test_the_command_line_selects_the_query(query):
    result = run("bound", "--means", "0.2,0.4,0.6,0.8,1", "--json", "--query", *query)
    (entry,) = json.loads(result.out)["instances"]
    assert entry["answer"] == [0, 1]
    assert entry["answer_name"] == "{0, 1}"
    assert entry["characteristic_time"] == pytest.approx(234.45363)
