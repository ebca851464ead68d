"""The program for a latent instance, by column generation on the LP of its dual.

    maximize (1 − δ) λ − Σ y ψ(g)    subject to    Σ y d ≤ 1 for each arm,    λ ≤ Σ y g for each answer

A column is one state's constraint at one slope g. The LP's prices are the pulls and the answers'
probabilities, at which the next columns are tangent. A large model starts with some of its arms and answers,
and adds those that limit the value. The value is always computed from all of them.
"""

from typing import NamedTuple

import numpy as np

from ...array_types import Booleans, Floats, Integers
from ...jit.array_ops import argmax, copy_into, fill
from ...jit.decorators import (
    compile_allocating_entry_point,
    register_allocating_subroutine,
    register_subroutine,
)
from ...solvers.simplex import run_simplex
from .dual import (
    Confidence,
    compute_conjugate,
    compute_dual_value,
    compute_information,
    compute_slope,
    create_confidence,
)

_TOLERANCE = 1e-8  # on the pulls that a violated constraint lacks, relative to the value
_MAX_COLUMN_ROUNDS = 60
_MAX_ROW_ROUNDS = 8
_ROWS_PER_ROUND = 12  # arms, and as many answers
_MAX_PIVOTS_PER_ROW = 50
_MIN_SLOPE = 1e-9  # for a state with zero divergence, whose constraint is the limit g → 0

MULTIPLIERS, SLOPES = range(2)  # the rows of a solution


class _Program(NamedTuple):
    confidence: Confidence
    divergences: Floats  # [state, arm]
    is_wrong: Booleans  # [state, answer]
    scales: Floats  # each state's largest divergence, or −1 if its constraint is dropped
    time: float  # T*, the LP's unit


class _Tableau(NamedTuple):
    """Column 0 is λ. The objective is the last row. The slacks and the right side are the last columns."""

    entries: Floats
    basis: Integers
    rows: Floats  # [state, row]: a divergence in the first `arm_row_count` rows, and then a coverage
    arm_row_count: int
    states: Integers  # of each generated column
    tangents: Floats  # [MULTIPLIERS or SLOPES, column], for one unit of the column


def solve_latent_programs(
    divergences: Floats, is_correct: Booleans, is_wrong: Booleans, times: Floats, log_inverse_deltas: Floats
) -> tuple[Floats, Floats]:
    """Return the values by program and δ, and each state's multiplier and slope in the last of them.

    The arrays are indexed [program, state, arm], [program, answer], [program, state, answer] and [program].
    """
    values = np.zeros((len(times), len(log_inverse_deltas)))
    solution = np.zeros((2, divergences.shape[1]))
    scales = divergences.max(axis=2)
    is_usable = (scales < np.inf) & (is_wrong & is_correct[:, np.newaxis]).any(axis=2)
    # If T* is infinite, what matters is whether the states with zero divergence make the program infeasible.
    is_usable &= (times < np.inf)[:, np.newaxis] | (scales == 0)
    scales[~is_usable] = -1
    _solve_all(divergences, is_correct, is_wrong, scales, times, log_inverse_deltas, values, solution)
    return values, solution


@compile_allocating_entry_point
def _solve_all(
    divergences: Floats,
    is_correct: Booleans,
    is_wrong: Booleans,
    scales: Floats,
    times: Floats,
    log_inverse_deltas: Floats,
    values: Floats,
    solution: Floats,
) -> None:
    for row in range(len(values)):
        for column in range(len(log_inverse_deltas)):
            confidence = create_confidence(log_inverse_deltas[column])
            program = _Program(confidence, divergences[row], is_wrong[row], scales[row], times[row])
            if confidence.log_odds > 0:
                values[row, column] = _solve_program(program, is_correct[row], solution)


