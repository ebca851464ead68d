"""AdaHedge against the best response (Degenne, Koolen and Ménard, 2019). On a linear model it is LinGame."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.jit import part
from ..components.ada_hedge import AdaHedge, create_ada_hedge
from ..components.log_weights import NO_INDEX
from ..components.pieces import Pieces
from ..components.tracking import PlainTracker
from ..history import History
from ..rule_components.optimistic_gradient import OptimisticGradient, create_optimistic_gradient
from ..rule_components.target import Target, create_target
from ..setting import Setting
from .base import Rule


@part
class DKMKernel(NamedTuple):
    pieces: Pieces
    target: Target
    learners: AdaHedge
    gradient: OptimisticGradient
    tracker: PlainTracker

    def start(self, history: History) -> None:
        self.target.reset()
        self.learners.reset()
        self.gradient.reset()
        self.tracker.reset(history.initial_pull_count)

    def choose(self, history: Any, rng: Generator) -> int:
        self.target.load_answer(history, self.pieces)
        arm = self.target.find_decisive_arm(history)
        if arm != NO_INDEX:
            return arm
        answer = history.tracked
        weights = self.learners.weights
        self.learners.load_weights(answer, history.t)
        piece, _ = self.pieces.find_closest_piece(history, answer, weights)
        if piece != NO_INDEX:
            radius = np.log(max(history.t, 1))
            self.gradient.load_gains(history, self.pieces, answer, weights, piece, radius)  # pyright: ignore[reportArgumentType]
            self.learners.update(self.gradient.gains)
        return self.tracker.select_arm(weights, history.counts)


@dataclass(frozen=True)
class DKM(Rule):
    """Track the weights of a learner that plays against the closest alternative, with optimistic gains.

    Each answer has its own AdaHedge learner. At each step, λ is the closest alternative under the weights w
    of the empirical answer's learner, and arm a gains the largest d(μ, λₐ) over the μ in its confidence
    interval of radius ln t. The rule pulls argmax Σₛ w(s) − N. It calls no oracle, and forces no exploration.
    """

    name = "dkm"

    def kernel(self, setting: Setting) -> DKMKernel:
        pieces = setting.create_pieces()
        answer_count = setting.query.count_answers(setting.n_items)
        return DKMKernel(
            pieces=pieces,
            target=create_target(setting),
            learners=create_ada_hedge(setting.n_arms, answer_count, pieces.answers.shape[1]),
            gradient=create_optimistic_gradient(setting, pieces),
            tracker=PlainTracker(cumulative_weights=np.zeros(setting.n_arms)),
        )
