"""T* with free means, from a query's compiled oracle. Both ends are recomputed from its certificate."""

from typing import Any

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..certificate import Mixture
from ..families.one_parameter import OneParameterKernel
from ..jit.array_ops import copy_into, fill, sum_array
from ..jit.decorators import compile_allocating_entry_point, compile_entry_point, register_function
from ..models.base import Instance
from ..queries import BestArm, CompiledQuery
from ..queries.kernel import OracleKernel, PieceInputs, compute_min_cost, solve_answer
from ..solvers.workspace import SparsePoints, Workspace, allocate_workspace
from .solution import AnswerSolution, BatchSolution, is_shorter_time
from .solver import MAX_LISTED_SIZE, BatchIndex, Solver

_SOLVER_TOLERANCE = 1e-13
_ROUNDING_MARGIN = 1e-13  # covers the error of the divergences and of the closest alternative
_SUMMATION_MARGIN = 2.0**-51  # for each term of a sum


class CompiledSolver(Solver[Instance, CompiledQuery]):
    def solve_best_answers(self) -> BatchSolution:
        means = self.instance.means.reshape(-1, self.instance.n_arms)
        return self._solve_means(means, np.empty((len(means), 0)))

    def _solve_means(self, means: Floats, lower_times: Floats) -> BatchSolution:
        times, intervals, weights = np.empty(len(means)), np.empty((len(means), 2)), np.empty(means.shape)
        share = self.constraints.share or 0.0
        kernel: Any = self._get_kernel() if share else self.query.create_solver_kernel(self.family, means)
        codes = solve_batch(kernel, self.family.kernel, means, share, times, intervals, weights, lower_times)
        return BatchSolution(self.query.decode_answers(codes), times, intervals, weights)

    def _solve_all_answers(self, instance: Instance) -> dict[int, AnswerSolution]:
        return self._solve_answers(instance, self.query.list_correct(instance.means))

    def solve_certified_answers(self, index: BatchIndex) -> dict[int, AnswerSolution]:
        instance = self.get_instance(index)
        return self._solve_answers(instance, self.query.list_undominated(self.family, instance.means))

    def _solve_answers(self, instance: Instance, answers: list[int]) -> dict[int, AnswerSolution]:
        workspace = self.query.create_workspace(instance.n_arms)
        return {answer: self._solve_answer(instance, answer, workspace) for answer in answers}

    @property
    def _has_scalar_answers(self) -> bool:
        return self.query.kernel.get_capacity(self.instance.n_arms).answer_size == 1

    def can_list_times(self, answer_counts: Floats) -> Booleans:
        if not self._has_scalar_answers:
            return super().can_list_times(answer_counts)
        return answer_counts <= MAX_LISTED_SIZE / self.instance.n_arms

    def list_lower_times(self, rows: Integers, width: int) -> Floats:
        if not self._has_scalar_answers:  # The kernel may then list only some correct answers.
            return super().list_lower_times(rows, width)
        means = self.instance.means.reshape(-1, self.instance.n_arms)[rows]
        times = np.zeros((len(rows), width))
        means.setflags(write=False)  # as the instance's are, since numba would compile again for another type
        self._solve_means(means, times)
        return times

    def compute_weights(self, index: BatchIndex, answer: int) -> Floats:
        workspace = self.query.create_workspace(self.instance.n_arms)
        self._solve_answer(self.get_instance(index), answer, workspace)
        return workspace.weights

    def _get_kernel(self) -> Any:
        if self.constraints.share is not None and isinstance(self.query, BestArm):
            return self.query.create_fixed_share_kernel(self.constraints.share)
        return self.query.kernel

    def _solve_answer(self, instance: Instance, answer: int, workspace: Workspace) -> AnswerSolution:
        code = self.query.encode_answer(answer, instance.n_arms)
        share = self.constraints.share or 0.0
        return solve_with_kernel(
            self._get_kernel(), self.family.kernel, instance.means, code, share, workspace
        )


def solve_with_kernel(
    query: OracleKernel,
    family: OneParameterKernel,
    means: Floats,
    answer: Integers,
    share: float,
    workspace: Workspace,
) -> AnswerSolution:
    """Solve for one encoded answer, and leave its weights in `workspace`."""
    time, low, high = _solve_one(query, family, means, answer, share, workspace, np.zeros(len(means)))
    points = workspace.mixture
    # An infinite time is proved by the true means themselves, which lie on the alternative's boundary.
    masses = np.ones(1) if time == np.inf else points.masses[: points.point_count[0]]
    moves: tuple[Any, ...] = (points.point_indices, points.arms, points.anchors, points.shifts)
    mixture = Mixture(
        masses / (masses.sum() or 1), *(array[: points.move_count[0]].copy() for array in moves)
    )
    return AnswerSolution(time, low, high, None, mixture)


