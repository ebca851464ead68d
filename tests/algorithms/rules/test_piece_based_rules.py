"""DKM, Frank-Wolfe, IDS and optimistic Track-and-Stop: their steps, their stopping times and their limits."""

import numpy as np
import pytest
from environment import LONG
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import logsumexp, softmax

from tstar.algorithms import DKM, IDS, FrankWolfe, GLRStop, Learner, OptimisticTrackAndStop, Uniform, simulate
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    CustomQuery,
    Exponential,
    Gaussian,
    LatentModel,
    LinearBandit,
    Poisson,
    Thresholding,
    TopM,
    characteristic_time,
)
from tstar.proofs_checks import assert_approaches_bound, assert_strategy_conforms, strategies

RULES = [DKM(), FrankWolfe(), IDS(), OptimisticTrackAndStop()]
parametrize_rules = pytest.mark.parametrize("rule", RULES, ids=repr)
long_only = pytest.mark.skipif(not LONG, reason="each family and query compiles the loop again")
TWO_ARMS = Bandit([1, 0], Gaussian([1, 2]))
SIGMAS = np.array([1, 1.3, 0.8, 1.7])  # They differ, so that no gradient has tied entries.


def assert_trajectory(model, rule, steps):
    """Each step is the expected arm and the reward that it gives."""
    learner = Learner(model, None, rule, log_delta=-1e6)
    for t, (arm, reward) in enumerate(steps):
        assert learner.ask() == arm, f"pull {t}"
        learner.tell(reward)


def test_dkm_tracks_a_learner_that_gains_the_optimistic_gradient():
    steps = [
        (0, 1),
        (1, 0),
        (0, 1),  # w = (0.5, 0.5), λ = 0.8, gains (0.949, 1.244), gap 0.148; Σw − N = (0.5, 0.5)
        (1, 0),  # w = (0.2, 0.8), λ = 0.5, gains (1.198, 1.500), gap 0.173; (−0.3, 1.3)
        (1, 0),  # w = (0.084, 0.916), λ = 0.268, gains (1.823, 0.860), gap 0.489; (−0.216, 1.216)
        (1, 0),  # w = (0.627, 0.373), λ = 0.871, gains (0.977, 1.082), gap 0.490; (0.411, 0.589)
        (0, 1),  # w = (0.591, 0.409), λ = 0.853, gains (1.104, 0.942), gap 0.495; (1.002, −0.002)
        (0, 1),  # w = (0.644, 0.356); (0.646, 0.354)
    ]
    assert_trajectory(TWO_ARMS, DKM(), steps)


def test_frank_wolfe_moves_toward_the_largest_entry_of_the_gradient():
    steps = [
        (0, 1),
        (1, 0),
        (0, 1),  # ⌊t/K⌋ = 1 is a square, so x stays at (0.5, 0.5).
        (1, 0),
        (1, 0),  # gradient (0.020, 0.080), x = (0.375, 0.625), N = (2, 2)
        (1, 0),  # gradient (0.043, 0.062), x = (0.3, 0.7), N = (2, 3)
        (0, 1),  # gradient (0.068, 0.050), x = (0.417, 0.583), N = (2, 4)
        (1, 0),  # gradient (0.034, 0.069), x = (0.357, 0.643), N = (3, 4)
    ]
    assert_trajectory(TWO_ARMS, FrankWolfe(), steps)


def test_ids_pulls_the_closest_challenger_unless_an_arm_is_forced():
    # The leader's share is below 1e-11, and the pieces cost (0.5·N₁, 0.18·N₂).
    steps = [
        (0, 1),
        (1, 0),
        (2, 0.4),
        (2, 0.4),  # (0.5, 0.18)
        (2, 0.4),  # (0.5, 0.36)
        (1, 0),  # (0.5, 0.54)
        (2, 0.4),  # (1, 0.54)
        (0, 1),  # N₀ = 1 < √7 − 3/2
        (2, 0.4),  # (1, 0.72)
    ]
    assert_trajectory(Bandit([1, 0, 0.4], Gaussian([1e-6, 1, 1])), IDS(), steps)


def test_ids_pulls_each_arm_with_its_share_of_the_cost(seed):
    study = simulate(TWO_ARMS, None, IDS(), log_delta=-1e6, max_steps=3, runs=4000, pulls=True, seed=seed)
    # The shares are proportional to σ²/N. Five standard errors are 0.032.
    assert study.pulls[:, 0].mean() - 1 == pytest.approx(1 / 5, abs=0.032)


