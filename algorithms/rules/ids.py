"""Information-directed selection (You, Qin, Wang and Yang, 2023), for any piece of an alternative."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmin
from ..components.log_weights import NO_INDEX
from ..components.pieces import Pieces
from ..history import History
from ..rule_components.target import Target, create_target
from ..setting import Setting
from .base import Rule


@part
class IDSKernel(NamedTuple):
    pieces: Pieces
    target: Target
    gradient: Floats

    def start(self, history: History) -> None:
        self.target.reset()

    def choose(self, history: Any, rng: Generator) -> int:
        self.target.load_answer(history, self.pieces)
        arm = self.target.find_decisive_arm(history)
        if arm != NO_INDEX:
            return arm
        counts = history.counts
        least_pulled_arm = argmin(counts)
        if counts[least_pulled_arm] < max(np.sqrt(history.t) - len(counts) / 2, 1.0):
            return least_pulled_arm
        piece, cost = self.pieces.find_closest_piece(history, history.tracked, counts)
        if not 0 < cost < np.inf:
            return int(rng.random() * len(counts))
        self.pieces.fill_gradient(history, history.tracked, counts, piece, self.gradient)
        remaining_cost = cost * rng.random()
        selected_arm = least_pulled_arm
        for arm in range(len(counts)):
            if self.gradient[arm] > 0 and remaining_cost >= 0:
                selected_arm = arm
                remaining_cost -= counts[arm] * self.gradient[arm]
        return selected_arm


@dataclass(frozen=True)
class IDS(Rule):
    """Pull each arm with its share of the cost of the closest alternative under the counts N.

    With λ that alternative, the share of arm a is Nₐ d(μ̂ₐ, λₐ)/Σ N d(μ̂, λ). If the cost is 0, the arm is
    drawn uniformly. An arm with fewer than √t − K/2 pulls is pulled first.
    """

    name = "ids"

    def kernel(self, setting: Setting) -> IDSKernel:
        return IDSKernel(
            pieces=setting.create_pieces(), target=create_target(setting), gradient=np.zeros(setting.n_arms)
        )