@register_function
def _compute_lower_end(
    family: OneParameterKernel,
    means: Floats,
    mixture: SparsePoints,
    leader: int,
    share: float,
    gradient: Floats,
) -> float:
    """Return 1 / maxₐ E d(μₐ, λₐ), or its analog with the leader's weight fixed at `share`.

    `gradient` is scratch memory, which is zero on entry and on exit.
    """
    for move in range(mixture.move_count[0]):
        mass = mixture.masses[mixture.point_indices[move]]
        if mass > 0:
            gradient[mixture.arms[move]] += mass * mixture.compute_divergence(family, means, move)
    leader_term = max_gradient = 0.0
    if share > 0:
        leader_term = share * gradient[leader]
        gradient[leader] = 0.0
    for move in range(mixture.move_count[0]):
        max_gradient = max(max_gradient, gradient[mixture.arms[move]])
        gradient[mixture.arms[move]] = 0.0
    total_mass = sum_array(mixture.masses[: mixture.point_count[0]])
    return total_mass / float(leader_term + (1 - share) * max_gradient)


@register_function
def _solve_and_certify(
    query: OracleKernel,
    family: OneParameterKernel,
    means: Floats,
    answer: Integers,
    share: float,
    workspace: Workspace,
    gradient: Floats,
) -> tuple[float, float, float]:
    """Return an answer's time, and the interval that its weights and mixture prove."""
    fill(workspace.scratch, 0.0)  # A cold start makes a batch equal its single calls.
    time = solve_answer(query, family, means, answer, workspace, _SOLVER_TOLERANCE)
    if time == 0 or time == np.inf:
        return time, time, time
    margin = _ROUNDING_MARGIN + workspace.mixture.move_count[0] * _SUMMATION_MARGIN
    low = _compute_lower_end(family, means, workspace.mixture, answer[0], share, gradient) * (1 - margin)
    inputs = PieceInputs(family, means, workspace.weights, answer, workspace.scratch)
    high = (1 + margin) / compute_min_cost(query, inputs, -1.0)
    low = low if low > 0 else 0.0  # NaN proves nothing.
    high = high if high > 0 else np.inf
    return min(time if time > low else low, high), low, high


_solve_one = compile_entry_point(_solve_and_certify)


@compile_allocating_entry_point
def solve_batch(
    query: OracleKernel,
    family: OneParameterKernel,
    means: Floats,
    share: float,
    times: Floats,
    intervals: Floats,
    weights: Floats,
    lower_times: Floats,
) -> Integers:
    """Fill the last four arguments, and return the encoded answers. Allocation is faster here.

    If `lower_times` has columns, every correct answer is solved for, and not only those that may be optimal.
    """
    capacity = query.get_capacity(means.shape[1])
    codes = np.empty((len(means), capacity.answer_size), np.int64)
    workspace = allocate_workspace(capacity, means.shape[1])
    solution = BatchSolution(codes, times, intervals, weights)
    _solve_rows(query, family, means, share, workspace, np.zeros(means.shape[1]), solution, lower_times)
    return codes


@register_function
def _solve_rows(
    query: OracleKernel,
    family: OneParameterKernel,
    means: Floats,
    share: float,
    workspace: Workspace,
    gradient: Floats,
    solution: BatchSolution,
    lower_times: Floats,
) -> None:
    for row in range(len(means)):
        solution.intervals[row, 0] = np.inf
        if lower_times.shape[1]:
            answer_count = query.list_correct(means[row], workspace.answers)
        else:
            answer_count = query.list_candidates(family, means[row], workspace.answers)
        for i in range(answer_count):
            answer = workspace.answers[i]
            time, low, high = _solve_and_certify(
                query, family, means[row], answer, share, workspace, gradient
            )
            if i < lower_times.shape[1]:
                lower_times[row, i] = low
            solution.intervals[row, 0] = min(solution.intervals[row, 0], low)
            if i == 0 or is_shorter_time(time, solution.times[row]):
                copy_into(solution.answers[row], answer)
                solution.times[row] = time
                solution.intervals[row, 1] = high
                if 0 < time < np.inf:
                    copy_into(solution.weights[row], workspace.weights)
                else:
                    fill(solution.weights[row], 1 / means.shape[1])
