"""The bounds of a curve, against closed forms."""

import math

import numpy as np
from figure_helpers import DELTAS, TWO_STATES, compute_kl
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tstar.bounds import Bandit, LatentModel
from tstar.figures import curve


def test_each_bound_has_its_closed_form_on_two_states():
    instance = TWO_STATES.instance(0, 0)
    result = curve(instance, delta=DELTAS, bounds=["lower", "proposition1-rho", "asymptotic", "free"])
    expected = [
        compute_kl(DELTAS) / 2,
        (compute_kl(DELTAS) + math.log(3)) / 2,
        -np.log(DELTAS) / 2,
        2 * compute_kl(DELTAS),
    ]
    assert_allclose([line.values for line in result.lines], expected, rtol=1e-10)
    assert [line.caveat for line in result.lines] == ["", "not a proven bound", "not a proven bound", ""]


def test_a_population_averages_proposition_1_over_states_and_contexts():
    result = curve(TWO_STATES, delta=0.01, bounds="proposition1-rho").lines[0]
    assert_allclose(result.values, (compute_kl(0.01) - 0.5 * math.log(3)) / 2, rtol=1e-10)


def test_proposition_1_is_marked_when_epsilon_makes_it_false():
    model = LatentModel([[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1]])
    result = curve(model.instance(0), over="epsilon", values=[0, 0.1], delta=0.05, bounds="proposition1")
    assert_allclose(result.lines[0].values[1], 200 * compute_kl(0.05), rtol=1e-9)
    assert result.lines[0].caveat == "not a proven bound"


def test_a_bound_over_sampled_contexts_is_marked_and_has_an_error():
    model = LatentModel([[2, 0], [0, 2]], context=[stats.norm(0), stats.norm(1)])
    exact, sampled = curve(model, delta=0.01, bounds=["lower", "posterior"]).lines
    assert exact.caveat == "" and exact.standard_error is None
    assert "sampled" in sampled.caveat and sampled.standard_error[0] > 0


def test_log_delta_reaches_where_delta_underflows():
    result = curve(Bandit([1, 0]), log_delta=[-1e6, -1e3])
    assert_array_equal(result.x, [1e3, 1e6])
    assert_allclose(result.lines[0].values, [8e3, 8e6], rtol=1e-10)
