"""Convex queries whose cvxpy atoms have no gradient."""

import cvxpy
import numpy as np
import pytest
from references import close

from tstar.bounds import Bandit, ConvexQuery, characteristic_time


def build_query(function):
    """Ask whether the means lie in the unit cube, which is where function(means) ≤ 1."""
    return ConvexQuery(
        ["outside", "inside"],
        lambda means: ["outside" if abs(means).max() > 1 else "inside"],
        lambda means, _: [[function(means) <= 1]],
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda means: cvxpy.norm(means, "inf"),
        lambda means: cvxpy.pnorm(means, np.inf),
        lambda means: cvxpy.square(cvxpy.norm_inf(means)),
        lambda means: cvxpy.norm(cvxpy.reshape(means, (2, 2), order="F"), "inf", axis=1),
    ],
    ids=["norm", "pnorm", "nested", "axis"],
)
def test_an_infinity_norm_has_the_time_of_the_farthest_arm(function):
    oracle = characteristic_time(Bandit([0.5, -3, 2, 0]), build_query(function))
    assert oracle.time == close(2 / (3 - 1) ** 2, 1e-6)
    assert oracle.converged


class AtomWithoutGradient(cvxpy.norm1):
    def _grad(self, values):
        raise NotImplementedError


def test_a_missing_gradient_is_reported_with_the_atom():
    with pytest.raises(ValueError, match=r"no gradient.*AtomWithoutGradient.*CustomQuery"):
        characteristic_time(Bandit([2, 0]), build_query(AtomWithoutGradient))
