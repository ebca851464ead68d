"""How a top-two rule chooses its challenger, which is a piece of the alternative to the leader.

The leader is in `partition`, and encoded in `history.tracked`.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ....bounds.array_types import Floats
from ....bounds.jit import part
from ....bounds.jit.decorators import register_function
from ...components.log_weights import NO_INDEX, draw_index
from ...components.pieces import FreePieces
from ...history import FreeHistory
from ...rule_components.partition import Partition
from .leaders import draw_posterior_means

CHALLENGERS = ("min-cost", "penalized", "resampled")
MIN_COST, PENALIZED, RESAMPLED = range(len(CHALLENGERS))

_MAX_RESAMPLES = 200
_MAX_RESAMPLING_COST = 5.0  # At this cost, a piece has a posterior probability below 0.001.


@part
class Challengers(NamedTuple):
    kind: int
    pieces: FreePieces
    log_weights: Floats  # [piece], scratch for `resample_piece`
    cumulative_weights: Floats  # [piece]
    scores: Floats  # [arm]

    def select_piece(self, history: FreeHistory, partition: Partition, rng: Generator) -> int:
        closest, min_cost, tie_count = 0, np.inf, 0
        # The loop stores nothing, so the compiler can keep the leader's statistics in registers.
        for piece in range(self.pieces.prepare(history, history.tracked, history.counts)):
            cost = self.compute_cost(history, partition, piece)
            if cost < min_cost:
                closest, min_cost, tie_count = piece, cost, 1
            elif cost == min_cost:
                tie_count += 1
        if self.kind == RESAMPLED:
            return self.resample_piece(history, partition, min_cost, rng)
        skip_count = int(rng.random() * tie_count) if tie_count > 1 else 0
        while skip_count > 0:
            closest += 1
            skip_count -= self.compute_cost(history, partition, closest) == min_cost
        return closest

    def compute_cost(self, history: FreeHistory, partition: Partition, piece: int) -> float:
        """Return the transportation cost, or 0 if the sample means are in the piece, plus any penalty."""
        cost = self.pieces.compute_cost(history, history.tracked, history.counts, piece)
        # Thresholding's own cost assumes that the leader is the empirical answer.
        if not partition.is_ranking and partition.is_member[piece] != (
            history.means[piece] > partition.threshold
        ):
            cost = 0.0
        if self.kind == PENALIZED:
            leader, challenger = partition.get_piece_arms(piece)
            # A single leader would add the same term to every piece.
            cost += np.log(history.counts[challenger] * (history.counts[leader] if partition.m > 1 else 1.0))
        return cost

    def resample_piece(
        self, history: FreeHistory, partition: Partition, min_cost: float, rng: Generator
    ) -> int:
        """Return the piece of a posterior draw in which the leader is wrong, or approximate it if rare."""
        if min_cost < _MAX_RESAMPLING_COST:
            for _ in range(_MAX_RESAMPLES):
                draw_posterior_means(history, self.scores, rng)
                piece = _find_most_violated_piece(partition, self.scores, len(self.log_weights))
                if piece != NO_INDEX:
                    return piece
        for piece in range(len(self.log_weights)):
            # The Gaussian tail approximates the log posterior probability of the piece.
            cost = self.compute_cost(history, partition, piece)
            self.log_weights[piece] = -cost - np.log(np.sqrt(cost) + np.sqrt(cost + 4 / np.pi))
        return draw_index(self.log_weights, NO_INDEX, self.cumulative_weights, rng)


@register_function
def _find_most_violated_piece(partition: Partition, means: Floats, piece_count: int) -> int:
    """Return the piece that contains `means` by the largest margin, or NO_INDEX if none contains them."""
    best_piece, max_margin = NO_INDEX, partition.epsilon
    for piece in range(piece_count):
        leader, challenger = partition.get_piece_arms(piece)
        if partition.is_ranking:
            margin = partition.sign * (means[challenger] - means[leader])
        else:
            margin = (means[piece] - partition.threshold) * (-1 if partition.is_member[piece] else 1)
        if margin > max_margin:
            best_piece, max_margin = piece, margin
    return best_piece
