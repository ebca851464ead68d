"""The program over the answers' probabilities, against cvxpy, exact optima, simulations and the verifier."""

import itertools
from dataclasses import replace

import cvxpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import close, kl
from scipy import optimize, sparse

from tstar.algorithms import TemperedDivergence, TrackAndStop, simulate
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Gaussian,
    LatentModel,
    LinearBandit,
    TopM,
    characteristic_time,
    lower_bound,
    population_bound,
)
from tstar.proofs_checks.verifier import CertificateError, verify

FREE = Bandit([1, 0.95, 0.9, 0.5, 0.4], query=BestArm(0.15))
MODEL = LatentModel([[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1]], query=BestArm(0.1))
DELTAS = [0.4, 0.2, 0.05, 1e-4]


def solve_with_cvxpy(divergences, is_wrong, delta, unit):
    """Return the least Σ N with divergences @ N ≥ kl⁺(is_wrong @ p, δ). `unit` scales N for the solver."""
    pulls = cvxpy.Variable(divergences.shape[1], nonneg=True)
    probabilities = cvxpy.Variable(is_wrong.shape[1], nonneg=True)
    masses = cvxpy.Variable(len(divergences))  # Relaxing each to an upper limit turns kl into kl⁺.
    information = cvxpy.rel_entr(masses, delta) + cvxpy.rel_entr(1 - masses, 1 - delta)
    constraints = [
        masses >= is_wrong @ probabilities,
        cvxpy.sum(probabilities) == 1 - delta,
        (unit * divergences) @ pulls >= information,
    ]
    return unit * cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(pulls)), constraints).solve(cvxpy.CLARABEL)


def assert_solves_program(instance, divergences, is_wrong):
    bound = lower_bound(instance, delta=DELTAS)
    unit = bound.oracle.time
    for delta, value, certificate in zip(DELTAS, bound.value, bound.certificate, strict=True):
        expected = solve_with_cvxpy(divergences, is_wrong.astype(float), delta, unit)
        tolerance = 1e-5 * (expected + unit)
        assert value >= expected - tolerance
        assert certificate is None or value <= expected + tolerance
    verify(bound)


@pytest.mark.parametrize(
    ("instance", "expected"),
    [
        (Bandit(np.linspace(0, -0.05, 40), query=BestArm(0.2)), 4006),
        (Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli(), query=BestArm(0.05)), 664),
        (FREE, 262),
        (MODEL.instance(0), 5.30),
    ],
)
def test_reference_values_are_matched(instance, expected):
    assert lower_bound(instance, delta=0.05).value == close(expected, 2e-3)


def test_a_better_closed_form_is_kept_and_verified():
    bound = lower_bound(LatentModel([[0, 0.1], [-1, 0.1], [1, 0.1]]).instance(0), BestArm(0.5), 0.0416)
    assert bound.value == close(1.92, 3e-3) and bound.certificate is None
    assert verify(bound).lower_bound == close(bound.value)


@pytest.mark.parametrize("is_bernoulli", [False, True])
def test_free_means_attain_the_programs_optimum(is_bernoulli, seed):
    rng = np.random.default_rng(seed)
    for arm_count in range(2, 9):
        means = rng.uniform(0.1, 0.8, arm_count)
        epsilon = np.ptp(np.sort(means)[-2:]) + rng.uniform(0.01, 0.2)
        family = Bernoulli() if is_bernoulli else Gaussian(rng.uniform(0.5, 2, arm_count))
        bandit = Bandit(means, family, query=BestArm(epsilon))
        times = characteristic_time(bandit).times
        targets = np.array([np.delete(means, arm).max() + epsilon for arm in range(arm_count)])
        arms = np.flatnonzero(targets < family.mean_range[1])
        moves = np.diag(family.divergence(means, targets.clip(max=family.mean_range[1])))[arms]
        divergences = np.vstack([moves, np.outer(1 / np.array([*times.values()]), np.ones(arm_count))])
        is_wrong = np.vstack([arms[:, np.newaxis] != [*times], np.eye(len(times))])
        assert_solves_program(bandit, divergences, is_wrong)


