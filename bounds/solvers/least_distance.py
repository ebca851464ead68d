"""The point of a polyhedron that is nearest to a center, by Goldfarb and Idnani's (1983) active-set method.

Constraints are numbered: first the rows of `normals`, then the lower bounds, then the upper bounds.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..jit.array_ops import copy_into, fill
from ..jit.decorators import register_function, register_subroutine

ZERO_TOLERANCE = 1e-14  # A relative step or residual below this is rounding error.
_ENTRY_TOLERANCE = 1e-12  # the violation that activates a constraint, relative to the distance moved
_CONTRADICTION_MARGIN = 1e-12  # 100 times the residual that `ZERO_TOLERANCE` allows
_MAX_STEPS_PER_CONSTRAINT = 10  # The method is finite, but rounding can make it cycle.


class Region(NamedTuple):
    """The points s with normals @ s ≤ limits and lower ≤ s ≤ upper."""

    normals: Floats
    limits: Floats
    lower: Floats
    upper: Floats


class ActiveSet(NamedTuple):
    """The problem min ½ ‖(point − center)/scales‖², and the state of its solution.

    The active normals, times `scales` and of length 1, are the columns of basis.T @ triangle.
    """

    center: Floats
    scales: Floats
    point: Floats
    constraints: Integers
    norms: Floats  # of the normals times `scales`
    multipliers: Floats  # of the normals of length 1
    basis: Floats
    triangle: Floats
    coefficients: Floats


def allocate_active_set(dimension: int) -> ActiveSet:
    size = dimension + 1  # The last entry is for the constraint that is entering.
    return ActiveSet(
        center=np.zeros(dimension),
        scales=np.zeros(dimension),
        point=np.zeros(dimension),
        constraints=np.zeros(size, np.int64),
        norms=np.zeros(size),
        multipliers=np.zeros(size),
        basis=np.zeros((size, dimension)),
        triangle=np.zeros((size, size)),
        coefficients=np.zeros(size),
    )


@register_function
def get_coefficient(region: Region, constraint: int, axis: int) -> float:
    """Return one entry of a constraint's normal."""
    bound = constraint - len(region.limits)
    if bound < 0:
        return region.normals[constraint, axis]
    return -1.0 if bound == axis else 1.0 if bound == axis + len(region.lower) else 0.0


@register_function
def get_limit(region: Region, constraint: int) -> float:
    bound = constraint - len(region.limits)
    if bound < 0:
        return region.limits[constraint]
    return -region.lower[bound] if bound < len(region.lower) else region.upper[bound - len(region.lower)]


@register_function
def compute_violation(region: Region, constraint: int, point: Floats, slack: float) -> float:
    """Return normal @ point − limit, less the change that moving each coordinate by `slack` can make."""
    bound = constraint - len(region.limits)
    if bound >= 0:
        value = -point[bound] if bound < len(point) else point[bound - len(point)]
        return value - get_limit(region, constraint) - slack
    value = 0.0
    norm = 0.0
    for axis in range(len(point)):
        value += region.normals[constraint, axis] * point[axis]
        norm += abs(region.normals[constraint, axis])
    return value - region.limits[constraint] - slack * norm


@register_subroutine
def solve_least_distance(region: Region, state: ActiveSet) -> tuple[int, bool]:
    """Move `state.point` to the solution, and return the number of active constraints and False.

    If some constraints appear to contradict each other, return their number and True. Their multipliers
    then combine the normals to about 0.
    """
    copy_into(state.point, state.center)
    count = 0
    is_entering = False
    for _ in range(_MAX_STEPS_PER_CONSTRAINT * (len(region.limits) + 2 * len(state.point))):
        if not is_entering:
            state.constraints[count] = _find_most_violated(region, state, count)
            state.multipliers[count] = 0.0
            if state.constraints[count] < 0:
                break
        residual = _orthogonalize(region, state, count)
        violation = compute_violation(region, state.constraints[count], state.point, 0.0)
        step = max(violation, 0.0) / state.norms[count] / residual**2 if residual > ZERO_TOLERANCE else np.inf
        leaving = -1
        for i in range(count):
            if state.coefficients[i] > 0 and state.multipliers[i] / state.coefficients[i] < step:
                leaving = i
                step = state.multipliers[i] / state.coefficients[i]
        if step == np.inf:
            for i in range(count):
                state.multipliers[i] = -state.coefficients[i]
            state.multipliers[count] = 1.0
            return count + 1, True
        for i in range(count):
            state.multipliers[i] = max(state.multipliers[i] - step * state.coefficients[i], 0.0)
        state.multipliers[count] += step
        for axis in range(len(state.point)):
            state.point[axis] -= step * residual * state.basis[count, axis] * state.scales[axis]
        is_entering = leaving >= 0
        if is_entering:
            for i in range(leaving, count):
                state.constraints[i] = state.constraints[i + 1]
                state.multipliers[i] = state.multipliers[i + 1]
            count -= 1
            for i in range(leaving, count):
                _orthogonalize(region, state, i)
        else:
            count += 1
            _refine_point(region, state, count)
    return count, False


