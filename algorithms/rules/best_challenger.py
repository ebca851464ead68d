"""The best-challenger rule (Garivier and Kaufmann, 2016), for any query with free means."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.jit import part
from ...bounds.jit.array_ops import argmin
from ...bounds.validation import validate_choice
from ..components.log_weights import NO_INDEX
from ..components.pieces import FreePieces
from ..components.weight_oracle import FreeWeightOracle
from ..history import FreeHistory
from ..setting import Setting
from .base import Rule


@part
class GradientSelection(NamedTuple):
    """Prefer the arm with the largest divergence to the closest alternative."""

    pieces: FreePieces

    def reset(self) -> None:
        pass

    def load_answer(self, history: FreeHistory) -> None:
        self.pieces.find_empirical_answer(history, history.tracked)

    def compute_score(self, history: FreeHistory, move: int) -> float:
        return self.pieces.points.compute_divergence(history.family, history.means, move)


@part
class OracleSelection(NamedTuple):
    """Prefer the arm with the fewest pulls relative to its oracle weight."""

    pieces: FreePieces
    oracle: FreeWeightOracle

    def reset(self) -> None:
        self.oracle.reset()

    def load_answer(self, history: FreeHistory) -> None:
        self.oracle.load_optimal_weights(history, history.tracked)

    def compute_score(self, history: FreeHistory, move: int) -> float:
        arm = int(self.pieces.points.arms[move])
        return self.oracle.weights[arm] / history.counts[arm]


@part
class BestChallengerKernel(NamedTuple):
    selection: GradientSelection | OracleSelection

    def start(self, history: FreeHistory) -> None:
        self.selection.reset()

    def choose(self, history: FreeHistory, rng: Generator) -> int:
        pieces, counts = self.selection.pieces, history.counts
        self.selection.load_answer(history)
        least_pulled_arm = argmin(counts)
        if counts[least_pulled_arm] <= np.sqrt(history.t) - len(counts) / 2:
            return least_pulled_arm
        piece = self.draw_closest_piece(history, rng)
        if piece == NO_INDEX:
            return least_pulled_arm
        pieces.load_point(history, history.tracked, counts, piece)
        best_arm, max_score = least_pulled_arm, -np.inf
        for move in range(pieces.points.move_count[0]):
            arm = pieces.points.arms[move]
            score = self.selection.compute_score(history, move)
            if score > max_score or (score == max_score and counts[arm] <= counts[best_arm]):
                best_arm, max_score = arm, score
        return best_arm

    def draw_closest_piece(self, history: FreeHistory, rng: Generator) -> int:
        """Return the piece of least finite cost, with ties broken at random, or NO_INDEX."""
        pieces = self.selection.pieces
        closest, min_cost, tie_count = NO_INDEX, np.inf, 0
        for piece in range(pieces.prepare(history, history.tracked, history.counts)):
            cost = pieces.compute_cost(history, history.tracked, history.counts, piece)
            if cost < min_cost:
                closest, min_cost, tie_count = piece, cost, 1
            elif cost == min_cost < np.inf:
                tie_count += 1
                if rng.random() * tie_count < 1:
                    closest = piece
        return closest


@dataclass(frozen=True)
class BestChallenger(Rule):
    """Pull an arm of the closest piece of the alternative, such as the empirical best arm or its challenger.

    An arm with at most √t − K/2 pulls is pulled first. It serves every query, and ignores latent states.

    Parameters
    ----------
    selection : {"gradient", "oracle"}
        "gradient" pulls the arm with the largest divergence to the closest alternative. It needs no oracle,
        but does not reach T* if several challengers matter: with Gaussian arms of one σ, the best arm gets
        only as many pulls as the runner-up. "oracle" pulls the arm with the least N/w*, as the paper does.
    """

    selection: str = "gradient"

    name = "best-challenger"
    ignores_states = True

    def __post_init__(self) -> None:
        validate_choice("selection", self.selection, ("gradient", "oracle"))

    def kernel(self, setting: Setting) -> BestChallengerKernel:
        pieces: Any = setting.create_pieces()
        if self.selection == "gradient":
            return BestChallengerKernel(GradientSelection(pieces))
        oracle: Any = setting.create_weight_oracle()
        return BestChallengerKernel(OracleSelection(pieces, oracle))
