"""T* and w* for the best and ε-best arm (Garivier and Kaufmann, 2016, Theorem 5, with a margin).

A challenger reaches the leader when the leader's mean decreases and its own increases by their gap in total.
Write A and B for the divergences of those two shifts, and x for the challenger's weight relative to the
leader's. At the optimum all challengers have one common cost y = A + xB, and the balance Σ A/B equals 1.

Newton's method updates y and all shifts together. If that has not converged after a few iterations, as at
the ends of a family's range, the shifts are solved exactly and y is bracketed.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats
from ..families.one_parameter import OneParameterKernel
from ..families.transportation_cost import compute_max_shifts
from ..jit.decorators import register_function, register_subroutine
from .arm_pairs import ULP, compute_gap, move_pair
from .workspace import Workspace

_JOINT_ITERATIONS = 10  # of the common cost, before the shifts are solved exactly
_JOINT_STEP_TOLERANCE = 0.1  # the relative step left in a shift during those iterations
_MAX_COST_ITERATIONS = 300
_MAX_SHIFT_ITERATIONS = 200
# Switch to bisection after this many: rounding can make the cost piecewise constant, which stalls Newton.
_MAX_NEWTON_ITERATIONS = 60
NEGLIGIBLE_SHIFT = 1e-14  # relative to the gap
_RESIDUAL_TOLERANCE = 1e-12  # A smaller relative residual is rounding error.
_TIE_TOLERANCE = 1e-13
_DOMINANT_MASS = 1e30  # relative to 1/A, so that all other masses vanish beside it
MIN_RATE = 1e-300  # Below this, the time overflows.


class _State(NamedTuple):
    """Views of the workspace's scratch memory. The first seven have an entry for each challenger."""

    gap: Floats
    leader_shift: Floats
    shift_derivative: Floats  # of leader_shift with respect to y
    leader_divergence: Floats  # A
    mass: Floats  # 1/B
    weight_margin: Floats  # covers the rounding error of B
    residual: Floats  # y − A − xB
    previous_leader: Floats
    previous_scaled_cost: Floats  # the warm start for y, or 0
    shift_error: float  # the relative error of a challenger's shift that its weight must cover


@register_function
def get_scratch_size(arm_count: int) -> int:
    return 7 * arm_count + 2


@register_function
def _view_state(scratch: Floats, size: int, shift_error: float) -> _State:
    return _State(
        gap=scratch[:size],
        leader_shift=scratch[size : 2 * size],
        shift_derivative=scratch[2 * size : 3 * size],
        leader_divergence=scratch[3 * size : 4 * size],
        mass=scratch[4 * size : 5 * size],
        weight_margin=scratch[5 * size : 6 * size],
        residual=scratch[6 * size : 7 * size],
        previous_leader=scratch[7 * size :],
        previous_scaled_cost=scratch[7 * size + 1 :],
        shift_error=shift_error,
    )


@register_function
def _bisect(low: float, high: float, limit: float) -> float:
    """Return a point inside a bracket, halfway on a log scale for a root that may lie just above `limit`."""
    near, far = max(low - limit, ULP * limit), high - limit
    return limit + np.sqrt(near) * np.sqrt(far) if far > 4 * near else 0.5 * (low + high)