@register_allocating_subroutine
def _solve_program(program: _Program, is_correct: Booleans, solution: Floats) -> float:
    state_count, arm_count = program.divergences.shape
    trial = np.empty((2, state_count))
    # The rows of the LP are the first entries of `arms` and `answers`.
    arms = np.arange(arm_count)
    answers = np.empty(len(is_correct), np.int64)
    answer_count = 0
    for answer in range(len(is_correct)):
        answers[answer_count] = answer
        answer_count += is_correct[answer]
    answers = answers[:answer_count]
    loads = np.empty(arm_count)
    deficits = np.empty(answer_count)
    arm_row_count = min(arm_count, _ROWS_PER_ROUND)
    answer_row_count = min(answer_count, _ROWS_PER_ROUND)
    best_value = 0.0
    for _ in range(_MAX_ROW_ROUNDS):
        _generate_columns(program, arms[:arm_row_count], answers[:answer_row_count], trial)
        value = _evaluate_solution(program, trial, arms, answers, loads, deficits)
        if value > best_value:
            best_value = value
            copy_into(solution[MULTIPLIERS], trial[MULTIPLIERS])
            copy_into(solution[SLOPES], trial[SLOPES])
        previous_row_count = arm_row_count + answer_row_count
        arm_row_count = _add_rows(arms, loads, arm_row_count)
        answer_row_count = _add_rows(answers, deficits, answer_row_count)
        if arm_row_count + answer_row_count == previous_row_count:
            break
    return best_value


@register_subroutine
def _add_rows(indices: Integers, scores: Floats, count: int) -> int:
    """Activate the `indices` with the top `scores` above all of the first `count`. Return the new count."""
    threshold = scores[argmax(scores[:count])]
    end = min(count + _ROWS_PER_ROUND, len(indices))
    for position in range(count, end):
        best = position + argmax(scores[position:])
        if scores[best] <= threshold + _TOLERANCE * abs(threshold):
            return position
        indices[position], indices[best] = indices[best], indices[position]
        scores[best] = scores[position]
    return end


@register_subroutine
def _evaluate_solution(
    program: _Program, solution: Floats, arms: Integers, answers: Integers, loads: Floats, deficits: Floats
) -> float:
    """Return the dual value. Fill each arm's Σ y d, and the negative of each answer's Σ y g."""
    fill(loads, 0.0)
    fill(deficits, 0.0)
    penalty = 0.0
    for state in range(len(program.scales)):
        multiplier, slope = solution[MULTIPLIERS, state], solution[SLOPES, state]
        if multiplier > 0:
            penalty += multiplier * compute_conjugate(program.confidence, slope)
            for i in range(len(arms)):
                loads[i] += multiplier * program.divergences[state, arms[i]]
            for i in range(len(answers)):
                deficits[i] -= multiplier * slope * program.is_wrong[state, answers[i]]
    coverage = -deficits[argmax(deficits)]
    return compute_dual_value(
        program.confidence, coverage, penalty, loads[argmax(loads)], len(program.scales)
    )


@register_allocating_subroutine
def _generate_columns(program: _Program, arms: Integers, answers: Integers, solution: Floats) -> None:
    """Solve the dual that is restricted to these arms and answers."""
    state_count = len(program.scales)
    arm_row_count = len(arms) + 1
    row_count = arm_row_count + len(answers)
    columns_per_round = min(state_count, row_count)
    column_count = 1 + row_count + 2 * columns_per_round
    tableau = _Tableau(
        entries=np.zeros((row_count + 1, column_count + row_count + 1)),
        basis=np.arange(column_count, column_count + row_count),
        rows=np.zeros((state_count, row_count)),
        arm_row_count=arm_row_count,
        states=np.zeros(column_count, np.int64),
        tangents=np.zeros((2, column_count)),
    )
    _initialize_tableau(program, arms, answers, tableau)
    violations = np.empty(state_count)
    slopes = np.empty(state_count)
    column = 0
    for round_index in range(_MAX_COLUMN_ROUNDS):
        _price_states(program, tableau, round_index == 0, violations, slopes)
        min_violation = _TOLERANCE * max(-tableau.entries[-1, -1], _TOLERANCE)
        if not violations[argmax(violations)] > min_violation:
            break
        for _ in range(columns_per_round):
            state = argmax(violations)
            if violations[state] > min_violation:
                violations[state] = 0.0
                column = _find_nonbasic_column(tableau, column)
                _write_column(program, tableau, column, state, slopes[state])
        run_simplex(tableau.entries, tableau.basis, _MAX_PIVOTS_PER_ROW * row_count)
    _merge_columns(tableau, solution)


