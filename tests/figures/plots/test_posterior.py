"""The posterior over time, against Bayes' rule."""

import numpy as np
from figure_helpers import ADCB, draw_result, find_artist
from numpy.testing import assert_allclose

from tstar.algorithms import LLPT, simulate
from tstar.figures import posterior


def test_the_posterior_is_bayes_rule_on_each_runs_pulls(seed):
    result = posterior(ADCB, rules=LLPT(), steps=6, runs=8, seed=seed)
    study = simulate(ADCB, None, LLPT(), log_delta=-1e6, max_steps=6, runs=8, seed=seed, trace=True)
    probabilities = [
        [ADCB.posterior(None, zip(run.arms[:t], run.rewards[:t], strict=True))[state] for t in range(1, 7)]
        for run, state in zip(study.traces, study.states, strict=True)
    ]
    assert_allclose(
        find_artist(draw_result(result), "LLPT").get_xydata().T, [range(1, 7), np.mean(probabilities, axis=0)]
    )
