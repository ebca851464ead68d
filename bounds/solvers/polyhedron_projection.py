"""The closest alternative inside a polyhedron, by Newton's method, with a dual lower bound on its cost.

A conic solver is unsuitable: its tolerances are absolute, and its cones lose the divergence of close means.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats
from ..families.one_parameter import OneParameterKernel
from ..jit.array_ops import fill
from ..jit.decorators import compile_entry_point, register_function, register_subroutine
from ..jit.fused_multiply_add import fused_multiply_add
from ..validation import MACHINE_EPSILON
from .least_distance import (
    ZERO_TOLERANCE,
    ActiveSet,
    Region,
    allocate_active_set,
    compute_violation,
    is_empty,
    solve_least_distance,
)

_FEASIBILITY_TOLERANCE = 1e-10  # the violation allowed, relative to the point's distance from the means
_GAP_TOLERANCE = 1e-10  # the relative duality gap at which a point is accepted
_MAX_INFEASIBILITY_ERROR = 1e-3  # A point is rejected if its violations lower its cost by a larger part.
_ROUNDING_MARGIN = 2.0**-50  # four ulp
_EQUALITY_SLACK = 2.0**-48  # 16 ulp of the means, so that rounding cannot make repeated equations contradict
_MAX_STEP_TO_BOUNDARY = 0.9  # keeps each iterate strictly inside the family's range
_MIN_RELATIVE_CURVATURE = 1e-3  # limits a Newton step to 1000 times the distance to the polyhedron
_MAX_ITERATIONS = 80


class Polyhedron(NamedTuple):
    """The means λ with normals @ λ ≤ limits. An equation is two opposite rows."""

    normals: Floats
    limits: Floats
    is_equation: Booleans


class ProjectionMemory(NamedTuple):
    """The closest point is means + `shift`. The other fields are scratch memory, and hold no warm start."""

    shift: Floats
    shift_limits: Floats  # for each row of the polyhedron
    min_shift: Floats
    max_shift: Floats
    active_set: ActiveSet


def allocate_projection_memory(arm_count: int, row_count: int) -> ProjectionMemory:
    return ProjectionMemory(
        shift=np.zeros(arm_count),
        shift_limits=np.zeros(row_count),
        min_shift=np.zeros(arm_count),
        max_shift=np.zeros(arm_count),
        active_set=allocate_active_set(arm_count),
    )


@register_function
def get_quadratic_coefficient(family: OneParameterKernel) -> float:
    """Return the coefficient of μ² in the family's variance. d is convex unless it is positive."""
    return (family.compute_variance_slope(1.0) - family.compute_variance_slope(0.0)) / 2


@compile_entry_point
def project_means(
    family: OneParameterKernel,
    means: Floats,
    weights: Floats,
    polyhedron: Polyhedron,
    memory: ProjectionMemory,
) -> tuple[float, float]:
    """Minimize Σ weights·d(means, means + memory.shift) over the polyhedron, for positive weights.

    Return a lower bound on the cost, which is infinite for an empty set, and the fraction by which the
    point's constraint violations lower its cost, which is infinite if no point was found.
    """
    shift = memory.shift
    state = memory.active_set
    fill(shift, 0.0)
    distance = _shift_limits(means, polyhedron, memory.shift_limits)
    if distance == 0:
        return 0.0, 0.0
    for arm in range(len(means)):
        memory.min_shift[arm] = (family.min_mean - means[arm]) * (1 - _ROUNDING_MARGIN)
        memory.max_shift[arm] = (family.max_mean - means[arm]) * (1 - _ROUNDING_MARGIN)
    row_count = len(polyhedron.limits)
    region = Region(polyhedron.normals, memory.shift_limits[:row_count], memory.min_shift, memory.max_shift)
    lower_bound = 0.0
    error = np.inf
    for _ in range(_MAX_ITERATIONS):
        _build_quadratic_model(family, means, weights, shift, distance, state)
        active_count, has_contradiction = solve_least_distance(region, state)
        if has_contradiction or not _is_feasible(region, state.point):
            return np.inf if is_empty(region, state) else lower_bound, np.inf
        is_full_step, step_length = _step_toward(region, state.point, shift)
        error = np.inf
        if not _is_feasible(region, shift):
            continue
        cost = 0.0
        for arm in range(len(means)):
            if shift[arm] != 0:
                cost += weights[arm] * family.compute_shifted_divergence(arm, means[arm], shift[arm])
        dual_bound = _compute_dual_bound(family, means, weights, region, state, active_count, 2 * cost)
        lower_bound = dual_bound if dual_bound > lower_bound else lower_bound  # NaN proves nothing.
        if is_full_step:
            error = _compute_violation_cost(region, state, active_count, shift) / cost if cost > 0 else 0.0
            if cost - lower_bound <= _GAP_TOLERANCE * cost:
                break
        if step_length <= ZERO_TOLERANCE * _compute_max_magnitude(shift):
            break
    # Near an end of the range, a violation of one rounding error can lower the cost arbitrarily.
    if not error <= _MAX_INFEASIBILITY_ERROR:
        return lower_bound, np.inf
    for row in range(row_count):
        if polyhedron.is_equation[row]:
            slack = _EQUALITY_SLACK * _compute_max_magnitude(means)
            return lower_bound, error + 4 * slack / _compute_max_magnitude(shift)
    return lower_bound, error