@register_function
def _solve_shift(
    family: OneParameterKernel,
    means: Floats,
    leader: int,
    challenger: int,
    cost: float,
    step_tolerance: float,
    state: _State,
) -> tuple[float, float]:
    """Move one pair's shift toward the common `cost`, until the relative step is below `step_tolerance`.

    Returns that step, and the derivative of A/B with respect to the cost.
    """
    leader_mean, challenger_mean = means[leader], means[challenger]
    gap = state.gap[challenger]
    max_decrease, max_increase = compute_max_shifts(family, leader_mean, challenger_mean)
    if max_increase <= NEGLIGIBLE_SHIFT * gap:
        # The challenger's mean cannot increase, so it needs no weight. It binds only once the cost reaches A.
        leader_divergence = family.compute_shifted_divergence(leader, leader_mean, -gap)
        state.leader_shift[challenger] = gap
        state.leader_divergence[challenger] = leader_divergence
        state.mass[challenger] = _DOMINANT_MASS / leader_divergence if cost >= leader_divergence else 0.0
        state.shift_derivative[challenger] = state.weight_margin[challenger] = state.residual[challenger] = (
            0.0
        )
        return 0.0, 0.0

    min_decrease = max(0.0, gap - max_increase)
    low, high = min_decrease, min(gap * (1 - ULP), max_decrease)
    decrease = state.leader_shift[challenger]
    if not (low <= decrease <= high and decrease > 0):
        decrease = 0.5 * (low + high)
    iteration = 0
    while True:
        increase = min(gap - decrease, max_increase)
        leader_divergence = family.compute_shifted_divergence(leader, leader_mean, -decrease)
        challenger_divergence = family.compute_shifted_divergence(challenger, challenger_mean, increase)
        leader_precision = 1 / family.compute_variance(leader, leader_mean, -decrease)
        challenger_precision = 1 / family.compute_variance(challenger, challenger_mean, increase)
        weight_ratio = decrease * leader_precision / (increase * challenger_precision)
        # The three terms of the derivative of ln(weight_ratio) with respect to `decrease`
        shift_term = gap / (decrease * increase)
        leader_term = family.compute_variance_slope(leader_mean - decrease) * leader_precision
        challenger_term = family.compute_variance_slope(challenger_mean + increase) * challenger_precision
        derivative = 1 / (weight_ratio * challenger_divergence * (shift_term + leader_term - challenger_term))
        residual = cost - leader_divergence - weight_ratio * challenger_divergence
        step = residual * derivative
        relative_step = abs(step) * (shift_term + abs(leader_term) + abs(challenger_term))
        if relative_step <= step_tolerance:
            break
        if residual > 0:
            low = decrease
        else:
            high = decrease
        iteration += 1
        if (
            abs(residual) <= 2 * ULP * cost
            or high - low <= 2 * ULP * high
            or iteration > _MAX_SHIFT_ITERATIONS
        ):
            relative_step = 0.0
            break
        if low < decrease + step < high and iteration < _MAX_NEWTON_ITERATIONS:
            decrease += step
        elif low > 0:
            decrease = _bisect(low, high, min_decrease)
        else:
            decrease *= min(0.5, cost / (cost - residual))

    mass = 1 / challenger_divergence
    weight_margin = state.shift_error * decrease * leader_precision * increase * mass
    is_at_bound = high - min_decrease <= 4 * ULP * high or residual > 0
    if relative_step == 0 and abs(residual) > _RESIDUAL_TOLERANCE * cost and is_at_bound:
        derivative = 0.0
        if residual < 0:  # At the lower bound, the cost is met with almost no weight.
            mass = 0.0
            weight_margin = 32 * ULP * decrease * leader_precision
    state.leader_shift[challenger] = decrease
    state.shift_derivative[challenger] = derivative
    state.leader_divergence[challenger] = leader_divergence
    state.mass[challenger] = mass
    state.weight_margin[challenger] = weight_margin
    state.residual[challenger] = residual if relative_step > 0 else 0.0
    slope = decrease * leader_precision + leader_divergence * mass * increase * challenger_precision
    return relative_step, slope * mass * derivative


@register_function
def _compute_balance_term(state: _State, challenger: int, cost: float, share: float) -> float:
    """Return A/B, or if the leader's weight is fixed at β = `share`, x relative to (1 − β)/β."""
    if share == 0:
        return state.leader_divergence[challenger] * state.mass[challenger]
    return max(cost - state.leader_divergence[challenger], 0.0) * state.mass[challenger] * share / (1 - share)


@register_function
def _estimate_scaled_cost(state: _State, leader: int, min_gap: float) -> float:
    """With n Gaussian challengers at one gap, y is 1/(1 + √n) of gap²/2σ². Distant ones count for less."""
    effective_count = 0.0
    for challenger in range(len(state.gap)):
        if challenger != leader:
            distance = state.gap[challenger] / min_gap
            weight = 0.55 / (distance * distance - 0.45)  # relative to the nearest, at a typical scaled cost
            effective_count += weight * weight
    return 1 / (1 + np.sqrt(effective_count))


