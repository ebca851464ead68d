"""The search catches invalid stops with its default settings, and passes the proven ones."""

import math
import pickle

import numba
import numpy as np
import pytest
from environment import LONG
from outcomes import count_outcomes, list_seeds, record_run_counts
from scipy.stats import binom, norm

from tstar import algorithms, bounds
from tstar.algorithms import (
    RAGE,
    ConfidenceIntervalStop,
    EliminationStop,
    EValueStop,
    GLRStop,
    PosteriorStop,
    RAGEStop,
    Uniform,
    simulate,
)
from tstar.algorithms.stopping.thresholds import compute_gaussian_calibration
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Bounded,
    Exponential,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    LinearBandit,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
)
from tstar.proofs_checks import AdversarialRule, Inconclusive, InvalidStop, assert_valid_stop
from tstar.proofs_checks.evidence.example_models import WALD_MODEL
from tstar.proofs_checks.stop_search.instances import list_near_ties
from tstar.proofs_checks.stop_search.long_horizon import ThresholdPath, create_tied_bandit, simulate_crossings

SKEWED_MODEL = LatentModel([[0.5, 0], [0, 0.5]], prior=[0.9, 0.1])
SHAPED_MODELS = [
    SKEWED_MODEL.replace(family=Gaussian([[1, 2], [0.5, 1]])),
    LatentModel.from_distributions(
        [0, 1, 2], [[[0.2, 0.3, 0.5], [0.4, 0.4, 0.2]], [[0.5, 0.3, 0.2], [0.2, 0.4, 0.4]]]
    ),
]
LINEAR_BANDIT = LinearBandit([[1, 0], [0, 1], [0.9, 0.3]], [1, 0])
requires_long = pytest.mark.skipif(not LONG, reason="it compiles another loop, or takes many pulls")


def find_counterexample(*arguments, **options):
    with pytest.raises(InvalidStop) as exception_info:
        assert_valid_stop(*arguments, delta=0.05, **options)
    return exception_info.value


def test_the_bare_threshold_fails_with_a_small_counterexample_that_reproduces(seed):
    error = find_counterexample(Gaussian(), BestArm(), GLRStop("bare"), arm_count=2, seed=seed)
    trial = error.counterexample
    assert trial.max_steps <= 10_000
    assert all(len(repr(mean)) <= 7 for mean in trial.instance.means.tolist())
    namespace = vars(bounds) | vars(algorithms) | {"AdversarialRule": AdversarialRule}
    assert eval(str(error).splitlines()[-1], namespace) == trial.error_rate > 0.05
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_the_gaussian_threshold_without_its_time_term_fails(seed):
    constant = 2 * compute_gaussian_calibration(math.log(20) / 2)
    stop = GLRStop(numba.njit(lambda t, counts, log_inverse_delta: constant))
    error = find_counterexample(Gaussian(), BestArm(), stop, seed=seed)
    assert "grows too slowly" in str(error)


def test_the_bernoulli_threshold_without_its_time_term_fails(seed):
    stop = GLRStop(numba.njit(lambda t, counts, log_inverse_delta: log_inverse_delta + math.log(2)))
    assert find_counterexample(Bernoulli(), BestArm(), stop, seed=seed).counterexample.error_rate > 0.05


def test_the_posterior_stop_fails_in_the_unlikely_state(seed):
    assert (
        find_counterexample(SKEWED_MODEL, None, PosteriorStop(), seed=seed).counterexample.instance.state == 1
    )


def create_faulty_stop(fault):
    @numba.njit
    def stop(history, log_inverse_delta):
        counts, means = history.counts, history.means
        leader = int(means[1] > means[0])
        size = history.t / 4 if fault == "equal counts" else counts[0] * counts[1] / history.t
        threshold = log_inverse_delta + 2 * math.log(2 + history.t)
        if size * (means[0] - means[1]) ** 2 / 2 > threshold:
            return 1 - leader if fault == "wrong sign" else leader
        return leader if fault == "time limit" and history.t >= 100_000 else None

    return stop


@pytest.mark.parametrize(
    "fault", ["equal counts", "wrong sign", pytest.param("time limit", marks=requires_long)]
)
def test_a_fault_in_a_users_stop_is_found(fault, seed):
    trial = find_counterexample(Gaussian(), None, create_faulty_stop(fault), seed=seed).counterexample
    assert (trial.rule != AdversarialRule()) == (fault == "equal counts")
    assert (trial.max_steps >= 100_000) == (fault == "time limit")


