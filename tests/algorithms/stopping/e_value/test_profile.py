import numpy as np
import pytest
from scipy import integrate, stats
from shaped_models import create_history

from tstar.algorithms.stopping.e_value.profile import (
    BoundedComparison,
    StudentArm,
    StudentComparison,
    bound_student_pair,
    compute_student_statistic,
)
from tstar.bounds import BestArm, Bounded, GaussianUnknownVariance
from tstar.bounds.solvers.arm_pairs import move_to_closest_pair


def bound_pair(comparison, history):
    points = BestArm().create_workspace(2).mixture
    points.add_point(1.0)
    move_to_closest_pair(history.family, history.means, history.counts, 0, 1, 0.0, points)
    return comparison.bound_piece(history, points, 0.0)


@pytest.mark.parametrize("count", [2, 3, 10, 100])
def test_student_statistic_has_mean_one_at_the_true_mean(count):
    def compute_integrand(t):
        statistic = compute_student_statistic(StudentArm(count, 1.0), t / np.sqrt(count - 1))
        return np.exp(statistic + stats.t.logpdf(t, count - 1))

    assert 2 * integrate.quad(compute_integrand, 0, np.inf)[0] == pytest.approx(1, rel=1e-5)


def test_pair_search_is_just_below_the_global_minimum_from_any_guess(seed):
    rng = np.random.default_rng(seed)
    half_grid = np.geomspace(1e-9, 0.5, 20_000)
    shifts = np.concatenate([[0], half_grid, 1 - half_grid, [1]])
    for _ in range(60):
        counts = rng.integers(2, 60, (2, 1)).astype(float)
        sigmas = 10 ** rng.uniform(-3, 0.5, (2, 1))
        squares = 1 + (np.array([shifts, 1 - shifts]) / sigmas) ** 2
        terms = counts * np.log((counts + 1) * squares / (counts + squares)) - np.log1p(counts)
        minimum = terms.sum(axis=0).min() / 2
        arms = map(StudentArm, counts[:, 0], sigmas[:, 0], strict=True)
        assert minimum - 2e-4 <= bound_student_pair(*arms, 1.0, rng.random(), -np.inf) <= minimum


@pytest.mark.parametrize("delta, cost", [(0.01, 14.47), (1e-10, 34.17)])
def test_student_pair_stops_at_the_reference_cost(delta, cost):
    noise = np.resize([1.0, -1.0], 2500)
    for change, should_stop in [(-0.01, False), (0.01, True)]:
        gap = 2 * np.sqrt(np.expm1((cost + change) / 2500))
        history = create_history(GaussianUnknownVariance(), [noise + gap, noise])
        assert (bound_pair(StudentComparison(is_pair=True), history) > -np.log(delta)) == should_stop


@pytest.mark.parametrize("shape", [(0.05, 0.05), (0.2, 3), (5, 5)], ids=str)
def test_bounded_statistic_is_below_the_wealth_of_the_universal_portfolios(shape, seed):
    rng = np.random.default_rng(seed)
    stakes = np.sin((np.arange(400) + 0.5) * np.pi / 800)[:, np.newaxis] ** 2  # quantiles of Beta(½, ½)
    for count in (1, 5, 40, 200):
        upper = 1 - rng.beta(*shape, count) / 2
        lower = rng.beta(*shape, count) / 2
        history = create_history(Bounded(0, 1), [upper, lower])
        log_wealths = [
            sum(
                np.logaddexp.reduce(np.log1p(stakes * (returns - 1)).sum(axis=1)) - np.log(len(stakes))
                for returns in (upper / mean, (1 - lower) / (1 - mean))
            )
            for mean in np.linspace(lower.mean(), upper.mean(), 60)
        ]
        statistic = bound_pair(BoundedComparison(is_pair=True), history)
        assert min(log_wealths) - np.log(4 * (count + 1)) <= statistic <= min(log_wealths)
