"""The history, the pieces and the oracle of a linear model, and the rules that are written over them."""

import numpy as np
import pytest
from environment import LONG
from hypothesis import given, settings
from hypothesis import strategies as st
from linear_models import (
    SEVEN_ARMS,
    compute_covariance,
    create_history,
    create_setting,
    draw_transductive_bandit,
    estimate_theta,
)

from tstar.algorithms import (
    DKM,
    EBTC,
    IDS,
    RAGE,
    EValueStop,
    FrankWolfe,
    GLRStop,
    Learner,
    LinGapE,
    OracleWeights,
    RAGEStop,
    StickyTrackAndStop,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.algorithms.components.linear import get_oracle_tolerance
from tstar.algorithms.stopping.e_value.prior import get_lattice
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import (
    Bandit,
    BestArm,
    LinearBandit,
    Thresholding,
    TopM,
    allocation_time,
    characteristic_time,
)
from tstar.proofs_checks import assert_approaches_bound, strategies

long_only = pytest.mark.skipif(not LONG, reason="compiles a loop for each rule and query")


@pytest.mark.parametrize("pull_count", [0, 1023, 1030])
def test_the_history_holds_the_least_squares_estimate(pull_count, seed):
    rng = np.random.default_rng(seed)
    bandit = draw_transductive_bandit(rng)
    history = create_history(create_setting(bandit), pull_count, rng)
    assert history.item_means == pytest.approx(bandit.items @ estimate_theta(bandit, history), abs=1e-8)


@pytest.mark.parametrize("uses_counts", [True, False])
@pytest.mark.parametrize("query", [BestArm(0.3, minimize=True), TopM(2), Thresholding(0.2)], ids=repr)
def test_the_closest_piece_is_the_nearest_half_space(query, uses_counts, seed):
    rng = np.random.default_rng(seed)
    bandit = draw_transductive_bandit(rng)
    setting = create_setting(bandit, query)
    history, pieces = create_history(setting, 30, rng), setting.create_pieces()
    weights = history.counts if uses_counts else rng.dirichlet(np.ones(5))
    theta = estimate_theta(bandit, history)
    ranked = bandit.items[np.argsort(bandit.items @ theta)]
    normals, offset = {
        BestArm: (ranked[1:] - ranked[0], 0.3),
        TopM: ((ranked[2:, np.newaxis] - ranked[:2]).reshape(4, 4), 0),
        Thresholding: (ranked, -0.2),
    }[type(query)]
    directions = normals @ compute_covariance(bandit, weights)
    steps = (normals @ theta + offset) / (directions * normals).sum(axis=1)
    shifts = -steps[:, np.newaxis] * directions @ bandit.features.T
    gradients = bandit.precisions * shifts**2 / 2
    nearest = (gradients @ weights).argmin()

    answer, gradient, point = history.tracked, np.empty(5), np.empty(5)
    pieces.find_empirical_answer(history, answer)
    piece, cost = pieces.find_closest_piece(history, answer, weights)
    pieces.fill_gradient(history, answer, weights, piece, gradient)
    pieces.fill_closest_point(history, answer, weights, piece, point)
    assert cost == pytest.approx(gradients[nearest] @ weights)
    assert gradient == pytest.approx(gradients[nearest])
    assert point == pytest.approx(bandit.features @ theta + shifts[nearest])


def test_confidence_bounds_span_the_ellipsoid(seed):
    rng = np.random.default_rng(seed)
    bandit = draw_transductive_bandit(rng)
    setting = create_setting(bandit)
    history = create_history(setting, 30, rng)
    lower, upper = np.empty((2, 5))
    setting.create_pieces().fill_confidence_bounds(history, 4.5, lower, upper)
    widths = (
        3 * np.diag(bandit.features @ compute_covariance(bandit, history.counts) @ bandit.features.T) ** 0.5
    )
    means = bandit.features @ estimate_theta(bandit, history)
    assert [*lower, *upper] == pytest.approx([*(means - widths), *(means + widths)])


def test_warm_started_weights_stay_within_their_tolerance(seed):
    rng = np.random.default_rng(seed)
    bandit = draw_transductive_bandit(rng)
    setting = create_setting(bandit, BestArm(0.5))
    history, oracle = create_history(setting, 0, rng), setting.create_weight_oracle()
    for arm in rng.integers(5, size=15):
        history.observe(arm, rng.normal(bandit.means[arm]))
        oracle.load_optimal_weights(history, history.tracked)
        estimate = bandit.replace(theta=estimate_theta(bandit, history), query=BestArm(0.5))
        ratio = characteristic_time(estimate).time / allocation_time(estimate, weights=oracle.weights)
        assert ratio >= 1 - get_oracle_tolerance(history.t)


def test_the_e_value_is_that_of_its_best_atom_when_the_counts_are_uneven():
    setting = create_setting(SEVEN_ARMS)
    history = setting.create_history()
    for arm in [*range(7), *np.repeat(range(6), [70, 1500, 25, 25, 25, 25])]:
        history.observe(arm, SEVEN_ARMS.means[arm])
    features = SEVEN_ARMS.features
    differences = features[0] - features[1:]
    covariance = compute_covariance(SEVEN_ARMS, history.counts)
    lattice = get_lattice(0)
    log_e_values = []
    for index in range(-8, 9):
        prior_precision = features.T @ features / lattice.compute_tilt(index) ** 2
        variances = np.diag(
            differences @ (covariance + covariance @ prior_precision @ covariance) @ differences.T
        )
        log_determinant = np.linalg.slogdet(np.eye(6) + np.linalg.inv(covariance @ prior_precision))[1]
        exponent = ((differences @ SEVEN_ARMS.theta) ** 2 / variances).min()
        log_e_values.append((exponent - log_determinant) / 2 + np.log(lattice.compute_mass(index)))
    statistic = EValueStop().kernel(setting).compute_statistic(history)
    assert statistic == pytest.approx(max(log_e_values))


def test_thresholds_for_pairs_of_arms_are_not_proven():
    setting = create_setting(SEVEN_ARMS)
    assert GLRStop().is_proven(setting)
    assert GLRStop().describe(setting) == GLRStop("mixture").describe(setting)
    assert not GLRStop("gaussian").is_proven(setting)


def test_believing_other_features_is_not_proven():
    believed = SEVEN_ARMS.replace(features=np.vstack([np.eye(6), np.ones(6)]))
    strategy = build_strategy(SEVEN_ARMS, None, Uniform(), None, believed)
    assert not strategy.is_proven(strategy.create_setting(np.ones(1), SEVEN_ARMS, None))


def test_a_rule_for_free_means_ignores_the_features():
    assert isinstance(build_strategy(SEVEN_ARMS, None, EBTC(), None).model, Bandit)


@pytest.mark.parametrize(
    ("model", "rule", "stop", "message"),
    [
        (LinearBandit(np.eye(2), [1, 0], items=[[1, 1], [0, 2]]), EBTC(), None, "treats the means as free"),
        (Bandit([1, 0]), LinGapE(), None, "LinGapE needs a LinearBandit"),
        (SEVEN_ARMS.replace(query=TopM(2)), RAGE(), None, "RAGE serves only BestArm"),
        (SEVEN_ARMS, Uniform(), RAGEStop(), "follows the phases of the rule RAGE"),
    ],
)
def test_a_strategy_that_cannot_serve_the_model_is_refused(model, rule, stop, message):
    with pytest.raises(ValueError, match=message):
        Learner(model, None, rule, stop=stop, delta=0.1)


@long_only
@pytest.mark.parametrize(
    ("rule", "expected", "expected_error"),
    [(LinGapE(), 1446, 45), (FrankWolfe(), 1497, 63), (Uniform(), 9049, 436)],
    ids=repr,
)
def test_stopping_times_match_the_code_of_tirinzoni_and_degenne(rule, expected, expected_error, seed):
    study = simulate(SEVEN_ARMS, None, rule, stop=GLRStop("heuristic"), delta=0.01, runs=500, seed=seed)
    assert abs(study.mean - expected) < 0.05 * expected + 3 * np.hypot(study.standard_error, expected_error)


@long_only
@pytest.mark.parametrize(
    "rule", [TrackAndStop(), StickyTrackAndStop(), OracleWeights(), DKM(), FrankWolfe(), IDS()], ids=repr
)
@settings(max_examples=10)
@given(transductive=st.booleans(), data=st.data())
def test_optimal_rules_approach_the_bound(rule, transductive, data):
    bandit = data.draw(strategies.linear_bandits(transductive=transductive))
    query = data.draw(
        strategies.queries(bandit).filter(lambda query: characteristic_time(bandit, query).time)
    )
    assert_approaches_bound(bandit, query, rule)
