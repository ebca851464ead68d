"""The best-challenger rule."""

import numpy as np
import pytest
from intervals import assert_pulls

from tstar.algorithms import BestChallenger, GLRStop, simulate
from tstar.bounds import Bandit, Gaussian, allocation_time, characteristic_time

STOP = GLRStop("heuristic")


def test_the_arm_with_the_larger_divergence_is_pulled_until_exploration_is_forced():
    # Arm 1 always challenges. The divergence is ∝ σ²/N², so arm 1 is pulled while N₁ < 2.2·N₀.
    expected_arms = [
        *(1, 1),  # N = (1, 1, 1) and (1, 2, 1)
        *(0, 1),  # (1, 3, 1) and (2, 3, 1)
        2,  # t = 7 is the first with √t − 3/2 ≥ 1
        *(1, 0, 1, 1, 0),  # (2, 4, 2) up to (3, 7, 2)
        2,  # t = 13 is the first with √t − 3/2 ≥ 2
    ]
    bandit = Bandit([1, 0.9, -5], Gaussian([1, 2.2, 1]))
    assert_pulls(bandit, None, BestChallenger(), expected_arms, stop=STOP)


def test_oracle_selection_gives_the_leader_its_optimal_ratio():
    # With two almost equal challengers, w* ∝ (√2, 1, 1).
    bandit = Bandit([1, 0, -1e-6])
    expected_arms = [
        0,  # N = (1, 1, 1): 1/√2 < 1
        1,  # (2, 1, 1): 2/√2 > 1
        2,  # (2, 2, 1), and arm 2 is now the challenger
        0,  # (2, 2, 2)
        *(1, 2),  # (3, 2, 2): 3/√2 > 2
        *(0, 0),  # (3, 3, 3) and (4, 3, 3): 4/√2 < 3
    ]
    assert_pulls(bandit, None, BestChallenger("oracle"), expected_arms, stop=STOP)


@pytest.mark.parametrize("selection", ["gradient", "oracle"])
def test_only_oracle_selection_reaches_the_characteristic_time_with_many_equal_challengers(selection, seed):
    bandit = Bandit([4] + [0] * 9)
    times = {
        "gradient": allocation_time(bandit, weights=np.ones(10)),
        "oracle": characteristic_time(bandit).time,
    }
    assert times["gradient"] == pytest.approx(1.25 * times["oracle"])
    study = simulate(bandit, None, BestChallenger(selection), stop=STOP, log_delta=-1e4, runs=8, seed=seed)
    assert study.stopping_times.mean() == pytest.approx(1e4 * times[selection], rel=0.05)


def test_an_unknown_selection_is_refused():
    with pytest.raises(ValueError, match="selection is 'ids'"):
        BestChallenger("ids")