@pytest.mark.parametrize(
    ("model", "query", "stop", "options"),
    [
        (Gaussian(), None, GLRStop(), {}),
        (SKEWED_MODEL, None, EliminationStop("prior"), {}),
        *(
            pytest.param(*case, marks=requires_long)
            for case in [
                (Gaussian(), None, EValueStop(), {}),
                (Gaussian([1, 0.1, 3]), TopM(2, 0.1), EValueStop(), {"arm_count": 3}),
                (Gaussian(), Thresholding(3), EValueStop(), {}),
                (Gaussian(), MinimumThreshold(0), EValueStop(), {}),
                (Gaussian(), None, GLRStop("subset"), {}),
                (Gaussian(), None, GLRStop("mixture"), {}),
                (Gaussian(), None, ConfidenceIntervalStop(), {}),
                (Bernoulli(), None, GLRStop(), {}),
                (Bernoulli(), None, EValueStop(), {}),
                (Poisson(), None, EValueStop(), {}),
                (Exponential(), None, EValueStop(), {}),
                (GaussianUnknownVariance([1, 0.3]), None, EValueStop(), {}),
                (
                    Bandit.from_distributions([2, 3], [[0.2, 0.8], [0.6, 0.4]], Bounded(1, 5)),
                    None,
                    EValueStop(),
                    {},
                ),
                *((model, None, EliminationStop(), {}) for model in SHAPED_MODELS),
                (LINEAR_BANDIT, None, EValueStop(), {}),
                (LINEAR_BANDIT, None, RAGEStop(), {"rules": [RAGE()]}),
                (SKEWED_MODEL, None, EliminationStop(), {}),
                (SKEWED_MODEL, None, GLRStop(), {}),
            ]
        ),
    ],
    ids=repr,
)
def test_a_proven_stop_passes(model, query, stop, options, seed):
    search = assert_valid_stop(model, query, stop, delta=0.05, seed=seed, **options)
    assert "This is not a proof" in str(search)
    assert any(trial.censored_count < trial.run_count for trial in search.confirmed)


def test_a_case_that_the_largest_run_count_does_not_decide_is_inconclusive(monkeypatch, seed):
    monkeypatch.setattr("tstar.proofs_checks.stop_search.search.plan_run_counts", lambda *_: [5, 10])
    with pytest.raises(Inconclusive, match="too few runs to rule out"):
        assert_valid_stop(Gaussian(), BestArm(), GLRStop(), delta=0.05, seed=seed)


def test_no_two_simulations_share_random_numbers(monkeypatch, seed):
    run_counts = record_run_counts(monkeypatch, "stop_search.search")
    search = assert_valid_stop(SKEWED_MODEL, delta=0.2, seed=seed)
    assert len(run_counts) > len(search.screened) + len(search.confirmed)


def test_false_alarms_are_rare_where_every_case_errs_with_probability_delta():
    seeds = list_seeds(100 if LONG else 4)
    options = {"delta": 1 / 17, "false_alarm": 0.05, "rules": [Uniform()] * 5}
    outcomes = count_outcomes(
        lambda seed: assert_valid_stop(WALD_MODEL, None, PosteriorStop(), seed=seed, **options), seeds
    )
    assert outcomes["fail"] <= binom.isf(1e-4, len(seeds), 0.05)
    assert not outcomes["inconclusive"]


def test_a_stop_that_never_stops_is_not_a_pass():
    with pytest.raises(Inconclusive, match="no run"):
        assert_valid_stop(Gaussian(), None, GLRStop(scale=1e6), delta=0.3, max_steps=50)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Gaussian, {}, "model must be a family"),
        (Gaussian(), {"arm_count": 17}, "arm_count"),
        (Bandit(np.arange(17)), {}, "at most 16"),
        (SKEWED_MODEL, {"arm_count": 3}, "has 2 arms"),
        (Gaussian(), {"delta": [0.1, 0.2]}, "one δ"),
        (Gaussian(), {"rules": []}, "at least one sampling rule"),
        (Gaussian(), {"max_steps": 0}, "max_steps"),
    ],
)
def test_invalid_arguments_are_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        assert_valid_stop(model, **{"delta": 0.05} | options)


@pytest.mark.parametrize(
    ("bandit", "query", "expected_means"),
    [
        (Bandit([0, 0]), BestArm(0.3), [0.3001, 0]),
        (Bandit([0, 0], Gaussian(1e-3)), BestArm(), [1e-7, 0]),
        (Bandit([0, 0]), AnyLowArm(7), [7.0001, 7.0001]),
        (Bandit([0, 0], Bernoulli()), Thresholding(0.25), [0.24999, 0.24999]),
        (Bandit([0, 0], Bernoulli()), BestArm(), [0.0200008, 0.02]),
    ],
)
def test_near_ties_lie_next_to_the_boundary_of_the_query(bandit, query, expected_means):
    candidates = list_near_ties(bandit, query, np.random.default_rng(0))
    assert expected_means in [candidate.instance.means.tolist() for candidate in candidates]


def test_crossings_at_one_time_have_the_normal_tail_probability(seed):
    path = ThresholdPath(times=np.array([2, 20, 2e30]), thresholds=np.array([np.inf, np.inf, 2]))
    crossing_times, is_wrong = simulate_crossings(path, 100_000, seed)
    assert ((crossing_times < np.inf) & is_wrong).mean() == pytest.approx(
        norm.sf(2), abs=0.0024
    )  # 5 standard errors


@pytest.mark.parametrize(
    "query", [BestArm(), pytest.param(TopM(2, minimize=True), marks=requires_long)], ids=repr
)
def test_crossings_at_every_round_match_the_simulator(query, seed):
    stop = GLRStop("bare")
    bandit = create_tied_bandit(
        build_strategy(Bandit([0, 0, 0], Gaussian([1, 2, 3])), query, Uniform(), stop), 300
    )
    error_rate = simulate(
        bandit, query, Uniform(), stop=stop, log_delta=-2, max_steps=300, runs=20_000, seed=seed
    ).error_rate
    path = ThresholdPath(times=np.arange(3, 301, 3), thresholds=np.full(100, 2))
    crossing_times, is_wrong = simulate_crossings(path, 20_000, seed)
    # The simulator also tests within rounds, which adds a few errors. Five standard errors are 0.018.
    assert -0.018 < error_rate - ((crossing_times < np.inf) & is_wrong).mean() < 0.04
