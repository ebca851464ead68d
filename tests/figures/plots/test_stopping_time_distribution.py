"""Histograms, against the simulator's own runs."""

import numpy as np
from figure_helpers import ADCB, draw_result
from numpy.testing import assert_allclose, assert_array_equal

from tstar.algorithms import LLPT, simulate
from tstar.figures import stopping_times


def test_the_histogram_counts_each_states_runs(seed):
    result = stopping_times(ADCB, rules=LLPT(), delta=0.01, runs=200, seed=seed, by_state=True, max_steps=12)
    study = simulate(ADCB, None, LLPT(), delta=0.01, runs=200, seed=seed, max_steps=12)
    ax = draw_result(result)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(ADCB.states)
    for state, (group, area) in enumerate(zip(result.groups, ax.patches, strict=True)):
        mask = study.states == state
        assert_array_equal(group.samples(), np.sort(study.stopping_times[mask]))
        heights, edges, base = area.get_data()
        counts = np.histogram(study.stopping_times[mask & ~study.censored], edges)[0]
        assert_allclose((heights - base) / (heights - base).max(), counts / counts.max(), atol=1e-12)
        assert base == ax.get_yticks()[state]
    censored_counts = [int(text.get_text().split()[0]) for text in ax.texts]
    assert sum(censored_counts) == study.censored.sum() == result.columns()["censored"].sum() > 0
