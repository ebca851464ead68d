"""Name an arm below a threshold, or say that there is none.

The alternative to an arm is one piece. The alternative to "none", whose index is K, has a piece for each arm.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..jit import part
from ..jit.array_ops import argmin
from ..solvers.workspace import SparsePoints, Workspace
from .base import Comparisons
from .kernel import PieceInputs
from .low_arm_base import (
    ThresholdQuery,
    compute_arm_cost,
    find_max_divergence_low_arm,
    get_capacity,
    solve_every_arm,
)


@part
class AnyLowArmKernel(NamedTuple):
    threshold: float

    get_capacity = get_capacity

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        if answer[0] == len(means):
            return means[argmin(means)] >= self.threshold
        return means[int(answer[0])] <= self.threshold

    def list_correct(self, means: Floats, answers: Integers) -> int:
        count = 0
        for index in range(len(means) + 1):
            answers[count, 0] = index
            count += self.is_correct(means, answers[count])
        return count

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return len(inputs.means) if inputs.answer[0] == len(inputs.means) else 1

    def get_moved_arm(self, inputs: PieceInputs, piece: int) -> int:
        return piece if inputs.answer[0] == len(inputs.means) else inputs.answer[0]

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        return compute_arm_cost(inputs, self.get_moved_arm(inputs, piece), self.threshold)

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        points.move_mean(self.get_moved_arm(inputs, piece), self.threshold, 0.0)

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return 1 if answer[0] == arm_count else -1

    def list_candidates(self, family: OneParameterKernel, means: Floats, answers: Integers) -> int:
        answers[0, 0] = find_max_divergence_low_arm(family, means, self.threshold)[0]
        return 1

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        arm = int(answer[0])
        if arm == len(means):
            return solve_every_arm(family, means, self.threshold, workspace)
        rate = family.divergence(arm, means[arm], self.threshold)
        if rate > 0:
            workspace.weights[arm] = 1.0
            workspace.mixture.add_point(1.0)
            workspace.mixture.move_mean(arm, self.threshold, 0.0)
        return 1 / rate


class AnyLowArm(ThresholdQuery):
    """Name any arm whose mean is at or below `threshold`, or say "none" if no mean is below it.

    Parameters
    ----------
    threshold : float
        A value strictly inside the family's range of means.
    """

    kind = "any-low-arm"

    @property
    def kernel(self) -> AnyLowArmKernel:
        return AnyLowArmKernel(self.threshold)

    def answers(self, arm_count: int) -> Sequence[int | str]:
        return (*range(arm_count), "none")

    def count_answers(self, arm_count: int) -> int:
        return arm_count + 1

    def get_comparisons(self, arm_count: int) -> Comparisons:
        return Comparisons(size=1, union_count=arm_count)
