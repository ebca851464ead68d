"""The Divergence Explorer (Mwai, Carlsson and Johansson, 2023, section 4.2)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.validation import validate_choice
from ..components.expected_divergence import ExpectedDivergence, create_expected_divergence
from ..components.log_weights import NO_INDEX, draw_index
from ..history import LatentHistory
from ..setting import Setting
from .base import Rule


@part
class DivergenceExplorerKernel(NamedTuple):
    preferred_answers: Integers  # each state's first best arm
    excluded: Booleans  # [answer, state]
    divergence: ExpectedDivergence
    scratch: Floats

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        state = draw_index(history.log_posterior, NO_INDEX, self.scratch, rng)
        history.tracked[0] = answer = self.preferred_answers[state]
        return self.divergence.find_best_arm(
            history, state, history.log_posterior, self.excluded[answer], 1.0
        )


@dataclass(frozen=True)
class DivergenceExplorer(Rule):
    """Sample a state s, and pull the arm that maximizes Σ p(s′ | history) d(μₛ, μₛ′).

    Parameters
    ----------
    over : {"alternatives", "all"}
        The states s′ in the sum: as in the paper's section 4.2, or as in line 12 of its Algorithm 1.
    """

    over: str = "alternatives"

    name = "divergence"

    def __post_init__(self) -> None:
        validate_choice("over", self.over, ("alternatives", "all"))

    def kernel(self, setting: Setting) -> DivergenceExplorerKernel:
        states = setting.states
        correct = states.correct_by_answer
        return DivergenceExplorerKernel(
            preferred_answers=states.preferred_answers,
            excluded=correct if self.over == "alternatives" else np.zeros_like(correct),
            divergence=create_expected_divergence(states),
            scratch=np.zeros(len(states)),
        )
