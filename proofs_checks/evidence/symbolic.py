"""Each family's divergence and variance as sympy derives them from its density, and tests of expressions."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import sympy
from sympy import erfc, exp, factorial, log, oo, pi, sqrt

from ..formulas.result import Expression

SOLVER_TOLERANCE = 1e-9  # the relative width at which the oracles count an interval as closed
ROUNDING_TOLERANCE = 1e-14  # some tens of roundings, for a closed form
_EVALUATION_DIGITS = 30

_REWARD = sympy.Symbol("r", real=True)
_COUNT = sympy.Symbol("n", integer=True, nonnegative=True)

# Gaussian means may be negative too, but the density depends on r − x alone, so a shift covers them.
MEAN, OTHER, SIGMA = sympy.symbols("x y sigma", positive=True)


class Density(NamedTuple):
    """A density or mass function of `reward`, with the integral or sum over its support."""

    reward: Expression
    formula: Expression
    integrate: Callable[..., Expression]
    limits: tuple[Expression, Expression]

    def compute_expectation(self, polynomial: Expression) -> Expression:
        """Return the expectation of a polynomial in the reward, at the mean x."""
        terms = sympy.Poly(sympy.expand(polynomial), self.reward).terms()
        return sum(factor * _compute_moment(self, power) for (power,), factor in terms)


DENSITIES = {
    "gaussian": Density(
        _REWARD,
        exp(-((_REWARD - MEAN) ** 2) / (2 * SIGMA**2)) / (SIGMA * sqrt(2 * pi)),
        sympy.integrate,
        (-oo, oo),
    ),
    "bernoulli": Density(_COUNT, MEAN**_COUNT * (1 - MEAN) ** (1 - _COUNT), sympy.summation, (0, 1)),
    "poisson": Density(_COUNT, MEAN**_COUNT * exp(-MEAN) / factorial(_COUNT), sympy.summation, (0, oo)),
    "exponential": Density(_REWARD, exp(-_REWARD / MEAN) / MEAN, sympy.integrate, (0, oo)),
}


@cache
def _compute_moment(density: Density, power: int) -> Expression:
    reward = density.reward
    summand = density.reward**power * density.formula
    if density.limits[0] == -oo:
        summand = sympy.expand(summand.subs(reward, reward + MEAN))  # The centered integral is much faster.
    return sympy.simplify(density.integrate(summand, (reward, *density.limits)))


@cache
def derive_divergence(family: str) -> Expression:
    """Return d(x, y) = E ln(pₓ/p_y), as an expression in `MEAN` and `OTHER`."""
    density = DENSITIES[family]
    log_density: Expression = sympy.expand_log(log(density.formula), force=True)
    return density.compute_expectation(log_density - log_density.subs(MEAN, OTHER))


def derive_variance(family: str) -> Expression:
    """Return the variance, as an expression in `MEAN`."""
    return DENSITIES[family].compute_expectation((DENSITIES[family].reward - MEAN) ** 2)


def compute_kl(p: Expression, q: Expression) -> Expression:
    """Return the Bernoulli divergence."""
    return derive_divergence("bernoulli").subs({MEAN: p, OTHER: q}, simultaneous=True)


def compute_normal_tail(z_score: Expression) -> Expression:
    """Return Φ(−z_score)."""
    return erfc(z_score / sqrt(2)) / 2


def is_zero(expression: Expression) -> bool:
    """Return whether the expression is 0 wherever each of its logarithms is real."""
    expanded = sympy.expand_log(sympy.sympify(expression), force=True, factor=True)
    return sympy.cancel(sympy.expand(expanded)) == 0 or sympy.simplify(expanded) == 0


def is_positive(expression: Expression, *probabilities: Expression) -> bool:
    """Return whether sympy shows it positive, for `probabilities` in (0, 1) and other symbols as declared."""
    odds = {symbol: 1 / (1 + sympy.Dummy(positive=True)) for symbol in probabilities}
    return bool(sympy.factor(expression.subs(odds)).is_positive)


def is_close(
    number: Expression, expression: Expression, relative_tolerance: float = SOLVER_TOLERANCE
) -> bool:
    """Return whether a double from the library matches an exact value."""
    value = sympy.N(expression, _EVALUATION_DIGITS)
    return bool(abs(float(number) - value) <= relative_tolerance * abs(value))
