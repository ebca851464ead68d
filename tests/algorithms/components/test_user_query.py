"""Users' queries inside the loop, in Python and compiled."""

import sys

import cvxpy
import numba
import numpy as np
import pytest
from environment import LONG
from user_queries import find_best_arms, list_half_spaces, merge_with_challengers

from tstar.algorithms import DKM, IDS, FrankWolfe, StickyTrackAndStop, TrackAndStop, simulate
from tstar.algorithms.components import polyhedral_pieces
from tstar.algorithms.components.user_query import create_user_query_kernel
from tstar.algorithms.engine.executor import _choose_arm, _test_stop
from tstar.bounds import (
    Bandit,
    Bernoulli,
    BestArm,
    ConvexQuery,
    CustomQuery,
    Gaussian,
    Poisson,
    characteristic_time,
)
from tstar.bounds.jit.callback import CallbackError, pop_exception
from tstar.bounds.jit.decorators import compile_entry_point
from tstar.bounds.jit.read_only import view_read_only
from tstar.bounds.queries.compiled import _compute_piece_costs, _fill_piece_points
from tstar.bounds.queries.kernel import PieceInputs
from tstar.bounds.solvers.workspace import allocate_workspace

BANDIT = Bandit([1.0, 0.4, 0.0])
MEANS = np.array([0.7, 0.4, 0.2])
WEIGHTS = np.array([2.0, 3.0, 5.0])
SHIFT = 0.0


compiled_best_arms = numba.njit(find_best_arms)
compiled_merge = numba.njit(merge_with_challengers)
PYTHON_QUERY = CustomQuery(range(3), find_best_arms, merge_with_challengers)
COMPILED_QUERY = CustomQuery(range(3), compiled_best_arms, compiled_merge)
CONVEX_QUERY = ConvexQuery(range(3), compiled_best_arms, list_half_spaces)


@compile_entry_point
def list_correct(kernel, means, answers):
    return kernel.list_correct(means, answers)


class Evaluator:
    """Calls a query's kernel from compiled code, as the loop does."""

    def __init__(self, query, family=Gaussian()):  # noqa: B008
        self.family = view_read_only(family.kernel)
        self.kernel = create_user_query_kernel(query, family, 3)
        self.workspace = allocate_workspace(self.kernel.get_capacity(3), 3)

    def call(self, function, *arguments):
        try:
            return function(self.kernel, *arguments)
        except CallbackError:
            raise pop_exception() from None

    def list_correct(self, means=MEANS):
        count = self.call(list_correct, means, self.workspace.answers)
        return self.workspace.answers[:count, 0].tolist()

    def get_inputs(self, answer):
        return PieceInputs(self.family, MEANS, WEIGHTS, np.array([answer]), self.workspace.scratch)

    def compute_costs(self, answer=0):
        return self.call(_compute_piece_costs, self.get_inputs(answer))


def count_python_calls(work):
    """Return the result of `work`, and how often the loop asked Python for answers or pieces."""
    names = []
    sys.setprofile(lambda frame, event, _: names.append(frame.f_code.co_name) if event == "call" else None)
    try:
        result = work()
    finally:
        sys.setprofile(None)
    return result, names.count("_fill_answers") + names.count("_fill_pieces")


def run_study(query, rule=TrackAndStop(), **options):  # noqa: B008
    return simulate(BANDIT, query, rule, **{"delta": 0.01, "runs": 4, "seed": 0} | options)


@pytest.mark.parametrize(
    "query", [PYTHON_QUERY, COMPILED_QUERY, CONVEX_QUERY], ids=["python", "numba", "convex"]
)
def test_the_rules_get_each_piece_with_its_closest_point(query):
    evaluator = Evaluator(query)
    np.testing.assert_allclose(evaluator.compute_costs(), [0.3**2 / 2 * 6 / 5, 0.5**2 / 2 * 10 / 7])
    anchors, shifts = np.zeros((2, 2, 3))
    points = evaluator.workspace.mixture
    evaluator.call(_fill_piece_points, evaluator.get_inputs(0), np.arange(2), points, anchors, shifts)
    np.testing.assert_allclose(anchors + shifts, [[0.52, 0.52, 0.2], [2.4 / 7, 0.4, 2.4 / 7]])


