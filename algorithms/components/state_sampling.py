"""Choosing the state that a latent rule assumes for one step."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.validation import validate_choice
from ..history import LatentHistory
from .log_weights import NO_INDEX, draw_index


@part
class StateSelector(NamedTuple):
    is_sampled: bool
    scratch: Floats

    def select_state(self, history: LatentHistory, rng: Generator) -> int:
        """Return a draw from the posterior, or the MAP state."""
        if self.is_sampled:
            return draw_index(history.log_posterior, NO_INDEX, self.scratch, rng)
        return history.most_probable


def create_state_selector(state: str, state_count: int) -> StateSelector:
    validate_choice("state", state, ("map", "sampled"))
    return StateSelector(is_sampled=state == "sampled", scratch=np.zeros(state_count))
