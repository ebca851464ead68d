"""Simulated lines, their labels and their options."""

import numpy as np
from figure_helpers import ADCB, DELTAS
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import tstar.algorithms
from tstar.algorithms import LLPT, PosteriorStop, simulate
from tstar.bounds import Gaussian
from tstar.figures import curve


def test_a_simulated_line_is_the_mean_of_the_runs_with_students_interval(seed):
    result = curve(ADCB, delta=DELTAS[::-1], rules=LLPT(), runs=40, seed=seed)
    study = simulate(ADCB, None, LLPT(), delta=DELTAS, runs=40, seed=seed)
    line, times = result["LLPT"], study.stopping_times
    assert_array_equal(result.x, DELTAS)
    assert_allclose(line.values, times.mean(axis=0))
    assert_allclose(line.interval, stats.t.interval(0.95, 39, times.mean(axis=0), stats.sem(times)))
    assert_array_equal(line.errors, (~study.correct).sum(axis=0))
    assert line.caveat == ""


def test_censored_runs_give_a_lower_limit_and_are_not_counted_as_errors():
    result = curve(ADCB, log_delta=-500, rules=LLPT(), runs=20, max_steps=3)
    line = result["LLPT"]
    assert (line.values[0], line.censored[0], line.errors[0]) == (3, 20, 0)
    assert np.isnan(line.interval).all()
    assert_array_equal(result.error_rate()["LLPT"].interval[:, 0], [0, 1])
    assert result.table().rows[0][1] == "≥ 3"


def test_an_unproven_stop_and_a_wrong_belief_are_marked():
    both = curve(ADCB, delta=0.1, rules=[LLPT(), (LLPT(), PosteriorStop())], runs=5, bounds=())
    assert [(line.label, line.caveat) for line in both.lines] == [
        ("LLPT with default stop", ""),
        ("LLPT with Posterior Stop", "stop not proven"),
    ]
    assert curve(ADCB, delta=0.1, rules=LLPT(), runs=5, believed=Gaussian(1))["LLPT"].caveat


def test_labels_show_options_that_are_not_the_default():
    result = curve(ADCB, delta=0.1, rules=[LLPT(), LLPT(rho=True)], runs=2, bounds=())
    assert result.labels == ["LLPT", "LLPT (rho=True)"]


def test_options_reach_the_simulator_and_a_cache_gives_the_same_curve(monkeypatch, tmp_path):
    calls = []

    def record_call(*arguments, **options):
        calls.append(options)
        return simulate(*arguments, **options)

    monkeypatch.setattr(tstar.algorithms, "simulate", record_call)
    options = {"workers": 1, "cache": tmp_path, "max_steps": 500, "progress": False, "runs": 20, "seed": 3}
    first, again = (curve(ADCB, delta=0.1, rules=LLPT(), **options) for _ in range(2))
    assert options.items() <= calls[0].items()
    assert any(tmp_path.iterdir())
    assert first["LLPT"].values == again["LLPT"].values
