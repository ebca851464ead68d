import numpy as np
import pytest

from tstar.algorithms import Greedy, LatentTopTwo
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import (
    Bandit,
    BestArm,
    Gaussian,
    LatentModel,
    TopM,
    alternative_states,
    characteristic_time,
    proposition1,
)
from tstar.proofs_checks import verify

STATE_MEANS = np.array([[0, 1, 2], [0, 2, 1], [1, 0, 2.5]])
MINIMIZING = LatentModel(STATE_MEANS, query=BestArm(minimize=True))


@pytest.mark.parametrize("options", [{}, {"share": 0.3}])
def test_minimizing_equals_maximizing_the_negated_means(options):
    means, family = np.array([0.1, 0, 0.5, 1]), Gaussian([0.2, 2, 1, 1])
    oracle = characteristic_time(Bandit(means, family), BestArm(0.3, minimize=True), **options)
    expected = characteristic_time(Bandit(-means, family), BestArm(0.3), **options)
    assert oracle.answer == expected.answer
    assert oracle.times == pytest.approx(expected.times, rel=1e-12)
    verify(oracle)


def test_the_papers_alternative_states_follow_the_direction_of_the_query():
    assert alternative_states(MINIMIZING.instance(0)) == [2]
    expected = proposition1(LatentModel(-STATE_MEANS).instance(0), 0.05, rho=False)
    assert proposition1(MINIMIZING.instance(0), 0.05, rho=False).value == expected.value
    with pytest.raises(ValueError, match="for the best arm"):
        alternative_states(MINIMIZING.replace(query=TopM(2)).instance(0))


@pytest.mark.parametrize("rule", [Greedy(), LatentTopTwo()])
def test_the_papers_baselines_pull_the_smallest_mean(rule):
    instance = MINIMIZING.instance(0)
    setting = build_strategy(instance, None, rule, None).create_setting(np.ones(1), instance, None)
    assert rule.kernel(setting).best_arms.tolist() == [0, 0, 1]
