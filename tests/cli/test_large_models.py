"""The commands on large latent models solve each LP once, and `tstar bound` prints before it has finished."""

import sys

import numpy as np
import pytest
from command_line import run

from tstar.bounds.solvers import covering_lp
from tstar.cli import bound_text

STATE_COUNT = 105
MEANS = np.random.default_rng(0).random((STATE_COUNT, 3)).round(4) + np.eye(3)[np.arange(STATE_COUNT) % 3]


@pytest.fixture
def printed_line_counts(monkeypatch):
    """Treat every LP as large, and record the number of lines on standard output when each is solved."""
    counts = []
    solve_with_simplex = covering_lp.solve_with_simplex

    def record_solves(divergences, targets, *arguments):
        counts.extend([sys.stdout.getvalue().count("\n")] * len(targets))
        solve_with_simplex(divergences, targets, *arguments)

    monkeypatch.setattr(covering_lp, "solve_with_simplex", record_solves)
    monkeypatch.setattr(covering_lp, "_MIN_REUSED_ENTRIES", 0)
    return counts


@pytest.fixture
def model_path(tmp_path):
    path = tmp_path / "model.toml"
    path.write_text(f"means = {MEANS.tolist()}")
    return path


def test_bound_solves_each_program_once_and_prints_the_first_page_early(model_path, printed_line_counts):
    code, out, _ = run("bound", model_path, "--verify")
    assert code == 0
    assert len(printed_line_counts) == STATE_COUNT
    assert printed_line_counts[-1] > bound_text._PAGE_SIZE
    rows = [
        line.split()[0] for line in out.partition("Population bound")[0].splitlines() if line[:1].isdigit()
    ]
    assert rows == list(map(str, range(STATE_COUNT)))


def test_contexts_with_equal_means_share_a_program(tmp_path, printed_line_counts):
    path = tmp_path / "model.toml"
    path.write_text("means = [[2, 0], [0, 1]]\ncontext = [[0.25, 0.75], [0.75, 0.25]]")
    assert run("bound", path, "--delta", 0.05).code == 0
    assert len(printed_line_counts) == 2 + 4  # one for each state, and one with ρ for each instance


def test_bound_and_rules_of_simulate_share_their_programs(model_path, printed_line_counts, monkeypatch):
    arguments = "simulate", model_path, "--rule", "llpt", "--rule", "llpt:state=sampled", "--runs", 5
    out = run(*arguments).out
    assert len(printed_line_counts) == STATE_COUNT
    monkeypatch.setattr(covering_lp, "_MIN_REUSED_ENTRIES", np.inf)
    assert run(*arguments).out == out != ""