@register_function
def is_empty(region: Region, state: ActiveSet) -> bool:
    """Return whether the constraints combine to 0 ≤ a negative number, up to rounding (Farkas' lemma)."""
    fill(state.center, 0.0)
    fill(state.scales, 1.0)
    count, has_contradiction = solve_least_distance(region, state)
    if not has_contradiction:
        return False
    limit = 0.0
    limit_scale = 0.0
    for i in range(count):
        term = state.multipliers[i] / state.norms[i] * get_limit(region, state.constraints[i])
        limit += term
        limit_scale += abs(term)
    return limit < -_CONTRADICTION_MARGIN * limit_scale


@register_function
def _find_most_violated(region: Region, state: ActiveSet, active_count: int) -> int:
    """Return the inactive constraint that is violated by the largest distance, or −1."""
    slack = 0.0
    for axis in range(len(state.point)):
        slack = max(slack, _ENTRY_TOLERANCE * abs(state.point[axis] - state.center[axis]))
    worst_constraint = -1
    max_distance = 0.0
    for constraint in range(len(region.limits) + 2 * len(state.point)):
        violation = compute_violation(region, constraint, state.point, slack)
        if violation <= 0:
            continue
        distance = violation / _compute_scaled_norm(region, state.scales, constraint)
        for i in range(active_count):
            if state.constraints[i] == constraint:
                distance = 0.0
        if distance > max_distance:
            worst_constraint = constraint
            max_distance = distance
    return worst_constraint


@register_subroutine
def _compute_scaled_norm(region: Region, scales: Floats, constraint: int) -> float:
    """Return the length of the normal times `scales`, or 1 if the normal is 0."""
    total = 0.0
    for axis in range(len(scales)):
        total += (get_coefficient(region, constraint, axis) * scales[axis]) ** 2
    return np.sqrt(total) if total > 0 else 1.0


@register_subroutine
def _orthogonalize(region: Region, state: ActiveSet, index: int) -> float:
    """Extend the factorization by constraint `index`, and return the norm of its part outside the span.

    `state.coefficients` receives its other part, as a combination of the earlier normals.
    """
    constraint = state.constraints[index]
    vector = state.basis[index]
    state.norms[index] = _compute_scaled_norm(region, state.scales, constraint)
    for axis in range(len(vector)):
        vector[axis] = get_coefficient(region, constraint, axis) * state.scales[axis] / state.norms[index]
    column = state.triangle[:, index]
    fill(column[:index], 0.0)
    for _ in range(2):  # Unequal scales make normals nearly parallel, and one pass then loses orthogonality.
        for i in range(index):
            product = 0.0
            for axis in range(len(vector)):
                product += state.basis[i, axis] * vector[axis]
            column[i] += product
            for axis in range(len(vector)):
                vector[axis] -= product * state.basis[i, axis]
    total = 0.0
    for axis in range(len(vector)):
        total += vector[axis] ** 2
    residual = column[index] = np.sqrt(total) if index < len(vector) else 0.0
    for axis in range(len(vector)):
        vector[axis] = vector[axis] / residual if residual > 0 else 0.0
    for i in range(index - 1, -1, -1):
        value = column[i]
        for j in range(i + 1, index):
            value -= state.triangle[i, j] * state.coefficients[j]
        state.coefficients[i] = value / state.triangle[i, i]
    return residual


@register_function
def _refine_point(region: Region, state: ActiveSet, count: int) -> None:
    """Remove the rounding error from the active constraints, by one step of iterative refinement."""
    for i in range(count):
        value = compute_violation(region, state.constraints[i], state.point, 0.0) / state.norms[i]
        for j in range(i):
            value -= state.triangle[j, i] * state.coefficients[j]
        state.coefficients[i] = value / state.triangle[i, i]
    for i in range(count):
        for axis in range(len(state.point)):
            state.point[axis] -= state.coefficients[i] * state.basis[i, axis] * state.scales[axis]
