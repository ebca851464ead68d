"""Each arm's largest divergence to a piece's closest point λ, over the models within a log GLR of `radius`.

An infinite divergence, as to a Bernoulli λ of 0, is ignored, because AdaHedge requires finite gains.
"""

from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill
from ...bounds.jit.decorators import register_function
from ..components.pieces import FreePieces, LatentPieces, Pieces
from ..history import LatentHistory
from ..setting import LatentSetting, Setting


@register_function
def _compute_finite_max(value: float, other: float) -> float:
    return other if value < other < np.inf else value


@part
class IntervalGradient(NamedTuple):
    """d is convex in its first argument, so its maximum is at an end of the arm's confidence interval."""

    min_gain_factor: float  # 1 where only an arm's own pulls shrink its interval, and otherwise 0
    lower: Floats
    upper: Floats
    point: Floats
    gains: Floats

    def reset(self) -> None:
        fill(self.lower, np.nan)
        fill(self.upper, np.nan)

    def load_gains(
        self, history: Any, pieces: Any, answer: Integers, weights: Floats, piece: int, radius: float
    ) -> None:
        pieces.fill_closest_point(history, answer, weights, piece, self.point)
        pieces.fill_confidence_bounds(history, radius, self.lower, self.upper)
        for arm in range(len(self.gains)):
            gain = self.min_gain_factor * radius / max(history.counts[arm], 1.0)
            gain = _compute_finite_max(gain, history.family.divergence(arm, self.lower[arm], self.point[arm]))
            gain = _compute_finite_max(gain, history.family.divergence(arm, self.upper[arm], self.point[arm]))
            self.gains[arm] = gain


@part
class StateGradient(NamedTuple):
    """The models are latent states."""

    gains: Floats

    def reset(self) -> None:
        pass

    def load_gains(
        self,
        history: LatentHistory,
        pieces: LatentPieces,
        answer: Integers,
        weights: Floats,
        piece: int,
        radius: float,
    ) -> None:
        for arm in range(len(self.gains)):
            self.gains[arm] = radius / max(history.counts[arm], 1.0)
        for state in range(len(history.log_likelihood)):
            if history.is_plausible(state, radius):
                for arm in range(len(self.gains)):
                    divergence = history.compute_state_divergence(state, piece, arm)
                    self.gains[arm] = _compute_finite_max(self.gains[arm], divergence)


type OptimisticGradient = IntervalGradient | StateGradient


def create_optimistic_gradient(setting: Setting, pieces: Pieces) -> OptimisticGradient:
    setting.check_one_parameter("DKM")
    arm_count = setting.n_arms
    if isinstance(setting, LatentSetting):
        return StateGradient(gains=np.zeros(arm_count))
    arrays = {name: np.zeros(arm_count) for name in ("lower", "upper", "point", "gains")}
    return IntervalGradient(min_gain_factor=float(isinstance(pieces, FreePieces)), **arrays)
