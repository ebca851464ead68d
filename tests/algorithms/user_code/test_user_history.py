"""The statistics that a user's history computes, against closed forms and the built-in rules."""

import copy
import gc
import weakref

import numba
import numpy as np
import pytest
from environment import LONG
from numpy.testing import assert_allclose, assert_array_equal

from tstar.algorithms import Learner, TrackAndStop, simulate
from tstar.algorithms.user_code import statistics
from tstar.bounds import Bandit, LatentModel, LinearBandit

BANDIT = Bandit([0.0, 1.0, -1.0])
LATENT = LatentModel([[0.0, 1.0, -1.0], [1.0, 0.0, -1.0], [0.0, 1.0, 2.0], [0.0, 3.0, -1.0]])
LINEAR = LinearBandit([[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]], [0.0, 1.0])


def read_statistics(history):
    weights = np.array([0.2, 0.3, 0.5])
    return (
        history.find_empirical_answer(),
        history.compute_piece_costs(),
        history.compute_piece_costs(weights),
        history.find_closest_alternative(),
        history.find_closest_alternative(weights, piece=1),
        history.compute_confidence_bounds(2.0),
        history.last_arm,
        history.last_reward,
    )


compiled_read_statistics = numba.njit(read_statistics)
parametrize_readers = pytest.mark.parametrize(
    "read", [read_statistics, compiled_read_statistics], ids=["python", "compiled"]
)


def evaluate_after_pulls(model, read):
    """Return `read(history)` after the counts (2, 2, 1), with the sample means (0, 1, −1)."""
    results = []

    def rule(history, rng):
        if history.t == 5:
            results.append(read(history))
        return history.t % 3

    learner = Learner(model, None, rule, log_delta=-1e6)
    for reward in (0.5, 0.5, -1.0, -0.5, 1.5):
        learner.tell(reward)
    return results[0]


@parametrize_readers
def test_statistics_of_free_means_match_the_gaussian_formulas(read):
    answer, ratios, costs, closest, second, bounds, *last_pull = evaluate_after_pulls(BANDIT, read)
    assert (answer, last_pull) == (1, [1, 1.5])
    assert_allclose(ratios, [1 / (2 * (1 / 2 + 1 / 2)), 4 / (2 * (1 / 2 + 1))])
    assert_allclose(costs, [1 / (2 * (1 / 0.3 + 1 / 0.2)), 4 / (2 * (1 / 0.3 + 1 / 0.5))])
    assert (closest.piece, closest.cost) == (0, ratios[0])
    assert_allclose(closest.means, [0.5, 0.5, -1])
    assert_allclose(closest.divergences, [0.125, 0.125, 0])
    assert (second.piece, second.cost) == (1, costs[1])
    assert_allclose(second.means, [0, -0.25, -0.25])
    assert_allclose(bounds, BANDIT.means + np.outer([-1, 1], np.sqrt(2 * 2.0 / np.array([2, 2, 1]))))


@parametrize_readers
def test_statistics_of_a_latent_model_match_its_likelihoods(read):
    answer, ratios, costs, closest, second, bounds, *_ = evaluate_after_pulls(LATENT, read)
    assert answer == 1
    assert_allclose(ratios, [np.inf, 2, 4.5, np.inf])
    assert_allclose(costs, [np.inf, 0.25, 2.25, np.inf])
    assert (closest.piece, second.piece) == (1, 1)
    assert_allclose(closest.means, [1, 0, -1])
    assert_allclose(closest.divergences, [0.5, 0.5, 0])
    assert_allclose(bounds, [[0, 0, -1], [1, 1, -1]])


@pytest.mark.skipif(not LONG, reason="compiles the linear pieces four times")
def test_statistics_of_a_linear_model_match_least_squares():
    answer, ratios, _, closest, _, bounds, *_ = evaluate_after_pulls(LINEAR, read_statistics)
    features = LINEAR.features
    covariance = features @ np.linalg.inv(features.T * [2, 2, 1] @ features) @ features.T
    variances = np.array([covariance[1, 1] + covariance[arm, arm] - 2 * covariance[1, arm] for arm in (0, 2)])
    assert answer == 1
    assert_allclose(ratios, np.array([1, 4]) / (2 * variances))
    assert_allclose(closest.means[0], closest.means[1])
    assert_allclose(bounds, LINEAR.means + np.outer([-1, 1], np.sqrt(2 * 2.0 * covariance.diagonal())))


