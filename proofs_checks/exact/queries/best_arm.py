"""The best arm, or any arm within ε of it."""

from typing import TYPE_CHECKING

from ....bounds import BestArm, Family, Query
from ..intervals import Vector
from .ranking_base import ExactRankingQuery, list_example_margins

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class ExactBestArm(ExactRankingQuery[int]):
    query_type = BestArm
    shrink_rank = 0

    @classmethod
    def create_strategy(cls, family: Family, arm_count: int, grid: list[float]) -> SearchStrategy[Query]:
        from hypothesis.strategies import booleans, builds, sampled_from

        return builds(BestArm, sampled_from(list_example_margins(grid)), booleans())

    def list_correct(self, means: Vector) -> list[int]:
        best_mean = min(means) if self.minimize else max(means)
        return [arm for arm, mean in enumerate(means) if self.is_acceptable(mean, best_mean)]
