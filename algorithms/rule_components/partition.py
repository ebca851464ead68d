"""An answer to a ranking or thresholding query, as a split of the arms into members and non-members."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds import Thresholding
from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmax, argmin, copy_into
from ...bounds.jit.decorators import register_function, register_subroutine
from ..setting import FreeSetting, Setting


@part
class Partition(NamedTuple):
    """The members have the `m` largest values of sign·score, or the scores above `threshold`."""

    is_ranking: bool
    m: int
    sign: int
    epsilon: float
    threshold: float
    order: Integers  # the members in ascending order, and then the non-members in ascending order
    is_member: Booleans
    sizes: Integers  # the member count

    @property
    def member_count(self) -> int:
        return self.sizes[0]

    def update(self, scores: Floats) -> bool:
        """Split the arms by `scores`. Return whether a tie at the boundary was broken by lowest index."""
        if self.m == 1:
            if self.is_unique_best(scores, self.order[0]):
                return False
            self.set_single_member(argmax(scores) if self.sign > 0 else argmin(scores))
            return not self.is_unique_best(scores, self.order[0])
        if self.is_ranking:
            worst_member, best_non_member = self.find_boundary_scores(scores)
            if worst_member > best_non_member:
                return False
        return _repartition(self, scores)

    def set_single_member(self, arm: int) -> None:
        self.is_member[self.order[0]] = False
        self.is_member[arm] = True
        self.order[0] = arm
        for position in range(1, len(self.order)):
            self.order[position] = position - (position <= arm)

    def is_unique_best(self, scores: Floats, arm: int) -> bool:
        match_count = 0
        for other in range(len(scores)):  # Without the indirection through `order`, this is vectorized.
            match_count += self.sign * scores[other] >= self.sign * scores[arm]
        return match_count == 1

    def find_boundary_scores(self, scores: Floats) -> tuple[float, float]:
        """Return the least sign·score of a member, and the largest of a non-member."""
        worst_member, best_non_member = np.inf, -np.inf
        for position in range(self.m):
            worst_member = min(worst_member, self.sign * scores[int(self.order[position])])
        for position in range(self.m, len(scores)):
            best_non_member = max(best_non_member, self.sign * scores[int(self.order[position])])
        return worst_member, best_non_member

    def redraw_tied_members(self, scores: Floats, rng: Generator) -> None:
        """Replace the members that tie with a non-member by a uniform draw among all tied arms."""
        tied_score = self.sign * self.find_boundary_scores(scores)[0]
        tie_count = draw_count = 0
        for arm in range(len(scores)):
            if scores[arm] == tied_score:
                tie_count += 1
                draw_count += self.is_member[arm]
                self.is_member[arm] = False
        for draw in range(draw_count):
            remaining = int(rng.random() * (tie_count - draw))
            for arm in range(len(scores)):
                remaining -= scores[arm] == tied_score and not self.is_member[arm]
                if remaining < 0:
                    self.is_member[arm] = True
                    break
        _rebuild_order(self)

    def encode(self, answer: Integers) -> None:
        """Write the members to `answer`, in the query's encoding."""
        if len(answer) == 1 and self.is_ranking:  # A loop's setup would slow an EB-TC step measurably.
            answer[0] = self.order[0]
        elif self.is_ranking:
            copy_into(answer, self.order)
        else:
            copy_into(answer, self.is_member)

    def get_piece_arms(self, piece: int) -> tuple[int, int]:
        """Return the member and the non-member that one of the query's pieces moves, or its one arm twice."""
        if not self.is_ranking:
            return piece, piece
        non_member_count = len(self.order) - self.m
        position = 0 if piece < non_member_count else piece // non_member_count
        return self.order[position], self.order[self.m + piece - position * non_member_count]


@register_subroutine
def _repartition(partition: Partition, scores: Floats) -> bool:
    is_tied = False
    if partition.is_ranking:
        is_tied = _select_top_arms(partition, scores)
    else:
        for arm in range(len(scores)):
            partition.is_member[arm] = scores[arm] > partition.threshold
    _rebuild_order(partition)
    return is_tied


@register_function
def _select_top_arms(partition: Partition, scores: Floats) -> bool:
    """Swap the worst member with the best non-member until they are in order, and return whether they tie."""
    is_member, sign = partition.is_member, partition.sign
    while True:
        worst = best = -1
        for arm in range(len(scores)):
            if is_member[arm]:
                if worst < 0 or sign * scores[arm] <= sign * scores[worst]:
                    worst = arm
            elif best < 0 or sign * scores[arm] > sign * scores[best]:
                best = arm
        if best < 0:
            return False
        is_tied = scores[best] == scores[worst]
        if not (best < worst if is_tied else sign * scores[best] > sign * scores[worst]):
            return is_tied
        is_member[worst] = False
        is_member[best] = True


@register_subroutine
def _rebuild_order(partition: Partition) -> None:
    member_count = 0
    for arm in range(len(partition.order)):
        member_count += partition.is_member[arm]
    partition.sizes[0] = member_count
    seen_count = 0
    for arm in range(len(partition.order)):
        partition.order[seen_count if partition.is_member[arm] else member_count + arm - seen_count] = arm
        seen_count += partition.is_member[arm]


def create_partition(setting: Setting, user: object) -> Partition:
    """Return a partition for the query, or raise a ValueError that names the rule or stop `user`."""
    query = setting.query
    name = type(user).__name__
    if not isinstance(setting, FreeSetting):
        raise ValueError(
            f"{name} compares the arms' own sample means, so it needs free means: "
            "use a Bandit, or a sampling rule that ignores latent states, such as LUCB"
        )
    if query.ranking is None and not isinstance(query, Thresholding):
        raise ValueError(
            f"{name} looks for the best arms or for those above a threshold, so it cannot answer {query}: "
            "the query must be BestArm, TopM or Thresholding"
        )
    m, epsilon, sign = query.ranking or (0, 0.0, 1)
    return Partition(
        is_ranking=query.ranking is not None,
        m=m,
        sign=sign,
        epsilon=epsilon,
        threshold=query.threshold if isinstance(query, Thresholding) else np.nan,
        order=np.arange(setting.n_arms),
        is_member=np.arange(setting.n_arms) < m,
        sizes=np.array([m]),
    )
