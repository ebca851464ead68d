"""The statistics of a study."""

import json
import time
from dataclasses import fields, is_dataclass, replace
from unittest.mock import Mock

import numba
import numpy as np
import pytest
from environment import DATA_DIRECTORY
from numpy.testing import assert_array_equal
from study_comparison import assert_same_results

from tstar.algorithms import GLRStop, Study, Uniform, simulate
from tstar.bounds import Bandit, LatentModel, load


def create_study(times, max_steps, shape=()):
    times = np.asarray(times)
    answers = np.where(times > max_steps, -1, times % 2)
    return Study(
        np.minimum(times, max_steps), answers, answers == 0, -3.0, "", "", True, 0, max_steps, shape=shape
    )


def test_a_quantile_is_the_order_statistic_of_its_decimal_probability():
    study = create_study(np.arange(100, 0, -1), 1000)
    assert_array_equal(study.compute_quantiles(np.arange(101) / 100), [1, *range(1, 101)])
    assert study.compute_quantiles(0.505) == 51


def test_a_quantile_is_reported_only_where_censored_runs_cannot_change_it():
    study = create_study([[1, 2, 5, 9], [1, 7, 8, 9]], 5, shape=(2,))
    probabilities = [0.25, 0.75, 0.76]
    assert_array_equal(study.compute_quantiles(probabilities), [[1, 5, np.nan], [1, np.nan, np.nan]])
    assert_array_equal(study.compute_quantiles(probabilities, at_least=True), [[1, 5, 5], [1, 5, 5]])
    with pytest.raises(ValueError, match=r"probabilities is 90\.0"):
        study.compute_quantiles(90)


def test_a_censored_run_is_not_wrong():
    assert create_study([1, 2, 9], 5).wrong.tolist() == [True, False, False]


def test_the_time_per_step_counts_the_rule_and_not_compilation():
    step_seconds = 0.002
    get_arm = numba.njit(lambda: np.sort(np.zeros(1, np.int64))[0])  # compiles inside the first step

    def choose_slowly(history, rng):
        arm = get_arm()
        end_time = time.thread_time() + step_seconds
        while time.thread_time() < end_time:
            pass
        return arm

    study = simulate(load("adcb"), None, choose_slowly, log_delta=-1e4, runs=1, max_steps=20)
    assert step_seconds <= study.seconds_per_step < 2 * step_seconds


def assert_equal_fields(actual, expected):
    assert type(actual) is type(expected)
    if is_dataclass(expected):
        for field in fields(expected):
            assert_equal_fields(getattr(actual, field.name), getattr(expected, field.name))
    elif isinstance(expected, tuple) or getattr(expected, "dtype", None) == np.dtype(object):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_equal_fields(actual_item, expected_item)
    else:
        assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "instance",
    [Bandit([[1, 0], [2, 0]]), LatentModel([[1, 0], [0, 1]], context=[[1, 0], [0.5, 0.5]])],
    ids=["batch", "latent"],
)
def test_a_saved_study_loads_whole_and_is_strict_json(instance, tmp_path):
    study = simulate(
        instance, None, Uniform(), delta=[0.1, 0.01], runs=8, max_steps=20, pulls=True, trace=True
    )
    study = replace(study, answers=study.answers.astype(object) * 2**70)
    study.save(tmp_path / "study.json")
    assert_equal_fields(Study.load(tmp_path / "study.json"), study)
    json.loads((tmp_path / "study.json").read_text(), parse_constant=pytest.fail)


def test_the_first_version_of_the_format_loads():
    study = Study.load(DATA_DIRECTORY / "study-1.json")
    expected = simulate(
        Bandit([1, 0.5, 0]), None, Uniform(), stop=GLRStop(), delta=[0.1, 0.01], runs=100, seed=3
    )
    assert_same_results(study, expected)
    assert (study.fingerprint, study.seed, study.proven) == (expected.fingerprint, 3, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"seed": 3', '"seed": 4', "sha256 does not match"),
        ('"version": 1', '"version": 2', "has version 2"),
        ("tstar-study", "tstar-learner", "not a saved study"),
        ("}", "", "invalid JSON"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(old, new, message, tmp_path):
    (tmp_path / "study.json").write_text((DATA_DIRECTORY / "study-1.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        Study.load(tmp_path / "study.json")


def test_saving_replaces_only_a_study_and_only_once_the_new_file_is_complete(tmp_path, monkeypatch):
    path = tmp_path / "study.json"
    path.write_text('{"means": [1, 0], "format": "tstar-study"}')
    with pytest.raises(ValueError, match="not a saved study"):
        create_study([1], 9).save(path)
    path.unlink()
    create_study([1], 9).save(path)
    create_study([2], 9).save(path)
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError("No space left on device")))
    with pytest.raises(OSError, match="No space"):
        create_study([3], 9).save(path)
    assert Study.load(path).mean == 2
    assert list(tmp_path.iterdir()) == [path]