@pytest.mark.parametrize("family", [Bernoulli(), Poisson()] if LONG else [Bernoulli()], ids=str)
def test_a_polyhedron_costs_at_most_its_closest_point(family):
    levels = (WEIGHTS[0] * MEANS[0] + WEIGHTS[1:] * MEANS[1:]) / (WEIGHTS[0] + WEIGHTS[1:])
    expected = WEIGHTS[0] * family.divergence(MEANS[0], levels) + WEIGHTS[1:] * family.divergence(
        MEANS[1:], levels
    )
    costs = Evaluator(CONVEX_QUERY, family).compute_costs()
    assert (costs <= expected).all()
    np.testing.assert_allclose(costs, expected, rtol=1e-9)


def test_a_curved_set_is_projected_in_python():
    query = ConvexQuery(
        [0], find_best_arms, lambda means, _: [[cvxpy.norm(cvxpy.multiply(WEIGHTS**0.5, means)) <= 1]]
    )
    expected = (np.sqrt(WEIGHTS @ MEANS**2) - 1) ** 2 / 2
    assert Evaluator(query).compute_costs() == pytest.approx([expected], rel=1e-6)


def test_polyhedra_are_converted_once_even_if_the_store_overflows(monkeypatch):
    monkeypatch.setattr(polyhedral_pieces, "_MAX_ROWS", 2)
    converted = []

    def alternative(means, arm):
        converted.append(arm)
        return [[means[arm] >= 1]]

    evaluator = Evaluator(ConvexQuery(range(3), find_best_arms, alternative))
    for arm in [0, 1, 2, 0, 1, 2, 1]:
        assert evaluator.compute_costs(arm) == pytest.approx([WEIGHTS[arm] * (1 - MEANS[arm]) ** 2 / 2])
    assert converted == [0, 1, 2]


@pytest.mark.parametrize(
    ("answers", "correct", "expected"),
    [
        ([5, 7, 9], lambda means: [9, 5, 9], [0, 2]),
        (["no", "yes", "ye"], lambda means: ["yes" if means[0] > 0 else "no"], [1]),
        ([(0, 1), (0, 2), (1, 2)], lambda means: [(0, means.argmin())], [1]),
        ([(0, "lo"), (0, "hi"), "none"], lambda means: [(means.argmax(), "hi")], [1]),
        ([(True, False, False), (True, True, False)], lambda means: [means > 0.3], [1]),
    ],
    ids=["integers", "strings", "tuples", "mixed", "flags"],
)
def test_a_compiled_correct_returns_any_kind_of_answer_without_python(answers, correct, expected):
    query = CustomQuery(answers, numba.njit(correct), merge_with_challengers)
    assert count_python_calls(Evaluator(query).list_correct) == (expected, 0)
    assert query.list_correct(MEANS) == expected


@pytest.mark.parametrize(
    ("answers", "closest", "expected"),
    [
        (["a", "bc"], lambda means, weights, answer: means + (answer == "bc"), [5]),
        (
            [(0, 1), (2, 3)],
            lambda means, weights, answer: np.vstack((means + answer[0], means + answer[1])),
            [20, 45],
        ),
        (
            [(0, "a"), (2, "b")],
            lambda means, weights, answer: [means + answer[0], means + (answer[1] == "b")],
            [20, 5],
        ),
        ([0, 1], lambda means, weights, answer: [means[0] + answer, means[1], means[2]], [1]),
        ([0, 1], lambda means, weights, answer: np.empty((0, 3)), []),
    ],
    ids=["point", "matrix", "list", "list-of-means", "none"],
)
def test_a_compiled_closest_returns_any_kind_of_points_without_python(answers, closest, expected):
    evaluator = Evaluator(CustomQuery(answers, find_best_arms, numba.njit(closest)))
    evaluator.compute_costs(1)
    costs, call_count = count_python_calls(lambda: evaluator.compute_costs(1))
    assert costs == pytest.approx(expected)
    assert call_count == 0


