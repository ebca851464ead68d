"""A query whose Python methods are derived from its compiled kernel."""

from abc import abstractmethod

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families.one_parameter import OneParameterFamily, OneParameterKernel
from ..jit.array_ops import copy_into
from ..jit.decorators import compile_allocating_entry_point, compile_entry_point
from ..solvers.workspace import SparsePoints, Workspace, allocate_workspace
from .base import AlternativeSet, Query
from .kernel import PieceInputs, QueryKernel, compute_min_cost

_MAX_ALTERNATIVES = 64  # Each is a dense row, so only the closest pieces are returned.


class CompiledQuery(Query):
    """A query with a kernel, which follows `QueryKernel`, or `OracleKernel` if it has its own oracle."""

    @property
    @abstractmethod
    def kernel(self) -> QueryKernel:
        """The query's kernel, for compiled code."""

    @property
    def has_oracle(self) -> bool:
        """Whether the kernel follows `OracleKernel`."""
        return hasattr(self.kernel, "solve")

    def create_solver_kernel(self, family: OneParameterFamily, means: Floats) -> QueryKernel:
        """Return a kernel whose `list_candidates` omits no needed answer for any row of `means`."""
        return self.kernel

    def list_undominated(self, family: OneParameterFamily, means: Floats) -> list[int]:
        """Return the correct answers that a certificate must cover if the weights are unconstrained."""
        return self.list_correct(means)

    def create_workspace(self, arm_count: int) -> Workspace:
        """Return new memory of the size that the kernel declares."""
        return allocate_workspace(self.kernel.get_capacity(arm_count), arm_count)

    def correct(self, means: Floats) -> Booleans:
        arm_count = means.shape[-1]
        rows = np.array(means, dtype=float, order="C").reshape(-1, arm_count)
        mask = np.zeros((len(rows), self.count_answers(arm_count)), bool)
        _fill_correct_mask(self.kernel, rows, np.empty((mask.shape[1], 1), np.int64), mask)
        return mask.reshape(*means.shape[:-1], mask.shape[1])

    def find_alternatives(
        self, family: OneParameterFamily, means: Floats, weights: Floats, answer: int
    ) -> AlternativeSet:
        workspace = self.create_workspace(len(means))
        code = self.encode_answer(answer, len(means))
        inputs = PieceInputs(family.kernel, means.copy(), weights.copy(), code, workspace.scratch)
        costs = _compute_piece_costs(self.kernel, inputs)
        pieces = np.argsort(costs, kind="stable")[:_MAX_ALTERNATIVES]
        anchors, shifts = np.zeros((2, len(pieces), len(means)))
        _fill_piece_points(self.kernel, inputs, pieces, workspace.mixture, anchors, shifts)
        return AlternativeSet(float(costs.min(initial=np.inf)), anchors, shifts)

    def compute_rates(self, family: OneParameterFamily, means: Floats, weights: Floats) -> Floats:
        rates = np.zeros(len(means))
        workspace = self.create_workspace(means.shape[1])
        _fill_rates(self.kernel, family.kernel, means.copy(), weights.copy(), workspace, rates)
        return rates


@compile_entry_point
def _fill_correct_mask(query: QueryKernel, means: Floats, answers: Integers, mask: Booleans) -> None:
    for row in range(len(means)):
        for i in range(query.list_correct(means[row], answers)):
            mask[row, answers[i, 0]] = True


@compile_allocating_entry_point
def _compute_piece_costs(query: QueryKernel, inputs: PieceInputs) -> Floats:
    costs = np.empty(query.prepare_pieces(inputs))
    for piece in range(len(costs)):
        costs[piece] = query.compute_piece_cost(inputs, piece)
    return costs


@compile_entry_point
def _fill_piece_points(
    query: QueryKernel,
    inputs: PieceInputs,
    pieces: Integers,
    points: SparsePoints,
    anchors: Floats,
    shifts: Floats,
) -> None:
    for row in range(len(pieces)):
        points.clear()
        points.add_point(1.0)
        query.move_to_piece(inputs, pieces[row], points)
        copy_into(anchors[row], inputs.means)
        for move in range(points.move_count[0]):
            anchors[row, points.arms[move]] = points.anchors[move]
            shifts[row, points.arms[move]] = points.shifts[move]


@compile_entry_point
def _fill_rates(
    query: QueryKernel,
    family: OneParameterKernel,
    means: Floats,
    weights: Floats,
    workspace: Workspace,
    rates: Floats,
) -> None:
    for row in range(len(means)):
        for i in range(query.list_correct(means[row], workspace.answers)):
            inputs = PieceInputs(family, means[row], weights[row], workspace.answers[i], workspace.scratch)
            rates[row] = max(rates[row], compute_min_cost(query, inputs, rates[row]))
