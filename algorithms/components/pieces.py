"""The pieces of an answer's alternative at the current estimate, with one interface for every model.

`prepare` returns the number of pieces for an answer and weights, and precedes the methods that take a piece.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, fill
from ...bounds.jit.decorators import register_function
from ...bounds.jit.disk_cache import track_definition
from ...bounds.jit.options import INLINE_OPTIONS
from ...bounds.jit.read_only import cast_read_only
from ...bounds.queries.kernel import PieceInputs, QueryKernel
from ...bounds.solvers.workspace import SparsePoints
from ..history import FreeHistory, LatentHistory


@register_function
def find_closest_piece(self: Any, history: Any, answer: Integers, weights: Floats) -> tuple[int, float]:
    """Prepare the pieces, and return the first of least cost with that cost, or (−1, ∞) if none is finite.

    Every class of pieces assigns this method in its body.
    """
    closest_piece, min_cost = -1, np.inf
    for piece in range(self.prepare(history, answer, weights)):
        cost = self.compute_cost(history, answer, weights, piece)
        if cost < min_cost:
            closest_piece, min_cost = piece, cost
    return closest_piece, min_cost


@track_definition
def _list_candidates(query: Any, history: Any, answers: Integers) -> int:
    """List the query's candidates for the oracle answer, or all correct answers if it has no oracle."""
    return _select_listing(type(query))(query, history, answers)


def _select_listing(query_class: type) -> Any:
    if hasattr(query_class, "list_candidates"):
        return lambda query, history, answers: query.list_candidates(history.family, history.means, answers)
    return lambda query, history, answers: query.list_correct(history.means, answers)


@overload(_list_candidates, jit_options=INLINE_OPTIONS, strict=False)
def _select_implementation(query: Any, history: Any, answers: Any) -> Any:
    return _select_listing(query.instance_class)


@part
class FreePieces(NamedTuple):
    """The estimate is the sample means, and the query defines the pieces."""

    query: QueryKernel
    answers: Integers
    points: SparsePoints
    scratch: Floats

    find_closest_piece = find_closest_piece

    def list_answers(self, history: FreeHistory) -> int:
        """Write the answers that are correct at the estimate to `answers`, and return their number."""
        return self.query.list_correct(history.means, self.answers)

    def find_empirical_answer(self, history: FreeHistory, answer: Integers) -> None:
        """Write the answer that the estimate favors, such as its best arm. This overwrites `answers`."""
        arm_count = len(history.means)
        best_row = 0
        for row in range(1, _list_candidates(self.query, history, self.answers)):
            # Of two candidates, prefer the one that has the higher means on the arms that it claims are high.
            advantage = 0.0
            for arm in range(arm_count):
                sign = self.query.get_monotonicity_sign(self.answers[row], arm, arm_count)
                best_sign = self.query.get_monotonicity_sign(self.answers[best_row], arm, arm_count)
                advantage += (sign - best_sign) * history.means[arm]
            if advantage > 0:
                best_row = row
        copy_into(answer, self.answers[best_row])

    def fill_confidence_bounds(
        self, history: FreeHistory, radius: float, lower: Floats, upper: Floats
    ) -> None:
        """Write the range of each arm's mean over the models whose log GLR is at most `radius`.

        The previous contents are a warm start, which a rule resets to NaN before each run.
        """
        for arm in range(len(lower)):
            mean = history.means[arm]
            arm_radius = radius / history.counts[arm]
            lower[arm] = history.family.compute_confidence_bound(arm, mean, arm_radius, -1, lower[arm])
            upper[arm] = history.family.compute_confidence_bound(arm, mean, arm_radius, 1, upper[arm])

    def get_inputs(self, history: FreeHistory, answer: Integers, weights: Floats) -> PieceInputs:
        return PieceInputs(history.family, history.means, cast_read_only(weights), answer, self.scratch)

    def prepare(self, history: FreeHistory, answer: Integers, weights: Floats) -> int:
        return self.query.prepare_pieces(self.get_inputs(history, answer, weights))

    def compute_cost(self, history: FreeHistory, answer: Integers, weights: Floats, piece: int) -> float:
        """Return the least Σ weights·d(estimate, λ) over λ in the piece."""
        return self.query.compute_piece_cost(self.get_inputs(history, answer, weights), piece)

    def compute_log_ratio(self, history: FreeHistory, answer: Integers, piece: int) -> float:
        """Return the log GLR of the estimate against the piece, which was prepared with `history.counts`."""
        return self.compute_cost(history, answer, history.counts, piece)

    def load_point(self, history: FreeHistory, answer: Integers, weights: Floats, piece: int) -> None:
        """Write the piece's closest point to `points`."""
        self.points.clear()
        self.points.add_point(1.0)
        self.query.move_to_piece(self.get_inputs(history, answer, weights), piece, self.points)

    def fill_closest_point(
        self, history: FreeHistory, answer: Integers, weights: Floats, piece: int, point: Floats
    ) -> None:
        """Write each arm's mean at the piece's closest point."""
        self.load_point(history, answer, weights, piece)
        copy_into(point, history.means)
        for move in range(self.points.move_count[0]):
            point[self.points.arms[move]] = self.points.anchors[move] + self.points.shifts[move]

    def fill_gradient(
        self, history: FreeHistory, answer: Integers, weights: Floats, piece: int, gradient: Floats
    ) -> None:
        """Write each arm's divergence from the estimate to the piece's closest point."""
        self.load_point(history, answer, weights, piece)
        fill(gradient, 0.0)
        for move in range(self.points.move_count[0]):
            gradient[self.points.arms[move]] = self.points.compute_divergence(
                history.family, history.means, move
            )


