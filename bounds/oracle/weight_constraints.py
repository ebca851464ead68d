"""Constraints on an algorithm's proportions of pulls, and the cost of a pull."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Booleans, Floats
from ..labels import align_by_label, resolve_axis
from ..models.base import Instance
from ..queries import BestArm, Query
from ..validation import MAX_MAGNITUDE, to_float_array, validate_float, validate_range

_CANCELLATION_TOLERANCE = 1e-12  # A sum this small, relative to its terms, is 0 up to rounding.


@dataclass(frozen=True, eq=False)
class WeightConstraints:
    """Constraints on the weights, and the cost of a pull.

    Attributes
    ----------
    share : float or None
        β, the fixed weight of the arm that is the answer.
    costs : ndarray of shape (arms,) or None
        The cost of one pull of each arm.
    constraints : tuple of ndarray, or None
        A and b in A @ weights ≤ b.
    """

    share: float | None = None
    costs: Floats | None = None
    constraints: tuple[Floats, Floats] | None = None

    @property
    def has_only_share(self) -> bool:
        """Whether there are neither costs nor linear constraints."""
        return self.costs is None and self.constraints is None

    def build_side_constraints(self, arm_count: int, answer: int) -> Floats:
        """Return rows g, each with largest entry 1, such that γ is feasible exactly when g @ γ ≥ 0."""
        matrix, limits = self.constraints or (np.empty((0, arm_count)), np.empty(0))
        rows = limits[:, np.newaxis] - matrix
        if self.share is not None:
            share_row = (np.arange(arm_count) == answer) - self.share
            rows = np.vstack([rows, share_row, -share_row])
        rows = rows / self.get_unit_costs(arm_count)
        row_scales = abs(rows).max(axis=1, keepdims=True)
        return rows / np.where(row_scales > 0, row_scales, 1)

    def find_interior_point(self, arm_count: int, answer: int) -> tuple[Booleans, Floats]:
        """Return a mask of the arms that may have weight, and feasible weights that use all of them."""
        if self.constraints is not None:
            return _solve_interior_point(
                WeightConstraints(self.share, None, self.constraints).build_side_constraints(
                    arm_count, answer
                )
            )
        if self.share is None:
            return np.ones(arm_count, bool), np.full(arm_count, 1 / arm_count)
        return np.ones(arm_count, bool), np.where(
            np.arange(arm_count) == answer, self.share, (1 - self.share) / (arm_count - 1)
        )

    def get_unit_costs(self, arm_count: int) -> Floats:
        """Return the cost of one pull of each arm, which is 1 by default."""
        return np.ones(arm_count) if self.costs is None else self.costs

    def to_pull_fractions(self, cost_fractions: Floats) -> Floats:
        """Convert cost fractions to pull fractions: divide by `costs` and normalize."""
        if self.costs is None:
            return cost_fractions
        pulls = cost_fractions / self.costs
        return pulls / pulls.sum(axis=-1, keepdims=True)


UNCONSTRAINED = WeightConstraints()


def _solve_interior_point(side_constraints: Floats) -> tuple[Booleans, Floats]:
    """The feasible set is a cone, so one γ = t + u with t ≤ 1 can have t = 1 on every usable arm."""
    from scipy.optimize import linprog

    arm_count = side_constraints.shape[1]
    result: Any = linprog(
        np.repeat([-1, 0], arm_count),
        -np.hstack([side_constraints, side_constraints]),
        np.zeros(len(side_constraints)),
        bounds=[(0, 1)] * arm_count + [(0, None)] * arm_count,
    )
    if not result.success:
        return np.ones(arm_count, bool), np.full(arm_count, 1 / arm_count)
    pulls = np.maximum(result.x[:arm_count] + result.x[arm_count:], 0)
    # An arm is excluded only if a combination of constraints is negative on it and positive on no arm.
    dual_variables = np.maximum(-result.ineqlin.marginals, 0)
    combination = dual_variables @ side_constraints
    magnitude = dual_variables @ abs(side_constraints)
    is_usable = (pulls > 0.5) | (combination >= 0) | (combination > _CANCELLATION_TOLERANCE * magnitude).any()
    return is_usable, pulls / pulls.sum() if pulls.any() else np.full(arm_count, 1 / arm_count)


def validate_constraints(
    instance: Instance,
    query: Query,
    share: float | None,
    costs: ArrayLike | None,
    constraints: tuple[ArrayLike, ArrayLike] | None,
) -> WeightConstraints:
    """Validate the options `share`, `costs` and `constraints`, and match their labels to the arms."""
    if share is None and costs is None and constraints is None:
        return UNCONSTRAINED
    arm_count = instance.n_arms
    if share is not None:
        share = validate_float("share", share)
        if not isinstance(query, BestArm) or arm_count < 2:
            raise ValueError(
                "share fixes the weight of the leading arm, so it needs a BestArm query and two arms"
            )
        if not 0 < share < 1:
            raise ValueError(f"share is {share!r}, but must lie strictly between 0 and 1")
    if costs is not None:
        costs = to_float_array("costs", align_by_label("costs", costs, instance.arms))
        validate_range("costs", costs, 1 / MAX_MAGNITUDE, MAX_MAGNITUDE, "a cost must be positive and finite")
        if costs.shape != (arm_count,):
            raise ValueError(f"costs has shape {costs.shape}, but the model has {arm_count} arms")
    if constraints is not None:
        constraints = _validate_linear_constraints(constraints, instance)
    return WeightConstraints(share, costs, constraints)


def validate_weights(instance: Instance, weights: ArrayLike) -> Floats:
    """Return `weights` scaled to sum to 1, with the batch axes of both the instance and the weights."""
    arm_count = instance.n_arms
    proportions = to_float_array("weights", align_by_label("weights", weights, instance.arms, -1))
    validate_range("weights", proportions, 0, MAX_MAGNITUDE, "a weight must be finite and 0 or more")
    if proportions.shape[-1:] != (arm_count,) or not proportions.any(axis=-1).all():
        raise ValueError(f"weights must have an entry for each of {arm_count} arms, and not all of them 0")
    try:
        shape = np.broadcast_shapes((*instance.shape, arm_count), proportions.shape)
    except ValueError:
        raise ValueError(
            f"weights has shape {proportions.shape}, but the batch has {instance.shape}"
        ) from None
    return np.broadcast_to(proportions / proportions.sum(axis=-1, keepdims=True), shape)


def _validate_linear_constraints(constraints: object, instance: Instance) -> tuple[Floats, Floats]:
    if not isinstance(constraints, tuple | list) or len(constraints) != 2:
        raise ValueError("constraints must be a pair (A, b), which stands for A @ weights <= b")
    arm_count = instance.n_arms
    matrix, row_names = resolve_axis("A", constraints[0], "A's rows", None, -2)
    matrix = np.atleast_2d(_validate_finite(align_by_label("A", matrix, instance.arms, -1)))
    limits = np.atleast_1d(_validate_finite(align_by_label("b", constraints[1], row_names)))
    if matrix.shape != (*limits.shape, arm_count):
        raise ValueError(
            f"constraints has A of shape {matrix.shape} and b of shape {limits.shape}, "
            f"but A needs a row for each entry of b and a column for each of {arm_count} arms"
        )
    if not WeightConstraints(constraints=(matrix, limits)).find_interior_point(arm_count, 0)[0].any():
        raise ValueError("constraints leave no weights that are non-negative and sum to 1")
    return matrix, limits


def _validate_finite(values: ArrayLike) -> Floats:
    array = to_float_array("constraints", values)
    return validate_range("constraints", array, -MAX_MAGNITUDE, MAX_MAGNITUDE, "must be finite")
