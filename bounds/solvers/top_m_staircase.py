"""T* and w* for showing that each upper arm exceeds each lower arm, up to ε.

The primal minimizes Σ n over counts n that give every pair a cost of at least 1. The dual puts a mass on each
pair's closest point, and maximizes the total while each arm's load, Σ mass·divergence, is at most 1.

Sort both sides by descending mean. Two curves x ↦ n·d(μ, x) of one side cross at most once on the way to the
other side, in every one-parameter family. So the binding pairs form a monotone staircase from the first arms
of the two sides to the last, and counts that make a staircase bind are feasible for all pairs.

One number therefore determines a primal and a dual solution: the count of the first lower arm. A sweep gives
the current pair all the mass that fits, replaces the arm whose load has reached 1 by its successor, and
chooses the successor's count so that the new pair binds. The side that is exhausted first tells whether the
number was too small or too large. Where both arms of a pair are exhausted together, that signal can jump. The
staircase then splits into two segments, which are independent problems of the same form.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..families.transportation_cost import compute_max_shifts
from ..jit.array_ops import copy_into, fill, is_equal, sum_array
from ..jit.decorators import register_function, register_subroutine
from .arm_order import sort_arms
from .arm_pairs import ULP, compute_gap, compute_pair_cost
from .best_arm_newton import MIN_RATE, NEGLIGIBLE_SHIFT
from .binding_pair import solve_binding_pair
from .workspace import Workspace

_MAX_SWEEPS = 200  # for one segment: bisection over all doubles, alternating with Newton steps
_MAX_WARM_PASSES = 4  # that merge the previous solution's segments, before all of them are discarded
_ROUNDING_GAP = 1e-11  # Where no double gives a smaller relative duality gap, this one is not a jump.
_PAIR_TOLERANCE_FACTOR = 0.1  # keeps the error of each pair below what a sweep must resolve
_MAX_LOG_STEP = 50.0  # keeps the search for a bracket from overflowing


class _Problem(NamedTuple):
    """Positions index `order`, which has the sorted upper arms and then the sorted lower arms."""

    family: OneParameterKernel
    means: Floats
    epsilon: float
    order: Floats
    upper_count: int
    tolerance: float


class _Segment(NamedTuple):
    """Two half-open ranges of positions."""

    upper_start: int
    upper_end: int
    lower_start: int
    lower_end: int


class _Solution(NamedTuple):
    """For each position, its count and the pair in which it entered the staircase."""

    counts: Floats
    partners: Floats  # a position, or −1 for the first lower arm of a segment
    masses: Floats
    partner_shifts: Floats
    arm_shifts: Floats


class _State(NamedTuple):
    """Views of the workspace's scratch memory, with an entry for each position."""

    previous_answer: Floats
    order: Floats
    splits: Floats  # at the first upper arm of each later segment, its first lower position; else 0
    scaled_counts: Floats  # the warm start of a segment, at its first lower position
    exits: Floats  # for each upper arm, the last lower position that the latest sweep paired it with
    low_exits: Floats  # the same at the two ends of the bracket
    high_exits: Floats
    trial: _Solution
    best: _Solution


class _Sweep(NamedTuple):
    is_too_small: bool
    primal: float
    dual: float
    log_step: float  # Newton's, for the logarithm of the first count


@register_function
def get_scratch_size(arm_count: int) -> int:
    return 17 * arm_count


@register_function
def _view_solution(scratch: Floats, size: int) -> _Solution:
    return _Solution(
        counts=scratch[:size],
        partners=scratch[size : 2 * size],
        masses=scratch[2 * size : 3 * size],
        partner_shifts=scratch[3 * size : 4 * size],
        arm_shifts=scratch[4 * size : 5 * size],
    )


@register_function
def _view_state(scratch: Floats, size: int) -> _State:
    return _State(
        previous_answer=scratch[:size],
        order=scratch[size : 2 * size],
        splits=scratch[2 * size : 3 * size],
        scaled_counts=scratch[3 * size : 4 * size],
        exits=scratch[4 * size : 5 * size],
        low_exits=scratch[5 * size : 6 * size],
        high_exits=scratch[6 * size : 7 * size],
        trial=_view_solution(scratch[7 * size :], size),
        best=_view_solution(scratch[12 * size :], size),
    )


