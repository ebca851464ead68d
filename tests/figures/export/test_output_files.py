"""What a save may replace, and what a failure leaves behind."""

import os
from pathlib import Path

import pytest
from figure_helpers import SIMULATION, TWO_STATES

from tstar.bounds import BestArm, Gaussian, LatentModel, load
from tstar.figures import check_outputs, curve, load_result, oracle_map


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("curve.jpg", "must end in one of"),
        ("curve", "must end in one of"),
        ("missing/curve.pdf", "no directory"),
        ("directory.pdf", "not a regular file"),
        ("x" * 300 + ".pdf", "too long"),
    ],
)
def test_a_bad_path_is_refused_and_nothing_is_written(tie_curve, tmp_path, name, message):
    (tmp_path / "directory.pdf").mkdir()
    with pytest.raises(ValueError, match=message):
        tie_curve.save(tmp_path / "good.csv", tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["directory.pdf"]


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_while_writing_leaves_all_earlier_files_unchanged(
    tie_curve, tmp_path, monkeypatch, failure
):
    paths, write = [tmp_path / "curve.csv", tmp_path / "curve.tex"], Path.write_bytes
    for path in paths:
        path.write_text("earlier")

    def write_partially(path, content):
        write(path, content[:10])
        if path.suffix == ".tex":
            raise failure

    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises(type(failure)):
        tie_curve.save(*paths)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "earlier")


def test_replacing_a_file_keeps_its_link_and_its_permissions(tie_curve, tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o640)
    link.symlink_to(real)
    tie_curve.save(link)
    assert link.is_symlink() and real.read_bytes() == tie_curve.render("csv")
    assert real.stat().st_mode & 0o777 == 0o640


def test_no_name_for_the_model_file_can_be_written(tmp_path):
    model = tmp_path / "model.csv"
    model.write_text("2,0\n0,2\n")
    (tmp_path / "soft.csv").symlink_to(model)
    (tmp_path / "hard.csv").hardlink_to(model)
    result = curve(load(model, family="gaussian").instance(0), BestArm(0.1), delta=0.1)
    result.save(tmp_path / "saved.json")
    for item in (result, result.ratio(), load_result(tmp_path / "saved.json")):
        for name in ("model.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/model.csv"):
            with pytest.raises(ValueError, match="would replace"):
                item.save(tmp_path / name)
    assert model.read_text() == "2,0\n0,2\n"
    check_outputs([tmp_path / "other.csv"], [model])


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), PermissionError(13, "The file is open")])
@pytest.mark.parametrize("failing_calls", [[2], [3], range(3, 99)])
def test_a_failed_rename_restores_every_earlier_file(
    tie_curve, tmp_path, monkeypatch, failure, failing_calls
):
    paths = [tmp_path / name for name in ("old.csv", "new.md", "old.tex")]
    earlier = dict.fromkeys(paths[::2], "earlier")
    for path, text in earlier.items():
        path.write_text(text)
    targets = []
    replace = os.replace

    def replace_or_fail(source, target):
        targets.append(target)
        if len(targets) in failing_calls:
            raise failure if len(targets) == failing_calls[0] else OSError("failed again")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_or_fail)
    with pytest.raises(type(failure)):
        tie_curve.save(*paths)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == earlier


@pytest.fixture
def model_path(tmp_path):
    path = tmp_path / "trial.json"
    path.write_text('{"means": [[2, 0], [0, 2]], "family": "gaussian"}')
    return path


@pytest.mark.parametrize(
    "compute_result",
    [
        lambda model: curve(model.replace(family=Gaussian(2)), delta=0.1),
        lambda model: curve(model.instance(0).free(), delta=0.1),
        lambda model: curve(model, over="sigma", values=[1, 2], delta=0.1),
        lambda model: curve(lambda x: model if x else TWO_STATES, values=[0, 1], delta=0.1),
        lambda model: curve(LatentModel([[3, 0], [0, 3]]), delta=0.1, believed=model, **SIMULATION),
        lambda model: oracle_map(model.instance(0).free(), x=[0, 1], y=[2, 3]),
    ],
)
def test_a_result_of_a_derived_model_cannot_replace_the_model_file(compute_result, model_path, tmp_path):
    contents = model_path.read_bytes()
    result = compute_result(load(model_path))
    result.save(tmp_path / "saved.json")
    for item in (result, load_result(tmp_path / "saved.json")):
        with pytest.raises(ValueError, match="would replace the model file"):
            item.save(model_path)
    assert model_path.read_bytes() == contents


def test_a_model_file_is_protected_after_it_is_edited_or_renamed(model_path, tmp_path):
    result = curve(load(model_path), delta=0.1)
    renamed = model_path.rename(tmp_path / "renamed.json")
    model_path.write_text('{"means": [1, 0]}')
    for path in (model_path, renamed):
        with pytest.raises(ValueError, match="would replace the model file"):
            result.save(path)
    (tmp_path / "results").mkdir()
    for _ in range(2):
        result.save(tmp_path / "results" / "trial.json")