@register_function
def _initialize_cost(
    family: OneParameterKernel, means: Floats, leader: int, nearest: int, state: _State
) -> tuple[float, float, float, float]:
    """Set the initial shifts. Return the initial common cost, its two bounds, and its natural scale."""
    leader_mean = means[leader]
    min_gap = state.gap[nearest]
    max_decrease = compute_max_shifts(family, leader_mean, leader_mean)[0]
    min_cost, max_cost = 0.0, np.inf
    if min_gap < max_decrease:
        max_cost = family.compute_shifted_divergence(leader, leader_mean, -min_gap)
    # If leader_mean + ε is beyond the range, the leader must decrease by the excess at any weights.
    excess = min_gap - (family.max_mean - means[nearest])
    if 0 < excess < max_decrease:
        min_cost = family.compute_shifted_divergence(leader, leader_mean, -excess) * (
            1 - 2 * _RESIDUAL_TOLERANCE
        )
    variance = family.compute_variance(leader, leader_mean, -0.5 * min(min_gap, max_decrease))
    scale = min(max_cost, 0.5 * min_gap * min_gap / variance)
    is_warm = 0 < state.previous_scaled_cost[0] < 1
    cost = scale * (
        state.previous_scaled_cost[0] if is_warm else _estimate_scaled_cost(state, leader, min_gap)
    )
    if cost <= min_cost:
        cost = min(1.1 * min_cost, 0.5 * (min_cost + max_cost))
    for challenger in range(len(means)):
        if challenger != leader and not is_warm:
            state.leader_shift[challenger] = 2 * variance * cost / state.gap[challenger]
    return cost, min_cost, max_cost, scale


@register_function
def _solve_common_cost(
    family: OneParameterKernel,
    means: Floats,
    leader: int,
    nearest: int,
    share: float,
    state: _State,
    tolerance: float,
) -> float:
    """Return the common cost at which the balance is 1, with every shift solved for it."""
    cost, min_cost, max_cost, scale = _initialize_cost(family, means, leader, nearest, state)
    low, high = 0.0, max_cost
    previous_error = np.inf
    is_bracket_closed = False
    overshoot = ULP
    for iteration in range(1, _MAX_COST_ITERATIONS + 1):
        is_exact = iteration > _JOINT_ITERATIONS
        step_tolerance = 0.0 if is_exact else _JOINT_STEP_TOLERANCE
        balance = correction = balance_slope = total_mass = max_step = 0.0
        for challenger in range(len(means)):
            if challenger == leader:
                continue
            step, slope = _solve_shift(family, means, leader, challenger, cost, step_tolerance, state)
            balance += _compute_balance_term(state, challenger, cost, share)
            correction += slope * state.residual[challenger] if share == 0 else 0.0
            balance_slope += slope if share == 0 else state.mass[challenger] * share / (1 - share)
            total_mass += state.mass[challenger]
            max_step = max(max_step, step)
        error = max(abs(balance - 1), abs(balance + correction - 1))
        if share == 0 and balance <= 1:
            error *= min(
                1.0, 10 / (cost * total_mass)
            )  # A leader with almost no weight need not be balanced.
        if (
            (is_bracket_closed and (balance >= 1 or cost > max_cost))
            or max(error, max_step * max_step) <= tolerance
            or iteration == _MAX_COST_ITERATIONS
        ):
            break

        balance += correction
        # For Gaussians, balance^(−1/2) is nearly linear in 1/cost, and so is Σx.
        excess = 2 * balance * (np.sqrt(balance) - 1) if share == 0 else balance * (balance - 1)
        next_cost = cost / (1 + excess / (cost * balance_slope))
        if is_exact and not is_bracket_closed:
            if balance < 1:
                low = cost
            else:
                high = cost
            is_bracket_closed = high - low <= 4 * ULP * low
        if is_bracket_closed:
            overshoot *= 4  # Rounding hides the root. Step past it, since excess mass can be removed.
            next_cost = high * (1 + overshoot)
        elif not max(low, min_cost) < next_cost < high or (is_exact and error > 0.5 * previous_error):
            lower, upper = (cost, high) if balance < 1 else (low, cost)
            limit = min_cost if min_cost < upper else 0.0
            if upper == np.inf or lower == limit == 0:
                next_cost = cost * (64 if balance < 1 else 0.25)
            else:
                next_cost = _bisect(max(lower, limit), upper, limit)
        for challenger in range(len(means)):
            if challenger != leader:
                cost_change = next_cost - cost + state.residual[challenger]
                state.leader_shift[challenger] += state.shift_derivative[challenger] * cost_change
        cost = next_cost
        previous_error = error
    state.previous_scaled_cost[0] = cost / scale
    return cost


