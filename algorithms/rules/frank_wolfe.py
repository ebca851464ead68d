"""Frank-Wolfe sampling (Wang, Tzeng and Proutiere, 2021)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmax, fill
from ..components.log_weights import NO_INDEX
from ..components.matrix_game import MatrixGame, create_matrix_game
from ..components.pieces import Pieces
from ..history import History
from ..rule_components.target import Target, create_target
from ..setting import Setting
from .base import Rule

_MARGIN_EXPONENT = -0.9
# A game has at most K binding rows, so only this many of the closest pieces enter it.
_ROWS_PER_ARM = 2
_EXTRA_ROWS = 64
_MAX_ARMS = 2000  # The game is a dense matrix, of 65 MB at this size.


@part
class FrankWolfeKernel(NamedTuple):
    pieces: Pieces
    target: Target
    game: MatrixGame
    row_pieces: Integers  # the piece in each row of the game
    weights: Floats  # x
    direction: Floats  # z

    def start(self, history: History) -> None:
        self.target.reset()
        fill(self.weights, 1 / len(self.weights))

    def choose(self, history: Any, rng: Generator) -> int:
        self.target.load_answer(history, self.pieces)
        arm = self.target.find_decisive_arm(history)
        if arm != NO_INDEX:
            return arm
        arm_count = len(self.weights)
        t = max(history.t, 1)
        round_count = history.t // arm_count
        row_count = 0
        if int(np.sqrt(round_count)) ** 2 != round_count:
            row_count = self.load_game(history, t**_MARGIN_EXPONENT / arm_count)
        if row_count > 0:
            self.game.solve(row_count, self.direction)
        else:
            fill(self.direction, 1 / arm_count)
        best_arm, min_ratio = 0, np.inf
        for arm in range(arm_count):
            self.weights[arm] += (self.direction[arm] - self.weights[arm]) * (1 / t)
            ratio = history.counts[arm] / self.weights[arm]
            if ratio < min_ratio:
                best_arm, min_ratio = arm, ratio
        return best_arm

    def load_game(self, history: Any, margin: float) -> int:
        """Load the pieces within `margin` of the least cost. Return their number, or 0 if that cost is 0."""
        answer = history.tracked
        costs = self.game.costs
        min_cost = np.inf
        candidate_count = 0
        for piece in range(self.pieces.prepare(history, answer, self.weights)):
            cost = self.pieces.compute_cost(history, answer, self.weights, piece)
            if cost - min_cost < margin:
                min_cost = min(min_cost, cost)
                row = candidate_count if candidate_count < len(costs) else argmax(costs)
                if row == candidate_count or cost < costs[row]:
                    costs[row] = cost
                    self.row_pieces[row] = piece
                    candidate_count = max(candidate_count, row + 1)
        row_count = 0
        for row in range(candidate_count):
            if min_cost > 0 and costs[row] - min_cost < margin:
                costs[row_count] = costs[row]
                gradient = self.game.gradients[row_count]
                self.pieces.fill_gradient(history, answer, self.weights, self.row_pieces[row], gradient)
                row_count += 1
        return row_count


@dataclass(frozen=True)
class FrankWolfe(Rule):
    """Take one Frank-Wolfe step toward the oracle weights at each pull, and track the iterate x.

    The direction z maximizes min ⟨z − x, gradient⟩ over the pieces whose cost under x is within t^−0.9/K of
    the least. It is uniform if ⌊t/K⌋ is a square, or if the least cost is 0. The rule sets x to
    x + (z − x)/t, and pulls argmax x/N.
    """

    name = "frank-wolfe"

    def kernel(self, setting: Setting) -> FrankWolfeKernel:
        arm_count = setting.n_arms
        if arm_count > _MAX_ARMS:
            raise ValueError(
                f"FrankWolfe takes at most {_MAX_ARMS:,} arms, but there are {arm_count:,}: use DKM or IDS"
            )
        row_count = _ROWS_PER_ARM * arm_count + _EXTRA_ROWS
        return FrankWolfeKernel(
            pieces=setting.create_pieces(),
            target=create_target(setting),
            game=create_matrix_game(row_count, arm_count),
            row_pieces=np.zeros(row_count, np.int64),
            weights=np.zeros(arm_count),
            direction=np.zeros(arm_count),
        )
