"""Lines and markers, read back from matplotlib's artists."""

import numpy as np
import pytest
from figure_helpers import ADCB, draw_result, find_artist, get_legend_texts, get_marker_points
from numpy.testing import assert_allclose, assert_array_equal

from tstar.algorithms import LLPT
from tstar.bounds import Bandit, LatentModel
from tstar.figures import Mean, curve


def test_lines_and_error_bars_are_at_the_curves_numbers(seed):
    result = curve(ADCB, delta=[0.1, 1e-3], rules=LLPT(), runs=30, seed=seed)
    ax = draw_result(result)
    for line in result.lines:
        assert_array_equal(find_artist(ax, line.label).get_xydata().T, [result.x, line.values])
    bars = np.array(ax.containers[0].lines[2][0].get_segments())
    assert_allclose(bars[:, :, 1].T, result["LLPT"].interval)
    assert ax.get_xscale() == "log" and ax.xaxis_inverted()
    assert ax.get_ylim()[0] == 0 and ax.get_ylim()[1] > bars[:, :, 1].max()


def test_censored_points_get_a_triangle_and_no_error_bar():
    ax = draw_result(curve(ADCB, log_delta=[-1, -5000], rules=LLPT(), runs=10, max_steps=200))
    assert get_marker_points(ax, "^") == [[5000, 200]]
    assert [len(bar) for bar in ax.containers[0].lines[2][0].get_segments()] == [2, 0]
    assert "at least (censored)" in get_legend_texts(ax)


def test_infinity_breaks_the_line_and_is_marked_at_the_top():
    ax = draw_result(curve(Bandit([1, 0]), over=Mean(1), values=[0, 1, 2], delta=0.1))
    assert np.isnan(find_artist(ax, "Lower bound").get_ydata()).tolist() == [False, True, False]
    assert get_marker_points(ax, r"$\infty$") == [[1, 1]]
    assert "infinite" in get_legend_texts(ax)


@pytest.mark.parametrize("means", [[[1, 0], [2, 0]], [[1, 1.5], [1, 1.5]]])
@pytest.mark.parametrize("yscale", ["linear", "log"])
def test_a_line_that_is_zero_everywhere_can_be_drawn(means, yscale):
    ax = draw_result(curve(LatentModel(means), delta=[0.1, 0.01]), yscale=yscale)
    assert len(get_marker_points(ax, "v")) == (2 if yscale == "log" else 0)
    assert min(ax.get_xlim()) < 0.01 < 0.1 < max(ax.get_xlim())


def test_no_errors_is_drawn_as_an_upper_limit():
    ax = draw_result(curve(ADCB, delta=1e-30, rules=LLPT(), runs=50).error_rate())
    assert_allclose(get_marker_points(ax, "v"), [[1e-30, 1 - 0.025 ** (1 / 50)]])


def test_lines_differ_in_more_than_color():
    rules = dict.fromkeys("abcdefgh", LLPT())
    bounds = ["asymptotic", "lower", "free", "posterior", "average", "proposition1", "proposition1-rho"]
    handles = draw_result(
        curve(ADCB, delta=[0.1, 0.01], rules=rules, runs=2, bounds=bounds)
    ).get_legend_handles_labels()[0]
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in handles[:15]}) == 15
    assert [line.get_linestyle() == "-" for line in handles[8:10]] == [False, True]


def test_styles_and_scales_can_be_overridden():
    result = curve(ADCB, delta=[0.1, 0.01])
    ax = draw_result(result, yscale="log", styles={"Lower bound": {"c": "red", "lw": 3}})
    line = find_artist(ax, "Lower bound")
    assert (ax.get_yscale(), line.get_color(), line.get_linewidth()) == ("log", "red", 3)
    with pytest.raises(ValueError, match="styles"):
        draw_result(result, styles={"Upper bound": {}})
