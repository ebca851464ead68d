"""Plain calculations that share no code with the library, and the models that the bounds' tests draw."""

from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.optimize import linprog

from tstar.bounds import Bernoulli, Exponential, Gaussian, Poisson

FAMILIES = [Gaussian(), Bernoulli(), Poisson(), Exponential()]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
families = st.sampled_from(FAMILIES)
# A grid keeps models apart, so that tolerances mean something, and still draws exact ties.
grid = st.integers(1, 63).map(lambda step: step / 64)


def mean_lists(least=2, most=5, unique=False):
    return st.lists(grid, min_size=least, max_size=most, unique=unique).map(np.array)


@st.composite
def mean_tables(draw):
    arms = draw(st.integers(2, 4))
    return np.array(draw(st.lists(mean_lists(arms, arms), min_size=2, max_size=5)))


def close(expected, rel=1e-9):
    """pytest's `approx` without its absolute tolerance, which would pass any two tiny numbers."""
    return pytest.approx(expected, rel=rel, abs=0)


def exact_divergence(family, mean, other, arm=0):
    """d(mean, other) at mpmath's working precision."""
    x, y = mpmath.mpf(mean), mpmath.mpf(other)

    def term(p, q):
        return 0 if p == 0 else mpmath.inf if q == 0 else p * mpmath.log(p / q)

    if family.name == "gaussian":
        return (
            (x - y) ** 2 / 2 / mpmath.mpf(family.sigma[arm] if np.ndim(family.sigma) else family.sigma) ** 2
        )
    if family.name == "exponential":
        return x / y - 1 - mpmath.log(x / y)
    return term(x, y) + (term(1 - x, 1 - y) if family.name == "bernoulli" else y - x)


def divergence(family, mean, other, arm=0):
    with mpmath.workdps(80):
        return float(exact_divergence(family, mean, other, arm))


def kl(p, q):
    return divergence(Bernoulli(), p, q)


def divergence_table(family, means, state=0):
    return np.array(
        [
            [divergence(family, *pair, arm) for arm, pair in enumerate(zip(means[state], row, strict=True))]
            for row in means
        ]
    )


def least_pulls(divergences, demands, costs=None, sides=()):
    """min costs @ γ with divergences @ γ ≥ demands and sides @ γ ≥ 0, by scipy. For well-scaled problems."""
    arms = np.shape(divergences)[1]
    rows = np.vstack([divergences, np.reshape(sides, (-1, arms))])
    found = linprog(np.ones(arms) if costs is None else costs, -rows, -np.append(demands, [0] * len(sides)))
    return found.fun if found.success else np.inf


def latent_times(family, means, epsilon=0.0, **limits):
    """Tᵢ for each ε-good arm of state 0."""
    means = np.asarray(means, float)
    table, good = divergence_table(family, means), means >= means.max(axis=1, keepdims=True) - epsilon
    return {
        arm: least_pulls(table[~good[:, arm]], np.ones((~good[:, arm]).sum()), **limits)
        for arm in np.flatnonzero(good[0]).tolist()
    }


def exact_covering(divergences):
    """min Σ γ with divergences @ γ ≥ 1, by trying every vertex in rationals."""
    from sympy import Matrix, Rational, ones

    table = Matrix([[Rational(Fraction(entry)) for entry in row] for row in divergences])
    values = []
    for size in range(1, min(table.shape) + 1):
        for rows in combinations(range(table.rows), size):
            for arms in combinations(range(table.cols), size):
                if (square := table[list(rows), list(arms)]).det() != 0:
                    pulls = square.LUsolve(ones(size, 1))
                    if min(pulls) >= 0 and min(table[:, list(arms)] * pulls) >= 1:
                        values.append(sum(pulls))
    return float(min(values))
