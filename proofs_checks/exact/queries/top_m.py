"""Any m arms, none of which is more than ε worse than an omitted arm."""

from itertools import combinations
from typing import TYPE_CHECKING

from ....bounds import Family, Query, TopM
from ..families import ExactArm
from ..intervals import Vector
from .base import Subset, is_subset
from .ranking_base import ExactRankingQuery, list_example_margins

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class ExactTopM(ExactRankingQuery[Subset]):
    query_type = TopM
    shrink_rank = 10

    def __init__(self, query: TopM) -> None:
        super().__init__(query)
        self.m = query.m

    @classmethod
    def create_strategy(cls, family: Family, arm_count: int, grid: list[float]) -> SearchStrategy[Query]:
        from hypothesis.strategies import booleans, builds, integers, nothing, sampled_from

        if arm_count < 2:
            return nothing()
        return builds(TopM, integers(1, arm_count - 1), sampled_from(list_example_margins(grid)), booleans())

    def _rank_arms(self, means: Vector) -> list[int]:
        return sorted(range(len(means)), key=means.__getitem__, reverse=not self.minimize)

    def list_correct(self, means: Vector) -> list[Subset]:
        ranked = self._rank_arms(means)
        subsets = []
        for position, best_omitted in enumerate(ranked[: self.m + 1]):
            later = [
                arm for arm in ranked[position + 1 :] if self.is_acceptable(means[arm], means[best_omitted])
            ]
            subsets += [(*ranked[:position], *rest) for rest in combinations(later, self.m - position)]
        return sorted(tuple(sorted(subset)) for subset in subsets)

    def is_correct(self, answer: object, means: Vector) -> bool:
        return (
            is_subset(answer, len(means))
            and len(answer) == self.m
            and self.compute_margin(answer, means) >= 0
        )

    def list_undominated(self, arms: list[ExactArm], means: Vector) -> list[Subset]:
        # If the arms have one family, swapping a member for a better arm, along with their weights, lowers no
        # pair's cost. With ε = 0, a second correct answer means a tie, and then every time is infinite.
        if self.epsilon and (
            not arms[0].is_one_parameter or len({arm.compute_variance(means[0]) for arm in arms}) > 1
        ):
            return self.list_correct(means)
        return [tuple(sorted(self._rank_arms(means)[: self.m]))]
