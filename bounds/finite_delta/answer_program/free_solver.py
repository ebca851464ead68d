"""The program for free means, in time that is linear in the number of correct answers.

With P = 1 − δ and f = kl⁺(·, δ), it minimizes t over the answers' probabilities p, which sum to P, subject to

    t ≥ Tᵢ f(pᵢ) for each answer i        and        t ≥ B(p) = Σᵢ cᵢ f(P − pᵢ) + C f(P).

For a given t the first constraints are caps on p, and B is least where cᵢ f′(P − pᵢ) equals one price ν for
all answers that are not at a limit. That least B is convex in t, and the dual value of its multipliers is
Newton's iterate for the root of B = t. So every iterate is a bound.
"""

import math
from typing import NamedTuple

import numpy as np

from ...array_types import Floats, Integers
from ...jit.array_ops import copy_into, fill
from ...jit.decorators import compile_entry_point, register_subroutine
from .dual import (
    Confidence,
    compute_conjugate,
    compute_dual_value,
    compute_information,
    compute_slope,
    create_confidence,
)

_MAX_ITERATIONS = 60
_PRICE_TOLERANCE = 1e-13  # The dual value can be first order in the price's error.
_NEWTON_TOLERANCE = 1e-7  # The error after such a step is of the order of its square.
_CAP_RELAXATION = 1e-9  # At the least feasible t, the caps sum to P and leave the price undetermined.

# The rows of a solution: the weight of B (0 or 1, in column 0), the slope of each of its terms, and the
# multiplier and the slope of each constraint on Tᵢ
MOVE_WEIGHT, MOVE_SLOPES, TIME_MULTIPLIERS, TIME_SLOPES = range(4)


class FreePrograms(NamedTuple):
    """A row for each program. Rows with fewer answers end in padding."""

    answer_counts: Integers
    times: Floats  # Tᵢ
    costs: Floats  # cᵢ, the reciprocal of a divergence
    common_costs: Floats  # C


class _Program(NamedTuple):
    confidence: Confidence
    times: Floats
    costs: Floats
    common_cost: float
    caps: Floats
    min_slopes: Floats  # f′(P − cap)
    trial: Floats
    solution: Floats


def solve_free_programs(programs: FreePrograms, log_inverse_deltas: Floats) -> tuple[Floats, Floats]:
    """Return the values by program and δ, and the solution of the last of them."""
    values = np.empty((len(programs.times), len(log_inverse_deltas)))
    memory = np.zeros((10, programs.times.shape[1]))
    _solve_all(programs, log_inverse_deltas, memory, values)
    return values, memory[6:]


@compile_entry_point
def _solve_all(programs: FreePrograms, log_inverse_deltas: Floats, memory: Floats, values: Floats) -> None:
    for row in range(len(values)):
        count = programs.answer_counts[row]
        for column in range(len(log_inverse_deltas)):
            program = _Program(
                confidence=create_confidence(log_inverse_deltas[column]),
                times=programs.times[row, :count],
                costs=programs.costs[row, :count],
                common_cost=programs.common_costs[row],
                caps=memory[0, :count],
                min_slopes=memory[1, :count],
                trial=memory[2:6],
                solution=memory[6:],
            )
            values[row, column] = _solve_program(program)


@register_subroutine
def _solve_program(program: _Program) -> float:
    confidence = program.confidence
    min_time = np.inf
    max_cost = program.common_cost
    for i in range(len(program.times)):
        min_time = min(min_time, program.times[i])
        max_cost = max(max_cost, program.costs[i])
    value = 0.0
    time = min_time * compute_information(confidence, confidence.success / len(program.times))
    if time > 0:
        value = _solve_without_moves(program, time)
    if max_cost == 0:
        return value
    fill(program.caps, confidence.success)
    value = _minimize_move_cost(program, value)
    if value == 0:
        return value
    for _ in range(_MAX_ITERATIONS):
        previous_value = value
        _update_caps(program, value * (1 + _CAP_RELAXATION))
        value = _minimize_move_cost(program, value)
        if value <= previous_value * (1 + _NEWTON_TOLERANCE):
            break
    return value


@register_subroutine
def _solve_without_moves(program: _Program, time: float) -> float:
    """Run Newton's method for the t at which the caps sum to P, from a smaller `time`."""
    trial = program.trial
    value = 0.0
    for _ in range(_MAX_ITERATIONS):
        _update_caps(program, time)
        for i in range(len(program.times)):
            trial[MOVE_SLOPES, i] = 0.0
            trial[TIME_MULTIPLIERS, i] = 1 / trial[TIME_SLOPES, i]
        value = _keep_better_solution(program, 0.0, value)
        if value <= time * (1 + _NEWTON_TOLERANCE):
            break
        time = value
    return value


