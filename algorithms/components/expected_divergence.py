"""The expected divergence from one state to the others, which two rules maximize."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmax, fill
from ...bounds.oracle.state_tables import StateTables
from ...bounds.validation import MAX_CHUNK_ENTRIES
from ..history import LatentHistory
from .log_weights import compute_relative_weight


@part
class ExpectedDivergence(NamedTuple):
    cached_divergences: Floats  # [slot, other state, arm], a direct-mapped cache
    cached_states: Integers
    scores: Floats

    def find_best_arm(
        self, history: LatentHistory, state: int, log_weights: Floats, excluded: Booleans, exponent: float
    ) -> int:
        """Return the arm that maximizes Σ exp(exponent·log_weights[s′])·d(state, s′) over s′ not excluded."""
        slot = state if state < len(self.cached_states) else state % len(self.cached_states)
        divergences = self.cached_divergences[slot]
        if self.cached_states[slot] != state:
            self.cached_states[slot] = state
            for other in range(len(log_weights)):
                for arm in range(len(self.scores)):
                    divergences[other, arm] = history.compute_state_divergence(state, other, arm)
        # `state` adds 0 to each score. If it set `max_log_weight`, all other weights could underflow.
        max_log_weight = -np.inf
        for other in range(len(log_weights)):
            if other != state and not excluded[other]:
                max_log_weight = max(max_log_weight, log_weights[other])
        fill(self.scores, 0.0)
        for other in range(len(log_weights)):
            if other != state and not excluded[other]:
                weight = compute_relative_weight(exponent * (log_weights[other] - max_log_weight))
                if weight > 0:
                    for arm in range(len(self.scores)):
                        self.scores[arm] += weight * divergences[other, arm]
        return argmax(self.scores)


def create_expected_divergence(states: StateTables) -> ExpectedDivergence:
    state_count, arm_count = states.means.shape
    slot_count = min(state_count, max(1, MAX_CHUNK_ENTRIES // (state_count * arm_count)))
    return ExpectedDivergence(
        cached_divergences=np.empty((slot_count, state_count, arm_count)),
        cached_states=states.create_cache_keys(slot_count),
        scores=np.zeros(arm_count),
    )
