"""The side of any one of several hyperplanes through the origin."""

from fractions import Fraction
from itertools import product
from operator import mul
from typing import TYPE_CHECKING

from ....bounds import AnyHalfSpace, Family, Query
from ..families import ExactArm
from ..families.gaussian import compute_hyperplane_cost
from ..intervals import Real, Vector, compute_dot_product
from .base import MACHINE_EPSILON, ExactQuery

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

type Answer = tuple[int, int]  # the index of a normal, and a side of ±1


class ExactAnyHalfSpace(ExactQuery[Answer]):
    query_type = AnyHalfSpace
    shrink_rank = 3

    def __init__(self, query: AnyHalfSpace) -> None:
        self.normals = [[Fraction(entry) for entry in normal] for normal in query.normals]

    @classmethod
    def create_strategy(cls, family: Family, arm_count: int, grid: list[float]) -> SearchStrategy[Query]:
        from hypothesis import strategies as st

        if not family.constant_variance:
            return st.nothing()
        normals = st.lists(st.sampled_from([1, 0, -1]), min_size=arm_count, max_size=arm_count).filter(any)
        return st.lists(normals, min_size=1, max_size=3).map(AnyHalfSpace)

    def list_correct(self, means: Vector) -> list[Answer]:
        answers = product(range(len(self.normals)), (-1, 1))
        return [answer for answer in answers if self.compute_margin(answer, means) >= 0]

    def compute_margin(self, answer: Answer, means: Vector) -> Real:
        normal_index, side = answer
        terms = list(map(mul, self.normals[normal_index], means, strict=True))
        rounding_error = MACHINE_EPSILON * sum(map(abs, terms))
        return side * sum(terms) if abs(sum(terms)) > rounding_error else Fraction(0)

    def is_alternative(self, answer: Answer, point: Vector) -> bool:
        normal_index, side = answer
        return side * compute_dot_product(self.normals[normal_index], point) <= 0

    def bound_cost(self, answer: Answer, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        normal = self.normals[answer[0]]
        terms = (
            (entry**2 * arm.compute_variance(mean), weight)
            for entry, arm, mean, weight in zip(normal, arms, means, weights, strict=True)
            if entry
        )
        return compute_hyperplane_cost(compute_dot_product(normal, means), terms)