def test_a_numba_generator_runs_in_python_where_its_points_are_freed():
    @numba.njit
    def closest(means, weights, answer):
        point = means.copy()
        for _ in range(2):
            point += 1
            yield point

    evaluator = Evaluator(CustomQuery(range(3), compiled_best_arms, closest))
    evaluator.compute_costs()
    assert count_python_calls(evaluator.compute_costs) == (pytest.approx([5, 20]), 1)


def return_faulty_point(means, weights, fault):
    if fault == 0:
        return means[:2]
    if fault == 1:
        return np.zeros(4)
    if fault == 2:
        return means * np.nan
    if fault == 3:
        return means + 0.5
    return means + weights[3]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (0, ValueError, r"shape \(2,\), but must hold a mean for each of 3 arms"),
        (1, ValueError, r"shape \(4,\), but must hold a mean for each of 3 arms"),
        (2, ValueError, r"the result of closest\[0\] is NaN"),
        (3, ValueError, r"closest\[0\] is 1.2, but bernoulli means must lie in \[0, 1\]"),
        (4, IndexError, "index 3 is out of bounds"),
    ],
)
def test_a_faulty_compiled_closest_raises_the_error_of_python(fault, error, message):
    with pytest.raises(error, match=message):
        Evaluator(
            CustomQuery(range(5), find_best_arms, numba.njit(return_faulty_point)), Bernoulli()
        ).compute_costs(fault)


@pytest.mark.parametrize(
    ("correct", "message"),
    [
        (lambda means: 0, "must return a list"),
        (lambda means: np.flatnonzero(means > 1), "returned no answer"),
        (lambda means: [7], "7, which is not one of the query's answers"),
    ],
)
def test_a_faulty_compiled_correct_raises_the_error_of_python(correct, message):
    with pytest.raises(ValueError, match=message):
        Evaluator(CustomQuery(range(3), numba.njit(correct), merge_with_challengers)).list_correct()


def test_a_compile_error_names_the_function_and_the_line():
    @numba.njit
    def misspelled(means):
        return [means.argmaximum()]

    line = misspelled.py_func.__code__.co_firstlineno + 2
    with pytest.raises(ValueError, match=rf"(?s)cannot compile misspelled.*line {line}.*argmaximum"):
        Evaluator(CustomQuery(range(3), misspelled, merge_with_challengers))


def test_python_and_compiled_code_both_read_the_current_globals(monkeypatch):
    @numba.njit
    def get_shift():
        return SHIFT

    query = CustomQuery(range(2), numba.njit(lambda means: [int(get_shift())]), merge_with_challengers)
    assert query.list_correct(MEANS) == Evaluator(query).list_correct() == [0]
    monkeypatch.setitem(globals(), "SHIFT", 1.0)
    assert query.list_correct(MEANS) == Evaluator(query).list_correct() == [1]


def test_a_compiled_query_repeats_the_runs_of_python_in_the_same_loop():
    expected = run_study(PYTHON_QUERY)
    signature_count = len(_choose_arm.signatures + _test_stop.signatures)
    Evaluator(COMPILED_QUERY)
    study, call_count = count_python_calls(lambda: run_study(COMPILED_QUERY, workers=1))
    np.testing.assert_array_equal(study.stopping_times, expected.stopping_times)
    assert call_count == 0
    assert len(_choose_arm.signatures + _test_stop.signatures) == signature_count


@pytest.mark.parametrize("query", [COMPILED_QUERY, CONVEX_QUERY], ids=["numba", "convex"])
def test_a_run_does_not_depend_on_the_runs_before_it(query):
    serial, parallel = (run_study(query, runs=40, workers=workers) for workers in (1, 2))
    np.testing.assert_array_equal(serial.stopping_times, parallel.stopping_times)


RULES = [TrackAndStop(), *([StickyTrackAndStop(), DKM(), FrankWolfe(), IDS()] if LONG else [])]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
@pytest.mark.parametrize("query", [COMPILED_QUERY, CONVEX_QUERY], ids=["numba", "convex"])
def test_the_stopping_time_approaches_the_bound(query, rule):
    study = run_study(query, rule, delta=None, log_delta=-5000, runs=10)
    # One run's ratio has a standard deviation of √(2/5000) = 0.02.
    assert study.stopping_times.mean() / 5000 / characteristic_time(BANDIT, BestArm()).time == pytest.approx(
        1, abs=0.04
    )
