"""Read the user's expressions, and find the values at which they equal an instance's numbers."""

import math
from fractions import Fraction

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from .result import Expression

type Expressions = NDArray[np.object_]
type Equation = tuple[str, Expression, float]  # an entry's name, its expression and the instance's number

_MAX_DENOMINATOR = 10**6
_MATCH_TOLERANCE = 1e-12  # allows for the rounding of an expression that the user evaluated in doubles


def to_rational(value: float) -> Expression:
    """Return a simple rational that rounds to `value`: 1/10 for 0.1, and 1/3 for 1 / 3."""
    fraction = Fraction(value).limit_denominator(_MAX_DENOMINATOR)
    return sympy.Rational(fraction if float(fraction) == value else repr(float(value)))


def read_expressions(field: str, given: object, numbers: ArrayLike, equations: list[Equation]) -> Expressions:
    """Return exact expressions in the shape of `numbers`, and add an equation for each given one."""
    numbers = np.asarray(numbers, float)
    entries = np.array(numbers if given is None else given, dtype=object)
    try:
        entries = np.broadcast_to(entries, numbers.shape).copy()
    except ValueError:
        raise ValueError(f"{field} must have shape {numbers.shape}, but has {entries.shape}") from None
    for index, entry in np.ndenumerate(entries):
        name = field + "".join(f"[{position}]" for position in index)
        try:
            expression = sympy.sympify(entry, strict=True)
        except sympy.SympifyError:
            expression = None
        if not isinstance(expression, sympy.Expr) or expression.has(sympy.nan, sympy.oo, -sympy.oo):
            raise ValueError(f"{name} must be a sympy expression or a finite number, but is {entry!r}")
        floats = expression.atoms(sympy.Float)
        entries[index] = expression.xreplace({each: to_rational(float(each)) for each in floats})
        if given is not None:
            equations.append((name, entries[index], float(numbers[index])))
    return entries


def solve_equations(equations: list[Equation]) -> dict[Expression, Expression]:
    """Return a real value for each symbol, by elimination, so that all equations hold up to rounding."""
    values: dict[Expression, Expression] = {}
    for name, expression, number in sorted(equations, key=lambda equation: sympy.count_ops(equation[1])):
        remainder = sympy.expand(expression.xreplace(values))
        if remainder.free_symbols:
            symbol = min(remainder.free_symbols, key=str)
            try:
                roots = sympy.solve(remainder - to_rational(number), symbol)
            except NotImplementedError:
                roots = []
            if not (roots := [root for root in roots if root.is_real is not False]):
                raise ValueError(
                    f"{name} is {expression}, but no value of {symbol} was found that gives {number!r}"
                )
            values = {key: value.subs(symbol, roots[-1]) for key, value in values.items()}
            values[symbol] = roots[-1]
        elif not _is_match(remainder, number, [abs(each[2]) for each in equations]):
            raise ValueError(
                f"{name} is {expression}, which equals {remainder}, but the instance has {number!r}"
            )
    symbols = {symbol for _, expression, _ in equations for symbol in expression.free_symbols}
    if undetermined := sorted(map(str, symbols - values.keys())):
        raise ValueError(f"the instance's numbers do not determine {', '.join(undetermined)}")
    return values


def _is_match(expression: Expression, number: float, magnitudes: list[float]) -> bool:
    return bool(expression.is_real) and math.isclose(
        expression, number, abs_tol=_MATCH_TOLERANCE * max(magnitudes), rel_tol=0
    )
