"""Points on the simplex, against the simulator's own runs."""

import numpy as np
from figure_helpers import INSTANCE, draw_result, get_marker_points
from numpy.testing import assert_allclose

from tstar.algorithms import LLPT, simulate
from tstar.figures import proportions
from tstar.figures.drawing.simplex import VERTICES


def test_the_simplex_positions_each_run_by_its_shares(seed):
    ax = draw_result(proportions(INSTANCE, rules=LLPT(), delta=0.01, arms=("a2", "a3"), runs=20, seed=seed))
    study = simulate(INSTANCE, None, LLPT(), delta=0.01, runs=20, seed=seed, pulls=True)
    left, right = (study.pulls[:, 2:4] / study.stopping_times[:, None]).T
    top = 1 - left - right
    assert_allclose(
        get_marker_points(ax, "o"), np.column_stack([right + top / 2, top * np.sqrt(0.75)]), atol=1e-12
    )
    assert [(text.get_text(), tuple(text.xy)) for text in ax.texts] == list(
        zip(["a2", "a3", "other arms"], map(tuple, VERTICES), strict=True)
    )