@register_subroutine
def _initialize_tableau(program: _Program, arms: Integers, answers: Integers, tableau: _Tableau) -> None:
    for state in range(len(program.scales)):
        if program.scales[state] < 0:
            continue
        row = tableau.rows[state]
        if program.time == np.inf:
            row[0] = 1.0  # Any positive value of this bounded LP proves that the program is infeasible.
        else:
            # The mean over all arms is a valid row, and bounds the LP whichever arms it has.
            for arm in range(program.divergences.shape[1]):
                row[0] += program.divergences[state, arm] * program.time / program.divergences.shape[1]
            for i in range(len(arms)):
                row[1 + i] = program.divergences[state, arms[i]] * program.time
        for i in range(len(answers)):
            row[tableau.arm_row_count + i] = program.is_wrong[state, answers[i]]
    for i in range(len(tableau.basis)):
        tableau.entries[i, tableau.basis[i]] = 1.0
        tableau.entries[i, -1 if i < tableau.arm_row_count else 0] = 1.0
    tableau.entries[-1, 0] = program.confidence.success


@register_subroutine
def _price_states(
    program: _Program, tableau: _Tableau, is_first_round: bool, violations: Floats, slopes: Floats
) -> None:
    """Compute the pulls that each state's constraint lacks at the LP's dual solution, and its tangent."""
    confidence = program.confidence
    max_slope = 2 * confidence.log_odds
    prices = tableau.entries[-1, len(tableau.states) :]
    for state in range(len(violations)):
        violations[state] = 0.0
        if program.scales[state] < 0:
            continue
        row = tableau.rows[state]
        information = 0.0
        for i in range(tableau.arm_row_count):
            information -= prices[i] * row[i]
        probability = confidence.success if is_first_round else 0.0
        for i in range(tableau.arm_row_count, len(row)):
            probability -= prices[i] * row[i]
        if row[0] == 0:
            slopes[state] = _MIN_SLOPE
            violations[state] = probability - confidence.delta
            continue
        slopes[state] = max(compute_slope(confidence, probability), _MIN_SLOPE)
        violations[state] = compute_information(confidence, probability) / max_slope - information
        if program.time < np.inf:
            violations[state] /= program.scales[state] * program.time


@register_subroutine
def _find_nonbasic_column(tableau: _Tableau, column: int) -> int:
    """Return the next column after `column`, cyclically, so that the oldest unused one is replaced."""
    is_basic = True
    while is_basic:
        column = column % (len(tableau.states) - 1) + 1
        is_basic = False
        for basic_column in tableau.basis:
            is_basic |= basic_column == column
    return column


@register_subroutine
def _write_column(program: _Program, tableau: _Tableau, column: int, state: int, slope: float) -> None:
    """Write a tangent, scaled to a largest entry of 1, in the current basis. The slacks hold its inverse."""
    entries = tableau.entries
    row = tableau.rows[state]
    max_slope = 2 * program.confidence.log_odds
    multiplier = 1 / max(slope / max_slope, row[argmax(row[: tableau.arm_row_count])])
    tableau.states[column] = state
    tableau.tangents[MULTIPLIERS, column] = multiplier
    tableau.tangents[SLOPES, column] = slope
    for i in range(len(entries)):
        entries[i, column] = 0.0
    entries[-1, column] = -multiplier * compute_conjugate(program.confidence, slope) / max_slope
    for j in range(len(row)):
        coefficient = multiplier * row[j] * (1.0 if j < tableau.arm_row_count else -slope / max_slope)
        if coefficient != 0:
            for i in range(len(entries)):
                entries[i, column] += coefficient * entries[i, len(tableau.states) + j]


@register_subroutine
def _merge_columns(tableau: _Tableau, solution: Floats) -> None:
    """Replace each state's tangents by one at their mean slope, which is no worse because ψ is convex."""
    fill(solution[MULTIPLIERS], 0.0)
    fill(solution[SLOPES], 0.0)
    for i in range(len(tableau.basis)):
        column = tableau.basis[i]
        if 0 < column < len(tableau.states) and 0 < tableau.entries[i, -1] < np.inf:
            multiplier = tableau.entries[i, -1] * tableau.tangents[MULTIPLIERS, column]
            solution[MULTIPLIERS, tableau.states[column]] += multiplier
            solution[SLOPES, tableau.states[column]] += multiplier * tableau.tangents[SLOPES, column]
    for state in range(solution.shape[1]):
        if solution[MULTIPLIERS, state] > 0:
            solution[SLOPES, state] /= solution[MULTIPLIERS, state]