@part
class LatentPieces(NamedTuple):
    """The estimate is the likeliest state. Each state is a piece, of cost ∞ if the answer is correct."""

    correct: Booleans  # [answer, state]
    preferred_answers: Integers  # [state]
    answers: Integers

    find_closest_piece = find_closest_piece

    def find_empirical_answer(self, history: LatentHistory, answer: Integers) -> None:
        answer[0] = self.preferred_answers[history.likeliest]

    def fill_confidence_bounds(
        self, history: LatentHistory, radius: float, lower: Floats, upper: Floats
    ) -> None:
        fill(lower, np.inf)
        fill(upper, -np.inf)
        for state in range(len(history.log_likelihood)):
            if history.is_plausible(state, radius):
                for arm in range(len(lower)):
                    lower[arm] = min(lower[arm], history.state_means[state, arm])
                    upper[arm] = max(upper[arm], history.state_means[state, arm])

    def fill_closest_point(
        self, history: LatentHistory, answer: Integers, weights: Floats, piece: int, point: Floats
    ) -> None:
        copy_into(point, history.state_means[piece])

    def list_answers(self, history: LatentHistory) -> int:
        count = 0
        for answer in range(len(self.correct)):
            if history.correct[history.likeliest, answer]:
                self.answers[count, 0] = answer
                count += 1
        return count

    def prepare(self, history: LatentHistory, answer: Integers, weights: Floats) -> int:
        return len(history.log_likelihood)

    def compute_cost(self, history: LatentHistory, answer: Integers, weights: Floats, piece: int) -> float:
        if self.compute_log_ratio(history, answer, piece) == np.inf:
            return np.inf
        cost = 0.0
        for arm in range(len(weights)):
            if weights[arm] > 0:
                cost += weights[arm] * history.compute_state_divergence(history.likeliest, piece, arm)
        return cost

    def compute_log_ratio(self, history: LatentHistory, answer: Integers, piece: int) -> float:
        if self.correct[answer[0], piece]:
            return np.inf
        return history.log_likelihood[history.likeliest] - history.log_likelihood[piece]

    def fill_gradient(
        self, history: LatentHistory, answer: Integers, weights: Floats, piece: int, gradient: Floats
    ) -> None:
        for arm in range(len(gradient)):
            gradient[arm] = history.compute_state_divergence(history.likeliest, piece, arm)


type Pieces = FreePieces | LatentPieces
