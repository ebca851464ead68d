"""Sums and draws over weights that are held as logarithms, so that nothing underflows."""

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Booleans, Floats
from ...bounds.jit.decorators import register_function

NO_INDEX = -1
_MIN_LOG_RATIO = -40.0  # The exponential of anything smaller is rounded away when it is added to 1.


@register_function
def compute_relative_weight(log_ratio: float) -> float:
    """Return exp(log_ratio) for a ratio to the largest weight. Long runs rarely need the exponential."""
    if log_ratio == 0:
        return 1.0
    return np.exp(log_ratio) if log_ratio > _MIN_LOG_RATIO else 0.0


@register_function
def compute_masked_max(values: Floats, mask: Booleans, mask_value: bool) -> float:
    """Return the maximum of `values` where `mask` equals `mask_value`."""
    max_value = -np.inf
    for i in range(len(values)):
        if mask[i] == mask_value:
            max_value = max(max_value, values[i])
    return max_value


@register_function
def compute_masked_log_sum(values: Floats, mask: Booleans, mask_value: bool) -> float:
    """Return ln Σ exp(values) where `mask` equals `mask_value`."""
    max_value = compute_masked_max(values, mask, mask_value)
    total = 0.0
    for i in range(len(values)):
        if mask[i] == mask_value:
            total += compute_relative_weight(values[i] - max_value)
    return max_value + np.log(total) if total > 1 else max_value


@register_function
def draw_index(log_weights: Floats, excluded: int, scratch: Floats, rng: Generator) -> int:
    """Draw in proportion to exp(log_weights), omitting `excluded` (or NO_INDEX) unless it alone remains."""
    max_log_weight = -np.inf
    for i in range(len(log_weights)):
        if i != excluded:
            max_log_weight = max(max_log_weight, log_weights[i])
    total, last_index = 0.0, excluded
    for i in range(len(log_weights)):
        weight = compute_relative_weight(log_weights[i] - max_log_weight) if i != excluded else 0.0
        if weight > 0:
            total, last_index = total + weight, i
        scratch[i] = total
    threshold = total * rng.random()
    for i in range(last_index):
        if scratch[i] > threshold:
            return i
    return last_index


def normalize_log_weights(log_weights: Floats) -> Floats:
    """Return the probabilities along the last axis."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
