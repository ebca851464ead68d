"""Shares of pulls, against the simulator's own runs."""

from figure_helpers import INSTANCE, draw_result, get_legend_texts
from numpy.testing import assert_allclose

from tstar.algorithms import LLPT, simulate
from tstar.bounds import characteristic_time
from tstar.figures import proportions, pulls


def test_bars_are_shares_of_pulls_and_rules_are_oracle_weights(seed):
    ax = draw_result(pulls(INSTANCE, rules=LLPT(), delta=0.01, runs=30, seed=seed))
    study = simulate(INSTANCE, None, LLPT(), delta=0.01, runs=30, seed=seed, pulls=True)
    shares = (study.pulls / study.stopping_times[:, None]).mean(axis=0)
    assert_allclose([bar.get_height() for bar in ax.containers[0]], shares)
    weights = [segment[0, 1] for segment in ax.collections[-1].get_segments()]
    assert_allclose(weights, characteristic_time(INSTANCE).weights)


def test_shares_from_censored_runs_say_so():
    for plot_function in (pulls, proportions):
        result = plot_function(INSTANCE, rules=LLPT(), log_delta=-900, runs=7, max_steps=9)
        assert get_legend_texts(draw_result(result))[0] == "LLPT (7 runs hit the cap)"
