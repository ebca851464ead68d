"""Sort arms by their means without allocating, in linear time if the previous step's order nearly holds."""

import numpy as np

from ..array_types import Floats
from ..jit.decorators import register_function, register_subroutine

_MAX_INSERTION_DESCENTS = 8  # With more adjacent arms out of order, insertion alone may take quadratic time.


@register_function
def _precedes(means: Floats, sign: int, arm: int, other: int) -> bool:
    return sign * means[arm] > sign * means[other] or (means[arm] == means[other] and arm < other)


@register_subroutine
def sort_arms(means: Floats, sign: int, order: np.ndarray) -> None:
    """Shell-sort the arms in `order` by descending sign·mean, with ties by index."""
    descent_count = 0
    for position in range(1, len(order)):
        descent_count += _precedes(means, sign, int(order[position]), int(order[position - 1]))
    stride = min(descent_count, 1)
    while descent_count > _MAX_INSERTION_DESCENTS and 3 * stride < len(order):
        stride = 3 * stride + 1
    while stride > 0:
        for end in range(stride, len(order)):
            arm = int(order[end])
            position = end
            while position >= stride and _precedes(means, sign, arm, int(order[position - stride])):
                order[position] = order[position - stride]
                position -= stride
            order[position] = arm
        stride //= 3
