"""A user's rule cannot corrupt a run, and never runs stale machine code."""

import inspect
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tstar.algorithms import CompiledRule, Learner, Rule, Stop, Uniform, requires_delta, simulate
from tstar.bounds import Bandit, Gaussian, load
from tstar.bounds.jit import part

BANDIT = Bandit([1.0, 0.0, -1.0], Gaussian([1.0, 1.0, 2.0]))
PERIOD = 3
PERIODS = np.array([3])
THIS_MODULE = sys.modules[__name__]


def simulate_rule(rule, **options):
    return simulate(BANDIT, None, rule, **{"delta": 0.1, "runs": 8} | options)


@numba.njit
def overwrite(array):
    array[0] = 5


def create_writing_rule(statement):
    namespace = {"np": np, "overwrite": overwrite, "__name__": __name__}
    exec(f"def meddle(history, rng):\n    means = history.means\n    {statement}\n    return 0", namespace)
    return namespace["meddle"]


WRITES = [
    "means[0] = 5",
    "means[:] = 5",
    "means[means > 0] = 5",
    "means += 1",
    "means[0] += 1",
    "means.fill(5)",
    "means.sort()",
    "means.flat[0] = 5",
    "means.ravel()[0] = 5",
    "means.view(np.int64)[0] = 5",
    "np.ascontiguousarray(means)[0] = 5",
    "np.add(means, means, means)",
    "np.clip(means, 0.0, 0.5, out=means)",
    "np.dot(np.ones((3, 3)), means, means)",
    "np.fill_diagonal(means.reshape(1, 3), 5)",
    "for item in np.nditer(means): item[()] = 5",
    "rng.shuffle(means)",
    "history.family.sigmas[0] = 1e-9",
    "history.step_count[0] = 0",
    "history.tracked[0] = 10**10",
    "overwrite(means)",
]


@pytest.mark.parametrize("statement", WRITES)
def test_a_compiled_rule_cannot_write_to_the_history(statement):
    with pytest.raises(ValueError, match=r"(?s)cannot compile meddle.*line \d+, in (meddle|overwrite)"):
        simulate_rule(CompiledRule(create_writing_rule(statement)), max_steps=10)


@pytest.mark.parametrize("statement", [*WRITES, "means.flags.writeable = True", "history.means = means + 1"])
def test_a_python_rule_cannot_write_to_the_history(statement):
    with pytest.raises(
        (ValueError, AttributeError, numba.TypingError), match=r"(?i)read-?only|writeable|not acceptable"
    ):
        simulate_rule(create_writing_rule(statement), max_steps=10)


def test_a_compiled_rule_cannot_write_to_the_likelihood():
    def eliminate(history, rng):
        history.log_likelihood[history.likeliest] = -np.inf
        return 0

    with pytest.raises(ValueError, match="readonly"):
        simulate(load("adcb"), None, numba.njit(eliminate), delta=0.01)


@part
class WritingRuleKernel(NamedTuple):
    value: float

    def choose(self, history, rng):
        history.means.flat[0] = self.value
        return 0


@part
class WritingStopKernel(NamedTuple):
    value: float

    def should_stop(self, history, delta_index, answer):
        history.counts[0] = self.value
        return False

    def compute_statistic(self, history):
        return 0.0


@part
class OverrunningKernel(NamedTuple):
    arms: np.ndarray

    def choose(self, history, rng):
        return self.arms[history.t]


class KernelRule(Rule):
    def __init__(self, kernel):
        self._kernel = kernel

    def kernel(self, setting):
        return self._kernel


class WritingStop(Stop):
    def kernel(self, setting):
        return WritingStopKernel(5.0)


def test_a_rule_with_its_own_kernel_cannot_write_to_the_history():
    with pytest.raises(ValueError, match=r"(?s)KernelRule.*readonly"):
        simulate_rule(KernelRule(WritingRuleKernel(5.0)))


def test_a_stop_with_its_own_kernel_cannot_write_to_the_history_and_is_named():
    with pytest.raises(ValueError, match=r"(?s)with the stop .*WritingStop.*readonly"):
        simulate_rule(Uniform(), stop=WritingStop())


@numba.njit
def read_item(array, index):
    return array[index]


@pytest.mark.parametrize(
    "rule",
    [
        CompiledRule(lambda history, rng: int(history.counts[history.t])),
        numba.njit(lambda history, rng: int(read_item(history.counts, history.t))),
        KernelRule(OverrunningKernel(np.zeros(3, np.int64))),
    ],
    ids=["rule", "helper", "kernel"],
)
def test_an_index_out_of_range_raises(rule):
    with pytest.raises(IndexError):
        simulate_rule(rule)


@pytest.mark.parametrize(
    "function",
    [
        lambda history, rng: 1.0,
        lambda history, rng: None,
        lambda history, rng: history.t > 5,
        lambda history, rng: 0 if history.t < 5 else None,
    ],
    ids=["float", "none", "bool", "optional"],
)
def test_a_compiled_rule_must_return_an_integer(function):
    with pytest.raises(ValueError, match=rf"line {function.__code__.co_firstlineno}, .* not an integer"):
        simulate_rule(numba.njit(function))


