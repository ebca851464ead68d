"""Track-and-Stop (Garivier and Kaufmann, 2016)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.random import Generator

from ...bounds.jit import part
from ..components.tracking import Tracker, create_tracker
from ..components.weight_oracle import WeightOracle
from ..history import History
from ..setting import Setting
from .base import Rule


@part
class TrackAndStopKernel(NamedTuple):
    oracle: WeightOracle
    tracker: Tracker

    def start(self, history: History) -> None:
        self.oracle.reset()
        self.tracker.reset(history.initial_pull_count)

    def choose(self, history: Any, rng: Generator) -> int:
        self.oracle.load_optimal_weights(history, history.tracked)
        return self.tracker.select_arm(self.oracle.weights, history.counts, history.t)


@dataclass(frozen=True)
class TrackAndStop(Rule):
    """Track the oracle weights w* of the current estimate.

    With several correct answers this is Degenne and Koolen's "Teflon" rule, which need not reach the bound.

    Parameters
    ----------
    tracking : {"C", "D"}
        "C" pulls argmax Σₛ w*(s) − N, with each w*(s) clipped below at 1/(2√(K² + s)). "D" pulls
        argmax t·w* − N, unless an arm has fewer than √t − K/2 pulls.
    """

    tracking: str = "C"

    name = "track-and-stop"

    def __post_init__(self) -> None:
        create_tracker(self.tracking, 0)

    def kernel(self, setting: Setting) -> TrackAndStopKernel:
        return TrackAndStopKernel(
            oracle=setting.create_weight_oracle(), tracker=create_tracker(self.tracking, setting.n_arms)
        )
