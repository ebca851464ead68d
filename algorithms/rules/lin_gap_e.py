"""LinGapE (Xu, Honda and Sugiyama, 2018), with its greedy choice of the arm."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ..components.linear import LinearPieces
from ..history import LinearHistory
from ..linear_setting import require_linear_setting
from ..setting import Setting
from .base import Rule


@part
class LinGapEKernel(NamedTuple):
    log_inverse_delta: float
    pieces: LinearPieces
    covariances: Floats
    variances: Floats

    def choose(self, history: LinearHistory, rng: Generator) -> int:
        design = history.design
        first, second = self.find_ambiguous_pair(history)
        design.fill_covariances(first, second, self.covariances)
        design.fill_arm_variances(self.variances)
        best_arm, max_reduction = 0, 0.0
        for arm in range(len(self.variances)):
            precision = design.precisions[arm]
            reduction = precision * self.covariances[arm] ** 2 / (1 + precision * self.variances[arm])
            if reduction > max_reduction:
                best_arm, max_reduction = arm, reduction
        return best_arm

    def find_ambiguous_pair(self, history: LinearHistory) -> tuple[int, int]:
        """Return the two points whose gap has the least lower confidence bound."""
        answer = history.tracked
        self.pieces.find_empirical_answer(history, answer)
        squared_radius = 2 * self.log_inverse_delta + 4 * np.log(history.t + 1)
        pair = 0, 0
        min_bound = np.inf
        for piece in range(self.pieces.comparisons.prepare(history.item_means, answer)):
            first, second, change = self.pieces.load_piece(history, answer, piece)
            bound = abs(change) - np.sqrt(squared_radius * history.design.compute_variance(first, second))
            if bound < min_bound and first != second:
                pair = first, second
                min_bound = bound
        return pair


@dataclass(frozen=True)
class LinGapE(Rule):
    """On a linear model, pull the arm that most reduces the variance of the most ambiguous comparison.

    Among the comparisons y that the empirical answer needs, that one has the least gap − c‖y‖, in the norm of
    the inverse design matrix, with c² = 2 ln(1/δ) + 4 ln(t + 1). The rule depends on δ, and need not reach
    T*.
    """

    name = "lingape"

    @property
    def depends_on_delta(self) -> bool:
        return True

    def kernel(self, setting: Setting) -> LinGapEKernel:
        return LinGapEKernel(
            log_inverse_delta=setting.log_inverse_deltas.item(),
            pieces=require_linear_setting(setting, self).create_pieces(),
            covariances=np.zeros(setting.n_arms),
            variances=np.zeros(setting.n_arms),
        )
