"""AdaHedge's update, its regret bound, and its table of learners."""

import numpy as np
import pytest

from tstar.algorithms.components.ada_hedge import create_ada_hedge


def play_round(learners, answer, t, gains):
    learners.load_weights(np.array([answer]), t)
    weights = learners.weights.copy()
    learners.update(np.array(gains, float))
    return weights


def test_the_first_update_follows_the_definition():
    learners = create_ada_hedge(2, answer_count=1, answer_size=1)
    assert play_round(learners, 0, 0, [0.01, 0]).tolist() == [0.5, 0.5]
    # The rate ln 2/0.01 gives the mix gain 0.01·log₂ 1.5, and the expected gain is 0.005.
    gap = 0.01 + 0.01 * np.log2(1.5) - 0.005
    odds = 2 ** (0.01 / gap)
    assert play_round(learners, 0, 1, [0, 0]) == pytest.approx(np.array([odds, 1]) / (odds + 1))


@pytest.mark.parametrize("scale", [1, 1e12])
def test_regret_is_within_the_published_bound_against_an_adversary(scale):
    arm_count, round_count = 4, 1000
    learners = create_ada_hedge(arm_count, answer_count=1, answer_size=1)
    regrets = np.zeros(arm_count)
    for t in range(round_count):
        learners.load_weights(np.array([0]), t)
        gains = scale * np.eye(arm_count)[learners.weights.argmin()]
        regrets += gains - learners.weights @ gains
        learners.update(gains)
    # de Rooij et al. (2014), for gains in [0, scale]. Following the leader has a regret near 250 here.
    assert regrets.max() / scale <= np.sqrt(round_count * np.log(arm_count)) + 4 / 3 * np.log(arm_count) + 2


def test_a_full_table_replaces_the_least_recently_used_learner():
    learners = create_ada_hedge(2, answer_count=10**60, answer_size=1)
    slot_count = len(learners.answers)
    for answer in range(slot_count):
        play_round(learners, answer, answer, [1, 0])
    assert play_round(learners, 0, slot_count, [0, 0])[0] > 0.5
    assert play_round(learners, slot_count, slot_count + 1, [0, 1])[0] == 0.5
    assert play_round(learners, 0, slot_count + 2, [0, 0])[0] > 0.5
    assert play_round(learners, 1, slot_count + 3, [0, 0])[0] == 0.5
