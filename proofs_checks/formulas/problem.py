"""A problem in symbols, with the conditions that its derivation has used so far."""

from collections.abc import Iterable

import numpy as np
import sympy
from sympy import log

from ...bounds import Bernoulli, Exponential, Family, Gaussian, Poisson, Query
from ...bounds.array_types import Floats
from ...bounds.families.state_gaussian import StateGaussian
from .result import Expression, NoClosedFormError, TimeFormula
from .symbol_values import Equation, read_expressions, solve_equations

# Logarithms are evaluated to this many digits, and a result counts as 0 if they all cancel.
DIGITS = 60
_MAX_FACTORED_OPERATIONS = 120  # Factoring a longer expression is slow, and seldom shortens it.
_MEAN_RANGES = {Bernoulli: (0, 1), Poisson: (0, sympy.oo), Exponential: (0, sympy.oo)}


def shorten(expression: Expression) -> Expression:
    """Return the factored form of a small rational function, if that is shorter."""
    if sympy.count_ops(expression) > _MAX_FACTORED_OPERATIONS or not expression.is_rational_function():
        return expression
    return min(sympy.factor(expression), expression, key=sympy.count_ops)


class SymbolicProblem:
    """`means` and `sigmas` are arrays of expressions, with a row for each state of a latent model."""

    def __init__(
        self,
        family: Family,
        query: Query,
        numeric_means: Floats,
        *,
        means: object,
        sigma: object,
        epsilon: object,
        threshold: object,
    ) -> None:
        self.family = family
        self.query = query
        self.is_gaussian = type(family) in (Gaussian, StateGaussian)
        if not self.is_gaussian and type(family) not in _MEAN_RANGES:
            raise NoClosedFormError(
                "formulas need Gaussian rewards with a known sigma, or Bernoulli, Poisson or exponential "
                f"rewards, but the family is {type(family).__name__}"
            )
        equations: list[Equation] = []
        self.means = read_expressions("means", means, numeric_means, equations)
        self.sigmas, self.epsilon, self.threshold = (
            _read_parameter(owner, name, given, shape, equations)
            for owner, name, given, shape in [
                (family, "sigma", sigma, numeric_means.shape),
                (query, "epsilon", epsilon, ()),
                (query, "threshold", threshold, ()),
            ]
        )
        self.values = solve_equations(equations)
        self._conditions: dict[Expression, None] = {}  # an ordered set
        self._require_ranges()

    def _require_ranges(self) -> None:
        self.require(self.epsilon >= 0)
        for expression in [*self.means.flat, *self.sigmas.flat, self.epsilon, self.threshold]:
            if not expression.is_polynomial():  # such as a root or a quotient, which is not real everywhere
                self._conditions[sympy.Contains(expression, sympy.Reals)] = None
        if self.is_gaussian:
            self.require(*(sigma > 0 for sigma in self.sigmas.flat))
            return
        low, high = _MEAN_RANGES[type(self.family)]
        for index, mean in np.ndenumerate(self.means):
            if (value := self.evaluate(mean)) in (low, high):  # Its divergences are then different formulas.
                self.require(sympy.Eq(mean, value))
                self.means[index] = value
        interior = [mean for mean in [*self.means.flat, self.threshold] if mean.free_symbols]
        self.require(*(mean > low for mean in interior))
        if high < sympy.oo:
            self.require(self.epsilon < high - low, *(mean < high for mean in interior))

    def evaluate(self, expression: Expression) -> Expression:
        """Return the value at the instance as a rational, which is exact unless the value is irrational."""
        value = sympy.sympify(sympy.sympify(expression).xreplace(self.values))
        if value.is_Rational or value == sympy.oo:
            return value
        return sympy.Rational(value.evalf(DIGITS, chop=True))

    def is_true(self, condition: Expression) -> bool:
        """Return whether a comparison, or an And or Or of them, holds at the instance."""
        if isinstance(condition, sympy.And | sympy.Or):
            return (all if isinstance(condition, sympy.And) else any)(map(self.is_true, condition.args))
        if isinstance(condition, sympy.Rel):
            return bool(condition.func(self.evaluate(condition.lhs - condition.rhs), 0))  # pyright: ignore[reportOperatorIssue]
        return bool(condition)

    def require(self, *conditions: Expression) -> None:
        """Record conditions, which the derivation has found to hold at the instance."""
        for condition in map(sympy.sympify, conditions):
            if isinstance(condition, sympy.And):
                self.require(*condition.args)
            elif not self.is_true(condition):
                raise self.create_rounding_error()
            elif condition.free_symbols:
                self._conditions[getattr(condition, "canonical", condition)] = None

    def create_rounding_error(self) -> ValueError:
        return ValueError(
            "the instance is within rounding of a tie, so its exact and its floating-point values disagree; "
            "give means that are exactly tied or further apart"
        )

    def compute_divergence(
        self, mean: Expression, other: Expression, sigma: Expression, other_sigma: Expression
    ) -> Expression:
        """Return the KL divergence between two arms. Only Gaussian arms use the deviations."""
        if self.is_gaussian:
            ratio = sigma / other_sigma
            return (mean - other) ** 2 / (2 * other_sigma**2) + (ratio**2 - 1) / 2 - log(ratio)
        if isinstance(self.family, Exponential):
            return mean / other - 1 - log(mean / other)
        if isinstance(self.family, Poisson):
            return _compute_relative_entropy(mean, other) - mean + other
        return _compute_relative_entropy(mean, other) + _compute_relative_entropy(1 - mean, 1 - other)

    def create_formula(self, pulls: Iterable[Expression], time: Expression = None) -> TimeFormula:
        """Return the result, from each arm's pulls per unit of ln(1/δ). `time` is their sum."""
        pulls = [shorten(sympy.sympify(each)) for each in pulls]
        total = sympy.Add(*pulls)
        time = shorten(total if time is None else min(time, total, key=sympy.count_ops))
        weights = [shorten(each / time) if time != 0 else sympy.Rational(1, len(pulls)) for each in pulls]
        conditions = [
            condition
            for condition in self._conditions
            if not (isinstance(condition, sympy.Ge | sympy.Le) and condition.strict in self._conditions)
        ]
        return TimeFormula(time, tuple(weights), sympy.And(*conditions), self.values)


def _read_parameter(
    owner: Family | Query, name: str, given: object, shape: tuple[int, ...], equations: list[Equation]
) -> Expression:
    """Return the expressions for an attribute of `owner`, or zeros if it has no such attribute."""
    if given is not None and not hasattr(owner, name):
        raise ValueError(f"{name} is given, but {owner!r} has no {name}")
    return read_expressions(name, given, np.broadcast_to(getattr(owner, name, 0), shape), equations)[()]


def _compute_relative_entropy(mass: Expression, other: Expression) -> Expression:
    if mass == 0:
        return sympy.S.Zero
    return sympy.oo if other == 0 else mass * log(mass / other)
