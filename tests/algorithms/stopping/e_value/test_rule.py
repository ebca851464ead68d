"""`EValueStop` in whole runs, and its statistics for all arms against direct calculations."""

import math

import numba
import numpy as np
import pytest
from environment import LONG
from mixtures import Arm, integrate_arm, list_atoms
from scipy.stats import binomtest, multivariate_normal

from tstar.algorithms import LLPT, EValueStop, GLRStop, TrackAndStop, Uniform, simulate
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    LinearBandit,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
    characteristic_time,
    load,
)

FAMILIES = [Gaussian(), Bernoulli(), Poisson(), Exponential()]
SIMULATED_FAMILIES = FAMILIES if LONG else FAMILIES[:1]
BANDIT = Bandit([1, 0.6, 0.5, 0.2])


class UsersBestArm(BestArm):
    """A subclass may have other pieces, so it gets no union bound."""


def create_setting(model, query, log_inverse_deltas=(3.0,)):
    strategy = build_strategy(model, query, Uniform(), None)
    return strategy.create_setting(np.array(log_inverse_deltas), model, None)


def create_history(setting, means, counts):
    """Return a history with these sample means, by running its kernel as Python."""
    history = setting.create_history()
    for arm in [*range(len(means)), *np.repeat(range(len(means)), np.array(counts) - 1)]:
        history.observe(arm, means[arm])
    return history


def compute_statistic(model, query, means, counts):
    setting = create_setting(model, query)
    return EValueStop().kernel(setting).compute_statistic(create_history(setting, means, counts))


@pytest.mark.parametrize(
    ("model", "query", "description"),
    [
        (BANDIT, BestArm(0.1, minimize=True), "e-values of pairs of arms, level 3/δ"),
        (BANDIT, TopM(2), "e-values of pairs of arms, level 4/δ"),
        (BANDIT, Thresholding(0), "e-values of single arms, level 4/δ"),
        (BANDIT, AnyLowArm(0), "e-values of single arms, level 4/δ"),
        (BANDIT, MinimumThreshold(0), "e-values of single arms, level 1/δ"),
        (BANDIT, AnyHalfSpace([1, 1, -1, 0]), "e-value of all arms, level 1/δ"),
        (BANDIT, UsersBestArm(), "e-value of all arms, level 1/δ"),
        (LinearBandit(np.eye(2), [1, 0]), BestArm(), "e-value of the linear model, level 1/δ"),
        (Bandit([2, 1], Poisson()), UsersBestArm(), "GLR, threshold 3 Σ ln(1 + ln N) + K C_exp(ln(1/δ)/K)"),
    ],
)
def test_the_default_is_proven_and_names_its_test(model, query, description):
    strategy = build_strategy(model, query, Uniform(), None)
    setting = create_setting(model, query)
    assert strategy.stop.describe(setting) == description
    assert strategy.is_proven(setting)


def test_a_latent_model_is_refused():
    with pytest.raises(ValueError, match="EValueStop needs free means"):
        simulate(load("adcb"), None, LLPT(), stop=EValueStop(), delta=0.1)


@pytest.mark.parametrize(
    "query", [BestArm(0.3), BestArm(minimize=True), TopM(2, 0.3), Thresholding(0.4), AnyLowArm(-5)], ids=repr
)
def test_the_index_of_a_piece_determines_its_arms_and_all_pieces_are_listed(query, seed):
    # A comparison that has passed is stored under the index of its piece.
    rng = np.random.default_rng(seed)
    setting = create_setting(BANDIT, query)
    pieces = setting.create_pieces()
    answer = query.encode_answer(query.list_correct(BANDIT.means)[0], 4)
    listings = set()
    for _ in range(10):
        history = create_history(setting, BANDIT.means + rng.uniform(0, 0.05, 4), rng.integers(1, 30, 4))
        listing = []
        for piece in range(pieces.prepare(history, answer, history.counts)):
            pieces.load_point(history, answer, history.counts, piece)
            listing.append(tuple(pieces.points.arms[: pieces.points.move_count[0]]))
        listings.add(tuple(listing))
    assert len(listings) == 1
    assert len(set(listings.pop())) == query.get_comparisons(4).union_count


def test_memory_is_linear_in_the_number_of_arms():
    statistic = EValueStop().kernel(create_setting(Bandit(np.arange(4000.0)), TopM(2000))).statistic
    assert sum(field.size for field in statistic if isinstance(field, np.ndarray)) < 70 * 4000


def test_minimizing_mirrors_maximizing():
    means, counts = np.array([1, 0.3, 0.1]), [200, 90, 40]
    maximizing = compute_statistic(Bandit(means), BestArm(0.1), means, counts)
    minimizing = compute_statistic(Bandit(-means), BestArm(0.1, minimize=True), -means, counts)
    assert maximizing > 5
    assert minimizing == pytest.approx(maximizing, abs=0.03)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_statistic_of_lo_is_just_below_the_mixture_over_sets_of_arms(family):
    means, counts = [0.2, 0.25, 0.7], [110, 120, 5]
    e_values = [math.exp(integrate_arm(Arm(family.name, means[arm], counts[arm]), 0.55)) for arm in (0, 1)]
    odds = 0.25 / 3
    expected = math.log((odds * sum(e_values) + odds**2 * math.prod(e_values)) / ((1 + odds) ** 3 - 1))
    statistic = compute_statistic(Bandit(means, family), MinimumThreshold(0.55), means, counts)
    assert expected - 0.2 < statistic <= expected


