"""`tstar reproduce`."""

import shlex

import pytest
from command_line import run
from numpy.testing import assert_allclose

import tstar.algorithms
from tstar.figures import load_result
from tstar.figures.experiments import EXPERIMENTS


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_simulation(monkeypatch):
    monkeypatch.setattr(tstar.algorithms, "simulate", lambda *_, **__: pytest.fail("the long work started"))


def test_reproduce_checks_every_path_and_name_first(no_simulation, tmp_path):
    (tmp_path / "out" / "tracking-share.csv").mkdir(parents=True)
    for arguments, message in [
        (["--out", "out"], "tracking-share.csv"),
        (["figure-9"], "experiment is 'figure-9'"),
        (["--format", "gif"], "format is 'gif'"),
        (["--runs", "0"], "runs"),
    ]:
        result = run("reproduce", *arguments)
        assert result.code == 2 and message in result.err
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "tracking-share.csv"]


def test_reproduce_writes_each_panel_with_its_data_and_notes(tmp_path):
    result = run("reproduce", "tracking", "--out", "new/out")
    files = {f"tracking-{panel}.{kind}" for panel in ("share", "simplex") for kind in ("pdf", "csv", "json")}
    assert {path.name for path in (tmp_path / "new/out").iterdir()} == files | {"tracking.md"}
    final_shares = {
        shares.label: shares.points[-1] for shares in load_result("new/out/tracking-simplex.json").sets
    }
    assert_allclose(final_shares["C-tracking"], [1 / 2, 1 / 4, 1 / 4], atol=0.005)
    assert_allclose(final_shares["D-tracking"], [1 / 3] * 3, atol=1e-4)
    assert "[0.333, 0.333, 0.333]" in (tmp_path / "new/out/tracking.md").read_text()
    assert result.code == 0 and "D-tracking" in result.out
    assert all(name in run("reproduce", "--list").out for name in EXPERIMENTS)


@pytest.mark.parametrize("name", ["bernoulli.md", "bernoulli.csv", "bernoulli.json", "bernoulli.pdf"])
def test_reproduce_never_replaces_a_users_file(tmp_path, name):
    (tmp_path / name).write_text("# mine\n")
    result = run("reproduce", "bernoulli", "--out", ".")
    assert result.code == 2 and name in result.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "# mine\n"}


def test_reproduce_replaces_its_own_files():
    arguments = shlex.split("reproduce bernoulli --format pdf --format svg --format png")
    assert [run(*arguments).code for _ in range(2)] == [0, 0]
