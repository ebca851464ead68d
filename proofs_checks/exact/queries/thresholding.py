"""All arms above a threshold."""

from itertools import product

from ....bounds import Thresholding
from ..families import ExactArm
from ..intervals import Real, Vector
from .base import Subset, is_subset
from .low_arm_base import ExactLowArmQuery


class ExactThresholding(ExactLowArmQuery[Subset]):
    query_type = Thresholding
    shrink_rank = 11

    def list_correct(self, means: Vector) -> list[Subset]:
        choices = [{mean > self.threshold, mean >= self.threshold} for mean in means]
        return [tuple(arm for arm, is_member in enumerate(mask) if is_member) for mask in product(*choices)]

    def is_correct(self, answer: object, means: Vector) -> bool:
        return is_subset(answer, len(means)) and self.compute_margin(answer, means) >= 0

    def list_undominated(self, arms: list[ExactArm], means: Vector) -> list[Subset]:
        # A second correct answer means that a mean equals the threshold, and then every time is infinite.
        return [tuple(arm for arm, mean in enumerate(means) if mean > self.threshold)]

    def compute_margin(self, answer: Subset, means: Vector) -> Real:
        members = set(answer)
        return min((mean - self.threshold) * (1 if arm in members else -1) for arm, mean in enumerate(means))

    def bound_cost(self, answer: Subset, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        return min(self.bound_arm_costs(arms, means, weights))
