"""The table of `tstar simulate`, and its files."""

import json
from pathlib import Path

import pandas
import pytest
from command_line import run

import tstar.algorithms
from tstar.algorithms import LLPT, simulate
from tstar.bounds import load

ARGUMENTS = ("simulate", "adcb", "--rule", "llpt", "--runs", 40, "--quantile", 0.9)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_files_hold_the_printed_numbers():
    result = run(*ARGUMENTS, "--label", "A&B", "--out", "t.tex", "--out", "t.md", "--out", "t.csv")
    study = simulate(load("adcb"), None, LLPT(), delta=0.05, runs=40)
    row = pandas.read_csv("t.csv").iloc[0]
    assert (row["label"], row["mean"], row["quantile_0.9"]) == (
        "A&B",
        study.mean,
        study.compute_quantiles(0.9),
    )
    for text in (result.out, Path("t.tex").read_text(), Path("t.md").read_text()):
        assert f"{study.mean:.2f}" in text
    assert r"A\&B" in Path("t.tex").read_text() and "per step" not in result.out
    assert "per step" in run(*ARGUMENTS, "--timing").out


def test_json_has_no_value_that_censored_runs_leave_open():
    (rule,) = json.loads(run(*ARGUMENTS, "--max-steps", 2, "--json").out)["rules"]
    assert rule["mean"] == rule["ratio"] == rule["quantiles"]["0.9"] == [None]
    assert rule["mean_at_least"][0] <= 2 and rule["proven"] and rule["rule"] == repr(LLPT())


@pytest.mark.parametrize(
    ("path", "message"),
    [("trial.csv", "would replace the model file"), ("missing/t.tex", "no directory"), ("t.pdf", ".tex")],
)
def test_a_bad_path_is_refused_before_any_run(path, message, monkeypatch):
    monkeypatch.setattr(tstar.algorithms, "simulate", lambda *_, **__: pytest.fail("the long work started"))
    contents = "state,a,b\ns0,2,0\ns1,0,2\n"
    Path("trial.csv").write_text(contents)
    result = run("simulate", "trial.csv", "--out", path)
    assert result.code == 2 and message in result.err
    assert Path("trial.csv").read_text() == contents