@register_subroutine
def _update_caps(program: _Program, time: float) -> None:
    """Solve Tᵢ f(cap) = `time` for each answer, by Newton's method from above."""
    confidence = program.confidence
    cap = slope = 0.0
    for i in range(len(program.times)):
        if i == 0 or program.times[i] != program.times[i - 1]:
            target = time / program.times[i]
            cap = min(confidence.success, confidence.delta + math.sqrt(target / 2))  # Pinsker's inequality
            for _ in range(_MAX_ITERATIONS):
                slope = max(compute_slope(confidence, cap), _PRICE_TOLERANCE)
                step = (compute_information(confidence, cap) - target) / slope
                if step <= 0:
                    break
                cap -= step
                if step <= _NEWTON_TOLERANCE * cap:
                    break
        program.caps[i] = cap
        program.trial[TIME_SLOPES, i] = slope


@register_subroutine
def _minimize_move_cost(program: _Program, best_value: float) -> float:
    """Minimize B under the caps, and return the larger of its dual value and `best_value`."""
    confidence = program.confidence
    trial = program.trial
    largest_cost = second_cost = 0.0
    for i in range(len(program.costs)):
        program.min_slopes[i] = compute_slope(confidence, confidence.success - program.caps[i])
        second_cost = max(second_cost, min(largest_cost, program.costs[i]))
        largest_cost = max(largest_cost, program.costs[i])
    # At this price at most one answer has any probability, and it has less than P.
    low, high = 0.0, 2 * confidence.log_odds * second_cost
    price = 0.0
    if _apply_price(program, price)[0] > 0:
        price = high / 2
        for _ in range(_MAX_ITERATIONS):
            excess, rate = _apply_price(program, price)
            low, high = (price, high) if excess > 0 else (low, price)
            step = excess / rate
            if min(abs(step), high - low) <= _PRICE_TOLERANCE * price:
                break
            price = price + step if low < price + step < high else (low + high) / 2
    for i in range(len(program.costs)):
        surplus = program.costs[i] * program.min_slopes[i] - price
        trial[TIME_MULTIPLIERS, i] = surplus / trial[TIME_SLOPES, i] if surplus > 0 else 0.0
    return _keep_better_solution(program, 1.0, best_value)


@register_subroutine
def _apply_price(program: _Program, price: float) -> tuple[float, float]:
    """Set the slopes of B's terms, and return Σ p − P and the rate at which it falls with the price."""
    confidence = program.confidence
    max_slope = 2 * confidence.log_odds
    excess = -confidence.success
    rate = 0.0
    for i in range(len(program.costs)):
        slope = max_slope
        if price < max_slope * program.costs[i]:
            slope = max(price / program.costs[i], program.min_slopes[i])
            complement = 1 / (1 + math.exp(confidence.log_odds - slope))  # P − pᵢ
            excess += confidence.success - complement
            if slope > program.min_slopes[i]:
                rate += complement * (1 - complement) / program.costs[i]
        program.trial[MOVE_SLOPES, i] = slope
    return excess, rate


@register_subroutine
def _keep_better_solution(program: _Program, move_weight: float, best_value: float) -> float:
    """Evaluate the trial, in which B has the weight 0 or 1, and store it if it exceeds `best_value`."""
    confidence = program.confidence
    trial = program.trial
    count = len(program.times)
    max_slope = 2 * confidence.log_odds
    penalty = move_weight * program.common_cost * compute_conjugate(confidence, max_slope)
    load = move_weight
    # Answer i is covered by every term of B except its own. Partial sums avoid a subtraction.
    later_sums = program.min_slopes
    partial_sum = move_weight * program.common_cost * max_slope
    for i in range(count - 1, -1, -1):
        later_sums[i] = partial_sum
        partial_sum += program.costs[i] * trial[MOVE_SLOPES, i]
    coverage = np.inf
    partial_sum = 0.0
    for i in range(count):
        multiplier = trial[TIME_MULTIPLIERS, i]
        coverage = min(coverage, partial_sum + later_sums[i] + multiplier * trial[TIME_SLOPES, i])
        partial_sum += program.costs[i] * trial[MOVE_SLOPES, i]
        if move_weight:
            penalty += program.costs[i] * compute_conjugate(confidence, trial[MOVE_SLOPES, i])
        if multiplier:
            penalty += multiplier * compute_conjugate(confidence, trial[TIME_SLOPES, i])
            load += multiplier / program.times[i]
    value = compute_dual_value(confidence, coverage, penalty, load, 2 * count)
    if not value > best_value:
        return best_value
    trial[MOVE_WEIGHT, 0] = move_weight
    for row in range(len(trial)):
        copy_into(program.solution[row], trial[row])
    return value