def test_optimistic_track_and_stop_tracks_the_plausible_state_with_the_least_time():
    # The states have T* = 2.5, 2 and 0.5, with w* = (0, 0.8, 0.2), (0, 1, 0) and (0, 0, 1).
    steps = [
        (2, 0),  # ℓ = (0, 0, 0): state 2
        (1, 0),  # ℓ = (0, 0, −2), radius 0: state 1
        (1, 0),  # ℓ₁ = −0.5, radius 0.69: state 1
        (1, 0),  # ℓ₁ = −1, radius 1.10: state 1
        (1, 0.5),  # ℓ₁ = −1.5, radius 1.39: state 0, and Σw − N = (0, 0.8, 0.2)
        (1, 0),  # ℓ₁ = −1.5, radius 1.61: state 1; (0, 0.8, 0.2)
        (1, 0),  # ℓ₁ = −2, radius 1.79: state 0; (0, 0.6, 0.4)
        (2, 1),  # ℓ₂ = −2, radius 1.95: state 0; (0, 0.4, 0.6)
        (2, 0),  # ℓ₂ = −2, radius 2.08: state 2; (0, 0.4, 0.6)
    ]
    model = LatentModel([[0.5, 0, 0], [0.5, 1, 0], [0.5, 0, 2]])
    assert_trajectory(model, OptimisticTrackAndStop(), steps)


def compute_closest_points(means, weights):
    """Return the closest point at which each challenger ties with the leader, a row each."""
    leader = means.argmax()
    points = np.tile(means, (len(means), 1))
    for challenger, point in enumerate(points):
        pair = [leader, challenger]
        point[pair] = np.average(means[pair], weights=(weights / SIGMAS**2)[pair])
    return np.delete(points, leader, axis=0)


def generate_dkm_scores(means, counts):
    gains, gaps, targets = np.zeros((4, 4)), np.full(4, 0.01), counts.copy()
    while True:
        leader = means.argmax()
        rate = np.log(4) / gaps[leader]
        weights = softmax(np.maximum(rate * (gains[leader] - gains[leader].max()), -20))
        scores = abs(compute_closest_points(means, weights) - means) / SIGMAS
        gain = (scores[(scores**2 @ weights).argmin()] + np.sqrt(2 * np.log(counts.sum()) / counts)) ** 2 / 2
        gaps[leader] += logsumexp(rate * gain, b=softmax(rate * gains[leader])) / rate - weights @ gain
        gains[leader] += gain
        targets += weights
        yield targets - counts


