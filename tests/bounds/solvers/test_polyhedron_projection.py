"""The compiled projection onto random polyhedra, against cvxpy's conic solver."""

import cvxpy
import numpy as np
import pytest

from tstar.bounds import Bernoulli, Gaussian, Poisson
from tstar.bounds.queries.convex_sets import Projector
from tstar.bounds.solvers.polyhedron_projection import Polyhedron

DIVERGENCES = {
    "gaussian": lambda means, point: cvxpy.square(means - point) / 2,
    "bernoulli": lambda means, point: cvxpy.kl_div(means, point) + cvxpy.kl_div(1 - means, 1 - point),
    "poisson": cvxpy.kl_div,
}


@pytest.mark.parametrize("family", [Gaussian(), Bernoulli(), Poisson()], ids=str)
def test_the_lower_bound_and_the_point_match_a_conic_solver(family):
    rng = np.random.default_rng(0)
    for _ in range(30):
        arm_count, row_count = rng.integers(2, 7), rng.integers(1, 12)
        means = rng.choice([0, 1, *rng.uniform(size=8)], arm_count)
        weights = 10 ** rng.uniform(-2, 0, arm_count)
        normals = rng.normal(size=(row_count, arm_count))
        limits = normals @ rng.uniform(0.1, 0.9, arm_count) + rng.uniform(0, 0.1, row_count)
        point = cvxpy.Variable(arm_count)
        objective = cvxpy.Minimize(weights @ DIVERGENCES[family.name](means, point))
        problem = cvxpy.Problem(objective, [normals @ point <= limits])
        problem.solve(cvxpy.CLARABEL)
        expected = problem.solution.opt_val  # `value` is infinite if a mean is rounded below 0.

        region = Polyhedron(normals, limits, np.zeros(row_count, bool))
        projection = Projector(family, means, weights).project(region)
        cost = weights @ family.compute_shifted_divergence(means, projection.shift)
        assert projection.lower_bound == pytest.approx(expected, rel=1e-6, abs=1e-7)
        assert cost * (1 - 1e-9) <= projection.lower_bound <= cost * (1 + projection.relative_error)
        assert (normals @ (means + projection.shift) <= limits + 1e-9).all()
