"""The loop's adapter for a query that has no kernel. The query's functions are called by address.

So one compiled loop serves all such queries. Each result is first requested from compiled code, and is
computed in Python if that leaves its buffer unfilled. Without compiled code, both callbacks run Python.
"""

import copy
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.families.one_parameter import OneParameterFamily, OneParameterKernel
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmin, copy_into, fill, is_equal, sum_array
from ...bounds.jit.callback import Callback, create_python_callback
from ...bounds.jit.decorators import compile_entry_point, register_subroutine
from ...bounds.queries import ConvexQuery, CustomQuery, Query
from ...bounds.queries.buffers import AnswerBuffer, PieceBuffer, allocate_answer_buffer, allocate_piece_buffer
from ...bounds.queries.convex_sets import MIN_RELATIVE_WEIGHT
from ...bounds.queries.custom import ListedQuery
from ...bounds.queries.kernel import PieceInputs
from ...bounds.solvers.workspace import Capacity, SparsePoints
from .polyhedral_pieces import bind_polyhedra


@part
class UserQueryKernel(NamedTuple):
    answer_callback: Callback
    python_answer_callback: Callback
    piece_callback: Callback
    python_piece_callback: Callback
    answer_buffer: AnswerBuffer
    piece_buffer: PieceBuffer

    def get_capacity(self, arm_count: int) -> Capacity:
        answer_count, answer_size = self.answer_buffer.answers.shape
        return Capacity(
            answer_size=answer_size,
            answer_count=answer_count,
            point_count=1,
            move_count=arm_count,
            scratch_size=0,
        )

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        for row in range(
            _load_answers(self.answer_callback, self.python_answer_callback, self.answer_buffer, means)
        ):
            if is_equal(self.answer_buffer.answers[row], answer):
                return True
        return False

    def list_correct(self, means: Floats, answers: Integers) -> int:
        count = _load_answers(self.answer_callback, self.python_answer_callback, self.answer_buffer, means)
        for row in range(count):
            copy_into(answers[row], self.answer_buffer.answers[row])
        return count

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        buffer = self.piece_buffer
        total = sum_array(inputs.weights)
        for arm in range(len(inputs.weights)):
            weight = inputs.weights[arm] / total
            buffer.weights[arm] = weight if weight > MIN_RELATIVE_WEIGHT else MIN_RELATIVE_WEIGHT
        copy_into(buffer.means, inputs.means)
        copy_into(buffer.answer, inputs.answer)
        buffer.length[0] = 0
        buffer.is_filled[0] = False
        self.piece_callback.call()
        if not buffer.is_filled[0]:
            self.python_piece_callback.call()
        for piece in range(buffer.length[0]):
            buffer.costs[piece] *= total
        return buffer.length[0]

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        return self.piece_buffer.costs[piece]

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        buffer = self.piece_buffer
        for arm in range(len(inputs.means)):
            if buffer.anchors[piece, arm] != inputs.means[arm] or buffer.shifts[piece, arm] != 0:
                points.move_mean(arm, buffer.anchors[piece, arm], buffer.shifts[piece, arm])

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return 0


@register_subroutine
def _load_answers(callback: Callback, python_callback: Callback, buffer: AnswerBuffer, means: Floats) -> int:
    """Fill `buffer` unless it already holds the answers for `means`, and return their number."""
    if not (buffer.is_filled[0] and is_equal(buffer.means, means)):  # pyright: ignore[reportArgumentType]
        copy_into(buffer.means, means)
        buffer.length[0] = 0
        buffer.is_filled[0] = False
        callback.call()
        if not buffer.is_filled[0]:
            python_callback.call()
    return buffer.length[0]


def create_user_query_kernel(query: Query, family: OneParameterFamily, arm_count: int) -> UserQueryKernel:
    """Return a kernel with new memory, after compiling any numba functions of the query."""
    answer_size = len(query.encode_answer(0, arm_count))
    answers = allocate_answer_buffer(arm_count, query.count_answers(arm_count), answer_size)
    pieces = allocate_piece_buffer(arm_count, answer_size)
    query_copy = copy.copy(query)  # A query may cache tangents, and threads must not share those.
    python_answer_callback = create_python_callback(lambda: _fill_answers(query_copy, answers))
    python_piece_callback = create_python_callback(lambda: _fill_pieces(query_copy, family, pieces))
    answer_callback = query.bind_correct(answers) if isinstance(query, ListedQuery) else None
    piece_callback = None
    if isinstance(query, ConvexQuery):
        piece_callback = bind_polyhedra(query, family, pieces)
    elif isinstance(query, CustomQuery):
        piece_callback = query.bind_closest(family, pieces)
    return UserQueryKernel(
        answer_callback=answer_callback or python_answer_callback,
        python_answer_callback=python_answer_callback,
        piece_callback=piece_callback or python_piece_callback,
        python_piece_callback=python_piece_callback,
        answer_buffer=answers,
        piece_buffer=pieces,
    )


def _fill_answers(query: Query, buffer: AnswerBuffer) -> None:
    answers = query.list_correct(buffer.means.copy())[: len(buffer.answers)]
    for row, answer in enumerate(answers):
        buffer.answers[row] = query.encode_answer(answer, len(buffer.means))
    buffer.length[0] = len(answers)
    buffer.is_filled[0] = True


def _fill_pieces(query: Query, family: OneParameterFamily, buffer: PieceBuffer) -> None:
    answer = int(query.decode_answers(buffer.answer))
    alternatives = query.find_alternatives(family, buffer.means.copy(), buffer.weights.copy(), answer)
    anchors = np.array(alternatives.anchors, float, order="C")
    shifts = np.array(alternatives.shifts, float, order="C")
    _store_alternatives(family.kernel, buffer, anchors, shifts, float(alternatives.cost))


@compile_entry_point
def _store_alternatives(
    family: OneParameterKernel, buffer: PieceBuffer, anchors: Floats, shifts: Floats, lower_bound: float
) -> None:
    buffer.length[0] = 0
    for row in range(len(anchors)):
        cost = 0.0
        for arm in range(len(buffer.means)):
            if shifts[row, arm] == 0:
                divergence = family.divergence(arm, buffer.means[arm], anchors[row, arm])
            else:
                divergence = family.compute_shifted_divergence(arm, buffer.means[arm], shifts[row, arm])
            cost += buffer.weights[arm] * divergence
        buffer.add_piece(max(cost, lower_bound), anchors[row], shifts[row])
    # A stop needs the lower bound, which holds even if no point was found.
    if buffer.length[0] > 0:
        buffer.costs[argmin(buffer.costs[: buffer.length[0]])] = lower_bound
    else:
        fill(buffer.shifts[0], 0.0)
        buffer.add_piece(lower_bound, buffer.means, buffer.shifts[0])
    buffer.is_filled[0] = True
