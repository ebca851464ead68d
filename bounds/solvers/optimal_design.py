"""The fewest pulls that separate given pairs of points in a linear model, by an interior-point method.

Pair p has the difference yₚ and the gap Δₚ, so its cost under pulls γ is cₚ(γ) = Δₚ²/(2 yₚᵀV⁻¹yₚ), which is
concave and homogeneous. The program is to minimize Σγ subject to cₚ(γ) ≥ 1 and γ ≥ 0. Every iterate bounds
its value: from above by Σγ/min cₚ, and from below by Σπ/maxₐ Σₚ πₚ ∂cₚ/∂γₐ, where π are the multipliers.

An iterate has two rows. The first holds γ and then each pair's slack, and the second their multipliers.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..jit import part
from ..jit.array_ops import copy_into, fill, sum_array
from ..jit.callback import call_lazily, create_lazy_callback
from ..jit.decorators import compile_entry_point, register_function, register_subroutine
from ..jit.reference import Reference, dereference
from .linear_design import Design

MAX_ARM_COUNT = 2000  # An iteration factorizes a matrix with a row for each arm.
_MAX_LOADING_COUNT = 20_000_000  # pairs × arms
_MAX_COLD_ITERATIONS = 200
_MAX_WARM_ITERATIONS = 8  # After these, a cold start is likely to be faster.
_BOUNDARY_FRACTION = 0.9  # of the longest step that keeps the iterate positive
_MIN_CENTERING = 0.1
_MIN_GAP_SHARE = 0.1  # The barrier stays above this share of the interval's width, or the iterates stall.
_MIN_TOLERANCE_SHARE = 0.2  # A smaller barrier would only degrade the next warm start.
_MIN_RELATIVE_PIVOT = 1e-15  # A smaller pivot is rounding noise.
_NO_SLOT = -1
_PAIR_COUNT, _SLOT, _TOLERANCE, _TIME = range(4)  # indices of `DesignProgram.exchange`


@part
class DesignProgram(NamedTuple):
    design: Design
    pairs: Integers  # [pair, 2]
    gaps: Floats
    variances: Floats  # yᵀV⁻¹y
    loadings: Floats  # [pair, arm]; the square is the derivative of ln cₚ
    costs: Floats
    iterates: Floats  # [slot, row, entry]; each slot is a warm start
    slot_pair_counts: Integers  # 0 if the slot is empty
    evaluated_slot: Integers  # whose pulls `variances` and `loadings` are for
    best_iterate: Floats
    step: Floats
    gram: Floats
    matrix: Floats
    gradient: Floats
    weights: Floats  # the solution, which sums to 1
    exchange: Floats  # the arguments and the result of `solve`
    handle: Integers  # The solver is called by address, so that no loop compiles it again.

    def reset(self) -> None:
        """Discard the warm starts."""
        fill(self.slot_pair_counts, 0)

    def set_pair(self, pair: int, first: int, second: int, gap: float) -> None:
        """Set two distinct points and their positive gap."""
        if self.pairs[pair, 0] != first or self.pairs[pair, 1] != second:
            self.pairs[pair, 0] = first
            self.pairs[pair, 1] = second
            self.evaluated_slot[0] = _NO_SLOT
        self.gaps[pair] = gap

    def solve(self, pair_count: int, slot: int, tolerance: float) -> float:
        """Write `weights`, and return their time. It is within `tolerance` unless the iterations ran out."""
        self.exchange[_PAIR_COUNT] = pair_count
        self.exchange[_SLOT] = slot
        self.exchange[_TOLERANCE] = tolerance
        call_lazily(self.handle)
        return self.exchange[_TIME]


def allocate_program(design: Design, pair_count: int, slot_count: int = 1) -> DesignProgram:
    """Return the memory for at most `pair_count` pairs. The program overwrites `design`."""
    arm_count = len(design.precisions)
    if pair_count * arm_count > _MAX_LOADING_COUNT:
        raise ValueError(
            f"the optimal design has {pair_count:,} comparisons of items and {arm_count:,} arms, "
            f"and the limit on their product is {_MAX_LOADING_COUNT:,}"
        )
    iterate_shape = 2, arm_count + pair_count
    program = DesignProgram(
        design=design,
        pairs=np.zeros((pair_count, 2), np.int64),
        gaps=np.zeros(pair_count),
        variances=np.zeros(pair_count),
        loadings=np.zeros((pair_count, arm_count)),
        costs=np.zeros(pair_count),
        iterates=np.zeros((slot_count, *iterate_shape)),
        slot_pair_counts=np.zeros(slot_count, np.int64),
        evaluated_slot=np.full(1, _NO_SLOT),
        best_iterate=np.zeros(iterate_shape),
        step=np.zeros(iterate_shape),
        gram=np.zeros((arm_count, arm_count)),
        matrix=np.zeros((arm_count, arm_count)),
        gradient=np.zeros(arm_count),
        weights=np.zeros(arm_count),
        exchange=np.zeros(_TIME + 1),
        handle=np.zeros(0, np.int64),
    )
    return program._replace(handle=create_lazy_callback(_solve, lambda: (program,)))


@register_subroutine
def evaluate_pairs(program: DesignProgram, pair_count: int, pulls: Floats) -> None:
    """Compute `variances` and `loadings`, which do not depend on the gaps."""
    design = program.design
    design.factorize(pulls)
    for pair in range(pair_count):
        first, second = program.pairs[pair, 0], program.pairs[pair, 1]
        program.variances[pair] = design.compute_variance(first, second)
        loadings = program.loadings[pair]
        design.fill_covariances(first, second, loadings)
        inverse_variance = 1 / program.variances[pair]
        for arm in range(len(loadings)):
            loadings[arm] *= np.sqrt(design.precisions[arm] * inverse_variance)


@register_subroutine
def _bound_time(program: DesignProgram, pair_count: int, iterate: Floats) -> tuple[float, float]:
    """Compute `costs`, and return the interval that an evaluated iterate gives."""
    arm_count = len(program.weights)
    fill(program.gradient, 0.0)
    min_cost = np.inf
    total_mass = 0.0
    for pair in range(pair_count):
        cost = program.costs[pair] = 0.5 * program.gaps[pair] ** 2 / program.variances[pair]
        min_cost = min(min_cost, cost)
        mass = iterate[1, arm_count + pair]
        total_mass += mass
        for arm in range(arm_count):
            program.gradient[arm] += mass * cost * program.loadings[pair, arm] ** 2
    max_gradient = 0.0
    for arm in range(arm_count):
        max_gradient = max(max_gradient, program.gradient[arm])
    return total_mass / max_gradient, sum_array(iterate[0, :arm_count]) / min_cost


@register_function
def _start_cold(program: DesignProgram, pair_count: int, iterate: Floats) -> None:
    """Start from equal pulls that give the closest pair the cost 2, with equal complementarity products."""
    arm_count = len(program.weights)
    fill(iterate[0], 1.0)
    fill(iterate[1], 1.0)
    evaluate_pairs(program, pair_count, iterate[0, :arm_count])
    pull_count = 2 * _bound_time(program, pair_count, iterate)[1] / arm_count
    for arm in range(arm_count):
        iterate[0, arm] = pull_count
        iterate[1, arm] = 1.0
    for pair in range(pair_count):
        iterate[0, arm_count + pair] = pull_count * program.costs[pair] - 1
        iterate[1, arm_count + pair] = pull_count / iterate[0, arm_count + pair]


@register_function
def _build_newton_system(program: DesignProgram, pair_count: int, iterate: Floats, barrier: float) -> None:
    """Write the lower triangle of `matrix`, and the right side to the first entries of `step`."""
    design, gram, matrix, right_side = program.design, program.gram, program.matrix, program.step[0]
    arm_count = len(gram)
    for arm in range(arm_count):
        design.fill_covariances(arm, design.origin, gram[arm, : arm + 1])
        for other in range(arm + 1):
            gram[arm, other] *= np.sqrt(design.precisions[arm]) * np.sqrt(design.precisions[other])
            matrix[arm, other] = 0.0
        matrix[arm, arm] = iterate[1, arm] / iterate[0, arm]
        right_side[arm] = barrier / iterate[0, arm] - 1
    for pair in range(pair_count):
        cost, loadings = program.costs[pair], program.loadings[pair]
        slack, mass = iterate[0, arm_count + pair], iterate[1, arm_count + pair]
        gram_coefficient = 2 * mass * cost
        outer_coefficient = mass * cost * (cost / slack - 2)
        target = cost * (barrier - mass * (cost - 1 - slack)) / slack
        for arm in range(arm_count):
            loading = loadings[arm]
            right_side[arm] += target * loading * loading
            for other in range(arm + 1):
                product = loading * loadings[other]
                matrix[arm, other] += product * (
                    gram_coefficient * gram[arm, other] + outer_coefficient * product
                )


@register_function
def _solve_symmetric(matrix: Floats, vector: Floats) -> None:
    """Solve in place by an LDLᵀ factorization of the lower triangle. A singular direction gets no step."""
    size = len(matrix)
    for row in range(size):  # The upper triangle receives Lᵀ, and the diagonal D⁻¹.
        diagonal = matrix[row, row]
        for column in range(row):
            entry = matrix[row, column]
            matrix[column, row] = entry * matrix[column, column]
            vector[row] -= matrix[column, row] * vector[column]
            for later in range(column + 1, row + 1):
                matrix[row, later] -= entry * matrix[column, later]
        matrix[row, row] = 1 / matrix[row, row] if matrix[row, row] > _MIN_RELATIVE_PIVOT * diagonal else 0.0
    for row in range(size - 1, -1, -1):
        vector[row] *= matrix[row, row]
        for later in range(row + 1, size):
            vector[row] -= matrix[row, later] * vector[later]


@register_function
def _take_step(program: DesignProgram, pair_count: int, iterate: Floats, barrier: float) -> float:
    """Take a damped Newton step toward the central point of `barrier`, and return its length."""
    step = program.step
    arm_count = len(program.weights)
    _build_newton_system(program, pair_count, iterate, barrier)
    _solve_symmetric(program.matrix, step[0])
    for pair in range(pair_count):
        relative_change = 0.0
        for arm in range(arm_count):
            relative_change += program.loadings[pair, arm] ** 2 * step[0, arm]
        cost = program.costs[pair]
        step[0, arm_count + pair] = cost * relative_change + (cost - 1 - iterate[0, arm_count + pair])
    max_decrease = _BOUNDARY_FRACTION
    for i in range(arm_count + pair_count):
        step[1, i] = (barrier - iterate[1, i] * step[0, i]) / iterate[0, i] - iterate[1, i]
        max_decrease = max(max_decrease, -step[0, i] / iterate[0, i], -step[1, i] / iterate[1, i])
    length = _BOUNDARY_FRACTION / max_decrease
    for i in range(arm_count + pair_count):
        iterate[0, i] += length * step[0, i]
        iterate[1, i] += length * step[1, i]
    return length


@register_subroutine
def _iterate(
    program: DesignProgram, pair_count: int, iterate: Floats, tolerance: float, max_iterations: int
) -> tuple[float, float]:
    """Improve an evaluated iterate, and return the relative width and the upper end of its interval."""
    arm_count = len(program.weights)
    size = arm_count + pair_count
    min_width = np.inf
    length = 1.0
    for iteration in range(max_iterations):
        low, high = _bound_time(program, pair_count, iterate)
        width = 1 - low / high
        if width <= tolerance:
            return width, high
        if width < min_width or min_width == np.inf:
            min_width = width
            for row in range(2):
                copy_into(program.best_iterate[row], iterate[row])
        complementarity = 0.0
        for i in range(size):
            complementarity += iterate[0, i] * iterate[1, i]
        min_barrier = low * _MIN_GAP_SHARE * width
        if iteration > 0:  # Only changed gaps may raise the barrier, or the iterates can cycle.
            min_barrier = min(min_barrier, complementarity)
        min_barrier = max(min_barrier, low * _MIN_TOLERANCE_SHARE * tolerance)
        barrier = max(max(_MIN_CENTERING, (1 - length) ** 2) * complementarity, min_barrier) / size
        length = _take_step(program, pair_count, iterate, barrier)
        evaluate_pairs(program, pair_count, iterate[0, :arm_count])
    for row in range(2):
        copy_into(iterate[row], program.best_iterate[row])
    evaluate_pairs(program, pair_count, iterate[0, :arm_count])
    return min_width, _bound_time(program, pair_count, iterate)[1]


@compile_entry_point
def _solve(argument: Reference) -> None:
    program = dereference(argument)[0]
    pair_count = int(program.exchange[_PAIR_COUNT])
    slot = int(program.exchange[_SLOT])
    tolerance = program.exchange[_TOLERANCE]
    iterate = program.iterates[slot]
    pulls = iterate[0, : len(program.weights)]
    is_warm = program.slot_pair_counts[slot] == pair_count
    while True:
        if not is_warm:
            _start_cold(program, pair_count, iterate)
        if not is_warm or program.evaluated_slot[0] != slot:
            evaluate_pairs(program, pair_count, pulls)
        max_iterations = _MAX_WARM_ITERATIONS if is_warm else _MAX_COLD_ITERATIONS
        width, time = _iterate(program, pair_count, iterate, tolerance, max_iterations)
        if width <= tolerance or not is_warm:
            break
        is_warm = False
    program.slot_pair_counts[slot] = pair_count
    program.evaluated_slot[0] = slot
    inverse_total = 1 / sum_array(pulls)
    for arm in range(len(pulls)):
        program.weights[arm] = pulls[arm] * inverse_total
    program.exchange[_TIME] = time