def test_a_compile_error_names_the_helper_and_the_line():
    @numba.njit
    def helper(history):
        count = len(history.counts)
        return count + history.misspelled

    line = inspect.currentframe().f_lineno - 2

    @numba.njit
    def rule(history, rng):
        return helper(history)

    with pytest.raises(ValueError, match=rf"(?s)compile rule\..*line {line}, in helper: .*misspelled"):
        simulate_rule(rule)


def fail_after_four_pulls(history, rng):
    if history.t == 4 and history.last_reward < 0:
        raise ValueError("the rule failed")
    if history.t == 4 and history.last_reward > 0:
        return 10**10
    return 1


@pytest.mark.parametrize("decorate", [lambda function: function, numba.njit], ids=["python", "compiled"])
@pytest.mark.parametrize(("reward", "message"), [(-0.1, "the rule failed"), (0.1, "chose 10000000000")])
def test_a_learner_credits_no_arm_after_its_rule_fails(decorate, reward, message):
    learner = Learner(BANDIT, None, decorate(fail_after_four_pulls), delta=0.1)
    for _ in range(3):
        learner.tell(0.0)
    with pytest.raises(ValueError, match=message):
        learner.tell(reward)
    with pytest.raises(ValueError, match="no arm awaits a reward"):
        learner.tell(0.0)
    with pytest.raises(ValueError, match=message):
        learner.ask()
    assert learner.counts.tolist() == [1, 2, 1]


def test_a_learner_continues_once_its_rule_recovers():
    failures = [RuntimeError("transient")]

    def rule(history, rng):
        if failures:
            raise failures.pop()
        return 1

    learner = Learner(BANDIT, None, rule, delta=0.1)
    learner.tell(0.0)
    learner.tell(0.0)
    with pytest.raises(RuntimeError, match="transient"):
        learner.tell(0.0)
    assert learner.ask() == 1
    learner.tell(0.0)
    assert learner.counts.tolist() == [1, 2, 1]


@numba.njit
def get_period():
    return PERIOD


def create_closure_rule():
    period = 3

    def set_period(value):
        nonlocal period
        period = value

    return numba.njit(lambda history, rng: history.t % period), set_period


@pytest.mark.parametrize("source", ["global", "array", "helper", "closure"])
def test_a_changed_constant_gives_the_new_result(source, monkeypatch, tmp_path):
    closure_rule, set_period = create_closure_rule()
    monkeypatch.setattr(THIS_MODULE, "PERIODS", np.array([3]))
    rule = {
        "global": numba.njit(lambda history, rng: history.t % PERIOD),
        "array": numba.njit(lambda history, rng: history.t % PERIODS[0]),
        "helper": numba.njit(lambda history, rng: history.t % get_period()),
        "closure": closure_rule,
    }[source]
    for period, expected in ((3, [4, 4, 4]), (2, [5, 6, 1])):
        monkeypatch.setattr(THIS_MODULE, "PERIOD", period)
        PERIODS[0] = period
        set_period(period)
        for cache in (tmp_path, None):
            study = simulate_rule(rule, delta=1e-100, runs=2, max_steps=12, pulls=True, cache=cache)
            assert study.pulls[0].tolist() == expected


def test_spawned_generators_depend_on_the_seed_and_the_run_but_not_on_workers():
    class SpawningRule:
        child = None

        def choose(self, history, rng):
            self.child = self.child or rng.spawn(1)[0]
            return self.child.integers(3)

    def list_arms(**options):
        study = simulate_rule(SpawningRule(), delta=1e-100, runs=40, max_steps=30, trace=True, **options)
        return [tuple(trace.arms) for trace in study.traces]

    arms = list_arms(seed=1)
    assert len({*arms, *list_arms(seed=2)}) == 80
    assert list_arms(seed=1, workers=2) == arms


def choose_by_delta(history, rng):
    return (history.t // int(history.log_inverse_delta)) % 3


@pytest.mark.parametrize("decorate", [lambda function: function, numba.njit], ids=["python", "compiled"])
def test_a_rule_reads_delta_only_if_it_declares_that(decorate):
    with pytest.raises(ValueError, match="@requires_delta"):
        simulate_rule(decorate(choose_by_delta))
    declared = requires_delta(decorate(type(choose_by_delta)(choose_by_delta.__code__, globals())))
    stopping_times = simulate_rule(declared, delta=None, log_delta=[-7, -2]).stopping_times
    for column, period in enumerate([7, 2]):
        expected = simulate_rule(
            lambda history, rng, period=period: history.t // period % 3, delta=None, log_delta=-period
        )
        assert_array_equal(stopping_times[:, column], expected.stopping_times)
    with pytest.raises(ValueError, match="a trajectory for each δ"):
        Learner(BANDIT, None, declared, delta=[0.1, 0.01])