@register_function
def _find_excess_mass(
    state: _State, keys: Floats, leader: int, cost: float, share: float
) -> tuple[float, float]:
    """Subtract the balance's excess over 1 from the challengers with the largest key, which barely move.

    Returns the cutoff in `keys` that selects them, and the fraction of their mass to keep.
    """
    cutoff = 0.0
    for challenger in range(len(keys)):
        if challenger != leader and state.mass[challenger] > 0:
            cutoff = max(cutoff, keys[challenger] * (1 - _TIE_TOLERANCE))
    selected = others = 0.0
    for challenger in range(len(keys)):
        if challenger != leader and keys[challenger] >= cutoff:
            selected += _compute_balance_term(state, challenger, cost, share)
        elif challenger != leader:
            others += _compute_balance_term(state, challenger, cost, share)
    has_excess = cost < np.inf and selected > 0 and selected + others > 1 + _RESIDUAL_TOLERANCE
    return cutoff, (max(1 - others, 0.0) / selected if has_excess else 1.0)


@register_function
def _write_solution(
    family: OneParameterKernel,
    means: Floats,
    leader: int,
    share: float,
    cost: float,
    state: _State,
    workspace: Workspace,
) -> float:
    """Write the weights and the mixture, and return the time."""
    weights = workspace.weights
    keys = state.leader_divergence if share == 0 else state.mass
    cutoff, kept_fraction = _find_excess_mass(state, keys, leader, cost, share)
    challenger_time = 0.0
    for challenger in range(len(means)):
        if challenger == leader:
            continue
        divergence = state.leader_divergence[challenger]
        mixture_mass = state.mass[challenger] * (kept_fraction if keys[challenger] >= cutoff else 1.0)
        mass = mixture_mass if share > 0 else min(state.mass[challenger], 1 / divergence)
        # The difference is exact where a low-variance challenger leaves the cost a few ulp above A.
        remaining = max(cost - divergence, 0.0) / cost if cost < np.inf else 1.0
        weights[challenger] = remaining * mass + state.weight_margin[challenger] / cost
        challenger_time += weights[challenger]
        gap = state.gap[challenger]
        shift = state.leader_shift[challenger]
        if share > 0 and gap * (1 - 16 * ULP) <= shift and gap < 0.5 * (means[leader] - family.min_mean):
            # The challenger's shift is below 16 ulp of the gap: set it to 0, and give this point all mass.
            shift = gap
            mixture_mass = _DOMINANT_MASS / divergence
        workspace.mixture.add_point(mixture_mass)
        move_pair(family, means, leader, challenger, gap, shift, workspace.mixture)
    if share == 0:
        time = 1 / cost + challenger_time
        weights[leader] = 1 / cost
        for arm in range(len(means)):
            weights[arm] /= time
        return time
    for arm in range(len(means)):
        weights[arm] = (1 - share) * (
            weights[arm] / challenger_time if challenger_time > 0 else 1 / (len(means) - 1)
        )
    weights[leader] = share
    return max(1 / (cost * share), challenger_time / (1 - share))


@register_subroutine
def solve_best_arm(
    family: OneParameterKernel,
    means: Floats,
    leader: int,
    epsilon: float,
    share: float,
    workspace: Workspace,
    tolerance: float,
    shift_error: float,
) -> float:
    """`OracleKernel.solve` for the answer `leader`, whose weight is fixed at `share` unless that is 0."""
    state = _view_state(workspace.scratch, len(means), shift_error)
    nearest = -1
    for challenger in range(len(means)):
        if challenger != leader:
            state.gap[challenger] = compute_gap(means[leader], means[challenger], epsilon)
            if nearest < 0 or state.gap[challenger] < state.gap[nearest]:
                nearest = challenger
    if nearest < 0:
        return 0.0
    min_gap = state.gap[nearest]
    variance = family.compute_variance(leader, means[leader], 0.0)
    variance += family.compute_variance(nearest, means[nearest], 0.0)
    if min_gap <= 0 or min_gap / variance * min_gap < MIN_RATE:
        return np.inf
    if state.previous_leader[0] != leader:
        state.previous_leader[0] = leader
        state.previous_scaled_cost[0] = 0.0

    if means[leader] == family.min_mean:
        cost = np.inf  # The leader's mean cannot decrease, so it needs no weight.
        for arm in range(len(means)):
            if arm != leader:
                state.leader_shift[arm] = state.leader_divergence[arm] = state.weight_margin[arm] = 0.0
                state.mass[arm] = 1 / family.compute_shifted_divergence(arm, means[arm], state.gap[arm])
    else:
        cost = _solve_common_cost(family, means, leader, nearest, share, state, tolerance)
    return _write_solution(family, means, leader, share, cost, state, workspace)
