"""Each rule on a few pulls that are worked out by hand. A step is (the arm expected, the reward given)."""

import math

import numpy as np
import pytest

from tstar.algorithms import (
    EBTC,
    LLPT,
    T3C,
    TTTS,
    DivergenceExplorer,
    EliminationStop,
    GLRStop,
    Greedy,
    LatentTopTwo,
    Learner,
    OracleWeights,
    PosteriorStop,
    StickyTrackAndStop,
    TemperedDivergence,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.bounds import AnyLowArm, Bandit, Gaussian, LatentModel

# From state 0 the divergences are (0, ½, 0) and (0, 0, 2), so w* = (0, 0.8, 0.2). State 2 has w* = (0, 0, 1).
THREE_STATES = [[0.5, 0, 0], [0.5, 1, 0], [0.5, 0, 2]]
ALWAYS, NEVER = 1 - 1e-12, 1e-12


def assert_trajectory(model, rule, steps, query=None, **options):
    learner = Learner(
        model, query, rule, **({"log_delta": -1e6} if "delta" not in options else {}), **options
    )
    for t, (arm, reward) in enumerate(steps):
        assert learner.ask() == arm, f"pull {t}"
        learner.tell(reward)
    return learner


def test_llpt_pulls_the_arm_furthest_behind_the_map_states_weights():
    steps = [
        (0, 0.5),  # t·w − N = (0, 0, 0)
        (1, 0),  # (−1, 0.8, 0.2)
        (1, 0),  # (−1, 0.6, 0.4)
        (2, 2),  # (−1, 0.4, 0.6), and then ℓ = (−2, −3, 0)
        (2, 2),  # (−1, −2, 3)
    ]
    learner = assert_trajectory(LatentModel(THREE_STATES), LLPT(), steps)
    np.testing.assert_allclose(learner.posterior, np.exp([-4, -5, 0]) / np.exp([-4, -5, 0]).sum())


def test_llpt_with_rho_drops_an_alternative_that_the_context_outweighs():
    # ρ = ln 16 exceeds kl(0.05, 0.95) = 2.65, so state 1 and its arm leave the LP.
    model = LatentModel(THREE_STATES, context=[[0.8, 0.2], [0.05, 0.95], [0.8, 0.2]])
    assert_trajectory(model, LLPT(rho=True), [(0, 0.5), (2, 1), (2, 1), (2, 1)], context=0, delta=0.05)
    assert_trajectory(model, LLPT(), [(0, 0.5), (1, 0.5), (1, 0.5), (2, 1)], context=0, delta=0.05)


def test_sampled_llpt_follows_the_posterior():
    model = LatentModel(THREE_STATES, prior=[0.7, 0, 0.3])
    study = simulate(
        model.instance(0), None, LLPT("sampled"), log_delta=-1e6, max_steps=2, runs=2000, pulls=True
    )
    # Arm 0 says nothing, so pull 2 is arm 2 just when state 2 is drawn. Five standard errors are 0.052.
    assert study.pulls[:, 2].mean() == pytest.approx(0.3, abs=0.052)


def test_divergence_explorer_weighs_the_alternatives_by_their_posterior():
    steps = [
        (1, 0),  # scores (0, 0.9·½, 0.1·2)
        (1, 0),  # (0, 0.273, 0.2)
        (2, 0),  # (0, 0.166, 0.2)
        (1, 0),  # (0, 0.166, 0.027)
    ]
    assert_trajectory(LatentModel(THREE_STATES, prior=[1, 9e-13, 1e-13]), DivergenceExplorer(), steps)


def test_divergence_explorer_over_all_states_separates_states_that_agree():
    model = LatentModel([[1, 0, 0], [1, 0, -3], [0, 0.5, 0]], prior=[1, 1e-12, 1e-12])
    assert_trajectory(model, DivergenceExplorer(), [(0, 1)])  # (½, ⅛, 0)
    assert_trajectory(model, DivergenceExplorer("all"), [(2, 0)])  # (½, ⅛, 4.5)


def test_tempered_divergence_keeps_a_distant_alternative_in_view():
    steps = [
        (2, -50),  # the clearest arm from any state; ℓ = (0, 0, −102)
        (1, -99.5),  # ℓ = (0, −100, −102), so the power is 30/100 + 1/10
        (2, 0.5),  # scores (~0, ½, 2·exp(−2 × 0.4) = 0.90), where untempered weights would give 0.27
        (2, 0.5),  # (~0, ½, 0.60)
        (1, 0),  # (~0, ½, 0.40)
    ]
    assert_trajectory(LatentModel([[1, 0, 0], [0.9, 1, 0], [0.8, 0, 2]]), TemperedDivergence(), steps)


def test_greedy_pulls_the_best_arm_of_its_state():
    means = [[1, 0], [0, 2]]
    # 0.6·exp(−½) < 0.4, and then 0.4·exp(−2) is less again.
    assert_trajectory(LatentModel(means, prior=[0.6, 0.4]), Greedy("map"), [(0, 0), (1, 0), (0, 1)])
    assert_trajectory(LatentModel(means, prior=[1, 1e-12]), Greedy(), [(0, -100), (1, -100), (0, 1)])


def test_latent_top_two_challenges_with_the_next_most_probable_state():
    model = LatentModel(THREE_STATES, prior=[1, 1e-12, 1e-30])
    assert_trajectory(model, LatentTopTwo(ALWAYS), [(0, 0.5), (0, 0.5)])
    assert_trajectory(
        model, LatentTopTwo(NEVER), [(1, -1000), (2, -1000), (1, 0)]
    )  # far past where rejection could go


def test_track_and_stop_tracks_in_both_ways():
    model, initial_pulls = (
        Bandit([1, 0], Gaussian([1, 2.5])),
        [(0, 1), (1, 0)],
    )  # w* = (2/7, 5/7) for any means
    # t·w − N for arm 0 is −3/7, −1/7, 1/7, −4/7, −2/7.
    assert_trajectory(model, TrackAndStop("D"), [*initial_pulls, (1, 0), (1, 0), (0, 1), (1, 0), (1, 0)])
    # Σw − N, against arm 1's 1 less that, is 2/7, 4/7, −1/7, 1/7, 3/7, 5/7.
    assert_trajectory(
        model, TrackAndStop("C"), [*initial_pulls, (1, 0), (0, 1), (1, 0), (1, 0), (1, 0), (0, 1)]
    )


def test_d_tracking_forces_a_starved_arm():
    # w* is all but (0, 1), and arm 0 is pulled when N < √t − 1: at t = 5, 10 and 17.
    arms = [0, 1] + [0 if t in (5, 10, 17) else 1 for t in range(2, 20)]
    assert_trajectory(
        Bandit([1, 0], Gaussian([1e-6, 1])), TrackAndStop("D"), [(arm, 1 - arm) for arm in arms]
    )


def test_sticky_keeps_the_first_plausible_answer_where_teflon_takes_the_best():
    model, query, rewards = Bandit([-1, -1]), AnyLowArm(0), [-1, -1.2]
    # The arm that is not aimed at is owed the floors 0.204, 0.189 and 0.177, which pass ½ at the third step.
    for rule, arms in [
        (TrackAndStop(), [1, 1, 0]),
        (StickyTrackAndStop(), [0, 0, 1]),
        (StickyTrackAndStop(order=[1]), [1, 1, 0]),
        (StickyTrackAndStop(region=0), [1, 1, 0]),
    ]:
        assert_trajectory(model, rule, [(arm, rewards[arm]) for arm in [0, 1, *arms]], query)


def test_uniform_and_oracle_weights_keep_their_proportions():
    instance = LatentModel(THREE_STATES).instance(0)
    assert_trajectory(instance, Uniform(), [(arm, 0) for arm in [0, 1, 2, 0, 1]])
    # (t + 1)·w − N on arms 1 and 2: (0.8, 0.2), (0.6, 0.4), (0.4, 0.6), (1.2, −0.2), (1, 0)
    assert_trajectory(instance, OracleWeights(), [(arm, 0) for arm in [1, 1, 2, 1, 1]])


@pytest.mark.parametrize("rule", [EBTC, T3C, TTTS])
def test_top_two_rules_challenge_with_the_closest_challenger(rule):
    # σ is so small that a posterior draw is the empirical means. Costs are in units of 1/σ².
    model, initial_pulls = Bandit([0, 0, 0], Gaussian(0.01)), [(0, 1), (1, 0.8), (2, 0)]
    steps = [
        (1, -1),  # costs 0.2²/4 and 1/4
        (2, -1),  # 1.1²/3 and 1/4
        (1, 0),  # 1.1²/3 and 1.5²/3
    ]
    assert_trajectory(model, rule(NEVER), initial_pulls + steps)
    assert_trajectory(model, rule(ALWAYS), [*initial_pulls, (0, 0), (1, 1)])


@pytest.mark.parametrize(
    ("stop", "stopping_time"),
    [
        # Each pull of arm 0 gains ½ on state 1. State 2 shares that arm's mean, and the answer.
        (PosteriorStop(), math.ceil(2 * math.log(99 / 2))),  # odds 2·exp(t/2) ≥ 99
        (EliminationStop(), math.ceil(2 * math.log(100))),  # the mean of two equal ratios
        (GLRStop(), math.ceil(2 * math.log(2 * 100))),
    ],
)
def test_latent_stops_cross_their_thresholds(stop, stopping_time):
    learner = Learner(LatentModel([[1, 0], [0, 1], [1, -1]]), None, Greedy("map"), stop=stop, delta=0.01)
    while not learner.stopped:
        learner.tell(1)
    assert (learner.t, learner.answer) == (stopping_time, 0)


def test_the_free_stop_crosses_its_threshold():
    learner = Learner(Gaussian(), None, Uniform(), stop=GLRStop("heuristic"), delta=0.1, arms=2)
    while not learner.stopped:
        learner.tell(learner.ask())
    ratios = {t: 1 / (2 / math.ceil(t / 2) + 2 / (t // 2)) for t in range(2, 100)}
    assert learner.t == min(t for t, ratio in ratios.items() if ratio > math.log((1 + math.log(t)) / 0.1))
    assert (learner.answer, learner.proven) == (1, False)


def test_the_posterior_stop_may_come_before_any_pull():
    learner = Learner(
        LatentModel([[1, 0], [0, 1]], prior=[0.02, 0.98]),
        None,
        Greedy(),
        stop=PosteriorStop(),
        delta=[0.05, 0.01],
    )
    assert (learner.t, list(learner.stopped), list(learner.answer)) == (0, [True, False], [1, None])
