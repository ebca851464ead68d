"""The programs in examples/ print published or independently computed values."""

import json
import runpy

import cvxpy
import numpy as np
import pytest
from command_line import run
from environment import ROOT


def run_example(name, capsys):
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    return dict(line.split(": ") for line in capsys.readouterr().out.splitlines())


def test_all_good_arms_prints_the_reference_time(capsys):
    output = run_example("all_good_arms", capsys)
    assert output["answer"] == "(0, 1)"
    assert output["T*"] == "555.661"
    assert output["correct runs"].startswith("10 of 10")


def test_the_unimodal_bandit_prints_the_time_of_the_mode_and_its_neighbors(capsys):
    output = run_example("unimodal_bandit", capsys)
    assert output["answer"] == "3"
    assert output["T*"] == "228.489"
    assert np.flatnonzero(np.fromstring(output["weights"][1:-1], sep=" ")).tolist() == [2, 3, 4]
    assert output["correct runs"].startswith("10 of 10")


def solve_game_tree(means):
    """Return T* when move 0 is best, from one conic program.

    By duality, the cost of the set λ[leaf] ≤ λ[challenger's leaves] is the maximum over y ≥ 0 of the
    sum over the arms of min w·d(μ, λ) + s·λ, where s is Σy for the leaf and −y for the others. For
    Bernoulli arms that minimum is the maximum over u of μ w ln((u + s)/w) + (1 − μ) w ln(u/w) + w − u.
    """
    weights = cvxpy.Variable(means.shape)
    rate = cvxpy.Variable()
    constraints = [cvxpy.sum(weights) == 1]
    for leaf in range(means.shape[1]):
        for challenger in range(1, len(means)):
            multipliers = cvxpy.Variable(means.shape[1], nonneg=True)
            slopes = cvxpy.hstack([cvxpy.sum(multipliers), -multipliers])
            w = cvxpy.hstack([weights[0, leaf], weights[challenger]])
            mu = np.append(means[0, leaf], means[challenger])
            u = cvxpy.Variable(len(mu))
            entropy = mu @ cvxpy.rel_entr(w, u + slopes) + (1 - mu) @ cvxpy.rel_entr(w, u)
            constraints.append(cvxpy.sum(w - u) - entropy >= rate)
    return 1 / cvxpy.Problem(cvxpy.Maximize(rate), constraints).solve(cvxpy.CLARABEL)


def test_the_game_tree_prints_the_time_of_a_conic_program(capsys):
    output = run_example("game_tree", capsys)
    expected = solve_game_tree(np.array([[0.45, 0.5, 0.55], [0.35, 0.4, 0.6], [0.3, 0.47, 0.52]]))
    assert output["answer"] == "0"
    assert float(output["T*"]) == pytest.approx(expected, rel=2e-5)  # It is printed to five digits.


def test_one_conjecture_holds_and_the_other_has_the_counterexample_of_the_closed_forms():
    result = run("check", ROOT / "examples" / "conjectures.py", "--json")
    confirmed, refuted = json.loads(result.out)["claims"]
    assert (result.code, confirmed["verdict"], refuted["verdict"]) == (0, "holds", "fails as stated")
    # At (0.5, 0.1), the Gaussian time is 2 (0.5 + 0.3)²/0.4², and the Bernoulli rate a maximum over weights.
    weights = np.linspace(0, 1, 10_001)[:, np.newaxis]
    distributions = np.array([[0.5, 0.5], [0.1, 0.9]])
    mixtures = weights * distributions[0] + (1 - weights) * distributions[1]
    first, second = (each * np.log(each / mixtures) for each in distributions)
    rate = (weights * first + (1 - weights) * second).sum(axis=1).max()
    assert refuted["steps"][-1]["text"] == f"at the means [0.5, 0.1], {1 / rate:.4f} ≤ 8.0000"
