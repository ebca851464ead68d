"""Checks on users' input. Each error names the field and the cause."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .array_types import Floats

MAX_MAGNITUDE = 1e100  # Squares of means and of deviations then stay within doubles.
MAX_MEAN_COUNT = 100_000_000
MAX_CHUNK_ENTRIES = 4_000_000  # Large batches are processed in arrays of this many doubles, or 32 MB.
MACHINE_EPSILON = 2.0**-52
_SUM_TOLERANCE = 1e-6  # Admits 0.3333333 three times, but not 0.33.


def to_float_array(field: str, values: object) -> Floats:
    """Return a read-only copy of `values` as doubles."""
    size = getattr(values, "size", 0)
    if isinstance(size, int) and size > MAX_MEAN_COUNT:
        raise ValueError(f"{field} has {size:,} entries, and the limit is {MAX_MEAN_COUNT:,}")
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        if "inhomogeneous" in str(error):
            raise ValueError(f"{field} is ragged: its rows must all have the same length") from None
        raise ValueError(f"{field} must hold numbers only ({error})") from None
    array.setflags(write=False)
    return array


def validate_float(field: str, value: object) -> float:
    """Return `value` as one finite float."""
    if type(value) is float and abs(value) <= MAX_MAGNITUDE:  # A sweep validates thousands of queries.
        return value
    array = to_float_array(field, value)
    if array.ndim:
        raise ValueError(f"{field} must be one number, but has shape {array.shape}")
    return float(
        validate_range(
            field, array, -MAX_MAGNITUDE, MAX_MAGNITUDE, f"must be finite, up to ±{MAX_MAGNITUDE:g}"
        )
    )


def validate_fraction(field: str, value: object) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if not 0 < (fraction := validate_float(field, value)) < 1:
        raise ValueError(f"{field} is {value!r}, but must lie strictly between 0 and 1")
    return fraction


def validate_integer(field: str, value: object, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return `value` as an integer in [minimum, maximum]. It may be written as 1e6."""
    integer = int(value) if isinstance(value, float) and value.is_integer() else value
    if not isinstance(integer, int | np.integer) or isinstance(integer, bool) or integer < minimum:
        raise ValueError(f"{field} must be a whole number, {minimum} or more, but is {value!r}")
    if integer > maximum:
        raise ValueError(f"{field} is {integer:,}, and the limit is {int(maximum):,}")
    return int(integer)


def validate_range(field: str, array: Floats, low: float, high: float, requirement: str) -> Floats:
    """Reject an empty array, NaN, and entries outside [low, high], naming the first such entry."""
    if not array.size:
        raise ValueError(f"{field} is empty")
    if array.item(array.argmin()) >= low and array.item(array.argmax()) <= high:
        return array
    index = tuple(np.argwhere(~((array >= low) & (array <= high)))[0])
    location = field + "".join(f"[{i}]" for i in index)
    if math.isnan(array[index]):
        raise ValueError(f"{location} is NaN, but must be a number")
    raise ValueError(f"{location} is {float(array[index])!r}, but {requirement}")


def validate_probabilities(field: str, values: object) -> Floats:
    """Return the distributions on the last axis of `values`, scaled to sum to 1 exactly."""
    array = validate_range(
        field, np.atleast_1d(to_float_array(field, values)), 0, 1, "a probability lies in [0, 1]"
    )
    totals = array.sum(axis=-1, keepdims=True)
    invalid_indices = np.argwhere(abs(totals - 1) > _SUM_TOLERANCE)
    if len(invalid_indices):
        location = field + "".join(f"[{i}]" for i in invalid_indices[0][:-1])
        raise ValueError(
            f"{location} sums to {totals[tuple(invalid_indices[0])]:.9g}, but probabilities must sum to 1"
        )
    return to_float_array(field, array / totals)


def validate_choice(field: str, value: object, choices: Iterable[object]) -> None:
    """Raise a ValueError that lists `choices` unless `value` is among them."""
    if value not in (choices := list(choices)):
        raise ValueError(f"{field} is {value!r}, but must be one of {', '.join(map(repr, choices))}")


def unwrap_scalar(array: ArrayLike) -> Any:
    """Return a Python scalar for a 0-dimensional array, and any other array unchanged."""
    array = np.asarray(array)
    return array.item() if array.ndim == 0 else array
