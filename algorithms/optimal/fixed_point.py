"""Fixed-point iteration with Anderson acceleration.

scipy's `anderson` adds a line search and a scaled Jacobian, which multiply the cost of each iteration.
"""

from collections.abc import Callable

import numpy as np

from ...bounds.array_types import Floats

_HISTORY_LENGTH = 8
_MAX_ITERATIONS = 400
_GRAM_CUTOFF = 1e-12  # relative; smaller singular values are rounding errors


def solve_fixed_point(
    function: Callable[[Floats], Floats],
    start: Floats,
    residual_weights: Floats | float,
    tolerance: float,
    norm_order: float,
) -> Floats:
    """Iterate until the weighted residual's norm is at most `tolerance`, or else return the best iterate."""
    residual_steps = np.zeros((_HISTORY_LENGTH, len(start)))
    image_steps = np.zeros_like(residual_steps)
    gram = np.zeros((_HISTORY_LENGTH, _HISTORY_LENGTH))
    best_image = image = function(start)
    residual = (image - start) * residual_weights
    min_norm = np.linalg.norm(residual, norm_order)
    iterate = image
    for iteration in range(_MAX_ITERATIONS):
        if min_norm <= tolerance:
            break
        new_image = function(iterate)
        new_residual = (new_image - iterate) * residual_weights
        slot = iteration % _HISTORY_LENGTH
        residual_steps[slot] = new_residual - residual
        image_steps[slot] = new_image - image
        image, residual = new_image, new_residual
        if (norm := np.linalg.norm(residual, norm_order)) < min_norm:
            min_norm = norm
            best_image = image
        gram[slot] = gram[:, slot] = residual_steps @ residual_steps[slot]
        coefficients = np.linalg.lstsq(gram, residual_steps @ residual, rcond=_GRAM_CUTOFF)[0]
        iterate = image - coefficients @ image_steps
    return best_image
