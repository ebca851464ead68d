"""What a query provides to compiled code, and the operations that are built on it.

The alternative to an answer is a union of pieces. Under given weights each piece has a closest point λ, a
cost Σ wₐ d(μₐ, λₐ), and a gradient d(μₐ, λₐ). An answer is encoded as a vector of integers, so that no
list of all answers is needed. For most queries that vector holds only the answer's index.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..jit.decorators import register_function
from ..solvers.workspace import Capacity, SparsePoints, Workspace


class PieceInputs(NamedTuple):
    """The arguments that determine the cost of each piece."""

    family: OneParameterKernel
    means: Floats
    weights: Floats  # non-negative, with any sum
    answer: Integers  # correct for `means`
    scratch: Floats


class QueryKernel(Protocol):
    """The methods of a query that compiled code calls."""

    def get_capacity(self, arm_count: int) -> Capacity: ...

    def is_correct(self, means: Floats, answer: Integers) -> bool: ...

    def list_correct(self, means: Floats, answers: Integers) -> int:
        """Write the correct answers to the rows of `answers`, in order, and return their number.

        A query with too many to list writes the empirical answer first, and may omit others.
        """
        ...

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        """Return the number of pieces, after any work that they share. It precedes the next two methods."""
        ...

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float: ...

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        """Move the latest of `points` to the piece's closest point."""
        ...

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        """Return 1 if a higher mean of `arm` never increases the answer's time, −1 if a lower one, else 0."""
        ...


class OracleKernel(QueryKernel, Protocol):
    """A query with its own oracle. Without these methods, cutting planes over the pieces compute T*."""

    def list_candidates(self, family: OneParameterKernel, means: Floats, answers: Integers) -> int:
        """Like `list_correct`, for any subset of the correct answers that includes an oracle answer."""
        ...

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        """Return the time of a correct answer, and write its weights and unnormalized mixture to `workspace`.

        Both are empty on entry, and stay so if the time is 0 or infinite.
        """
        ...


@register_function
def compute_min_cost(query: QueryKernel, inputs: PieceInputs, early_exit_cost: float) -> float:
    """Return the least cost of any piece, or the first cost that is at most `early_exit_cost`."""
    min_cost = np.inf
    for piece in range(query.prepare_pieces(inputs)):
        cost = query.compute_piece_cost(inputs, piece)
        if cost < min_cost:
            min_cost = cost
            if min_cost <= early_exit_cost:
                break
    return min_cost


@register_function
def solve_answer(
    query: OracleKernel,
    family: OneParameterKernel,
    means: Floats,
    answer: Integers,
    workspace: Workspace,
    tolerance: float,
) -> float:
    """Run the oracle in a used workspace. Only arms that the previous mixture moved can have weight."""
    for move in range(workspace.mixture.move_count[0]):
        workspace.weights[workspace.mixture.arms[move]] = 0.0
    workspace.mixture.clear()
    return query.solve(family, means, answer, workspace, tolerance)


@register_function
def list_all_candidates(
    self: QueryKernel, family: OneParameterKernel, means: Floats, answers: Integers
) -> int:
    """`OracleKernel.list_candidates` for a kernel that excludes no correct answer."""
    return self.list_correct(means, answers)
