"""The e-value of all arms together, for any query on Gaussian arms."""

from typing import NamedTuple

import numpy as np

from ....bounds.array_types import Floats, Integers
from ....bounds.jit import part
from ...components.pieces import FreePieces
from ...history import FreeHistory
from .prior import MIN_ATOM_COST, select_deviation

_MAX_PRODUCT = 1e100  # A larger `product` is added to `penalty` as a logarithm, to avoid overflow.


@part
class GaussianStatistic(NamedTuple):
    """The tilts are independent and normal, with one deviation that is an atom of the coarse lattice."""

    weights: Floats

    def record(self, pieces: FreePieces, history: FreeHistory, delta_index: int) -> None:
        pass

    def evaluate(
        self, pieces: FreePieces, history: FreeHistory, answer: Integers, delta_index: int, cutoff: float
    ) -> float:
        log_ratio = self.compute_min_cost(pieces, history, answer, history.counts, cutoff + MIN_ATOM_COST)
        if not cutoff + MIN_ATOM_COST < log_ratio < np.inf:
            return log_ratio - MIN_ATOM_COST
        deviation, penalty = select_deviation(2 * log_ratio / history.t)
        product = 1.0
        for arm in range(len(self.weights)):
            information = history.counts[arm] * deviation * deviation
            self.weights[arm] = history.counts[arm] * (information / (1 + information))
            product *= 1 + information
            if product > _MAX_PRODUCT:
                penalty += 0.5 * np.log(product)
                product = 1.0
        penalty += 0.5 * np.log(product)
        if not log_ratio - penalty > cutoff:
            return -np.inf
        return min(log_ratio, self.compute_min_cost(pieces, history, answer, self.weights, cutoff)) - penalty

    def compute_min_cost(
        self, pieces: FreePieces, history: FreeHistory, answer: Integers, weights: Floats, cutoff: float
    ) -> float:
        """Return the least cost of any piece, or the first that does not exceed `cutoff`."""
        minimum = np.inf
        for piece in range(pieces.prepare(history, answer, weights)):
            minimum = min(minimum, pieces.compute_cost(history, answer, weights, piece))
            if minimum <= cutoff:
                break
        return minimum
