"""The time and the runs that the assertions take to decide: `python benchmarks/assertions.py`."""

from functools import partial
from unittest.mock import patch

from timing import format_duration, measure_best_time, print_table

from tstar.algorithms import EValueStop, GLRStop, PosteriorStop, TrackAndStop, Uniform, simulate
from tstar.bounds import Bandit, Gaussian, LatentModel
from tstar.proofs_checks import (
    assert_above_bound,
    assert_delta_correct,
    assert_no_regression,
    assert_valid_stop,
)

BANDIT = Bandit([1, 0.5, 0])
SKEWED_MODEL = LatentModel([[0.5, 0], [0, 0.5]], prior=[0.9, 0.1])
CALLS = {
    "`assert_delta_correct`, a proven stop": partial(assert_delta_correct, BANDIT, None, Uniform()),
    "`assert_delta_correct`, the bare threshold at a gap of 0.03": partial(
        assert_delta_correct, Bandit([0.03, 0]), None, Uniform(), stop=GLRStop("bare")
    ),
    "`assert_above_bound`, a proven stop": partial(assert_above_bound, BANDIT, None, Uniform()),
    "`assert_no_regression`, a faster rule": partial(
        assert_no_regression, BANDIT, None, TrackAndStop(), baseline=Uniform()
    ),
    "`assert_no_regression`, a threshold 5% higher": partial(
        assert_no_regression,
        BANDIT,
        None,
        Uniform(),
        stop=GLRStop(scale=1.05),
        baseline=Uniform(),
        baseline_stop=GLRStop(),
    ),
    "`assert_valid_stop`, the bare threshold": partial(assert_valid_stop, Gaussian(), None, GLRStop("bare")),
    "`assert_valid_stop`, e-values": partial(assert_valid_stop, Gaussian(), None, EValueStop()),
    "`assert_valid_stop`, the posterior stop": partial(
        assert_valid_stop, SKEWED_MODEL, None, PosteriorStop()
    ),
}


def get_outcome(call):
    try:
        call(delta=0.05)
    except AssertionError as error:
        return type(error).__name__
    return "pass"


def measure_call(name, call):
    seconds = measure_best_time(partial(get_outcome, call), repeats=1)
    module = "stop_search.search" if call.func is assert_valid_stop else "assertions.run_samples"
    with patch(f"tstar.proofs_checks.{module}.simulate", wraps=simulate) as recorder:
        outcome = get_outcome(call)
    run_count = sum(each.kwargs["runs"] for each in recorder.call_args_list)
    return name, outcome, f"{run_count:,}", format_duration(seconds)


if __name__ == "__main__":
    rows = (measure_call(name, call) for name, call in CALLS.items())
    print_table("Assertions at δ = 0.05", ["Call", "Outcome", "Runs", "Time"], rows)