def track_oracle_weights(history, rng):
    if history.counts.min() < np.sqrt(history.t) - len(history.counts) / 2:
        return history.counts.argmin()
    return (history.t * history.compute_oracle_weights() - history.counts).argmax()


@pytest.mark.parametrize("subject", [BANDIT, LATENT.instance(0)], ids=["free", "latent"])
def test_tracking_the_oracle_weights_is_track_and_stop(subject, seed):
    expected, *studies = (
        simulate(subject, None, rule, delta=1e-4, runs=40, seed=seed, pulls=True)
        for rule in (TrackAndStop("D"), track_oracle_weights, numba.njit(track_oracle_weights))
    )
    for study in studies:
        assert_array_equal(study.pulls, expected.pulls)


def test_writing_to_the_results_changes_neither_later_results_nor_the_stop(seed):
    def vandalize(history, rng):
        alternative = history.find_closest_alternative()
        arrays = history.compute_oracle_weights(), history.compute_piece_costs(), *alternative[2:]
        for array in (*arrays, *history.compute_confidence_bounds(1.0)):
            array[:] = np.nan
        return track_oracle_weights(history, rng)

    study, expected = (
        simulate(BANDIT, None, rule, delta=0.1, runs=8, seed=seed, pulls=True)
        for rule in (vandalize, TrackAndStop("D"))
    )
    assert_array_equal(study.pulls, expected.pulls)


def test_a_statistic_that_is_not_read_is_not_set_up(monkeypatch):
    for name in ("_solve_oracle", "_compute_costs", "_find_alternative", "_compute_bounds"):
        monkeypatch.setattr(statistics, name, None)
    assert evaluate_after_pulls(BANDIT, lambda history: history.find_empirical_answer()) == 1
    with pytest.raises(AttributeError):
        evaluate_after_pulls(BANDIT, lambda history: history.compute_oracle_weights())


def test_each_run_starts_without_a_last_pull():
    observed = []

    def rule(history, rng):
        if history.t == 0:
            observed.append((history.last_arm, history.last_reward))
        return history.t % 3

    simulate(LATENT.instance(0), None, rule, delta=0.1, runs=40)
    assert_array_equal(observed, [(-1, np.nan)] * 40)


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda history: history.compute_piece_costs([1, 1]), "one entry for each arm"),
        (lambda history: history.compute_piece_costs([1, -1, 1]), "non-negative"),
        (lambda history: history.find_closest_alternative([1, np.nan, 1]), "finite"),
        (lambda history: history.find_closest_alternative(piece=2), "piece must be an index"),
        (lambda history: history.find_closest_alternative(piece=-1), "piece must be an index"),
        (lambda history: history.compute_confidence_bounds(np.nan), "radius must be finite"),
    ],
)
def test_a_bad_argument_is_named(read, message):
    with pytest.raises(ValueError, match=message):
        evaluate_after_pulls(BANDIT, read)


def test_there_is_no_estimate_before_the_initial_pulls():
    class EagerRule:
        def start(self, history):
            history.compute_oracle_weights()

        def choose(self, history, rng):
            return 0

    with pytest.raises(ValueError, match="no estimate before the initial pulls"):
        Learner(BANDIT, None, EagerRule(), delta=0.1)


def test_a_history_outlives_its_learner_and_is_then_freed():
    history = evaluate_after_pulls(BANDIT, lambda history: history)
    gc.collect()
    assert history.compute_oracle_weights().sum() == pytest.approx(1)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(history)
    references = [weakref.ref(history), weakref.ref(history._buffers.vectors)]
    del history
    for _ in range(3):  # Each collection can release an array that hides a further cycle.
        gc.collect()
    assert [reference() for reference in references] == [None, None]
