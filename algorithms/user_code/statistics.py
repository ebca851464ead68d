"""The statistics that a user's history computes on demand.

Each is an entry point that is called by address and cached on disk, so a new rule does not compile it again.
Its argument refers to the loop's history, a component that nothing else uses, and the `Buffers`.
"""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit.array_ops import copy_into, fill, sum_array
from ...bounds.jit.callback import create_lazy_callback
from ...bounds.jit.decorators import compile_entry_point, register_function
from ...bounds.jit.reference import Reference, dereference, write_to_address
from ..history import History
from ..setting import Setting

NEVER = -1  # in `Buffers.update_steps`, at the start of a run
_ORACLE, _BOUNDS = range(2)  # indices of `Buffers.update_steps`
HAS_WEIGHTS, PIECE, PIECE_COUNT, COSTS_ADDRESS = range(4)  # indices of `Buffers.integers`
RADIUS, COST = range(2)  # indices of `Buffers.floats`
WEIGHTS, MEANS, DIVERGENCES, LOWER, UPPER, ORACLE_WEIGHTS = range(6)  # rows of `Buffers.vectors`
CLOSEST_PIECE = -1
_FLOAT_SIZE = 8  # bytes


class Buffers(NamedTuple):
    """The inputs and outputs. They are packed in few arrays, since numba counts references to each."""

    update_steps: Integers  # the step at which each statistic with a warm start was last computed
    answer: Integers
    integers: Integers
    floats: Floats
    vectors: Floats


class Handles(NamedTuple):
    """The arguments of `call_lazily`."""

    answer: Integers
    costs: Integers
    alternative: Integers
    bounds: Integers
    oracle: Integers


def allocate_buffers(history: History) -> Buffers:
    return Buffers(
        update_steps=np.full(_BOUNDS + 1, NEVER),
        answer=np.zeros(len(history.tracked), np.int64),
        integers=np.zeros(COSTS_ADDRESS + 1, np.int64),
        floats=np.zeros(COST + 1),
        vectors=np.zeros((ORACLE_WEIGHTS + 1, len(history.counts))),
    )


def create_handles(setting: Setting, history: History, buffers: Buffers) -> Handles:
    def create_pieces_argument() -> tuple[object, ...]:
        return history, setting.create_pieces(), buffers

    return Handles(
        answer=create_lazy_callback(_find_answer, create_pieces_argument),
        costs=create_lazy_callback(_compute_costs, create_pieces_argument),
        alternative=create_lazy_callback(_find_alternative, create_pieces_argument),
        bounds=create_lazy_callback(_compute_bounds, create_pieces_argument),
        oracle=create_lazy_callback(
            _solve_oracle, lambda: (history, setting.create_weight_oracle(), buffers)
        ),
    )


@register_function
def _check_estimate(history: History) -> None:
    if history.t < history.initial_pull_count:
        raise ValueError("history has no estimate before the initial pulls, so start cannot use it")


@compile_entry_point
def _find_answer(argument: Reference) -> None:
    history, pieces, buffers = dereference(argument)
    _check_estimate(history)
    pieces.find_empirical_answer(history, buffers.answer)


@compile_entry_point
def _compute_costs(argument: Reference) -> None:
    """Count the pieces of `buffers.answer`, or if there is an address for their costs, write those."""
    history, pieces, buffers = dereference(argument)
    answer, integers, weights = buffers.answer, buffers.integers, buffers.vectors[WEIGHTS]
    if not integers[COSTS_ADDRESS]:
        integers[PIECE_COUNT] = pieces.prepare(history, answer, weights)
        return
    for piece in range(integers[PIECE_COUNT]):
        if integers[HAS_WEIGHTS]:
            cost = pieces.compute_cost(history, answer, weights, piece)
        else:
            cost = pieces.compute_log_ratio(history, answer, piece)
        write_to_address(integers[COSTS_ADDRESS] + _FLOAT_SIZE * piece, np.float64(cost))


@compile_entry_point
def _find_alternative(argument: Reference) -> None:
    history, pieces, buffers = dereference(argument)
    answer, integers, weights = buffers.answer, buffers.integers, buffers.vectors[WEIGHTS]
    first_piece, end_piece = 0, pieces.prepare(history, answer, weights)
    if integers[PIECE] >= end_piece:
        raise ValueError("piece must be an index of the array that compute_piece_costs returns")
    if integers[PIECE] != CLOSEST_PIECE:
        first_piece, end_piece = integers[PIECE], integers[PIECE] + 1
    min_cost = np.inf
    for piece in range(first_piece, end_piece):
        if integers[HAS_WEIGHTS]:
            cost = pieces.compute_cost(history, answer, weights, piece)
        else:
            cost = pieces.compute_log_ratio(history, answer, piece)
        if cost < min_cost:
            integers[PIECE], min_cost = piece, cost
    buffers.floats[COST] = min_cost
    if integers[PIECE] == CLOSEST_PIECE:
        fill(buffers.vectors[MEANS], np.nan)
        fill(buffers.vectors[DIVERGENCES], np.nan)
    else:
        pieces.fill_closest_point(history, answer, weights, integers[PIECE], buffers.vectors[MEANS])
        pieces.fill_gradient(history, answer, weights, integers[PIECE], buffers.vectors[DIVERGENCES])


@compile_entry_point
def _compute_bounds(argument: Reference) -> None:
    history, pieces, buffers = dereference(argument)
    _check_estimate(history)
    lower, upper = buffers.vectors[LOWER], buffers.vectors[UPPER]
    if buffers.update_steps[_BOUNDS] == NEVER:
        fill(lower, np.nan)
        fill(upper, np.nan)
    buffers.update_steps[_BOUNDS] = history.t
    pieces.fill_confidence_bounds(history, buffers.floats[RADIUS], lower, upper)


@compile_entry_point
def _solve_oracle(argument: Reference) -> None:
    history, oracle, buffers = dereference(argument)
    _check_estimate(history)
    if buffers.update_steps[_ORACLE] == history.t:
        return
    if buffers.update_steps[_ORACLE] == NEVER:
        oracle.reset()
    oracle.load_optimal_weights(history, buffers.answer)
    if sum_array(oracle.weights) > 0:
        copy_into(buffers.vectors[ORACLE_WEIGHTS], oracle.weights)
    else:
        fill(buffers.vectors[ORACLE_WEIGHTS], 1 / len(oracle.weights))
    buffers.update_steps[_ORACLE] = history.t