@register_function
def _compute_position_gap(problem: _Problem, upper: int, lower: int) -> float:
    means, order = problem.means, problem.order
    return compute_gap(means[int(order[upper])], means[int(order[lower])], problem.epsilon)


@register_subroutine
def _sweep(
    problem: _Problem, segment: _Segment, first_count: float, trial: _Solution, exits: Floats
) -> _Sweep:
    """Write the solution that `first_count` determines. Derivatives are with respect to its logarithm."""
    upper, lower = segment.upper_start, segment.lower_start
    trial.counts[lower] = first_count
    trial.partners[lower] = -1
    is_partner_upper = False
    primal, dual = first_count, 0.0
    capacity, capacity_derivative = 1.0, 0.0  # 1 − the partner's load, which is negative once overloaded
    count_elasticity = 1.0  # of the partner
    while True:
        position, partner = (lower, upper) if is_partner_upper else (upper, lower)
        pair = solve_binding_pair(
            problem.family,
            problem.means,
            int(problem.order[position]),
            int(problem.order[partner]),
            trial.counts[partner],
            -1 if is_partner_upper else 1,
            _compute_position_gap(problem, upper, lower),
            trial.partner_shifts[position],
            _PAIR_TOLERANCE_FACTOR * problem.tolerance,
        )
        if not pair.pull_count < np.inf:
            fill(exits[upper : segment.upper_end], lower if is_partner_upper else segment.lower_end - 1)
            return _Sweep(is_too_small=not is_partner_upper, primal=np.inf, dual=0.0, log_step=np.nan)
        ratio = pair.divergence_ratio
        load = min(capacity, ratio) if capacity > 0 else 0.0
        trial.counts[position] = pair.pull_count
        trial.partners[position] = partner
        trial.masses[position] = load / pair.partner_divergence if load > 0 else 0.0
        trial.partner_shifts[position] = pair.partner_shift
        trial.arm_shifts[position] = pair.arm_shift
        primal += pair.pull_count
        dual += trial.masses[position]

        is_last_upper, is_last_lower = upper + 1 == segment.upper_end, lower + 1 == segment.lower_end
        if is_last_upper != is_last_lower:  # The last arm of a side has no successor, and takes any overload.
            keeps_partner = is_partner_upper == is_last_upper
        else:
            keeps_partner = is_last_upper or ratio <= capacity
        ratio_elasticity = pair.ratio_elasticity * count_elasticity
        if keeps_partner:
            capacity -= ratio
            capacity_derivative -= ratio * ratio_elasticity
        else:
            capacity_derivative = (capacity * ratio_elasticity - capacity_derivative) / ratio
            capacity = 1 - capacity / ratio
            count_elasticity *= pair.count_elasticity
            is_partner_upper = not is_partner_upper
        exits[upper] = lower
        if is_last_upper and is_last_lower:
            return _Sweep(
                is_too_small=(capacity > 0) == is_partner_upper,
                primal=primal,
                dual=dual,
                log_step=np.log(1 - capacity) * (1 - capacity) / capacity_derivative,
            )
        if is_partner_upper:
            lower += 1
        else:
            upper += 1


@register_function
def _estimate_count(problem: _Problem, lower: int) -> float:
    """Return a lower arm's count if it and the last upper arm were Gaussian, and the only arms."""
    family, means = problem.family, problem.means
    upper_arm, lower_arm = int(problem.order[problem.upper_count - 1]), int(problem.order[lower])
    gap = _compute_position_gap(problem, problem.upper_count - 1, lower)
    max_decrease, max_increase = compute_max_shifts(family, means[upper_arm], means[lower_arm])
    upper_sigma = np.sqrt(family.compute_variance(upper_arm, means[upper_arm], -0.5 * min(gap, max_decrease)))
    lower_sigma = np.sqrt(family.compute_variance(lower_arm, means[lower_arm], 0.5 * min(gap, max_increase)))
    return 2 * (lower_sigma / gap) * ((lower_sigma + upper_sigma) / gap)


