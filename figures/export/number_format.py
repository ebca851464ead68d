"""Numbers as the cells of a table."""

import math
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN

from ...bounds.array_types import Floats
from ...bounds.formatting import round_significant

_DIGITS = 4
_MAX_FIXED_POINT_DIGITS = 7  # Larger numbers get an exponent.
_MIN_RELATIVE_ERROR = 1e-10  # A smaller standard error is the rounding error of identical runs.


class Number(str):
    """A cell that holds only numbers and signs, which LaTeX sets as a formula."""


def format_number(value: float, digits: int = _DIGITS, rounding: str = ROUND_HALF_EVEN) -> Number:
    """Round to significant digits. NaN is an empty cell."""
    if not math.isfinite(value):
        return Number("" if math.isnan(value) else "∞" if value > 0 else "−∞")
    return Number(f"{round_significant(value, digits, rounding):.{max(digits, _MAX_FIXED_POINT_DIGITS)}g}")


def format_distinct(values: Floats) -> list[Number]:
    """Round to six digits, or to more if distinct values would otherwise be printed identically."""
    for digits in (6, 9, 12):
        cells = [format_number(value, digits) for value in values]
        if len(set(cells)) == len(set(values.tolist())):
            return cells
    return [Number(repr(value)) for value in values.tolist()]


def format_lower_limit(value: float) -> Number:
    """Round down, so that the printed value is still a lower limit."""
    return format_number(value, rounding=ROUND_FLOOR)


def format_estimate(value: float, standard_error: float) -> Number:
    """Format value ± standard error, both rounded at the error's second significant digit."""
    if not _MIN_RELATIVE_ERROR * abs(value) < standard_error < math.inf:
        return format_number(value)
    decimals = max(0, 1 - math.floor(math.log10(standard_error)))
    return Number(f"{value:.{decimals}f} ± {standard_error:.{decimals}f}")
