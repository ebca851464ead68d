"""The leaders, challengers and shares of `TopTwo`, and its presets."""

import numpy as np
import pytest
from intervals import assert_pulls

from tstar.algorithms import EBTC, EBTCI, T3C, TTTS, TTUCB, EBTCEpsilon, GLRStop, Learner, TopTwo, simulate
from tstar.bounds import AnyLowArm, Bandit, Bernoulli, BestArm, Gaussian, Thresholding, TopM

NEVER = 1e-12  # a share with which the challenger is always pulled
STOP = GLRStop("heuristic")


def test_ebtci_adds_the_log_count_to_each_cost():
    expected_arms = [
        1,  # W + ln N is 0.01 for arm 1, and 0.25 for arm 2
        2,  # 0.013 + ln 2 and 0.25, where EB-TC would pull arm 1 again
        1,  # 0.013 + ln 2 and 0.333 + ln 2
        2,  # 0.015 + ln 3 = 1.11 and 1.03
    ]
    assert_pulls(Bandit([1, 0.8, 0]), None, EBTCI(NEVER), expected_arms, stop=STOP)


def test_ttucb_tracks_half_of_each_leaders_steps():
    expected_arms = [
        0,  # The indices are (2.91, 1.91). Arm 0 has n = 1 steps as the leader, and k = 0 ≤ n/2 pulls.
        0,  # (2.70, 2.41): k = 1 ≤ 2/2
        1,  # (2.56, 2.71), so arm 1 leads for the first time
        1,  # (2.68, 2.06): k = 2 > 3/2
        0,  # (2.78, 1.78): k = 2 ≤ 4/2
        1,  # (2.60, 1.85): k = 3 > 5/2
    ]
    assert_pulls(Bandit([1, 0]), None, TTUCB(), expected_arms, stop=STOP)


@pytest.mark.parametrize(("query", "rule"), [(BestArm(0.5), EBTCEpsilon()), (None, EBTCEpsilon(epsilon=0.5))])
def test_ebtc_epsilon_tracks_the_ids_share_of_each_pair(query, rule):
    expected_arms = [
        1,  # Twice the costs are (0.151, 0.245). The pair (0, 1) has the target A = ½, and k = 0 pulls.
        0,  # (0.202, 0.245): A = ½ + ⅓ < k = 1
        1,  # (0.303, 0.327): A = 4/3
        2,  # (0.363, 0.327): the pair (0, 2) has A = ⅔ and k = 0
        0,  # (0.363, 0.490): A = 4/3 + 2/5 < k = 2
    ]
    assert_pulls(Bandit([1, 0.95, 0.8]), query, rule, expected_arms, stop=STOP)


def test_the_ids_share_is_the_leaders_part_of_the_variance(seed):
    bandit = Bandit([100, 0], Gaussian([1, 2]))
    options = {"log_delta": -1e6, "max_steps": 3, "runs": 4000, "pulls": True, "seed": seed}
    study = simulate(bandit, None, EBTCI("ids"), stop=STOP, **options)
    assert np.mean(study.pulls[:, 0] == 2) == pytest.approx(1 / (1 + 4), abs=5 * np.sqrt(0.16 / 4000))


@pytest.mark.parametrize(("sign", "minimize"), [(1, False), (-1, True)])
def test_top_m_pulls_from_the_closest_pair_of_a_member_and_a_non_member(sign, minimize):
    bandit = Bandit(sign * np.array([0, 1.1, -0.2, 1]))
    expected_arms = [
        0,  # Twice the costs of the pairs (1, 0), (1, 2), (3, 0) and (3, 2) are 0.61, 0.85, 0.5 and 0.72.
        3,  # 0.81, 0.85, 0.67, 0.72; arm 0 has had 1 pull of the pair's target of ½ + ⅓
        0,  # 0.81, 0.85, 1, 0.96
        2,  # 0.91, 0.85, 1.2, 0.96
        1,  # 0.91, 1.13, 1.2, 1.44; arm 0 has had 1 pull of the target ⅓ + ¼
    ]
    rule = TopTwo(challenger="min-cost", tracking="pair")
    assert_pulls(bandit, TopM(2, minimize=minimize), rule, expected_arms, stop=STOP)


@pytest.mark.parametrize("rule", [EBTC(), T3C(), TTTS()], ids=repr)
def test_thresholding_pulls_the_arm_with_the_least_cost(rule):
    # σ is so small that a posterior draw is the sample means. N·gap² starts at (1, 2.25, 9).
    bandit = Bandit([1, -1.5, 3], Gaussian(0.01))
    assert_pulls(bandit, Thresholding(0), rule, [0, 0, 1, 0, 0, 1], stop=STOP, delta=None, log_delta=-1e6)