@register_function
def _keep_trial(state: _State, start: int, end: int, keeps_primal: bool, keeps_dual: bool) -> None:
    for position in range(start, end):
        if keeps_primal:
            state.best.counts[position] = state.trial.counts[position]
        if keeps_dual:
            state.best.partners[position] = state.trial.partners[position]
            state.best.masses[position] = state.trial.masses[position]
            state.best.partner_shifts[position] = state.trial.partner_shifts[position]
            state.best.arm_shifts[position] = state.trial.arm_shifts[position]


@register_function
def _split_segment(segment: _Segment, state: _State) -> bool:
    """Split after the pair at which the sweeps at the two ends of the bracket diverge, if there is one."""
    for upper in range(segment.upper_start, segment.upper_end - 1):
        if state.low_exits[upper] != state.high_exits[upper]:
            state.splits[upper + 1] = min(state.low_exits[upper], state.high_exits[upper]) + 1
            return True
    return False


@register_function
def _solve_segment(problem: _Problem, segment: _Segment, state: _State) -> bool:
    """Write the segment's solution to `state.best` and return True, or split it and return False."""
    upper_start, upper_end, lower_start, lower_end = segment
    scale = _estimate_count(problem, lower_start)
    count = scale * (state.scaled_counts[lower_start] if state.scaled_counts[lower_start] > 0 else 1.0)
    low, high = 0.0, np.inf
    primal = previous_step = np.inf
    dual = 0.0
    expansion = 0.25
    is_closed = False
    for _ in range(_MAX_SWEEPS):
        sweep = _sweep(problem, segment, count, state.trial, state.exits)
        # At an end of the range, the best of each can come from opposite sides of the root. Where the primal
        # is flat, the better dual marks the more accurate counts.
        keeps_dual = sweep.dual > dual
        keeps_primal = sweep.primal < primal * (1 + keeps_dual * 0.5 * problem.tolerance)
        _keep_trial(state, upper_start, upper_end, keeps_primal, keeps_dual)
        _keep_trial(state, lower_start, lower_end, keeps_primal, keeps_dual)
        primal = sweep.primal if keeps_primal else primal
        dual = max(dual, sweep.dual)
        if dual >= primal * (1 - problem.tolerance):
            break
        if sweep.is_too_small:
            low = count
        else:
            high = count
        bracket_exits = state.low_exits if sweep.is_too_small else state.high_exits
        copy_into(bracket_exits[upper_start:upper_end], state.exits[upper_start:upper_end])
        is_closed = high <= low * (1 + 2 * ULP)
        if is_closed:
            break
        next_count = count * np.exp(sweep.log_step)
        if low < next_count < high and abs(sweep.log_step) <= min(0.5 * previous_step, _MAX_LOG_STEP):
            previous_step = abs(sweep.log_step)
            count = next_count
        elif low > 0 and high < np.inf:
            count = np.sqrt(low) * np.sqrt(high) if high > 2 * low else 0.5 * (low + high)
        else:
            expansion = min(2 * expansion, _MAX_LOG_STEP)
            count *= np.exp(expansion if sweep.is_too_small else -expansion)
    state.scaled_counts[lower_start] = count / scale if 0 < count < np.inf else 0.0
    return not (is_closed and dual < primal * (1 - _ROUNDING_GAP) and _split_segment(segment, state))


@register_function
def _solve_segments(problem: _Problem, state: _State) -> None:
    upper_start, lower_start = 0, problem.upper_count
    while upper_start < problem.upper_count:
        upper_end = upper_start + 1
        while upper_end < problem.upper_count and state.splits[upper_end] == 0:
            upper_end += 1
        lower_end = int(state.splits[upper_end]) if upper_end < problem.upper_count else len(problem.means)
        if _solve_segment(problem, _Segment(upper_start, upper_end, lower_start, lower_end), state):
            upper_start, lower_start = upper_end, lower_end


@register_function
def _merge_segments(problem: _Problem, splits: Floats, counts: Floats) -> bool:
    """Remove each split at which a pair across it costs less than 1. Return whether there was one."""
    has_merged = False
    for upper in range(1, problem.upper_count):
        lower = int(splits[upper])
        if lower == 0:
            continue
        for offset in range(2):
            upper_arm, lower_arm = int(problem.order[upper - offset]), int(problem.order[lower - 1 + offset])
            cost, _ = compute_pair_cost(
                problem.family, problem.means, counts, upper_arm, lower_arm, problem.epsilon
            )
            if cost < 1 - max(problem.tolerance, _ROUNDING_GAP):
                splits[upper] = 0
                has_merged = True
    return has_merged