@pytest.mark.parametrize(("state_count", "arm_count"), [(3, 2), (4, 3), (6, 4), (9, 5), (30, 6), (25, 40)])
def test_latent_models_attain_the_programs_optimum(state_count, arm_count, seed):
    means = np.random.default_rng(seed).uniform(0, 1, (state_count, arm_count))
    means[0] *= 0.4
    is_correct = means >= means.max(axis=1, keepdims=True) - 0.3
    instance = LatentModel(means, query=BestArm(0.3)).instance(0)
    assert_solves_program(instance, (means - means[0]) ** 2 / 2, ~is_correct[:, is_correct[0]])


def compute_least_pulls(means, is_wrong, delta, horizon):
    """Return the least E[τ] in state 0 of any δ-correct strategy with at most `horizon` Bernoulli pulls.

    A node counts each arm's failures and successes. A variable sums, over the histories that reach a node,
    the probability that the strategy takes their arms and then one action, so the problem is an LP.
    """
    nodes = [node for node in itertools.product(range(horizon + 1), repeat=4) if sum(node) <= horizon]
    indices = {node: index for index, node in enumerate(nodes)}
    outcomes = np.stack([1 - means, means], axis=-1).reshape(len(means), 1, 4)
    likelihoods = (outcomes ** np.array(nodes)).prod(axis=-1)
    flows = sparse.kron(sparse.eye(len(nodes)), np.ones((1, 4))).tolil()  # two pulls, and then two answers
    limits = np.full((len(nodes), 4), np.inf)
    for node, index in indices.items():
        for outcome in range(4):
            if (child := tuple(np.add(node, np.eye(4, dtype=int)[outcome]))) in indices:
                flows[indices[child], 4 * index + outcome // 2] = -1
            else:
                limits[index, :2] = 0
    errors = likelihoods[:, :, np.newaxis] * np.pad(is_wrong, ((0, 0), (2, 0)))[:, np.newaxis]
    result = optimize.linprog(
        np.outer(likelihoods[0], [1, 1, 0, 0]).ravel(),
        A_ub=errors.reshape(len(means), -1),
        b_ub=np.full(len(means), delta),
        A_eq=flows,
        b_eq=np.arange(len(nodes)) == 0,
        bounds=np.column_stack([np.zeros(limits.size), limits.ravel()]),
    )
    assert result.success
    return result.fun


@pytest.mark.parametrize("delta", [0.3, 0.2, 0.1])
def test_no_strategy_on_a_small_model_beats_the_bound(delta):
    means = np.array([[0.5, 0.6], [0.15, 0.7], [0.9, 0.2]])
    bound = lower_bound(LatentModel(means, Bernoulli()).instance(0), BestArm(0.2), delta)
    optimum = compute_least_pulls(means, np.array([[0, 0], [1, 0], [0, 1]]), delta, horizon=8)
    assert bound.certificate and 0 < bound.value <= optimum


def test_correct_algorithms_stay_above_the_bound_on_random_models(seed):
    rng = np.random.default_rng(seed)
    latent = LatentModel(rng.uniform(0, 1, (20, 5, 3)), query=BestArm(0.4)).instance(0)
    free = Bandit(rng.uniform(0, 1, (20, 4)), query=BestArm(0.6))
    for batch, rule in [(latent, TemperedDivergence()), (free, TrackAndStop())]:
        bound = lower_bound(batch, delta=0.1)
        study = simulate(batch, None, rule, delta=0.1, runs=30, seed=seed)
        assert study.proven and any(bound.certificate)
        assert (study.mean + 5 * study.standard_error >= bound.value).all()


def test_any_low_arm_has_the_bound_of_one_answer():
    bound = lower_bound(Bandit([-0.3, -0.2, 0.5, -0.1, 0]), AnyLowArm(0), DELTAS)
    assert bound.value == close([2 / 0.3**2 * kl(delta, 1 - delta) for delta in DELTAS])
    verify(bound)


def test_a_state_near_the_truth_limits_an_answers_probability_to_delta():
    # Arm 0 is wrong in a state that takes 5e9 pulls to tell apart, so it is answered with probability δ.
    instance = LatentModel([[0.1, 0.2], [0.1 - 2e-5, 0.2], [1.1, 0.2]], query=BestArm(0.1)).instance(0)
    bound = lower_bound(instance, delta=0.05)
    assert bound.value == close(2 * kl(0.9, 0.05), 1e-4)
    verify(bound)


@pytest.mark.parametrize("instance", [FREE, MODEL.instance(0)], ids=["free", "latent"])
def test_the_bound_is_verified_and_increasing_over_the_whole_range_of_delta(instance):
    log_deltas = -np.geomspace(0.6932, 1e6, 25)
    bound = lower_bound(instance, log_delta=log_deltas)
    assert (np.diff(bound.value) >= 0).all() and bound.value[-1] > 0.99e6 * bound.oracle.time
    # The closed forms may be proven with room to spare. Near δ = ½ the rounding margin is absolute.
    is_dual = bound.certificate.astype(bool)
    proven = verify(bound).lower_bound
    assert is_dual.any()
    assert_allclose(proven[is_dual], bound.value[is_dual], rtol=1e-10, atol=1e-11 * bound.oracle.time)


def test_a_batch_equals_its_single_calls(seed):
    rng = np.random.default_rng(seed)
    for batch in (Bandit(rng.random((2, 4, 5))), LatentModel(rng.random((2, 4, 5, 3))).instance(1)):
        bound = lower_bound(batch, BestArm(0.4), DELTAS)
        for index in np.ndindex(2, 4):
            assert_array_equal(
                bound.value[index], [lower_bound(batch[index], BestArm(0.4), d).value for d in DELTAS]
            )
        assert any(bound.certificate.flat)
        verify(bound)


def test_the_population_bound_averages_the_programs():
    values = [lower_bound(MODEL.instance(state), delta=0.05).value for state in range(3)]
    assert population_bound(MODEL, delta=0.05).value == close(np.mean(values))


def test_thousands_of_tied_arms_have_their_closed_form():
    # By symmetry every answer has probability 0.95/K.
    expected = 5000 * 2 / 0.2**2 * kl(0.95 * (1 - 1 / 5000), 0.05)
    assert lower_bound(Bandit(np.zeros(5000)), BestArm(0.2), 0.05).value == close(expected)


def test_minimizing_mirrors_maximizing():
    bound = lower_bound(Bandit(-FREE.means), BestArm(0.15, minimize=True), DELTAS)
    assert bound.value == close(lower_bound(FREE, delta=DELTAS).value)
    verify(bound)


@pytest.mark.parametrize(
    "instance",
    [
        FREE.replace(query=TopM(2, 0.07)),
        LinearBandit([[1, 0], [0, 1], [1, 1]], [1, 0.1], query=BestArm(0.15)),
    ],
    ids=["top-m", "linear"],
)
def test_other_problems_use_each_answers_time(instance):
    times = np.array([*characteristic_time(instance).times.values()])
    assert len(times) > 1 and lower_bound(instance, delta=0.05).certificate
    assert_solves_program(instance, 1 / times[:, np.newaxis], np.eye(len(times)))


@pytest.mark.parametrize("instance", [FREE, MODEL.instance(0)], ids=["free", "latent"])
def test_a_wrong_value_or_certificate_is_rejected(instance):
    bound = lower_bound(instance, delta=0.05)
    certificate = bound.certificate
    points = certificate.points
    closer_points = replace(points, anchors=instance.means[points.arms], shifts=points.shifts * (1 - 1e-9))
    for changed in (
        replace(certificate, slopes=certificate.slopes * 1.01),
        replace(certificate, slopes=-certificate.slopes),
        replace(certificate, points=closer_points),
        replace(certificate, answer_tangents={4: (1.0, 1.0)}),
    ):
        with pytest.raises(CertificateError):
            verify(bound, changed)
    with pytest.raises(CertificateError, match="proves only"):
        verify(replace(bound, value=bound.value * (1 + 1e-9)))


@pytest.mark.parametrize(("query", "log_delta"), [(BestArm(), -3), (BestArm(0.15), -1e5)])
def test_an_inflated_closed_form_is_rejected(query, log_delta):
    bound = lower_bound(FREE, query, log_delta=log_delta)
    assert bound.certificate is None
    with pytest.raises(CertificateError, match="proves only"):
        verify(replace(bound, value=verify(bound).lower_bound * (1 + 1e-12)))


def test_a_bound_without_an_oracle_is_refused():
    with pytest.raises(ValueError, match="has no oracle"):
        verify(population_bound(MODEL, delta=0.05))
