"""Names that are numbers change no result: the library's own calls pass indices as indices."""

import pytest

from tstar.algorithms import LLPT, Learner, simulate
from tstar.bounds import LatentModel, population_bound
from tstar.figures import Mean, curve
from tstar.proofs_checks import assert_delta_correct

UNNAMED = LatentModel(
    [[2, 0, 1], [0, 1, 0.5], [0, 0, 3]], prior=[0.5, 0.3, 0.2], context=[[0.2, 0.8], [0.6, 0.4], [0.9, 0.1]]
)
NUMBERED = UNNAMED.replace(arms=[1, 2, 3], states=[1, 2, 3], contexts=[1, 2])


@pytest.mark.parametrize("promise", ["pac", "average", "posterior"])
def test_population_bounds_are_equal(promise):
    expected = population_bound(UNNAMED, delta=0.05, promise=promise).value
    assert population_bound(NUMBERED, delta=0.05, promise=promise).value == expected


def test_simulations_are_equal():
    for actual, expected in [(NUMBERED, UNNAMED), (NUMBERED.instance("2", "2"), UNNAMED.instance(1, 1))]:
        means = [simulate(subject, None, LLPT(), delta=0.05, runs=50).mean for subject in (actual, expected)]
        assert means[0] == means[1]


def test_learners_ask_for_the_same_arm():
    expected = Learner(UNNAMED, None, LLPT(), delta=0.05, context=1).ask()
    assert Learner(NUMBERED.instance("2", "2"), None, LLPT(), delta=0.05).ask() == expected


def test_curves_are_equal():
    options = {"values": [1.5, 2.5], "delta": 0.05}
    actual = curve(NUMBERED.instance("2", "2"), over=Mean("2"), **options)
    expected = curve(UNNAMED.instance(1, 1), over=Mean(1), **options)
    assert actual.lines[0].values.tolist() == expected.lines[0].values.tolist()


def test_an_assertion_passes_on_every_instance():
    assert assert_delta_correct(NUMBERED, None, LLPT(), delta=0.1) is None
