"""Name every arm above a threshold. The alternative has a piece for each arm, which crosses it.

An encoded answer holds 1 for each arm in the answer, and 0 for each other arm.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families.one_parameter import OneParameterFamily, OneParameterKernel
from ..jit import part
from ..solvers.workspace import Capacity, SparsePoints, Workspace
from .base import Comparisons
from .kernel import PieceInputs, list_all_candidates
from .low_arm_base import ThresholdQuery, compute_arm_cost, solve_every_arm
from .subset_base import SubsetQuery
from .subsets import PowerSet


@part
class ThresholdingKernel(NamedTuple):
    threshold: float

    list_candidates = list_all_candidates

    def get_capacity(self, arm_count: int) -> Capacity:
        return Capacity(
            answer_size=arm_count, answer_count=1, point_count=arm_count, move_count=arm_count, scratch_size=0
        )

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        for arm in range(len(means)):
            if means[arm] < self.threshold if answer[arm] else means[arm] > self.threshold:
                return False
        return True

    def list_correct(self, means: Floats, answers: Integers) -> int:
        # Other answers are correct only if a mean equals the threshold, and then all have a piece of cost 0.
        for arm in range(len(means)):
            answers[0, arm] = means[arm] > self.threshold
        return 1

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return len(inputs.means)

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        return compute_arm_cost(inputs, piece, self.threshold)

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        points.move_mean(piece, self.threshold, 0.0)

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return 1 if answer[arm] else -1

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        return solve_every_arm(family, means, self.threshold, workspace)


class Thresholding(ThresholdQuery, SubsetQuery):
    """Name all arms whose means are above `threshold`. An answer is a sorted tuple, which may be empty.

    An arm whose mean equals the threshold may be on either side.

    Parameters
    ----------
    threshold : float
        A value strictly inside the family's range of means.

    Examples
    --------
    >>> characteristic_time(Bandit([0.5, 0.25, -0.2, -0.4]), Thresholding(0)).answer
    (0, 1)
    """

    kind = "thresholding"
    boundary = "a mean equals the threshold, and no number of pulls can show that"

    @property
    def kernel(self) -> ThresholdingKernel:
        return ThresholdingKernel(self.threshold)

    def answers(self, arm_count: int) -> PowerSet:
        return PowerSet(arm_count)

    def get_comparisons(self, arm_count: int) -> Comparisons:
        return Comparisons(size=1, union_count=arm_count)

    def count_correct(self, means: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(2.0 ** (means == self.threshold).sum(axis=-1))

    def list_undominated(self, family: OneParameterFamily, means: Floats) -> list[int]:
        return [self.answers(len(means)).compute_rank(np.flatnonzero(means > self.threshold).tolist())]

    def _encode_mask(self, is_member: Booleans) -> Integers:
        return is_member.astype(np.int64)

    def _decode_subset(self, code: Integers) -> Iterable[int]:
        return np.flatnonzero(code).tolist()

    def _list_correct_codes(self, means: Floats, count: int) -> Integers:
        codes = np.tile(self._encode_mask(means > self.threshold), (count, 1))
        is_tied = means == self.threshold
        codes[:, is_tied] = list(product((0, 1), repeat=is_tied.sum()))
        return codes
