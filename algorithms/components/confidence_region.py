"""The search for answers that may be oracle answers in the region Σ Nₐ d(μ̂ₐ, μₐ) ≤ radius."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill, is_equal
from ...bounds.queries.kernel import OracleKernel, solve_answer
from ...bounds.solvers.workspace import Workspace
from ..history import FreeHistory, LatentHistory
from .log_weights import NO_INDEX
from .weight_oracle import ORACLE_TOLERANCE


@part
class FreeConfidenceRegion(NamedTuple):
    """The region is enclosed in a box, and rates are compared at its vertices."""

    query: OracleKernel
    workspace: Workspace
    vertex: Floats
    read_only_vertex: Floats  # With the type of the sample means, the oracle is compiled only once.

    def reset(self) -> None:
        fill(self.workspace.scratch, 0.0)

    def compute_rate(self, history: FreeHistory, means: Floats, answer: Integers) -> float:
        """Return 1/T of an answer, which is 0 where it is wrong."""
        if not self.query.is_correct(means, answer):
            return 0.0
        return 1 / solve_answer(self.query, history.family, means, answer, self.workspace, ORACLE_TOLERANCE)

    def has_positive_rate(self, history: FreeHistory, answer: Integers) -> bool:
        """Return whether the answer has oracle weights at the estimate. Otherwise all weights are optimal."""
        return self.compute_rate(history, history.means, answer) > 0

    def compute_root_rate_bound(
        self, history: FreeHistory, answer: Integers, radius: float, direction: int
    ) -> float:
        """Return an upper (`direction` 1) or lower (−1) bound on √(1/T) over the box."""
        margin = 0.0
        for arm in range(len(self.vertex)):
            arm_radius = radius / history.counts[arm]
            low, high = history.family.compute_confidence_interval(arm, history.means[arm], arm_radius)
            sign = direction * self.query.get_monotonicity_sign(answer, arm, len(self.vertex))
            self.vertex[arm] = high if sign > 0 else low if sign < 0 else history.means[arm]
            if sign == 0:  # √(1/T) changes by at most √d: exactly for Gaussians, else to first order.
                margin = max(margin, np.sqrt(arm_radius))
        return np.sqrt(self.compute_rate(history, self.read_only_vertex, answer)) + direction * margin

    def find_first_candidate(
        self, history: FreeHistory, order: Integers, oracle_answer: Integers, radius: float
    ) -> int:
        """Return the first candidate's row in `order`, or NO_INDEX for the estimate's `oracle_answer`."""
        end = 0
        while end < len(order) and not is_equal(order[end], oracle_answer):
            end += 1
        if end == 0:
            return NO_INDEX
        min_root_rate = self.compute_root_rate_bound(history, oracle_answer, radius, -1) * (
            1 - ORACLE_TOLERANCE
        )
        # Candidates after the last answer that is correct at the estimate all lead to the estimate's weights.
        while end > 0 and not self.query.is_correct(history.means, order[end - 1]):
            end -= 1
        for i in range(end):
            if self.compute_root_rate_bound(history, order[i], radius, 1) > max(min_root_rate, 0.0):
                return i
        return NO_INDEX


@part
class LatentConfidenceRegion(NamedTuple):
    """The region is a set of states, which always includes the likeliest."""

    is_oracle_answer: Booleans  # [state, answer]

    def reset(self) -> None:
        pass

    def has_positive_rate(self, history: LatentHistory, answer: Integers) -> bool:
        return history.correct[history.likeliest, answer[0]]

    def contains_state(self, history: LatentHistory, state: int, radius: float) -> bool:
        # Σ N·d(μ̂, state) is the state's log-likelihood deficit plus the likeliest state's own distance.
        if not history.is_plausible(state, radius):
            return False
        distance = 0.0
        for arm in range(len(history.counts)):
            if history.counts[arm] > 0:
                divergence = history.family.compute_kl_from_mean(
                    arm, history.means[arm], history.state_parameters[state, arm]
                )
                distance += history.counts[arm] * divergence
        return distance <= radius

    def find_first_candidate(
        self, history: LatentHistory, order: Integers, oracle_answer: Integers, radius: float
    ) -> int:
        first = len(order) - 1
        for state in range(len(self.is_oracle_answer)):
            if state == history.likeliest or self.contains_state(history, state, radius):
                for i in range(first):
                    if self.is_oracle_answer[state, order[i, 0]]:
                        first = i
                        break
        return first


type ConfidenceRegion = FreeConfidenceRegion | LatentConfidenceRegion
