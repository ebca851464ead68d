"""`tstar curve`."""

import json
import shlex

import numpy as np
import pandas
import pytest
from command_line import run
from numpy.testing import assert_allclose

import tstar.algorithms
from tstar.algorithms import LLPT, simulate
from tstar.bounds import load, population_bound
from tstar.figures import load_result


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_simulation(monkeypatch):
    monkeypatch.setattr(tstar.algorithms, "simulate", lambda *_, **__: pytest.fail("the long work started"))


def run_curve(line):
    return run("curve", *shlex.split(line))


def test_a_figure_comes_with_its_numbers(tmp_path, seed):
    result = run_curve(f"adcb --rule llpt --runs 50 --seed {seed} --out curve.pdf")
    assert result.code == 0 and "Lower bound" in result.out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["curve.csv", "curve.pdf"]
    lines = dict(list(pandas.read_csv("curve.csv").groupby("label")))
    deltas, model = lines["LLPT"].delta.to_numpy(), load("adcb")
    assert_allclose(deltas, 10.0 ** -np.arange(1, 9))
    assert_allclose(
        lines["LLPT"].stopping_time, simulate(model, None, LLPT(), delta=deltas, runs=50, seed=seed).mean
    )
    assert_allclose(lines["Lower bound"].stopping_time, population_bound(model, delta=deltas).value)


@pytest.mark.parametrize(
    ("line", "x", "times"),
    [
        ("--over sigma --values 2,1", [1, 2], [8, 32]),
        ("--over sigma --range 1,100 --points 3 --log", [1, 10, 100], [8, 800, 80_000]),
        ("--over epsilon --range 0,0.4 --points 5", [0, 0.1, 0.2, 0.3, 0.4], 8 / np.linspace(1, 1.4, 5) ** 2),
        ("--over mean --arm 0 --values=-1,2", [-1, 2], [8, 2]),
        ("--query minimum-threshold --threshold 0 --over threshold --values=-1,0.5", [-1, 0.5], [2.5, 8]),
    ],
)
def test_each_sweep_has_its_closed_form(line, x, times):
    result = json.loads(run_curve(f"--means 1,0 --log-delta -100 --json {line}").out)
    assert result["x"] == x
    assert_allclose(result["lines"][0]["values"], 100 * np.array(times), rtol=1e-9)


@pytest.mark.parametrize(
    ("line", "column"),
    [
        ("--show ratio", "ratio"),
        ("--show errors --rule llpt", "error_rate"),
        ("--show distribution --rule llpt --xscale log", "stopping_time"),
        ("--show states --rule llpt", "state"),
        ("--show pulls --rule llpt --state s0", "share"),
        ("--show simplex --rule llpt --state s0 --arm a2 --arm 3", "top"),
        ("--show posterior --rule llpt --max-steps 5", "posterior"),
        ("--show map --state s0 --range=-20,20 --points 5", "characteristic_time"),
        ("--show answers --state s0 --range=-20,20 --points 5", "answer_name"),
    ],
)
def test_each_figure_saves_the_same_data_as_csv_and_json(line, column):
    assert run_curve(f"adcb {line} --dpi 50 --out figure.png --out figure.json").code == 0
    frame, loaded = pandas.read_csv("figure.csv"), pandas.DataFrame(load_result("figure.json").columns())
    pandas.testing.assert_series_equal(frame[column], loaded[column], check_dtype=False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--out curve.eps", "must end in one of"),
        ("--out missing/curve.pdf", "no directory"),
        ("--out taken.pdf", "'taken.csv': it exists"),
        ("--out a.pdf --width wide", "width is 'wide'"),
        ("--out a.png --dpi 99999", "dpi"),
        ("--out a.pdf --yscale cubic", "yscale"),
        ("--show pie", "--show"),
        ("--show pulls", "--state"),
        ("--show states --over sigma", "--over would have no effect"),
        ("--show ratio --bound none", "needs a bound"),
        ("--bound upper", "bound is 'upper'"),
        ("--rule guess", "--rule is 'guess'"),
        ("--range 0.1,0.9", "delta is 0.9"),
        ("--values ''", "--values takes numbers"),
        ("--over sigma", "--values or --range"),
        ("--over sigma --range 1", "LOW,HIGH"),
        ("--over sigma --values 1,-1", "positive"),
        ("--over epsilon --values 0,1 --xscale log", "above 0"),
        ("--over mean --values 1", "one --arm"),
        ("--delta 0.1 --range 0.01,0.1", "--range would have no effect"),
        ("--label a --label b", "--label"),
    ],
)
def test_bad_input_is_refused_before_any_simulation(no_simulation, tmp_path, line, message):
    (tmp_path / "taken.csv").mkdir()
    result = run_curve(f"adcb --rule llpt {line}")
    assert (result.code, result.out) == (2, "")
    assert message in result.err and result.err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["taken.csv"]


@pytest.mark.parametrize("out", ["trial.csv", "trial.pdf", "./trial.PNG"])
def test_neither_the_figure_nor_its_csv_replaces_the_model(no_simulation, tmp_path, out):
    (tmp_path / "trial.csv").write_text("2,0\n0,2\n")
    result = run_curve(f"trial.csv --family gaussian --sigma 2 --rule llpt --out {out}")
    assert result.code == 2 and "would replace" in result.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"trial.csv": "2,0\n0,2\n"}


def test_a_rule_that_cannot_run_is_found_before_the_others_long_work(monkeypatch):
    def simulate_once(*arguments, runs, **options):
        assert runs == 1
        return simulate(*arguments, runs=runs, **options)

    monkeypatch.setattr(tstar.algorithms, "simulate", simulate_once)
    result = run_curve("adcb --rule llpt --rule t3c --stop posterior")
    assert result.code == 2 and "latent" in result.err.lower()


def test_an_interrupt_leaves_the_earlier_figure_and_csv(tmp_path, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    assert run_curve("adcb --out curve.pdf").code == 0
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(tstar.algorithms, "simulate", raise_interrupt)
    assert run_curve("adcb --rule llpt --out curve.pdf").code == 130
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


@pytest.mark.parametrize("has_image", [False, True])
def test_an_image_never_replaces_an_unrelated_csv_file(no_simulation, tmp_path, has_image):
    (tmp_path / "trial.toml").write_text('means = [[2, 0], [0, 2]]\nfamily = "gaussian"\n')
    (tmp_path / "trial.csv").write_text("patient,outcome\n1,0.3\n")
    if has_image:
        (tmp_path / "trial.pdf").write_text("earlier")
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run_curve("trial.toml --rule llpt --out trial.pdf")
    assert result.code == 2 and "would replace 'trial.csv'" in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


def test_an_image_never_replaces_the_csv_file_of_another_model(tmp_path):
    assert run_curve("--means 1,0 --out trial.csv").code == 0
    earlier = (tmp_path / "trial.csv").read_bytes()
    assert run_curve("adcb --out trial.pdf").code == 2
    assert (tmp_path / "trial.csv").read_bytes() == earlier


def test_an_image_replaces_its_own_csv_file_or_a_named_one(tmp_path):
    (tmp_path / "trial.csv").write_text("named by the user")
    assert run_curve("adcb --out trial.pdf --out trial.csv").code == 0
    (tmp_path / "trial.pdf").unlink()
    assert run_curve("adcb --out trial.pdf").code == 0
    assert run_curve("--means 1,0 --log-delta -100 --out trial.pdf").code == 0
    assert_allclose(pandas.read_csv("trial.csv").stopping_time, [800], rtol=1e-9)
