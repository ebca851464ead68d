"""Many bandits share a loop, with the results that each has in a loop of its own."""

import numpy as np
import pytest

from tstar.algorithms import OracleWeights, TrackAndStop, Uniform, simulate
from tstar.algorithms.execution import planning
from tstar.bounds import Bandit, Thresholding

MEANS = np.random.default_rng(0).random((40, 3)) + np.array([1.5, 0, 0])


@pytest.mark.parametrize(
    ("query", "rule"), [(None, TrackAndStop()), (None, OracleWeights()), (Thresholding(1.2), Uniform())]
)
def test_shared_loop_equals_a_loop_for_each_member(monkeypatch, tmp_path, query, rule):
    # Each member has its own limit, which censors some of its runs.
    monkeypatch.setattr(planning, "compute_default_max_steps", lambda step_count, _: int(step_count / 2))
    options = {"delta": [0.1, 0.01], "runs": 3, "pulls": True}
    simulate(Bandit(MEANS), query, rule, **options, cache=tmp_path, workers=2)
    study = simulate(Bandit(MEANS), query, rule, **options, cache=tmp_path)
    monkeypatch.setattr(planning, "_MIN_SHARING_MEMBERS", np.inf)
    expected = simulate(Bandit(MEANS), query, rule, **options)
    assert 0 < expected.censored.mean() < 1
    for name in ("stopping_times", "answers", "correct", "pulls", "max_steps", "fingerprint", "proven"):
        np.testing.assert_array_equal(getattr(study, name), getattr(expected, name), err_msg=name)


def test_invalid_member_of_a_large_batch_is_named():
    means = MEANS.copy()
    means[17] = 1
    with pytest.raises(ValueError, match=r"instance 17: T\* is infinite"):
        simulate(Bandit(means), None, TrackAndStop(), delta=0.1)