@pytest.mark.parametrize(
    ("query", "means"), [(TopM(2), [0, 0.01, -9, 9]), (Thresholding(0), [0.01, 0.02, -9, 9])]
)
def test_resampling_never_picks_an_arm_that_no_draw_moves_across(query, means, seed):
    options = {"log_delta": -1e6, "max_steps": 20, "runs": 50, "pulls": True, "seed": seed}
    pulls = simulate(Bandit(np.multiply(means, 3)), query, TTTS(), stop=STOP, **options).pulls
    assert (pulls[:, 2:] == 1).all()
    assert (pulls[:, :2].mean(axis=0) > 5).all()


def test_tied_leaders_of_top_m_are_a_uniform_draw(seed):
    first_pulls = []
    for run in range(600):
        learner = Learner(
            Gaussian(), TopM(2), EBTC(NEVER), stop=STOP, delta=0.1, arms=4, seed=600 * seed + run
        )
        for reward in (0, 0, 1, 0):
            learner.tell(reward)
        first_pulls.append(learner.ask())
    # One of the three tied arms joins arm 2, and one of the other two challenges it.
    np.testing.assert_allclose(np.bincount(first_pulls), [200, 200, 0, 200], atol=5 * np.sqrt(600 * 2 / 9))


def test_the_mean_of_t3c_does_not_depend_on_the_order_of_the_arms(seed):
    """Ties that go to the lowest index make the two means differ by 9%."""
    means = [0.2] + [0.02] * 9
    samples = [
        simulate(Bandit(ordered, Bernoulli()), None, T3C(), stop=GLRStop("bernoulli"), delta=0.01, seed=seed)
        for ordered in (means, means[::-1])
    ]
    first, last = (study.stopping_times for study in samples)
    tolerance = 4 * np.sqrt((first.var() + last.var()) / len(first))
    assert abs(first.mean() - last.mean()) < tolerance < 0.06 * first.mean()


def test_ebtc_can_pull_tied_arms_forever_and_ebtci_cannot(seed):
    """After one very low reward from the best arm, the other arms' costs stay bounded."""
    options = {"stop": STOP, "delta": 0.01, "runs": 1000, "max_steps": 20_000, "seed": seed}
    bandit = Bandit([0.5, 0, 0, 0, 0])
    assert simulate(bandit, None, EBTC(), **options).censored.any()
    options["max_steps"] = 10**7
    assert not simulate(bandit, None, EBTCI(), **options).censored.any()


@pytest.mark.parametrize(
    "preset", [EBTC(0.3), EBTCI("ids"), T3C(), TTTS(), TTUCB(), EBTCEpsilon(epsilon=1)], ids=repr
)
def test_a_preset_makes_the_pulls_of_its_top_two_rule(preset, seed):
    first, second = (
        simulate(Bandit([1, 0.5, 0]), None, rule, stop=STOP, delta=0.1, runs=20, seed=seed, pulls=True)
        for rule in (preset, preset.to_top_two())
    )
    np.testing.assert_array_equal(first.pulls, second.pulls)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"leader": "best"}, "leader is 'best'"),
        ({"challenger": 1}, "challenger is 1"),
        ({"share": "half"}, "must be 'ids' or lie strictly between 0 and 1"),
        ({"share": 1}, "strictly between 0 and 1"),
        ({"tracking": "C"}, "tracking is 'C'"),
        ({"epsilon": -1}, "0 or more"),
    ],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        TopTwo(**options)


@pytest.mark.parametrize(
    ("bandit", "query", "rule", "message"),
    [
        (Bandit([1, 0]), AnyLowArm(0.5), TTUCB(), "TTUCB .* must be BestArm, TopM or Thresholding"),
        (Bandit([1, 0]), None, EBTCEpsilon(), "needs a positive margin"),
        (Bandit([1, 0]), Thresholding(0.5), EBTCEpsilon(), "needs a positive margin"),
        (Bandit([1, 0]), Thresholding(0.5), TopTwo(epsilon=0.1), "no margin to replace"),
        (Bandit([1, 0], Bernoulli()), None, EBTCEpsilon(epsilon=1), "means lie in"),
        (Bandit(np.arange(6000)), BestArm(1), EBTCEpsilon(), "36,000,000 pairs"),
    ],
)
def test_a_problem_that_the_rule_cannot_serve_is_refused(bandit, query, rule, message):
    with pytest.raises(ValueError, match=message):
        Learner(bandit, query, rule, delta=0.1)
