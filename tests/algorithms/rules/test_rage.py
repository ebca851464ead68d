"""RAGE's phases and its own stop, by hand."""

import numpy as np
import pytest
from environment import LONG
from linear_models import create_setting, iterate_steps

from tstar.algorithms import RAGE, RAGEStop
from tstar.bounds import BestArm, Gaussian, LinearBandit
from tstar.proofs_checks import assert_delta_correct


def run_without_noise(bandit, query, rule):
    """Return the counts at the stop, and the answer."""
    setting = create_setting(bandit, query)
    stop, answer = RAGEStop().for_rule(rule).kernel(setting), np.zeros(1, int)
    stop.start(None)
    for history, _ in iterate_steps(setting, rule):
        if stop.should_stop(history, 0, answer):
            return history.counts, answer.item()


@pytest.mark.parametrize("scale", [1, -1, 100])
def test_trajectory_worked_out_by_hand(scale):
    # Three initial pulls come first. Phase k has ⌈2.2·4ᵏρℓ⌉ pulls, with ℓ = ln(2·9k²/0.1).
    #   k  active   ρ  ℓ      pulls  width  removed
    #   1  0, 1, 2  6  5.193  275    0.48   2, whose gap is 1
    #   2  0, 1     4  6.579  927    0.24   1, whose gap is 0.3
    bandit = LinearBandit(np.eye(3), scale * np.array([1, 0.7, 0]), Gaussian(abs(scale)))
    counts, answer = run_without_noise(bandit, BestArm(minimize=scale < 0), RAGE())
    assert (counts.sum(), answer) == (3 + 275 + 927, 0)
    assert counts[2] - 1 in (91, 92)


def test_a_margin_ends_the_phases_once_it_exceeds_the_width_less_the_gap():
    counts, answer = run_without_noise(LinearBandit(np.eye(3), [0.7, 1, 0]), BestArm(0.2), RAGE())
    assert (counts.sum(), answer) == (3 + 275, 1)


def test_reused_samples_narrow_the_widths():
    # After phase 2 the width is 0.238 from its own 927 pulls, and 0.218 with the 185 earlier ones.
    bandit = LinearBandit(np.eye(3), [1, 0.77, 0])
    assert run_without_noise(bandit, None, RAGE(reuse_samples=True))[0].sum() == 1205
    assert run_without_noise(bandit, None, RAGE())[0].sum() > 1205


def test_an_arm_of_tiny_weight_is_kept_if_a_comparison_needs_it():
    bandit = LinearBandit(np.eye(2), [1, 1], items=[[1, 1e-6], [0, 0]])
    assert run_without_noise(bandit, None, RAGE())[1] == 0


def test_the_stop_is_proven_only_with_fresh_samples():
    setting = create_setting(LinearBandit(np.eye(2), [1, 0]))
    assert RAGEStop().for_rule(RAGE()).is_proven(setting)
    assert not RAGEStop().for_rule(RAGE(reuse_samples=True)).is_proven(setting)


@pytest.mark.skipif(not LONG, reason="simulates many runs")
def test_the_stop_is_correct_when_a_challenger_is_just_outside_the_margin(seed):
    bandit = LinearBandit([[1, 0], [0, 1], [0.5, 0.4]], [1, 0.69])
    assert_delta_correct(bandit, BestArm(0.3), RAGE(), delta=0.2, seed=seed)
