"""Whether the lowest mean is below a threshold."""

from ....bounds import MinimumThreshold
from ..families import ExactArm
from ..intervals import Real, Vector, sum_reals
from .low_arm_base import ExactLowArmQuery


class ExactMinimumThreshold(ExactLowArmQuery[str]):
    query_type = MinimumThreshold
    shrink_rank = 1

    def list_correct(self, means: Vector) -> list[str]:
        return [answer for answer in ("lo", "hi") if self.compute_margin(answer, means) >= 0]

    def compute_margin(self, answer: str, means: Vector) -> Real:
        return min(means) - self.threshold if answer == "hi" else self.threshold - min(means)

    def bound_cost(self, answer: str, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        costs = self.bound_arm_costs(arms, means, weights)
        if answer == "hi":
            return min(costs)
        return sum_reals(cost for cost, mean in zip(costs, means, strict=True) if mean < self.threshold)
