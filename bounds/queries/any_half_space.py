"""Name one of several hyperplanes, and the side of it that the means are on.

The answer with index 2k is the lower side of plane k, and 2k + 1 the upper. Its alternative is one piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..array_types import Floats, Integers, Names
from ..families import Family
from ..families.one_parameter import OneParameterKernel
from ..jit import part
from ..jit.fused_multiply_add import fused_multiply_add
from ..labels import align_by_label, is_pandas
from ..solvers.arm_pairs import ULP
from ..solvers.workspace import Capacity, SparsePoints, Workspace
from ..validation import MAX_MAGNITUDE, to_float_array, validate_range
from .compiled import CompiledQuery
from .kernel import PieceInputs, list_all_candidates


@part
class AnyHalfSpaceKernel(NamedTuple):
    normals: Floats

    list_candidates = list_all_candidates

    def get_capacity(self, arm_count: int) -> Capacity:
        return Capacity(
            answer_size=1,
            answer_count=2 * len(self.normals),
            point_count=1,
            move_count=arm_count,
            scratch_size=0,
        )

    def compute_inner_product(self, means: Floats, plane: int) -> float:
        """Return ⟨u, μ⟩ by compensated summation, or 0 if it is within one rounding of 0."""
        total = error = magnitude = 0.0
        for arm in range(len(means)):
            term = self.normals[plane, arm] * means[arm]
            added = (total + term) - total
            error += (total - (total + term - added)) + (term - added)
            error += fused_multiply_add(self.normals[plane, arm], means[arm], -term)
            total += term
            magnitude += abs(term)
        return total + error if abs(total + error) > ULP * magnitude else 0.0

    def compute_estimate_variance(self, inputs: PieceInputs) -> float:
        """Return Σ uₐ² σₐ²/wₐ, the variance of the estimate of ⟨u, μ⟩."""
        normal = self.normals[inputs.answer[0] // 2]
        variance = 0.0
        for arm in range(len(normal)):
            if normal[arm] != 0:
                variance += (
                    normal[arm]
                    * normal[arm]
                    * inputs.family.compute_variance(arm, 0.0, 0.0)
                    / inputs.weights[arm]
                )
        return variance

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        product = self.compute_inner_product(means, answer[0] // 2)
        return product >= 0 if answer[0] % 2 else product <= 0

    def list_correct(self, means: Floats, answers: Integers) -> int:
        count = 0
        for plane in range(len(self.normals)):
            product = self.compute_inner_product(means, plane)
            answers[count, 0] = 2 * plane + (product > 0)
            answers[count + 1, 0] = 2 * plane + 1
            count += 2 if product == 0 else 1
        return count

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return 1

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        product = self.compute_inner_product(inputs.means, inputs.answer[0] // 2)
        return 0.5 * product * product / self.compute_estimate_variance(inputs)

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        family, means, weights, answer, _ = inputs
        normal = self.normals[answer[0] // 2]
        # The distance is rounded up, so that the point is never short of the plane.
        distance = self.compute_inner_product(means, answer[0] // 2) * (1 + (len(means) + 8) * ULP)
        for arm in range(len(means)):
            if normal[arm] != 0 and weights[arm] == 0:
                points.move_mean(arm, means[arm], -distance / normal[arm])
                return
        scale = -distance / self.compute_estimate_variance(inputs)
        for arm in range(len(means)):
            if normal[arm] != 0:
                points.move_mean(
                    arm,
                    means[arm],
                    scale * normal[arm] * family.compute_variance(arm, 0.0, 0.0) / weights[arm],
                )

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return 1 if (self.normals[answer[0] // 2, arm] > 0) == (answer[0] % 2 == 1) else -1

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        plane = answer[0] // 2
        if self.compute_inner_product(means, plane) == 0:
            return np.inf
        weights = workspace.weights
        total = 0.0
        for arm in range(len(means)):
            weights[arm] = abs(self.normals[plane, arm]) * np.sqrt(family.compute_variance(arm, 0.0, 0.0))
            total += weights[arm]
        for arm in range(len(means)):
            weights[arm] /= total
        inputs = PieceInputs(family, means, weights, answer, workspace.scratch)
        workspace.mixture.add_point(1.0)
        self.move_to_piece(inputs, 0, workspace.mixture)
        return 1 / self.compute_piece_cost(inputs, 0)


@dataclass(frozen=True)
class AnyHalfSpace(CompiledQuery):
    """Name a row k of `normals` and the sign of ⟨normals[k], means⟩, as (k, −1) or (k, 1).

    Parameters
    ----------
    normals : array_like
        A row for each hyperplane through the origin. With free means, rewards must be Gaussian.
    """

    normals: Any

    kind = "any-half-space"
    boundary = "the means lie on every hyperplane, and no number of pulls can show that"
    _labeled_normals = None

    def __post_init__(self) -> None:
        normals = np.atleast_2d(to_float_array("normals", self.normals))
        validate_range("normals", normals, -MAX_MAGNITUDE, MAX_MAGNITUDE, "must be finite")
        if normals.ndim != 2:
            raise ValueError(f"normals must have a row for each half-space, but has shape {normals.shape}")
        if not (nonzero := normals.any(axis=1)).all():
            raise ValueError(f"normals[{nonzero.argmin()}] is all zeros, so it defines no half-space")
        if (is_tiny := abs(normals).max(axis=1) < 1 / MAX_MAGNITUDE).any():  # Its square would underflow.
            raise ValueError(
                f"normals[{is_tiny.argmax()}] has no entry of {1 / MAX_MAGNITUDE:g} or more: rescale it"
            )
        if is_pandas(self.normals):
            object.__setattr__(self, "_labeled_normals", self.normals.copy())
        object.__setattr__(self, "normals", tuple(map(tuple, normals.tolist())))

    @cached_property
    def kernel(self) -> AnyHalfSpaceKernel:  # pyright: ignore[reportIncompatibleMethodOverride]
        return AnyHalfSpaceKernel(np.array(self.normals))

    def answers(self, arm_count: int) -> Sequence[tuple[int, int]]:
        return [(plane, side) for plane in range(len(self.normals)) for side in (-1, 1)]

    def check(self, family: Family, arm_count: int) -> None:
        if len(self.normals[0]) != arm_count:
            raise ValueError(
                f"normals have length {len(self.normals[0])}, but the model has {arm_count} arms"
            )

    def for_arms(self, arms: Names) -> AnyHalfSpace:
        if self._labeled_normals is None:
            return self
        return replace(self, normals=align_by_label("normals", self._labeled_normals, arms, -1).to_numpy())

    def check_free(self, family: Family) -> None:
        if not family.constant_variance:
            raise ValueError(
                f"any-half-space with free means needs gaussian rewards, but these are {family.name}"
            )

    def describe(self, answer: Any, arms: Names) -> str:
        plane, side = answer
        return f"{'above' if side > 0 else 'below'} plane {plane}"
