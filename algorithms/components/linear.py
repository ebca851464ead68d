"""The pieces, the oracle weights and the confidence region at a linear model's least-squares estimate."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, fill, is_equal
from ...bounds.jit.decorators import register_function
from ...bounds.queries.linear_comparisons import LinearComparisons
from ...bounds.solvers.linear_design import Design
from ...bounds.solvers.optimal_design import DesignProgram
from ..history import LinearHistory
from .log_weights import NO_INDEX
from .pieces import find_closest_piece
from .weight_oracle import ORACLE_TOLERANCE, load_min_time_weights

# T* at the estimate has a relative error of at least 1/√t. The oracle's tolerance is this fraction of 1/√t.
_NOISE_FRACTION = 0.1
_HASH_MULTIPLIER = 31


@register_function
def get_oracle_tolerance(t: int) -> float:
    """Return the relative error that the oracle's time may have after `t` pulls."""
    return max(_NOISE_FRACTION / np.sqrt(t), ORACLE_TOLERANCE)


@part
class LinearPieces(NamedTuple):
    """A piece is a half-space of θ, in which the difference of two points' means has changed by a gap."""

    comparisons: LinearComparisons
    answers: Integers  # those of `comparisons`
    design: Design  # for the prepared weights
    uses_counts: Booleans  # whether the weights are the counts, whose design the history has
    arm_values: Floats  # scratch

    find_closest_piece = find_closest_piece

    def list_answers(self, history: LinearHistory) -> int:
        return self.comparisons.query.list_correct(history.item_means, self.answers)

    def find_empirical_answer(self, history: LinearHistory, answer: Integers) -> None:
        # With equal variances, the only candidate is the answer that the means favor.
        self.comparisons.query.list_candidates(self.comparisons.family, history.item_means, self.answers)
        copy_into(answer, self.answers[0])

    def fill_confidence_bounds(
        self, history: LinearHistory, radius: float, lower: Floats, upper: Floats
    ) -> None:
        history.design.fill_arm_variances(self.arm_values)
        for arm in range(len(lower)):
            width = np.sqrt(2 * radius * self.arm_values[arm])
            lower[arm] = history.predictions[arm] - width
            upper[arm] = history.predictions[arm] + width

    def prepare(self, history: LinearHistory, answer: Integers, weights: Floats) -> int:
        self.uses_counts[0] = is_equal(weights, history.counts)  # pyright: ignore[reportArgumentType]
        if not self.uses_counts[0]:
            self.design.factorize(weights)
        return self.comparisons.prepare(history.item_means, answer)

    def load_piece(self, history: LinearHistory, answer: Integers, piece: int) -> tuple[int, int, float]:
        """Return the result of `LinearComparisons.load_piece` at the estimate."""
        return self.comparisons.load_piece(self.design, history.item_means, answer, piece)

    def compute_variance(self, history: LinearHistory, first: int, second: int) -> float:
        """Return the variance of the difference of two points' estimates under the prepared weights."""
        if self.uses_counts[0]:
            return history.design.compute_variance(first, second)
        return self.design.compute_variance(first, second)

    def compute_cost(self, history: LinearHistory, answer: Integers, weights: Floats, piece: int) -> float:
        first, second, change = self.load_piece(history, answer, piece)
        if first == second:
            return np.inf
        return 0.5 * change * change / self.compute_variance(history, first, second)

    def compute_log_ratio(self, history: LinearHistory, answer: Integers, piece: int) -> float:
        return self.compute_cost(history, answer, history.counts, piece)

    def fill_shifts(self, history: LinearHistory, answer: Integers, piece: int, shifts: Floats) -> None:
        """Write the change of each arm's mean from the estimate to the piece's closest point."""
        first, second, change = self.load_piece(history, answer, piece)
        if self.uses_counts[0]:
            history.design.fill_covariances(first, second, shifts)
        else:
            self.design.fill_covariances(first, second, shifts)
        scale = 0.0 if first == second else change / self.compute_variance(history, first, second)
        for arm in range(len(shifts)):
            shifts[arm] *= scale

    def fill_closest_point(
        self, history: LinearHistory, answer: Integers, weights: Floats, piece: int, point: Floats
    ) -> None:
        self.fill_shifts(history, answer, piece, point)
        for arm in range(len(point)):
            point[arm] += history.predictions[arm]

    def fill_gradient(
        self, history: LinearHistory, answer: Integers, weights: Floats, piece: int, gradient: Floats
    ) -> None:
        self.fill_shifts(history, answer, piece, gradient)
        for arm in range(len(gradient)):
            gradient[arm] *= 0.5 * self.design.precisions[arm] * gradient[arm]


@part
class LinearWeightOracle(NamedTuple):
    comparisons: LinearComparisons
    program: DesignProgram
    weights: Floats  # those of `program`, which are all 0 if the time was 0 or infinite

    def reset(self) -> None:
        self.program.reset()

    def load_weights(self, history: LinearHistory, answer: Integers) -> float:
        pair_count = self.comparisons.load_program(self.program, history.item_means, answer)
        if pair_count <= 0:
            fill(self.weights, 0.0)
            return np.inf if pair_count else 0.0
        slot = 0  # Hash collisions are rare, so most answers keep their own warm start.
        for i in range(len(answer)):
            slot = (slot * _HASH_MULTIPLIER + int(answer[i])) % len(self.program.iterates)
        return self.program.solve(pair_count, slot, get_oracle_tolerance(history.t))

    def load_optimal_weights(self, history: LinearHistory, answer: Integers) -> None:
        # The best item need not be an oracle answer, so every correct one is a candidate.
        answers = self.comparisons.answers
        count = self.comparisons.query.list_correct(history.item_means, answers)
        load_min_time_weights(self, history, answers[:count], answer)


@part
class LinearConfidenceRegion(NamedTuple):
    """In the ellipsoid around the estimate, √(1/T) changes by at most the largest √d of any arm."""

    oracle: LinearWeightOracle
    variances: Floats  # scratch

    def reset(self) -> None:
        self.oracle.reset()

    def compute_root_rate(self, history: LinearHistory, answer: Integers) -> float:
        """Return √(1/T) of an answer at the estimate, which is 0 if it is wrong there."""
        if not self.oracle.comparisons.query.is_correct(history.item_means, answer):
            return 0.0
        return np.sqrt(1 / self.oracle.load_weights(history, answer))

    def has_positive_rate(self, history: LinearHistory, answer: Integers) -> bool:
        return self.compute_root_rate(history, answer) > 0

    def find_first_candidate(
        self, history: LinearHistory, order: Integers, oracle_answer: Integers, radius: float
    ) -> int:
        end = 0
        while end < len(order) and not is_equal(order[end], oracle_answer):
            end += 1
        # Candidates after the last answer that is correct at the estimate all lead to the estimate's weights.
        while end > 0 and not self.oracle.comparisons.query.is_correct(history.item_means, order[end - 1]):
            end -= 1
        if end == 0:
            return NO_INDEX
        history.design.fill_arm_variances(self.variances)
        max_divergence = 0.0
        for arm in range(len(self.variances)):
            max_divergence = max(
                max_divergence, radius * self.variances[arm] * history.design.precisions[arm]
            )
        root_rate = self.compute_root_rate(history, oracle_answer) * (1 - get_oracle_tolerance(history.t))
        for i in range(end):
            if self.compute_root_rate(history, order[i]) >= root_rate - 2 * np.sqrt(max_divergence):
                return i
        return NO_INDEX
