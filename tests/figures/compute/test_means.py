"""Selecting a mean where the arms' names are numbers."""

import numpy as np
import pytest
from figure_helpers import SIMULATION

from tstar.algorithms import LLPT
from tstar.bounds import Bandit, LatentModel
from tstar.figures import Mean, curve, oracle_map, proportions

NUMBERED = Bandit([1, 0, -1], arms=[1, 2, 3])


def test_an_integer_that_is_both_a_name_and_an_index_is_refused():
    with pytest.raises(ValueError, match="ambiguous"):
        curve(NUMBERED, over=Mean(1), values=[2], delta=0.1)
    with pytest.raises(ValueError, match="ambiguous"):
        proportions(NUMBERED, rules=LLPT(), delta=0.1, arms=(1, 2))
    assert curve(NUMBERED, over=Mean("1"), values=[2], delta=0.1).x_axis.label == "Mean of 1"


def test_the_default_arms_are_the_first_two_whatever_their_names():
    result = oracle_map(NUMBERED, x=[0, 1], y=[2, 3])
    assert (result.x_axis.label, result.y_axis.label) == ("Mean of 1", "Mean of 2")
    instance = LatentModel(np.eye(3), arms=[1, 2, 3], states=[1, 2, 3]).instance("2")
    assert proportions(instance, delta=0.1, **SIMULATION).corners == ("1", "2", "3")
    assert curve(instance, over=Mean("3"), values=[0.5], delta=0.1).x_axis.label == "Mean of 3 in 2"
