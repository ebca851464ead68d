"""The kernels run here as plain Python, so that no family costs a compilation."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from environment import LONG

from tstar.bounds import Bernoulli, BestArm, Exponential, Gaussian, Poisson, TopM
from tstar.bounds.queries.kernel import solve_answer
from tstar.proofs_checks.exact.families import create_exact_arms
from tstar.proofs_checks.exact.intervals import to_fractions
from tstar.proofs_checks.exact.queries import create_exact_query

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Compiled code divides by 0 silently.


def solve(query, family, means, workspace=None, tolerance=1e-13):
    means = np.array(means, float)
    workspace = workspace or query.create_workspace(len(means))
    members = np.argsort(-query.ranking.sign * means, kind="stable")[: query.ranking.m]
    answer = tuple(sorted(members.tolist())) if isinstance(query, TopM) else int(members[0])
    code = query.encode_answer(query.answers(len(means)).index(answer), len(means))
    return solve_answer(query.kernel, family.kernel, means, code, workspace, tolerance), answer, workspace


def assert_exactly_optimal(query, family, means):
    """Prove both ends in rationals, with every pair's cost."""
    time, answer, workspace = solve(query, family, means)
    arms = create_exact_arms(family, len(means))
    exact_means, weights = to_fractions(np.array(means, float)), to_fractions(workspace.weights)
    members = np.atleast_1d(answer).tolist()
    others = set(range(len(means))) - set(members)
    min_cost = min(
        arms[upper].bound_transportation_cost(
            arms[lower],
            (exact_means[upper], exact_means[lower]),
            (weights[upper], weights[lower]),
            exact_means[upper] + Fraction(query.epsilon) - exact_means[lower],
        )
        for upper, lower in (product(others, members) if query.minimize else product(members, others))
    )
    mixture = workspace.mixture
    points = [list(exact_means) for _ in range(mixture.point_count[0])]
    loads = [0] * len(means)
    for move in range(mixture.move_count[0]):
        arm, point = int(mixture.arms[move]), mixture.point_indices[move]
        points[point][arm] = Fraction(mixture.anchors[move]) + Fraction(mixture.shifts[move])
        divergence = arms[arm].enclose_divergence(exact_means[arm], points[point][arm]).high
        loads[arm] += Fraction(mixture.masses[point]) * divergence
    assert all(create_exact_query(query).is_alternative(answer, point) for point in points)
    assert len(points) < len(means)
    assert float(sum(weights) / min_cost) == pytest.approx(time, rel=1e-9)
    assert mixture.masses[: len(points)].sum() / float(max(loads)) == pytest.approx(time, rel=1e-9)


@pytest.mark.parametrize(
    "family", [Gaussian((0.01, 3, 1, 50, 0.2, 1)), Bernoulli(), Poisson(), Exponential()]
)
@pytest.mark.parametrize("epsilon", [0, 0.05, 0.6])
def test_random_solutions_are_optimal_in_exact_arithmetic(family, epsilon, seed):
    rng = np.random.default_rng(seed)
    for m, minimize in [(2, False), (3, True)] * (20 if LONG else 1):
        assert_exactly_optimal(TopM(m, epsilon, minimize), family, rng.uniform(0.01, 0.99, 6))


@pytest.mark.parametrize(
    ("query", "family", "means"),
    [
        (TopM(2), Bernoulli(), [1, 1, 0, 0]),
        (TopM(2), Bernoulli(), [0.99, 0, 1e-9]),
        (TopM(2, 0.1), Bernoulli(), [0.5, 0, 0, 0]),
        (TopM(2, 0.1), Bernoulli(), [1, 1, 1, 0.3]),
        (TopM(2, 0.9), Bernoulli(), [0.99, 0.9, 0.8, 0.5]),
        (TopM(3, 0.5), Bernoulli(), [0.5, 1e-9, 1e-9, 1e-9, 1]),
        (TopM(1, 0.1), Bernoulli(), [6e-11, 5e-12]),
        (TopM(3, 0.9), Poisson(), [3e-10, 4566, 2e-9, 100]),
        (TopM(1, minimize=True), Exponential(), [1e-9, 1e-8, 1]),
        (TopM(2), Gaussian(), [1e6, 1e-9, 0, -1e6]),
        (TopM(3, 0.1), Gaussian(), [0] * 6),
        (BestArm(minimize=True), Bernoulli(), [0.01, 0, 1, 1e-9]),
        (BestArm(0.1, minimize=True), Bernoulli(), [1, 1, 1]),
        (BestArm(0.5, minimize=True), Poisson(), [0, 0, 2]),
        (BestArm(0.1, minimize=True), Exponential(), [0.5, 0.3, 2]),
    ],
)
def test_ties_and_range_ends_are_optimal_in_exact_arithmetic(query, family, means):
    assert_exactly_optimal(query, family, means)


def test_a_warm_start_gives_the_cold_time_while_segments_split_and_merge():
    rng = np.random.default_rng(0)
    query = TopM(4, 3.0)  # The two closest arms then have so many pulls that their pair can be slack.
    workspace = query.create_workspace(8)
    point_counts = set()
    for _ in range(24):
        means = rng.normal([1, 1, 1, 0.5, 0, -0.5, -0.5, -0.5], 0.075)
        assert_exactly_optimal(query, Gaussian(), means)
        warm_time = solve(query, Gaussian(), means, workspace, tolerance=1e-5)[0]
        assert warm_time == pytest.approx(solve(query, Gaussian(), means)[0], rel=2e-5)
        point_counts.add(int(workspace.mixture.point_count[0]))
    assert len(point_counts) > 1
