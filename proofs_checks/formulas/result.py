"""What a derivation returns or raises."""

from dataclasses import dataclass
from typing import Any

type Expression = Any  # sympy does not annotate its operators, so type checkers reject arithmetic on `Expr`.


class NoClosedFormError(ValueError):
    """T* has no elementary closed form for this kind of instance, or none that tstar knows."""


@dataclass(frozen=True)
class TimeFormula:
    """T* and oracle weights as formulas, with the region in which they hold.

    Attributes
    ----------
    expression : sympy.Expr
        T*.
    weights : tuple of sympy.Expr
        An oracle weight for each arm.
    conditions : sympy.logic.boolalg.Boolean
        The formulas hold for all real values of the symbols that satisfy this. They may hold elsewhere too.
    values : dict
        The exact value of each symbol at the given instance, where the conditions are true.
    """

    expression: Expression
    weights: tuple[Expression, ...]
    conditions: Expression
    values: dict[Expression, Expression]
