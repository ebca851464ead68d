"""Users' stops and thresholds, in Python and compiled."""

import inspect
import re
from types import FunctionType

import numba
import numpy as np
import pytest
from environment import LONG
from numpy.testing import assert_array_equal

from tstar.algorithms import GLRStop, Learner, Uniform, simulate
from tstar.bounds import AnyLowArm, Bandit, LatentModel, MinimumThreshold, Thresholding, TopM, load
from tstar.figures import curve
from tstar.proofs_checks import assert_delta_correct, estimate_error

BANDIT = Bandit([1.0, 0.0, -1.0])
DEADLINE = 0
parametrize_modes = pytest.mark.parametrize(
    "decorate", [lambda function: function, numba.njit], ids=["python", "compiled"]
)


def simulate_stop(stop, subject=BANDIT, query=None, **options):
    return simulate(subject, query, Uniform(), stop=stop, **{"delta": 0.1, "runs": 16} | options)


def assert_same_outcomes(study, expected):
    assert_array_equal(study.stopping_times, expected.stopping_times)
    assert_array_equal(study.answers, expected.answers)


def heuristic(t, counts, log_inverse_delta):
    return log_inverse_delta + np.log(1 + np.log(t))


def glr(history, log_inverse_delta):
    if history.compute_piece_costs().min() > log_inverse_delta + np.log(1 + np.log(max(history.t, 1))):
        return history.find_empirical_answer()
    return None


@parametrize_modes
@pytest.mark.parametrize("subject", [BANDIT, load("adcb").instance("s0")], ids=["free", "latent"])
def test_a_stop_and_a_threshold_match_the_built_in_one_and_are_not_proven(decorate, subject, seed):
    options = {"delta": [0.1, 1e-3], "seed": seed}
    expected = simulate_stop(GLRStop("heuristic"), subject, **options)
    for stop, name in ((decorate(glr), "glr"), (GLRStop(decorate(heuristic)), "GLR, threshold heuristic")):
        study = simulate_stop(stop, subject, **options)
        assert_same_outcomes(study, expected)
        assert (study.stop, study.proven) == (name, False)


@parametrize_modes
def test_a_threshold_may_decrease_in_time_and_in_delta(decorate):
    @decorate
    def open_once(t, counts, log_inverse_delta):
        return 0.0 if t == counts.sum() == 100 - int(log_inverse_delta) else np.inf

    study = simulate_stop(GLRStop(open_once), delta=None, log_delta=[-10, -30, -20])
    assert study.stopping_times.tolist() == [[90, 70, 80]] * 16


def test_scale_multiplies_a_threshold(seed):
    study = simulate_stop(GLRStop(heuristic, scale=3), seed=seed)
    assert_same_outcomes(study, simulate_stop(GLRStop("heuristic", scale=3), seed=seed))


def test_a_stateful_stop_gets_fresh_state_for_each_run_and_each_delta():
    class Countdown:
        call_count = 0

        def start(self, history):
            self.answer = len(history.counts) - 1

        def should_stop(self, history, log_inverse_delta):
            self.call_count += 1
            return self.answer if self.call_count == 50 - int(log_inverse_delta) else None

    study = simulate_stop(Countdown(), delta=None, log_delta=[-10, -30], runs=40)
    assert study.stopping_times.tolist() == [[42, 22]] * 40
    assert (study.answers == 2).all()
    assert not study.correct.any()


@pytest.mark.parametrize("stop", [glr, GLRStop(heuristic)])
def test_one_trajectory_for_several_deltas_is_refused(stop):
    with pytest.raises(ValueError, match="each δ, so a Learner takes only one"):
        Learner(BANDIT, None, Uniform(), stop=stop, delta=[0.1, 0.01])
    with pytest.raises(ValueError, match="each δ, so a trace takes only one"):
        simulate_stop(stop, delta=[0.1, 0.01], trace=True)


@parametrize_modes
@pytest.mark.parametrize(
    ("query", "function", "expected"),
    [
        (None, lambda history, _: 2, 2),
        (MinimumThreshold(0.5), lambda history, _: "hi" if history.t > 3 else None, "hi"),
        (MinimumThreshold(0.5), lambda history, _: history.find_empirical_answer(), "lo"),
        (AnyLowArm(-5.0), lambda history, _: history.find_empirical_answer(), "none"),
        (TopM(2), lambda history, _: (2, 0) if history.t > 3 else None, (0, 2)),
        (TopM(2), lambda history, _: history.find_empirical_answer(), (0, 1)),
        (Thresholding(5.0), lambda history, _: np.flatnonzero(history.means > 5), ()),
    ],
    ids=["arm", "string", "empirical-string", "mixed", "tuple", "empirical-tuple", "empty-array"],
)
def test_a_stop_returns_the_querys_own_answers(decorate, query, function, expected):
    learner = Learner(BANDIT, query, Uniform(), stop=decorate(function), delta=0.1)
    while not learner.stopped:
        learner.tell(BANDIT.means[learner.ask()])
    assert learner.answer == expected


def test_an_answer_that_is_correct_in_no_state_counts_as_an_error():
    model = LatentModel([[2.0, 1.0, 0.0], [0.0, 1.0, 2.0]], query=TopM(2))
    study = simulate_stop(lambda history, _: (0, 2), model.instance(0))
    assert model.query.answers(3)[study.answers[0]] == (0, 2)
    assert not study.correct.any()
    assert not study.censored.any()