@compile_entry_point
def mark_violations(
    means: Floats, shift: Floats, polyhedron: Polyhedron, limits: Floats, mask: Booleans
) -> None:
    """Set `mask` to the rows that means + shift violates beyond the tolerance. `limits` is scratch memory."""
    _shift_limits(means, polyhedron, limits)
    region = Region(polyhedron.normals, limits, shift, shift)  # Its bounds are not read.
    slack = _FEASIBILITY_TOLERANCE * _compute_max_magnitude(shift)
    for row in range(len(mask)):
        mask[row] = compute_violation(region, row, shift, slack) > 0


@register_function
def _compute_max_magnitude(values: Floats) -> float:
    magnitude = 0.0
    for i in range(len(values)):
        magnitude = max(magnitude, abs(values[i]))
    return magnitude


@register_function
def _shift_limits(means: Floats, polyhedron: Polyhedron, limits: Floats) -> float:
    """Write the limits on normals @ shift, and return the distance to the farthest half-space."""
    equality_slack = _EQUALITY_SLACK * _compute_max_magnitude(means)
    max_distance = 0.0
    for row in range(len(polyhedron.limits)):
        # The terms cancel near the boundary, so the rounding error of each product and sum is kept.
        total = polyhedron.limits[row]
        error = 0.0
        magnitude = abs(total)
        norm = 0.0
        for arm in range(len(means)):
            coefficient = -polyhedron.normals[row, arm]
            if coefficient != 0:
                product = coefficient * means[arm]
                new_total = total + product
                added = new_total - total
                error += (total - (new_total - added)) + (product - added)
                error += fused_multiply_add(coefficient, means[arm], -product)
                total = new_total
                magnitude += abs(product)
                norm += abs(coefficient)
        limits[row] = total + error + (equality_slack * norm if polyhedron.is_equation[row] else 0.0)
        if limits[row] < -0.5 * MACHINE_EPSILON * magnitude:
            max_distance = max(max_distance, -limits[row] / (norm if norm > 0 else 1.0))
        elif limits[row] < 0:  # Decimals that were typed on the boundary miss it by one rounding.
            limits[row] = 0.0
    return max_distance


@register_subroutine
def _is_feasible(region: Region, shift: Floats) -> bool:
    slack = _FEASIBILITY_TOLERANCE * _compute_max_magnitude(shift)
    for constraint in range(len(region.limits) + 2 * len(shift)):
        if not compute_violation(region, constraint, shift, slack) <= 0:
            return False
    return True