def integrate_normal_prior(features, sigmas, means, counts, direction):
    """Return each atom's ln E against ⟨direction, θ⟩ = 0, from the marginal density of the sample means."""
    noise = np.diag(sigmas**2 / counts)
    unit_design = features.T @ (features / sigmas[:, np.newaxis] ** 2)
    basis = features @ np.linalg.svd([direction])[2][1:].T  # of the means on the boundary
    _, offsets, log_masses = list_atoms(0)
    results = []
    for deviation, log_mass in zip(0.2 * np.exp(offsets[15:32]), log_masses[15:32], strict=True):
        marginal = noise + deviation**2 * features @ np.linalg.solve(unit_design, features.T)
        form = np.linalg.inv(noise) - np.linalg.inv(marginal)
        residual = means - basis @ np.linalg.solve(basis.T @ form @ basis, basis.T @ form @ means)
        densities = [multivariate_normal(cov=cov).logpdf(residual) for cov in (marginal, noise)]
        results.append(log_mass + densities[0] - densities[1])
    return np.array(results)


@pytest.mark.parametrize("is_linear", [False, True], ids=["free", "linear"])
def test_the_gaussian_statistic_is_one_term_of_the_mixture(is_linear):
    sigmas, means, counts = np.array([[1, 2, 0.5], [1.2, 0.1, 0.3], [90, 200, 30]])
    if is_linear:
        features = np.array([[1, 0.1], [0.2, 1], [0.3, -0.2]])
        model, query = LinearBandit(features, [1, 0], Gaussian(sigmas)), BestArm()
        directions = features[0] - features[1:]
    else:
        features = np.eye(3)
        directions = np.array([[1, -1, 0.5]])
        model, query = Bandit(means, Gaussian(sigmas)), AnyHalfSpace(directions)
    terms = np.min([integrate_normal_prior(features, sigmas, means, counts, y) for y in directions], axis=0)
    statistic = compute_statistic(model, query, means, counts.astype(int))
    assert abs(terms - statistic).min() < 1e-8
    assert statistic > terms.max() - 0.5 > 3


def test_a_stop_depends_neither_on_the_other_deltas_nor_on_earlier_runs(seed):
    deltas = [0.3, 0.05, 0.04, 1e-3, 1e-40]
    options = {"runs": 60, "seed": seed}
    for query in BestArm(), BestArm(0.45):
        together = simulate(BANDIT, query, TrackAndStop(), delta=deltas, **options)
        for column, delta in enumerate(deltas):
            # The blocks of runs have another size, so each run follows a different one.
            alone = simulate(BANDIT, query, TrackAndStop(), delta=delta, **options | {"runs": 16})
            np.testing.assert_array_equal(alone.stopping_times, together.stopping_times[:16, column])
            np.testing.assert_array_equal(alone.answers, together.answers[:16, column])


def test_a_comparison_that_has_passed_need_not_pass_again():
    setting = create_setting(Bandit([1, 1]), Thresholding(0))
    kernel, answer = EValueStop().kernel(setting), np.zeros(2, np.int64)
    first, second = (create_history(setting, means, [8, 8]) for means in ([2, 0.1], [0.1, 2]))
    assert not kernel.should_stop(first, 0, answer)
    assert kernel.should_stop(second, 0, answer)
    kernel.start(second)
    assert not kernel.should_stop(second, 0, answer)


def test_it_needs_under_half_the_pulls_of_the_published_threshold(seed):
    e_value, published = (
        simulate(BANDIT, None, TrackAndStop(), stop=stop, delta=0.05, runs=500, seed=seed).mean
        for stop in (EValueStop(), GLRStop("gaussian"))
    )
    assert e_value < published / 2


@pytest.mark.parametrize("family", SIMULATED_FAMILIES, ids=repr)
@pytest.mark.parametrize(("log_inverse_delta", "runs", "max_ratio"), [(1e4, 8, 1.04), (1e6, 1, 1.01)])
def test_the_ratio_to_the_characteristic_time_tends_to_one(family, log_inverse_delta, runs, max_ratio, seed):
    means = {"gaussian": [3, 0, -1], "bernoulli": [0.95, 0.05, 0]}.get(family.name, [9, 0.5, 0.2])
    bandit = Bandit(means, family)
    study = simulate(bandit, None, TrackAndStop(), log_delta=-log_inverse_delta, runs=runs, seed=seed)
    assert 2 - max_ratio < study.mean / (characteristic_time(bandit).time * log_inverse_delta) < max_ratio


@numba.njit
def keep_misleading_arm(history, rng):
    """Stop pulling the arm whose sample mean most supports the wrong claim that arm 1 is the best."""
    first_support = (0.5 - history.means[0]) * math.sqrt(history.counts[0])
    second_support = (history.means[1] - 0.5) * math.sqrt(history.counts[1])
    return int(second_support < first_support)


@numba.njit
def pull_one_arm_rarely(history, rng):
    return int(history.counts[1] ** 2 < history.t)


@numba.njit
def pull_least_pulled_arm(history, rng):
    return int(history.counts[1] < history.counts[0])


@pytest.mark.parametrize("family", SIMULATED_FAMILIES, ids=repr)
@pytest.mark.parametrize("epsilon", [0.0, 0.1])
@pytest.mark.parametrize("rule", [keep_misleading_arm, pull_one_arm_rarely, pull_least_pulled_arm])
def test_the_error_is_below_delta_at_a_near_tie(family, epsilon, rule, seed):
    bandit = Bandit([0.5 + epsilon / 2 + 1e-9, 0.5 - epsilon / 2], family)
    runs, delta = 500, 0.2
    options = {"delta": delta, "runs": runs, "seed": seed, "max_steps": 50_000 if LONG else 3000}
    study = simulate(bandit, BestArm(epsilon), rule, **options)
    assert binomtest(int(study.wrong.sum()), runs, delta, alternative="less").pvalue < 1e-4
