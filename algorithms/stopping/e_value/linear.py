"""The e-value of a linear model, under a normal prior on the shift of θ.

The prior's precision is κV₁, where V₁ is the design matrix of one pull of each arm, and 1/√κ is an atom of
the coarse lattice.
"""

from typing import NamedTuple

import numpy as np

from ....bounds.array_types import Floats, Integers
from ....bounds.jit import part
from ....bounds.jit.array_ops import sum_array
from ....bounds.solvers.linear_design import Design
from ...components.linear import LinearPieces
from ...history import LinearHistory
from .prior import COARSE_SPACING, MIN_ATOM_COST, select_deviation

_ATOM_COUNT = 2  # The best atom is nearly always that of `compute_max_ridge` or the next wider one.


@part
class LinearStatistic(NamedTuple):
    design: Design  # for the counts plus κ
    arm_values: Floats  # scratch

    def record(self, pieces: LinearPieces, history: LinearHistory, delta_index: int) -> None:
        pass

    def evaluate(
        self, pieces: LinearPieces, history: LinearHistory, answer: Integers, delta_index: int, cutoff: float
    ) -> float:
        piece_count = pieces.prepare(history, answer, history.counts)
        min_log_ratio = np.inf
        for piece in range(piece_count):
            log_ratio = pieces.compute_log_ratio(history, answer, piece)
            if not log_ratio - MIN_ATOM_COST > cutoff:
                return -np.inf
            min_log_ratio = min(min_log_ratio, log_ratio)
        if min_log_ratio == np.inf:
            return np.inf
        variance = 1 / self.compute_max_ridge(pieces, history, answer, min_log_ratio)
        maximum = -np.inf
        for _ in range(_ATOM_COUNT):
            deviation, penalty = select_deviation(variance)
            ridge = 1 / (deviation * deviation)
            minimum = np.inf
            penalty += 0.5 * self.compute_log_determinant(history, ridge)
            for piece in range(piece_count):
                log_ratio = pieces.compute_log_ratio(history, answer, piece)
                if log_ratio < np.inf:
                    shrinkage = 1 + ridge * self.sum_divergences(pieces, history, answer, piece) / log_ratio
                    minimum = min(minimum, log_ratio / shrinkage - penalty)
                    if not minimum > cutoff:
                        break
            maximum = max(maximum, minimum)
            variance *= np.exp(2 * COARSE_SPACING)
        return maximum

    def sum_divergences(
        self, pieces: LinearPieces, history: LinearHistory, answer: Integers, piece: int
    ) -> float:
        """Return the sum of the arms' divergences from the estimate to the piece's closest point."""
        pieces.fill_gradient(history, answer, history.counts, piece, self.arm_values)
        return sum_array(self.arm_values)

    def compute_max_ridge(
        self, pieces: LinearPieces, history: LinearHistory, answer: Integers, min_log_ratio: float
    ) -> float:
        """Return the κ at which the least cost falls by half a nat for each dimension.

        Every piece counts, since one with few pulls shrinks much faster than the closest may.
        """
        target = min_log_ratio / (1 + 0.5 * len(self.design.features) / min_log_ratio)
        ridge = np.inf
        for piece in range(pieces.prepare(history, answer, history.counts)):
            log_ratio = pieces.compute_log_ratio(history, answer, piece)
            if log_ratio < np.inf:
                shrinkage_rate = self.sum_divergences(pieces, history, answer, piece) / log_ratio
                ridge = min(ridge, (log_ratio / target - 1) / shrinkage_rate)
        return ridge

    def compute_log_determinant(self, history: LinearHistory, ridge: float) -> float:
        """Return ln det(I + V₁⁻¹V/κ), where V is the design matrix of the counts and κ is `ridge`."""
        design = self.design
        for arm in range(len(history.counts)):
            self.arm_values[arm] = 1 + history.counts[arm] / ridge
        design.factorize(self.arm_values)
        # `factors` is a triangular matrix times `features`, whose rows are orthonormal under V₁.
        log_determinant = 0.0
        for row in range(len(design.features)):
            inverse_pivot = 0.0
            for arm in range(len(history.counts)):
                inverse_pivot += (
                    design.weighted_precisions[arm] * design.factors[row, arm] * design.features[row, arm]
                )
            log_determinant += 2 * np.log(inverse_pivot)
        return log_determinant