@register_function
def _solve_staircase(problem: _Problem, state: _State, counts: Floats) -> None:
    """Solve from the previous solution's splits, and write each arm's count to `counts`."""
    for pass_index in range(_MAX_WARM_PASSES + 1):
        if pass_index == _MAX_WARM_PASSES:
            fill(state.splits, 0.0)
        is_cold = sum_array(state.splits) == 0
        _solve_segments(problem, state)
        for position in range(len(counts)):
            counts[int(problem.order[position])] = state.best.counts[position]
        if is_cold or not _merge_segments(problem, state.splits, counts):
            return


@register_function
def _solve_against_fixed_arm(problem: _Problem, fixed: int, best: _Solution, counts: Floats) -> None:
    """The mean at position `fixed` is at an end of the range and cannot move, so its side needs no pulls."""
    is_upper = fixed < problem.upper_count
    for position in range(len(counts)):
        best.partners[position] = -1
        if (position < problem.upper_count) != is_upper:
            arm = int(problem.order[position])
            gap = _compute_position_gap(problem, min(fixed, position), max(fixed, position))
            shift = gap if is_upper else -gap
            counts[arm] = 1 / problem.family.compute_shifted_divergence(arm, problem.means[arm], shift)
            best.partners[position] = fixed
            best.masses[position] = counts[arm]
            best.partner_shifts[position] = 0.0
            best.arm_shifts[position] = gap


@register_function
def _write_solution(problem: _Problem, best: _Solution, workspace: Workspace) -> float:
    """Normalize the counts in `workspace.weights`, write the mixture, and return the time."""
    time = sum_array(workspace.weights)
    if not 0 < time < np.inf:
        fill(workspace.weights, 0.0)
        return np.inf
    for position in range(len(problem.means)):
        arm = int(problem.order[position])
        workspace.weights[arm] /= time
        if best.partners[position] >= 0:
            partner = int(problem.order[int(best.partners[position])])
            direction = -1 if position < problem.upper_count else 1
            workspace.mixture.add_point(best.masses[position])
            workspace.mixture.move_mean(arm, problem.means[arm], direction * best.arm_shifts[position])
            workspace.mixture.move_mean(
                partner, problem.means[partner], -direction * best.partner_shifts[position]
            )
    return time


@register_subroutine
def solve_top_m(
    family: OneParameterKernel,
    means: Floats,
    answer: Integers,
    upper_start: int,
    upper_count: int,
    epsilon: float,
    workspace: Workspace,
    tolerance: float,
) -> float:
    """`OracleKernel.solve`, where `upper_count` entries of `answer` from `upper_start` are the upper arms."""
    state = _view_state(workspace.scratch, len(means))
    if not is_equal(answer, state.previous_answer):  # pyright: ignore[reportArgumentType]
        fill(workspace.scratch, 0.0)
        for position in range(len(means)):
            state.previous_answer[position] = answer[position]
            state.order[position] = answer[(upper_start + position) % len(means)]
    sort_arms(means, 1, state.order[:upper_count])
    sort_arms(means, 1, state.order[upper_count:])
    problem = _Problem(family, means, epsilon, state.order, upper_count, tolerance)

    upper_arm, lower_arm = int(state.order[upper_count - 1]), int(state.order[upper_count])
    min_gap = _compute_position_gap(problem, upper_count - 1, upper_count)
    variance = family.compute_variance(upper_arm, means[upper_arm], 0.0)
    variance += family.compute_variance(lower_arm, means[lower_arm], 0.0)
    if min_gap <= 0 or min_gap / variance * min_gap < MIN_RATE:
        return np.inf
    max_decrease, max_increase = compute_max_shifts(family, means[upper_arm], means[lower_arm])
    if min(max_decrease, max_increase) <= NEGLIGIBLE_SHIFT * min(min_gap, epsilon):
        fixed = upper_count - 1 if max_decrease < max_increase else upper_count
        _solve_against_fixed_arm(problem, fixed, state.best, workspace.weights)
    else:
        fill(state.best.counts, np.inf)  # These remain if every sweep of a segment overflows.
        _solve_staircase(problem, state, workspace.weights)
    return _write_solution(problem, state.best, workspace)
