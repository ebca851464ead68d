"""Results from other code are read in exactly one way, or refused."""

import numpy as np
import pytest

from tstar.bounds import AnyHalfSpace, AnyLowArm, Bandit, CustomQuery, LatentModel
from tstar.proofs_checks import assert_above_bound, assert_approaches_bound, assert_delta_correct

NUMBERED_ARMS = Bandit([0, 0.5, 1], arms=[1, 2, 3])


def test_results_from_other_code_pass_or_fail_as_simulated_ones_do():
    bandit = Bandit([1, 0], arms=["drug", "placebo"])  # T* = 8, so the bound at δ = 0.1 is 14.06.
    assert_delta_correct(bandit, delta=0.1, answers=["drug"] * 950 + ["placebo"] * 50)
    with pytest.raises(AssertionError, match="not δ-correct"):
        assert_delta_correct(bandit, delta=0.1, answers=np.repeat([0.0, 1.0], [800, 200]))
    with pytest.raises(ValueError, match="arms count from 0"):
        assert_delta_correct(bandit, delta=0.1, answers=[1, 2])
    assert_delta_correct(bandit, AnyHalfSpace([[1, -1]]), delta=0.1, answers=[(0, 1)] * 100)
    assert_above_bound(bandit, delta=0.1, stopping_times=[10, 20] * 500)
    with pytest.raises(AssertionError, match=r"^below the bound"):
        assert_above_bound(bandit, delta=0.1, stopping_times=[10, 14] * 500)
    assert_approaches_bound(bandit, log_delta=[-10, -1e4], stopping_times=[[150, 81_000], [170, 82_000]] * 20)
    with pytest.raises(AssertionError, match="does not approach"):
        assert_approaches_bound(bandit, log_delta=-1e4, stopping_times=[91_000, 92_000] * 20)


@pytest.mark.parametrize(
    "answers", [[2] * 1000, np.full(1000, 2), np.full(1000, 2.0)], ids=["int", "array", "float"]
)
def test_an_integer_that_is_one_arms_index_and_anothers_label_is_refused(answers):
    with pytest.raises(ValueError, match=r"answers\[0\] is 2"):
        assert_delta_correct(NUMBERED_ARMS, delta=0.1, answers=answers)


def test_numeric_labels_with_one_reading_are_accepted():
    assert_delta_correct(NUMBERED_ARMS, delta=0.1, answers=["3"] * 500 + [3] * 500)
    with pytest.raises(AssertionError, match="not δ-correct"):
        assert_delta_correct(NUMBERED_ARMS, delta=0.1, answers=["2"] * 1000)


def test_arms_inside_a_tuple_are_read_as_single_arms_are():
    pairs = [(0, 1), (0, 2), (1, 2)]
    query = CustomQuery(pairs, lambda means: [pairs[2 - np.argmin(means)]])
    instance = LatentModel([[0, 0.5, 1], [1, 0.5, 0]], arms=[1, 2, 3]).instance(0)
    assert_delta_correct(instance, query, delta=0.1, answers=[("2", "3")] * 1000)
    with pytest.raises(ValueError, match=r"answers\[0\]"):
        assert_delta_correct(instance, query, delta=0.1, answers=[(1, 2)] * 1000)
    assert_delta_correct(NUMBERED_ARMS, AnyHalfSpace([[1, 1, 1]]), delta=0.1, answers=[(0, 1)] * 100)


def test_a_name_that_is_both_an_answer_and_an_arm_is_refused():
    bandit = Bandit([-1, 1], arms=["none", "drug"])
    with pytest.raises(ValueError, match="both"):
        assert_delta_correct(bandit, AnyLowArm(0), delta=0.1, answers=["none"] * 1000)


@pytest.mark.parametrize("value", [np.nan, -1, 0.5])
def test_a_censoring_indicator_that_is_not_boolean_is_refused(value):
    with pytest.raises(ValueError, match="censored"):
        assert_above_bound(Bandit([1, 0]), delta=0.1, stopping_times=[20] * 40, censored=[value] * 40)
