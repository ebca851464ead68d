"""What the queries that compare means with a threshold share."""

from collections.abc import Hashable
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

from ....bounds import Family, Query
from ....bounds.queries.low_arm_base import ThresholdQuery
from ..families import ExactArm
from ..intervals import Real, Vector, apply_weight
from .base import ExactQuery

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class ExactLowArmQuery[Answer: Hashable](ExactQuery[Answer]):
    query_type: ClassVar[type[ThresholdQuery]]  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(self, query: ThresholdQuery) -> None:
        self.threshold = Fraction(query.threshold)

    @classmethod
    def create_strategy(cls, family: Family, arm_count: int, grid: list[float]) -> SearchStrategy[Query]:
        from hypothesis.strategies import sampled_from

        return sampled_from([cls.query_type(round((low + high) / 2, 12)) for low, high in pairwise(grid)])

    def is_alternative(self, answer: Answer, point: Vector) -> bool:
        return self.compute_margin(answer, point) <= 0

    def bound_arm_costs(self, arms: list[ExactArm], means: Vector, weights: Vector) -> list[Real]:
        """Return a lower bound on the cost of moving each arm to the threshold."""
        return [
            apply_weight(weight, arm.enclose_divergence(mean, self.threshold).low)
            for arm, mean, weight in zip(arms, means, weights, strict=True)
        ]
