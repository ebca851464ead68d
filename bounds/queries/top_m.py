"""Name the m best arms. The alternative has a piece for each pair of a member and a non-member.

An encoded answer is a permutation of the arms: the m members in ascending order, and then the others in
ascending order. Piece i·(K − m) + j is the pair at the positions i and m + j.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families import Family
from ..families.one_parameter import OneParameterFamily, OneParameterKernel
from ..jit import part
from ..jit.decorators import compile_entry_point
from ..solvers.arm_pairs import compute_gap, compute_pair_cost, move_to_closest_pair
from ..solvers.top_m_staircase import get_scratch_size, solve_top_m
from ..solvers.workspace import Capacity, SparsePoints, Workspace
from ..validation import validate_integer
from .base import Comparisons, Ranking
from .kernel import PieceInputs
from .ranking_base import check_epsilon, normalize_ranking_fields
from .subset_base import SubsetQuery
from .subsets import Combinations
from .top_sets import SCRATCH_ROW_COUNT, count_top_sets, list_top_sets

_MAX_STEP_ANSWERS = 64  # A step considers this many of the answers that are correct at the estimate.


@part
class TopMKernel(NamedTuple):
    ranking: Ranking
    max_answer_count: int

    def get_capacity(self, arm_count: int) -> Capacity:
        return Capacity(
            answer_size=arm_count,
            answer_count=self.max_answer_count + SCRATCH_ROW_COUNT,
            point_count=arm_count,
            move_count=2 * arm_count,
            scratch_size=get_scratch_size(arm_count),
        )

    def get_pair(self, answer: Integers, piece: int) -> tuple[int, int]:
        """Return the arm whose mean a piece decreases, and the arm whose mean it increases."""
        m = self.ranking.m
        position = piece // (len(answer) - m)
        member = int(answer[position])
        non_member = int(answer[m + piece - position * (len(answer) - m)])
        return (member, non_member) if self.ranking.sign > 0 else (non_member, member)

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        m, epsilon, sign = self.ranking
        worst_member, best_non_member = np.inf, -np.inf
        for position in range(m):
            worst_member = min(worst_member, sign * means[int(answer[position])])
        for position in range(m, len(means)):
            best_non_member = max(best_non_member, sign * means[int(answer[position])])
        return compute_gap(worst_member, best_non_member, epsilon) >= 0

    def list_correct(self, means: Floats, answers: Integers) -> int:
        return list_top_sets(self.ranking, means, answers, len(answers) - SCRATCH_ROW_COUNT)

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return self.ranking.m * (len(inputs.means) - self.ranking.m)

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        family, means, weights, answer, _ = inputs
        upper, lower = self.get_pair(answer, piece)
        return compute_pair_cost(family, means, weights, upper, lower, self.ranking.epsilon)[0]

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        family, means, weights, answer, _ = inputs
        upper, lower = self.get_pair(answer, piece)
        move_to_closest_pair(family, means, weights, upper, lower, self.ranking.epsilon, points)

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        for position in range(self.ranking.m):
            if answer[position] == arm:
                return self.ranking.sign
        return -self.ranking.sign

    def list_candidates(self, family: OneParameterKernel, means: Floats, answers: Integers) -> int:
        # With one distribution for each mean, swapping a member for a better arm only widens the gaps.
        is_top_set_optimal = family.is_homogeneous() or self.ranking.epsilon == 0
        max_count = 1 if is_top_set_optimal else len(answers) - SCRATCH_ROW_COUNT
        return list_top_sets(self.ranking, means, answers, max_count)

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        m, epsilon, sign = self.ranking
        upper_start, upper_count = (0, m) if sign > 0 else (m, len(means) - m)
        return solve_top_m(family, means, answer, upper_start, upper_count, epsilon, workspace, tolerance)


@dataclass(frozen=True)
class TopM(SubsetQuery):
    """Name `m` arms, none of them more than `epsilon` worse than an omitted arm.

    An answer is a sorted tuple of arms.

    Parameters
    ----------
    m : int
        The number of arms to name, from 1 to K − 1.
    epsilon : float, default 0.0
        The margin ε, which is 0 or more.
    minimize : bool, default False
        Whether a smaller mean is better.

    Examples
    --------
    >>> characteristic_time(Bandit([1, 0.8, 0.6, 0.4, 0.2]), TopM(2)).answer
    (0, 1)
    """

    m: int
    epsilon: float = 0.0
    minimize: bool = False

    kind = "top-m"
    boundary = (
        "the m-th best arm is tied with the next, and no number of pulls can show that; "
        "set epsilon above 0 to accept either"
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "m", validate_integer("m", self.m))
        normalize_ranking_fields(self)

    @property
    def ranking(self) -> Ranking:
        return Ranking(m=self.m, epsilon=self.epsilon, sign=-1 if self.minimize else 1)

    @cached_property
    def kernel(self) -> TopMKernel:  # pyright: ignore[reportIncompatibleMethodOverride]
        return TopMKernel(ranking=self.ranking, max_answer_count=_MAX_STEP_ANSWERS)

    def create_solver_kernel(self, family: OneParameterFamily, means: Floats) -> TopMKernel:
        count = 1.0
        if not self.is_empirical_answer_optimal(family):
            count = float(self.count_correct(means).max())
            self._check_listable(
                count, means.shape[-1], "with a sigma for each arm, T* needs every correct answer"
            )
        return TopMKernel(ranking=self.ranking, max_answer_count=int(count))

    def list_undominated(self, family: OneParameterFamily, means: Floats) -> list[int]:
        if self.is_empirical_answer_optimal(family):
            return self.decode_answers(self._list_correct_codes(np.array(means), 1)).tolist()
        return self.list_correct(means)

    def answers(self, arm_count: int) -> Combinations:
        return Combinations(arm_count, self.m)

    def check(self, family: Family, arm_count: int) -> None:
        self._check_arm_count(arm_count)
        check_epsilon(self.epsilon, family)

    def _check_arm_count(self, arm_count: int) -> None:
        if self.m >= arm_count:
            raise ValueError(f"m is {self.m}, but must be less than the number of arms, which is {arm_count}")

    def get_comparisons(self, arm_count: int) -> Comparisons:
        # A wrong answer includes an arm outside the true top set, and omits one inside that is ε better.
        return Comparisons(size=2, union_count=self.m * (arm_count - self.m))

    def count_correct(self, means: Floats) -> Floats:
        self._check_arm_count(means.shape[-1])
        rows = np.array(means, dtype=float, order="C").reshape(-1, means.shape[-1])
        counts = np.empty(len(rows))
        _fill_counts(self.ranking, rows, np.argsort(-self.ranking.sign * rows, kind="stable"), counts)
        return counts.reshape(means.shape[:-1])

    def is_empirical_answer_optimal(self, family: OneParameterFamily) -> bool:
        return self.epsilon == 0 or family.kernel.is_homogeneous()

    def get_preferred_mask(self, means: Floats) -> Booleans:
        indices = np.array(self.tabulate_answers(means)[0], object)
        return TopM(self.m, minimize=self.minimize).is_correct(means, indices)

    def _encode_mask(self, is_member: Booleans) -> Integers:
        self._check_arm_count(len(is_member))
        return np.argsort(~is_member, kind="stable")

    def _decode_subset(self, code: Integers) -> Iterable[int]:
        return code[: self.m].tolist()

    def _list_correct_codes(self, means: Floats, count: int) -> Integers:
        codes = np.zeros((count + SCRATCH_ROW_COUNT, len(means)), np.int64)
        return codes[: _list_top_sets(self.ranking, means, codes, count)]


_list_top_sets = compile_entry_point(list_top_sets)


@compile_entry_point
def _fill_counts(ranking: Ranking, means: Floats, orders: Integers, counts: Floats) -> None:
    for row in range(len(means)):
        counts[row] = count_top_sets(ranking, means[row], orders[row])
