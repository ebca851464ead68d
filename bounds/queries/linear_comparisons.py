"""The pieces of a query as comparisons: of two items' means, or of one item's mean with a threshold."""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families import Gaussian
from ..families.gaussian import GaussianKernel
from ..jit import part
from ..solvers.linear_design import Design
from ..solvers.optimal_design import DesignProgram
from ..solvers.workspace import SparsePoints
from .compiled import CompiledQuery
from .kernel import OracleKernel, PieceInputs


@part
class LinearComparisons(NamedTuple):
    """Each comparison is read from the closest point that the query gives for free Gaussian means."""

    query: OracleKernel
    family: GaussianKernel
    piece_count: int  # of every answer
    unit_weights: Floats
    answers: Integers
    points: SparsePoints
    scratch: Floats

    def prepare(self, item_means: Floats, answer: Integers) -> int:
        """Return the number of pieces of a correct answer's alternative."""
        return self.query.prepare_pieces(self.get_inputs(item_means, answer))

    def get_inputs(self, item_means: Floats, answer: Integers) -> PieceInputs:
        return PieceInputs(self.family, item_means, self.unit_weights, answer, self.scratch)

    def load_piece(
        self, design: Design, item_means: Floats, answer: Integers, piece: int
    ) -> tuple[int, int, float]:
        """Return two points of `design`, and the change in the difference of their means that is needed.

        If the points are equal, no θ changes that difference, and the piece is empty.
        """
        points = self.points
        points.clear()
        points.add_point(1.0)
        self.query.move_to_piece(self.get_inputs(item_means, answer), piece, points)
        first = int(points.arms[0])
        change = (points.anchors[0] - item_means[first]) + points.shifts[0]
        if points.move_count[0] == 1:
            return design.item_points[first], design.origin, change
        second = int(points.arms[1])
        change -= (points.anchors[1] - item_means[second]) + points.shifts[1]
        return design.item_points[first], design.item_points[second], change

    def load_program(self, program: DesignProgram, item_means: Floats, answer: Integers) -> int:
        """Set a pair for each piece that is not empty, and return their number, or −1 if a gap is 0."""
        pair_count = 0
        for piece in range(self.prepare(item_means, answer)):
            first, second, change = self.load_piece(program.design, item_means, answer, piece)
            if first == second:
                continue
            if change == 0:
                return -1
            if change < 0:
                first, second = second, first
            program.set_pair(pair_count, first, second, abs(change))
            pair_count += 1
        return pair_count


def create_comparisons(query: CompiledQuery, item_count: int) -> LinearComparisons:
    """Return new memory for a query that `LinearBandit` accepts."""
    workspace = query.create_workspace(item_count)
    comparisons = LinearComparisons(
        query=query.kernel,  # pyright: ignore[reportArgumentType]
        family=Gaussian().kernel,
        piece_count=0,
        unit_weights=np.ones(item_count),
        answers=workspace.answers,
        points=workspace.mixture,
        scratch=workspace.scratch,
    )
    piece_count = comparisons.prepare(np.zeros(item_count), query.encode_answer(0, item_count))
    return comparisons._replace(piece_count=piece_count)
