"""Is the smallest mean below a threshold?

The alternative to "lo" is one piece, which raises every low arm. That to "hi" has a piece for each arm.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterFamily, OneParameterKernel
from ..jit import part
from ..jit.array_ops import argmin
from ..solvers.workspace import SparsePoints, Workspace
from .kernel import PieceInputs, list_all_candidates
from .low_arm_base import (
    ThresholdQuery,
    compute_arm_cost,
    find_max_divergence_low_arm,
    get_capacity,
    solve_every_arm,
)

_LO, _HI = 0, 1
_TIE_TOLERANCE = 1e-12  # exceeds the relative error of a divergence


@part
class MinimumThresholdKernel(NamedTuple):
    threshold: float

    get_capacity = get_capacity
    list_candidates = list_all_candidates

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        min_mean = means[argmin(means)]
        return min_mean <= self.threshold if answer[0] == _LO else min_mean >= self.threshold

    def list_correct(self, means: Floats, answers: Integers) -> int:
        min_mean = means[argmin(means)]
        answers[0, 0] = _LO if min_mean <= self.threshold else _HI
        answers[1, 0] = _HI
        return 2 if min_mean == self.threshold else 1

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return len(inputs.means) if inputs.answer[0] == _HI else 1

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        if inputs.answer[0] == _HI:
            return compute_arm_cost(inputs, piece, self.threshold)
        cost = 0.0
        for arm in range(len(inputs.means)):
            if inputs.means[arm] < self.threshold:
                cost += compute_arm_cost(inputs, arm, self.threshold)
        return cost

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        if inputs.answer[0] == _HI:
            points.move_mean(piece, self.threshold, 0.0)
            return
        for arm in range(len(inputs.means)):
            if inputs.means[arm] < self.threshold:
                points.move_mean(arm, self.threshold, 0.0)

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return 1 if answer[0] == _HI else -1

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        if answer[0] == _HI:
            return solve_every_arm(family, means, self.threshold, workspace)
        arm, rate = find_max_divergence_low_arm(family, means, self.threshold)
        if rate > 0:
            workspace.weights[arm] = 1.0
            workspace.mixture.add_point(1.0)
            self.move_to_piece(
                PieceInputs(family, means, workspace.weights, answer, workspace.scratch), 0, workspace.mixture
            )
        return 1 / rate


class MinimumThreshold(ThresholdQuery):
    """Say whether the smallest mean is below `threshold` ("lo") or above it ("hi").

    At equality, both answers are correct.

    Parameters
    ----------
    threshold : float
        A value strictly inside the family's range of means.
    """

    kind = "minimum-threshold"

    @property
    def kernel(self) -> MinimumThresholdKernel:
        return MinimumThresholdKernel(self.threshold)

    def answers(self, arm_count: int) -> Sequence[str]:
        return ("lo", "hi")

    def list_vertices(
        self, family: OneParameterFamily, means: Floats, answer: int, weights: Floats
    ) -> Floats:
        if answer == _HI:
            return weights[np.newaxis]
        rates = np.where(means < self.threshold, family.divergence(means, self.threshold), 0)
        tied_arms = np.flatnonzero(rates >= rates.max() * (1 - _TIE_TOLERANCE))
        return (tied_arms[:, np.newaxis] == np.arange(len(means))).astype(float)
