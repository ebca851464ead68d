"""Rational arithmetic extended with infinity, and rational intervals around logarithms."""

import math
import sys
from collections.abc import Iterable
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from mpmath.libmp import from_rational, mpi_log, round_ceiling, round_floor, to_rational

from ...bounds.array_types import Floats

type Real = Fraction | float  # The only float is infinity.
type Vector = list[Fraction]

_PRECISION_BITS = 100


class Interval(NamedTuple):
    """Rational limits on either side of a real number."""

    low: Real
    high: Real


INFINITE_INTERVAL = Interval(math.inf, math.inf)


def to_fractions(values: Floats) -> Vector:
    """Convert doubles to the rationals that they equal."""
    return [Fraction(value) for value in values.tolist()]


def enclose_log(ratio: Fraction) -> Interval:
    """Enclose ln(ratio), tightly enough for 100 bits of a divergence, which is of order (ratio − 1)²."""
    offset = ratio - 1
    bits = _PRECISION_BITS + 2 * max(0, offset.denominator.bit_length() - offset.numerator.bit_length())
    limits = [from_rational(*ratio.as_integer_ratio(), bits, mode) for mode in (round_floor, round_ceiling)]
    return Interval(*(Fraction(*map(int, to_rational(limit))) for limit in mpi_log(limits, bits)))


def is_infinite(value: Real) -> bool:
    """Test the type first, since comparing a rational with a float is slow."""
    return isinstance(value, float) and value == math.inf


def apply_weight(weight: Fraction, value: Real) -> Real:
    """Multiply with 0 · ∞ = 0, since an arm that is never pulled gives no information."""
    if not weight:
        return Fraction(0)
    return value if is_infinite(value) else weight * value


def sum_reals(values: Iterable[Real]) -> Real:
    """Sum without converting a rational to a float, which could overflow."""
    terms = list(values)
    return math.inf if any(map(is_infinite, terms)) else sum(terms, Fraction(0))


def compute_dot_product(first: Vector, second: Vector) -> Fraction:
    """Return Σ first·second, for vectors of equal length."""
    return sum(map(mul, first, second, strict=True), Fraction(0))


def invert_rate(rate: Real) -> Real:
    """Return 1/rate, which is 0 for an infinite rate and infinite for a rate of 0 or less."""
    if rate == math.inf:
        return Fraction(0)
    return 1 / rate if rate > 0 else math.inf


def round_down(value: Real) -> float:
    """Return the largest double that is at most `value`."""
    nearest = float(value if value == math.inf else min(value, sys.float_info.max))
    return nearest if nearest <= value else math.nextafter(nearest, -math.inf)


def round_up(value: Real) -> float:
    """Return the smallest double that is at least `value`."""
    below = round_down(value)
    return below if below == value else math.nextafter(below, math.inf)
