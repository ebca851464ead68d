"""The progress line on standard error."""

import sys
import threading
import time

import numba
import pytest
from numba.extending import overload

from tstar.algorithms import simulate
from tstar.algorithms.execution import progress
from tstar.bounds import load


@pytest.fixture(autouse=True)
def shorten_intervals(monkeypatch):
    for name in ("_INITIAL_DELAY_SECONDS", "_TERMINAL_INTERVAL_SECONDS", "_LOG_INTERVAL_SECONDS"):
        monkeypatch.setattr(progress, name, 0.01)


def wait_for_output(capsys, expected, timeout=10):
    deadline = time.monotonic() + timeout
    output = ""
    while expected not in output:
        assert time.monotonic() < deadline, output
        time.sleep(0.01)
        output += capsys.readouterr().err


@pytest.mark.parametrize("enabled", [True, None])
def test_progress_is_printed_during_one_long_run_only_if_enabled(enabled, capsys):
    def choose_slowly(history, rng):
        time.sleep(0.5)
        return 0

    thread_count = threading.active_count()
    simulate(load("adcb"), None, choose_slowly, delta=0.1, runs=1, max_steps=1, progress=enabled)
    output, errors = capsys.readouterr()
    assert "0 of 1 runs in" in errors if enabled else not errors
    assert not output
    assert threading.active_count() <= thread_count


def test_a_terminal_shows_compilation_and_then_the_run_count(capsys, monkeypatch):
    def get_zero(): ...

    @overload(get_zero)
    def wait_inside_the_compiler():
        wait_for_output(capsys, "rule: compiling")
        return lambda: 0

    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.ProgressMeter("rule", 1000, None) as meter:
        assert numba.njit(lambda: get_zero())() == 0
        meter.finished_count = 7
        wait_for_output(capsys, "rule: 7 of 1,000 runs")
    assert capsys.readouterr().err.endswith("  \r")