@pytest.mark.parametrize(
    ("query", "value"),
    [
        *((None, value) for value in (3, -1, 10**30, 1.0, True, False, "0", (0,), np.nan)),
        *((TopM(2), value) for value in (0, (0,), (0, 0), (0, 3), (0.0, 1.0), (False, True), (0, "1"))),
    ],
)
def test_an_invalid_answer_is_named(query, value):
    with pytest.raises(ValueError, match=re.escape(f"<lambda> returned {value!r} after 3 pulls")):
        simulate_stop(lambda history, _: value, query=query)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda history, _: -1, "returned -1 after 3 pulls"),
        (lambda history, _: history.t > 10, "returned False after 3 pulls"),
        (lambda history, _: "best", "returned 'best' after 3 pulls"),
        (lambda history, _: 1.0, "returns float64, not an integer"),
    ],
)
def test_an_invalid_answer_from_compiled_code_is_named(function, message):
    with pytest.raises(ValueError, match=message):
        simulate_stop(numba.njit(function))


def test_a_compiled_stop_that_never_stops_is_censored():
    assert simulate_stop(numba.njit(lambda history, _: None), max_steps=10).censored.all()


@parametrize_modes
def test_a_nan_threshold_is_named(decorate):
    @decorate
    def undefined(t, counts, log_inverse_delta):
        return np.nan if t == 5 else np.inf

    with pytest.raises(ValueError, match=r"undefined returned nan, .* t=5, counts=\[2. 2. 1.\]"):
        simulate_stop(GLRStop(undefined))


@parametrize_modes
@pytest.mark.parametrize("function", [lambda t, counts, _: None, lambda t, counts, _: counts])
def test_a_threshold_must_return_a_number(decorate, function):
    with pytest.raises(ValueError, match="not a number"):
        simulate_stop(GLRStop(decorate(function)))


@parametrize_modes
def test_a_threshold_cannot_write_to_the_counts(decorate):
    def inflate(t, counts, log_inverse_delta):
        counts[0] = 1e9
        return 1.0

    with pytest.raises(ValueError, match=r"read-?only"):
        simulate_stop(GLRStop(decorate(inflate)))


def test_a_compile_error_names_the_stop_and_the_line():
    @numba.njit
    def broken(history, log_inverse_delta):
        count = len(history.counts)
        return count + history.misspelled

    line = inspect.currentframe().f_lineno - 2
    with pytest.raises(ValueError, match=rf"(?s)compile broken\..*line {line}, in broken: .*misspelled"):
        simulate_stop(broken)


@pytest.mark.parametrize(("stop", "message"), [("glr", "but is 'glr'"), (GLRStop, r"pass an instance")])
def test_a_stop_that_is_not_callable_is_refused(stop, message):
    with pytest.raises(ValueError, match=message):
        simulate_stop(stop)


@parametrize_modes
def test_workers_and_the_cache_change_no_result(decorate, tmp_path):
    expected = simulate_stop(GLRStop("heuristic"))
    # Workers cannot import a test module, but they receive copies of its functions by value.
    functions = [FunctionType(each.__code__, globals()) for each in (glr, heuristic)]
    for stop in (decorate(functions[0]), GLRStop(decorate(functions[1]))):
        for _ in range(2):
            assert_same_outcomes(simulate_stop(stop, workers=2, cache=tmp_path), expected)
    study = simulate_stop(GLRStop(decorate(lambda t, counts, x: x)), cache=tmp_path)
    assert_same_outcomes(study, simulate_stop(GLRStop("bare")))


@numba.njit
def get_deadline():
    return DEADLINE


def test_worker_processes_see_a_changed_global(monkeypatch):
    stop = numba.njit(lambda history, _: 0 if history.t == get_deadline() else None)
    threshold = numba.njit(lambda t, counts, _: 0.0 if t == get_deadline() else np.inf)
    for deadline in (5, 7):
        monkeypatch.setitem(globals(), "DEADLINE", deadline)
        for each in (stop, GLRStop(threshold)):
            study = simulate(BANDIT, None, lambda history, rng: 0, stop=each, delta=0.1, runs=4, workers=2)
            assert study.stopping_times.tolist() == [deadline] * 4


def test_curves_label_users_stops_and_mark_them_as_not_proven():
    stops = [glr, GLRStop(heuristic), GLRStop("heuristic")]
    result = curve(BANDIT, delta=[0.1, 0.01], rules=[(Uniform(), stop) for stop in stops], runs=16, bounds=[])
    assert [line.label for line in result.lines][:2] == [
        "Uniform with glr",
        "Uniform with GLR Stop (threshold=heuristic) no. 2",
    ]
    for line in result.lines:
        assert_array_equal(line.values, result.lines[-1].values)
        assert line.caveat == "stop not proven"


@pytest.mark.skipif(not LONG, reason="compiles two more loops")
def test_the_error_estimate_matches_that_of_the_built_in_stop():
    estimates = [
        estimate_error(Bandit([1.0, 0.0]), None, Uniform(), stop=stop, delta=0.1).value
        for stop in (GLRStop("heuristic"), GLRStop(numba.njit(heuristic)))
    ]
    assert estimates[0] == estimates[1] > 0


def test_an_assertion_rejects_a_stop_that_errs():
    assert_delta_correct(BANDIT, None, Uniform(), stop=numba.njit(glr), delta=0.1)
    with pytest.raises(AssertionError, match="not δ-correct"):
        assert_delta_correct(BANDIT, None, Uniform(), stop=lambda history, _: 1, delta=0.1)
