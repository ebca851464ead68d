"""The Divergence Explorer with tempered weights, so that it approaches the bound."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Booleans, Floats
from ...bounds.jit import part
from ..components.expected_divergence import ExpectedDivergence, create_expected_divergence
from ..components.lazy_programs import LazyPrograms, create_lazy_programs
from ..components.log_weights import NO_INDEX, compute_masked_max, draw_index
from ..history import LatentHistory
from ..setting import Setting
from .base import Rule

_MAX_LOG_PRIOR_RATIO = 5.0  # A proven stop must rule out even an improbable state.
_MAX_EXPONENT = 3.0
_LEAD_SCALE = 30.0


@part
class TemperedDivergenceKernel(NamedTuple):
    programs: LazyPrograms
    correct: Booleans  # [answer, state]
    divergence: ExpectedDivergence
    clipped_log_prior: Floats
    log_weights: Floats
    scratch: Floats

    def start(self, history: LatentHistory) -> None:
        for state in range(len(self.clipped_log_prior)):
            log_ratio = history.log_prior[state] - history.log_prior[history.most_probable]
            self.clipped_log_prior[state] = max(log_ratio, -_MAX_LOG_PRIOR_RATIO)

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        log_likelihood = history.log_likelihood
        is_correct = self.correct[self.programs.find_oracle_answer(history.likeliest)]
        lead = log_likelihood[history.likeliest] - compute_masked_max(log_likelihood, is_correct, False)
        exponent = min(_MAX_EXPONENT, _LEAD_SCALE / lead + 1 / np.sqrt(lead))
        for state in range(len(self.log_weights)):
            self.log_weights[state] = max(exponent, 1.0) * (
                log_likelihood[state] + self.clipped_log_prior[state]
            )
        state = draw_index(self.log_weights, NO_INDEX, self.scratch, rng)
        history.tracked[0] = answer = self.programs.find_oracle_answer(state)
        return self.divergence.find_best_arm(history, state, log_likelihood, self.correct[answer], exponent)


@dataclass(frozen=True)
class TemperedDivergence(Rule):
    """Sample a state, and pull the arm with the largest divergence to the alternatives of its oracle answer.

    Each alternative is weighted by a power of its likelihood. The exponent falls as the likeliest state's
    lead grows: a short run gains by concentrating on the nearest alternative, and a long one must weigh all
    the binding ones, as the LP does. The constants and the optimality are measured, not proven.
    """

    name = "tempered"

    def kernel(self, setting: Setting) -> TemperedDivergenceKernel:
        states = setting.states
        return TemperedDivergenceKernel(
            programs=create_lazy_programs(states, needs_weights=False),
            correct=states.correct_by_answer,
            divergence=create_expected_divergence(states),
            clipped_log_prior=np.zeros(len(states)),
            log_weights=np.zeros(len(states)),
            scratch=np.zeros(len(states)),
        )
