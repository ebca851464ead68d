"""Small loops over an array, for compiled code. numpy's own take far longer to compile, or allocate."""

import numpy as np

from ..array_types import Floats, Integers
from .decorators import register_function


@register_function
def argmax(values: Floats) -> int:
    best_index, best_value = 0, values[0]
    for i in range(1, len(values)):
        if values[i] > best_value:
            best_index, best_value = i, values[i]
    return best_index


@register_function
def argmin(values: Floats) -> int:
    best_index, best_value = 0, values[0]
    for i in range(1, len(values)):
        if values[i] < best_value:
            best_index, best_value = i, values[i]
    return best_index


@register_function
def sum_array(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@register_function
def is_equal(first: Integers, second: Integers) -> bool:
    for i in range(len(first)):  # noqa: SIM110
        if first[i] != second[i]:
            return False
    return True


@register_function
def fill(values: np.ndarray, value: float) -> None:
    for i in range(len(values)):
        values[i] = value


@register_function
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]