@register_function
def _build_quadratic_model(
    family: OneParameterKernel,
    means: Floats,
    weights: Floats,
    shift: Floats,
    distance: float,
    state: ActiveSet,
) -> None:
    """Approximate the cost near `shift` by ½ ‖(s − state.center)/state.scales‖² plus a constant."""
    distance = max(distance, _compute_max_magnitude(shift))
    for arm in range(len(means)):
        variance = family.compute_variance(arm, means[arm], shift[arm])
        if variance > 0:
            slope = shift[arm] / variance
            numerator = family.compute_variance(arm, means[arm], 0.0)
            numerator -= get_quadratic_coefficient(family) * shift[arm] ** 2
            curvature = numerator / variance / variance
        else:
            slope = 1 / family.compute_variance_slope(means[arm])
            curvature = 0.0
        # From a mean of 0 the Poisson divergence is a straight line, which has no minimum.
        curvature = max(curvature, _MIN_RELATIVE_CURVATURE * abs(slope) / distance)
        state.center[arm] = shift[arm] - slope / curvature
        state.scales[arm] = 1 / np.sqrt(weights[arm] * curvature)


@register_function
def _step_toward(region: Region, target: Floats, shift: Floats) -> tuple[bool, float]:
    """Move `shift` toward `target`, and return whether it arrived, and the length of the full step."""
    step_size = 1.0
    step_length = 0.0
    for arm in range(len(shift)):
        change = target[arm] - shift[arm]
        step_length = max(step_length, abs(change))
        limit = region.upper[arm] if change > 0 else region.lower[arm]
        # The divergence is infinite at an end of the range, unless the mean itself is there.
        if change != 0 and limit != 0:
            step_size = min(step_size, _MAX_STEP_TO_BOUNDARY * (limit - shift[arm]) / change)
    for arm in range(len(shift)):
        value = target[arm] if step_size == 1 else shift[arm] + step_size * (target[arm] - shift[arm])
        shift[arm] = min(max(value, region.lower[arm]), region.upper[arm])
    return step_size == 1, step_length


@register_function
def _compute_violation_cost(region: Region, state: ActiveSet, active_count: int, shift: Floats) -> float:
    """Return the cost that `shift` saves by violating the active rows, to first order."""
    cost = 0.0
    for i in range(active_count):
        if state.constraints[i] < len(region.limits):
            violation = compute_violation(region, state.constraints[i], shift, 0.0)
            cost += state.multipliers[i] / state.norms[i] * max(violation, 0.0)
    return cost


@register_function
def _compute_dual_bound(
    family: OneParameterKernel,
    means: Floats,
    weights: Floats,
    region: Region,
    state: ActiveSet,
    active_count: int,
    max_cost: float,
) -> float:
    """Return the minimum of the Lagrangian over the shifts that cost `max_cost` or less, rounded down."""
    value = 0.0
    magnitude = 0.0
    for i in range(active_count):
        if state.constraints[i] < len(region.limits):
            term = state.multipliers[i] / state.norms[i] * region.limits[state.constraints[i]]
            value -= term
            magnitude += abs(term)
    for arm in range(len(means)):
        slope = 0.0
        slope_magnitude = 0.0
        for i in range(active_count):
            if state.constraints[i] < len(region.limits):
                term = state.multipliers[i] / state.norms[i] * region.normals[state.constraints[i], arm]
                slope += term
                slope_magnitude += abs(term)
        if slope_magnitude == 0:
            continue
        # w·d(μ, μ + s) + slope·s is least at a root of the quadratic w·s + slope·V(μ + s).
        a = slope * get_quadratic_coefficient(family)
        b = weights[arm] + slope * family.compute_variance_slope(means[arm])
        c = slope * family.compute_variance(arm, means[arm], 0.0)
        root = np.sqrt(max(b * b - 4 * a * c, 0.0))
        if b > 0:
            shift = -2 * c / (b + root)
        elif a != 0:
            shift = (root - b) / (2 * a)
        else:
            shift = (
                family.compute_confidence_interval(arm, means[arm], max_cost / weights[arm])[1] - means[arm]
            )
        shift = min(max(shift, region.lower[arm]), region.upper[arm])
        value += weights[arm] * family.compute_shifted_divergence(arm, means[arm], shift) + slope * shift
        magnitude += slope_magnitude * abs(shift)
    value -= _ROUNDING_MARGIN * magnitude
    return max_cost if value > max_cost else value
