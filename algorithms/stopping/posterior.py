"""The latent paper's stop (Mwai, Carlsson and Johansson, 2023, equation 5)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ..components.log_weights import compute_masked_log_sum, compute_masked_max
from ..history import LatentHistory
from ..setting import Setting
from .base import Stop, apply_rounding_margin


@part
class PosteriorStopKernel(NamedTuple):
    thresholds: Floats  # ln((1 − δ)/δ)
    correct: Booleans  # [answer, state]
    preferred_answers: Integers
    log_state_count: float

    def should_stop(self, history: LatentHistory, delta_index: int, answer: Integers) -> bool:
        answer[0] = self.preferred_answers[history.most_probable]
        max_wrong = compute_masked_max(history.log_posterior, self.correct[answer[0]], False)
        upper_bound = history.log_posterior[history.most_probable] + self.log_state_count - max_wrong
        threshold = self.thresholds[delta_index]
        return upper_bound >= threshold and self.compute_statistic(history) >= threshold

    def compute_statistic(self, history: LatentHistory) -> float:
        """Return the posterior log odds that the answer is correct."""
        is_correct = self.correct[self.preferred_answers[history.most_probable]]
        log_mass = compute_masked_log_sum(history.log_posterior, is_correct, True)
        return log_mass - compute_masked_log_sum(history.log_posterior, is_correct, False)


@dataclass(frozen=True)
class PosteriorStop(Stop):
    """Stop when the MAP state's best arm is correct with posterior probability 1 − δ, even before any pull.

    Its error is at most δ on average over the prior, but can be far larger in an unlikely state.
    """

    name = "posterior"

    def kernel(self, setting: Setting) -> PosteriorStopKernel:
        log_odds = setting.log_inverse_deltas + np.log1p(-np.exp(-setting.log_inverse_deltas))
        return PosteriorStopKernel(
            thresholds=apply_rounding_margin(log_odds),
            correct=setting.states.correct_by_answer,
            preferred_answers=setting.states.preferred_answers,
            log_state_count=np.log(len(setting.states)),
        )

    def describe(self, setting: Setting) -> str:
        return "posterior, threshold 1 − δ"