def generate_frank_wolfe_scores(means, counts):
    weights = np.full(4, 0.25)
    while True:
        t = counts.sum()
        direction = np.full(4, 0.25)
        if np.sqrt(t // 4) % 1:
            gradients = ((compute_closest_points(means, weights) - means) / SIGMAS) ** 2 / 2
            costs = gradients @ weights
            payoffs = (gradients - costs[:, np.newaxis])[costs < costs.min() + t**-0.9 / 4]
            payoffs = payoffs / abs(payoffs).max() + 2
            direction = linprog(np.ones(4), -payoffs, -np.ones(len(payoffs))).x
        weights = ((t - 1) * weights + direction / direction.sum()) / t
        yield t * weights / counts


def generate_optimistic_scores(means, counts):
    targets = counts.copy()
    while True:
        widths = SIGMAS * np.sqrt(2 * np.log(counts.sum()) / counts)
        vertices = means + widths * (2 * np.eye(4) - 1)
        oracles = [
            characteristic_time(Bandit(vertex, Gaussian(SIGMAS)))
            for arm, vertex in enumerate(vertices)
            if vertex.argmax() == arm
        ]
        targets += min(oracles, key=lambda oracle: oracle.time).weights
        yield targets - counts


@pytest.mark.parametrize(
    ("rule", "generate_scores"),
    [
        (DKM(), generate_dkm_scores),
        (FrankWolfe(), generate_frank_wolfe_scores),
        (OptimisticTrackAndStop(), generate_optimistic_scores),
    ],
    ids=["dkm", "frank-wolfe", "optimistic"],
)
def test_a_run_equals_the_pseudocode_in_numpy(rule, generate_scores, seed):
    bandit = Bandit([0.5, 0.3, 0.3, 0], Gaussian(SIGMAS))
    study = simulate(bandit, None, rule, log_delta=-1e6, max_steps=150, runs=1, trace=True, seed=seed)
    trace = study.traces[0]
    means, counts = np.array(trace.rewards[:4]), np.ones(4)
    score_sequence = generate_scores(means, counts)
    for arm, reward in zip(trace.arms[4:], trace.rewards[4:], strict=True):
        scores = next(score_sequence)
        assert scores[arm] >= scores.max() - 1e-9, f"pull {counts.sum()}"  # Rounding may break a tie.
        counts[arm] += 1
        means[arm] += (reward - means[arm]) / counts[arm]


BEST_OF_FOUR = Bandit([1, 0.85, 0.8, 0.7]), BestArm()
TOP_TWO_OF_FIVE = Bandit([1, 0.8, 0.6, 0.4, 0.2]), TopM(2)
LINEAR_FEATURES = np.vstack([np.eye(6), [np.cos(0.1), np.sin(0.1), 0, 0, 0, 0]])
SEVEN_LINEAR_ARMS = LinearBandit(LINEAR_FEATURES, 2 * np.eye(6)[0]), BestArm()


@pytest.mark.parametrize(
    ("problem", "rule", "expected", "standard_error"),
    [
        # tidnabbil, as extended by Wang, Tzeng and Proutiere (2021)
        (BEST_OF_FOUR, DKM(), 3658, 85),
        (BEST_OF_FOUR, FrankWolfe(), 3004, 50),
        (BEST_OF_FOUR, Uniform(), 4715, 104),
        # a separate implementation of the pseudocode
        (BEST_OF_FOUR, OptimisticTrackAndStop(), 3499, 42),
        # Tirinzoni and Degenne's bandit-elimination
        pytest.param(TOP_TWO_OF_FIVE, FrankWolfe(), 1490, 45, marks=long_only),
        pytest.param(TOP_TWO_OF_FIVE, Uniform(), 3275, 114, marks=long_only),
        pytest.param(SEVEN_LINEAR_ARMS, DKM(), 3863, 245, marks=long_only),
        pytest.param(SEVEN_LINEAR_ARMS, FrankWolfe(), 1497, 63, marks=long_only),
    ],
)
def test_mean_stopping_times_match_other_implementations(problem, rule, expected, standard_error, seed):
    times = simulate(
        *problem, rule, stop=GLRStop("heuristic"), delta=0.01, runs=600, seed=seed
    ).stopping_times
    sampling_error = 3 * np.hypot(standard_error, times.std() / np.sqrt(len(times)))
    assert times.mean() == pytest.approx(expected, abs=0.05 * expected + sampling_error)


@parametrize_rules
@pytest.mark.parametrize(
    ("bandit", "query"),
    [
        (Bandit([2, 1, 0, 1]), BestArm()),
        pytest.param(Bandit([1, 0.3, 0], Bernoulli()), BestArm(), marks=long_only),
        pytest.param(Bandit([2, 1.9, 0], Gaussian([3, 1, 1])), BestArm(1), marks=long_only),
    ],
)
def test_no_state_is_kept_between_runs_with_free_means(rule, bandit, query, seed):
    assert_strategy_conforms(bandit, query, rule, seed=seed)


@parametrize_rules
@settings(max_examples=20 if LONG else 2)
@given(data=st.data())
def test_rules_approach_the_bound_with_free_means(rule, data, seed):
    bandit = data.draw(strategies.bandits(Gaussian(), max_arms=3))
    query = data.draw(strategies.queries(bandit) if LONG else st.sampled_from([BestArm(), BestArm(0.25)]))
    assume(len(characteristic_time(bandit, query).oracle_answers) == 1)
    # A smaller σ keeps the runs short.
    assert_approaches_bound(Bandit(bandit.means, Gaussian(0.25)), query, rule, seed=seed)


@long_only
@parametrize_rules
@pytest.mark.parametrize(
    ("bandit", "query"),
    [
        (Bandit([0.9, 0.1, 0.3, 0], Bernoulli()), BestArm()),
        (Bandit([1, 8, 2], Poisson()), Thresholding(4)),
        (Bandit([1, 8, 16], Exponential()), AnyLowArm(6)),
    ],
    ids=["bernoulli", "poisson", "exponential"],
)
def test_rules_approach_the_bound_in_other_families(rule, bandit, query, seed):
    assert_approaches_bound(bandit, query, rule, seed=seed)


@pytest.mark.parametrize("rule", [DKM(), FrankWolfe(), OptimisticTrackAndStop()], ids=repr)
@settings(max_examples=20 if LONG else 3)
@given(instance=strategies.latent_instances(None if LONG else Gaussian()), data=st.data())
def test_rules_approach_the_bound_on_latent_models(rule, instance, data, seed):
    query = data.draw(strategies.queries(instance)) if LONG else BestArm()
    oracle = characteristic_time(instance, query)
    assume(oracle.time > 0 and len(oracle.oracle_answers) == 1)
    assert_approaches_bound(instance, query, rule, seed=seed)


@long_only
@parametrize_rules
def test_an_arm_with_an_infinite_divergence_is_pulled(rule, seed):
    # Only arm 1 separates states 0 and 1, by a reward of 1 that takes 1000 pulls on average.
    model = LatentModel([[0.9, 0.001, 0.3], [0.9, 0, 0.95], [0.1, 0.5, 0.3]], Bernoulli())
    study = simulate(model.instance(0), None, rule, log_delta=-1e4, runs=20, max_steps=10**5, seed=seed)
    assert not study.censored.any()


@pytest.mark.parametrize(
    ("rule", "arm_count", "query", "message"),
    [
        (OptimisticTrackAndStop(), 30, TopM(15), "tries every answer"),
        (OptimisticTrackAndStop(), 200, Thresholding(-1), "tries every answer"),
        (
            OptimisticTrackAndStop(),
            2,
            CustomQuery(range(2), lambda means: [means.argmax()], lambda means, weights, answer: 0 * means),
            "monotone in every mean",
        ),
        (FrankWolfe(), 2001, BestArm(), "at most 2,000 arms"),
    ],
)
def test_a_problem_that_the_rule_cannot_serve_is_refused(rule, arm_count, query, message):
    with pytest.raises(ValueError, match=message):
        Learner(Bandit(np.arange(arm_count)), query, rule, delta=0.1)


def test_optimistic_track_and_stop_refuses_a_linear_model():
    with pytest.raises(ValueError, match="needs free means or a LatentModel"):
        Learner(*SEVEN_LINEAR_ARMS, OptimisticTrackAndStop(), delta=0.1)
