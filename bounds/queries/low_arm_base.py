"""What the queries that compare means with a threshold γ share."""

from dataclasses import dataclass

import numpy as np

from ..array_types import Floats
from ..families import Family
from ..families.one_parameter import OneParameterFamily, OneParameterKernel
from ..jit.decorators import register_function
from ..solvers.workspace import Capacity, Workspace
from ..validation import validate_float
from .compiled import CompiledQuery
from .kernel import PieceInputs, QueryKernel


@register_function
def get_capacity(self: QueryKernel, arm_count: int) -> Capacity:
    """`QueryKernel.get_capacity` for both kernels, whose mixtures move each arm at most once."""
    return Capacity(
        answer_size=1, answer_count=arm_count + 1, point_count=arm_count, move_count=arm_count, scratch_size=0
    )


@register_function
def compute_arm_cost(inputs: PieceInputs, arm: int, threshold: float) -> float:
    """Return the cost of moving one arm to the threshold."""
    return inputs.weights[arm] * inputs.family.divergence(arm, inputs.means[arm], threshold)


@register_function
def find_max_divergence_low_arm(
    family: OneParameterKernel, means: Floats, threshold: float
) -> tuple[int, float]:
    """Return the low arm with the largest divergence from the threshold (K if none), and that divergence."""
    best_arm, max_divergence = len(means), -1.0
    for arm in range(len(means)):
        divergence = family.divergence(arm, means[arm], threshold) if means[arm] <= threshold else -1.0
        if divergence > max_divergence:
            best_arm, max_divergence = arm, divergence
    return best_arm, max(max_divergence, 0.0)


@register_function
def solve_every_arm(
    family: OneParameterKernel, means: Floats, threshold: float, workspace: Workspace
) -> float:
    """The oracle for an answer that is wrong once any arm crosses the threshold: T = Σ 1/d(μₐ, γ)."""
    time = 0.0
    for arm in range(len(means)):
        time += 1 / family.divergence(arm, means[arm], threshold)
    if time < np.inf:
        for arm in range(len(means)):
            workspace.weights[arm] = 1 / family.divergence(arm, means[arm], threshold) / time
            workspace.mixture.add_point(workspace.weights[arm])
            workspace.mixture.move_mean(arm, threshold, 0.0)
    return time


@dataclass(frozen=True)
class ThresholdQuery(CompiledQuery):
    threshold: float

    boundary = "the smallest mean equals the threshold, and no number of pulls can show that"

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", validate_float("threshold", self.threshold))

    def is_empirical_answer_optimal(self, family: OneParameterFamily) -> bool:
        return True

    def check(self, family: Family, arm_count: int) -> None:
        low, high = family.mean_range
        if not low < self.threshold < high:
            raise ValueError(
                f"threshold is {self.threshold!r}, but must lie strictly inside the range of "
                f"{family.name} means, [{low:g}, {high:g}]"
            )
