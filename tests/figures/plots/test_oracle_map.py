"""Maps, against closed forms."""

import numpy as np
from figure_helpers import draw_result, find_artist, get_legend_texts
from numpy.testing import assert_allclose

from tstar.bounds import Bandit, BestArm
from tstar.figures import oracle_map


def test_the_map_shows_the_closed_form_and_marks_infinity():
    x, y = np.array([0, 1, 2.0]), np.array([1, 4.0])
    ax = draw_result(oracle_map(Bandit([0, 0]), x=x, y=y))
    times, infinite = (mesh.get_array() for mesh in ax.collections)
    assert_allclose(times.filled(-1), [[8, -1, 8], [0.5, 8 / 9, 2]])
    assert np.argwhere(~infinite.mask).tolist() == [[0, 1]]


def test_the_answer_regions_hold_the_points_with_that_answer():
    grid = np.linspace(-1, 1, 21)
    ax = draw_result(
        oracle_map(Bandit([0, 0], arms=["old", "new"]), BestArm(0.35), x=grid, y=grid, show="answer")
    )
    points = [(0.8, -0.5), (-0.5, 0.8), (0.22, 0.02)]
    inside = [
        find_artist(ax, label).get_path().contains_points(points).tolist() for label in get_legend_texts(ax)
    ]
    assert get_legend_texts(ax) == ["old", "new", "several are correct"]
    assert inside == [[True, False, True], [False, True, False], [False, False, True]]
