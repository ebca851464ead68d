"""The top-two rule, as the product of a leader, a challenger and a share."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ....bounds.array_types import Floats
from ....bounds.jit import part
from ....bounds.validation import validate_choice, validate_float, validate_fraction
from ...history import FreeHistory
from ...rule_components.partition import Partition, create_partition
from ...setting import Setting
from ..base import Rule
from .challengers import CHALLENGERS, Challengers
from .leaders import EMPIRICAL, LEADERS, THOMPSON, UCB, draw_posterior_means, fill_optimistic_means
from .shares import TRACKINGS, ShareAllocator, compute_ids_share

_MAX_PAIR_COUNT = 25_000_000  # An array with one double for each pair of arms then takes 200 MB.


@part
class TopTwoKernel(NamedTuple):
    leader_kind: int
    share: float  # unused if `uses_ids`
    uses_ids: bool
    is_challenger_lazy: bool  # whether the leader's pulls can be decided without knowing the challenger
    partition: Partition
    challengers: Challengers
    allocator: ShareAllocator
    scores: Floats

    def start(self, history: FreeHistory) -> None:
        self.allocator.reset()

    def select_leader(self, history: FreeHistory, rng: Generator) -> None:
        if self.leader_kind == THOMPSON:
            draw_posterior_means(history, self.scores, rng)
        elif self.leader_kind == UCB:
            fill_optimistic_means(history, self.partition.sign, self.scores)
        scores = history.means if self.leader_kind == EMPIRICAL else self.scores
        if self.partition.update(scores):
            self.partition.redraw_tied_members(scores, rng)
        self.partition.encode(history.tracked)

    def choose(self, history: FreeHistory, rng: Generator) -> int:
        self.select_leader(history, rng)
        leader = self.partition.order[0]
        if len(history.counts) == 1 or (
            self.is_challenger_lazy and self.allocator.should_pull_leader(leader, 0, self.share, rng)
        ):
            return leader
        piece = self.challengers.select_piece(history, self.partition, rng)
        leader, challenger = self.partition.get_piece_arms(piece)
        if self.is_challenger_lazy or leader == challenger:
            return challenger
        share = self.share
        if self.uses_ids:
            share = compute_ids_share(self.challengers.pieces, history, piece, leader)
        return leader if self.allocator.should_pull_leader(leader, challenger, share, rng) else challenger


@dataclass(frozen=True)
class TopTwo(Rule):
    """Choose a leader and a challenger, and pull one of the two. Ties are broken at random.

    It serves `BestArm`, `TopM` and `Thresholding`, and ignores latent states. For `TopM`, the leader is a
    set of arms, and the challenger step picks one arm inside it and one outside. For `Thresholding`, that
    step picks one arm, which is pulled whatever the share.

    Parameters
    ----------
    leader : {"empirical", "thompson", "ucb"}
        The best arm by its sample mean, by a draw from its posterior, or by the confidence bound at
        N·d = 2.64 ln t.
    challenger : {"penalized", "min-cost", "resampled"}
        The arm that minimizes the transportation cost from the leader plus ln N, the arm that minimizes that
        cost alone, or the best arm of a posterior draw in which the leader is wrong.
    share : float or "ids", default "ids"
        The fraction β of the pulls that go to the leader. "ids" is information-directed selection (You, Qin,
        Wang and Yang, 2023): the leader's part of the transportation cost.
    tracking : {None, "leader", "pair"}
        By default the leader is pulled with probability β. Otherwise β is tracked deterministically, with
        one counter for each leader or for each ordered pair.
    epsilon : float, optional
        The margin in the challenger's transportation cost. By default, the query's.
    """

    leader: str = "empirical"
    challenger: str = "penalized"
    share: float | str = "ids"
    tracking: str | None = None
    epsilon: float | None = None

    name = "top-two"
    ignores_states = True

    def __post_init__(self) -> None:
        validate_choice("leader", self.leader, LEADERS)
        validate_choice("challenger", self.challenger, CHALLENGERS)
        validate_choice("tracking", self.tracking, TRACKINGS)
        if not isinstance(self.share, str):
            object.__setattr__(self, "share", validate_fraction("share", self.share))
        elif self.share != "ids":
            raise ValueError(f"share is {self.share!r}, but must be 'ids' or lie strictly between 0 and 1")
        if self.epsilon is not None:
            object.__setattr__(self, "epsilon", validate_float("epsilon", self.epsilon))
            if self.epsilon < 0:
                raise ValueError(f"epsilon is {self.epsilon!r}, but must be 0 or more")

    def kernel(self, setting: Setting) -> TopTwoKernel:
        return self.create_kernel(setting, self)

    def create_kernel(self, setting: Setting, user: Rule) -> TopTwoKernel:
        """Return the kernel. Errors name `user`, which is this rule or a preset of it."""
        arm_count = setting.n_arms
        partition = create_partition(setting, user)
        if self.epsilon is not None:
            if not partition.is_ranking:
                raise ValueError(f"{user!r} has an epsilon, but {setting.query} has no margin to replace")
            query: Any = setting.query
            setting = replace(setting, query=replace(query, epsilon=self.epsilon))
            setting.query.check(setting.family, arm_count)
            partition = partition._replace(epsilon=self.epsilon)
        piece_count = partition.m * (arm_count - partition.m) if partition.is_ranking else arm_count
        deficit_shape = arm_count, (arm_count if self.tracking == "pair" and partition.is_ranking else 1)
        if (pair_count := max(piece_count, arm_count * deficit_shape[1])) > _MAX_PAIR_COUNT:
            raise ValueError(
                f"{user!r} would store {pair_count:,} pairs of arms, but the limit is {_MAX_PAIR_COUNT:,}"
            )
        pieces: Any = setting.create_pieces()
        uses_ids = self.share == "ids"
        return TopTwoKernel(
            leader_kind=LEADERS.index(self.leader),
            share=np.nan if uses_ids else float(self.share),
            uses_ids=uses_ids,
            is_challenger_lazy=partition.m == 1 and not uses_ids and self.tracking != "pair",
            partition=partition,
            challengers=Challengers(
                kind=CHALLENGERS.index(self.challenger),
                pieces=pieces,
                log_weights=np.zeros(piece_count),
                cumulative_weights=np.zeros(piece_count),
                scores=np.zeros(arm_count),
            ),
            allocator=ShareAllocator(
                tracking=TRACKINGS.index(self.tracking), deficits=np.zeros(deficit_shape)
            ),
            scores=np.zeros(arm_count),
        )
