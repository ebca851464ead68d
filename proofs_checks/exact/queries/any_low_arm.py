"""Any arm below a threshold, or "none"."""

from typing import Literal

from ....bounds import AnyLowArm
from ..families import ExactArm
from ..intervals import Real, Vector
from .low_arm_base import ExactLowArmQuery

type Answer = int | Literal["none"]


class ExactAnyLowArm(ExactLowArmQuery[Answer]):
    query_type = AnyLowArm
    shrink_rank = 2

    def list_correct(self, means: Vector) -> list[Answer]:
        answers: list[Answer] = [*range(len(means)), "none"]
        return [answer for answer in answers if self.compute_margin(answer, means) >= 0]

    def compute_margin(self, answer: Answer, means: Vector) -> Real:
        return min(means) - self.threshold if answer == "none" else self.threshold - means[answer]

    def bound_cost(self, answer: Answer, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        costs = self.bound_arm_costs(arms, means, weights)
        return min(costs) if answer == "none" else costs[answer]
