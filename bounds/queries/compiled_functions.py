"""Callbacks that run a user's numba functions `correct` and `closest` with no call to Python.

If a function raises, or its result is invalid, the callback leaves its buffer unfilled. The loop then runs
the same function in Python, which reports the cause with the usual message and traceback.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from ..array_types import Floats
from ..families import OneParameterFamily
from ..families.one_parameter import OneParameterKernel
from ..jit.array_ops import copy_into
from ..jit.callback import Callback
from ..jit.decorators import register_function
from ..jit.user_function import UserFunction
from .answer_table import AnswerTable, flatten_answer, get_answer
from .buffers import AnswerBuffer, PieceBuffer, compute_point_cost

_NUMBER_TYPES = types.Integer, types.Float, types.Boolean


class _PointSink(NamedTuple):
    """What is needed to validate a point and add it to `buffer`."""

    family: OneParameterKernel
    min_mean: float
    max_mean: float
    buffer: PieceBuffer
    point: Floats
    zeros: Floats


def bind_correct(function: Callable[..., Any], table: AnswerTable, buffer: AnswerBuffer) -> Callback:
    """Return a callback that fills `buffer` from `function(means)`."""
    arguments = np.zeros(len(buffer.means)), table._replace(key=table.key.copy()), buffer
    usage = "A query's correct takes (means), and returns a list or an array of the correct answers"
    return UserFunction(function).bind(_create_correct_adapter, arguments, usage)


def bind_closest(
    function: Callable[..., Any], answer_columns: Any, family: OneParameterFamily, buffer: PieceBuffer
) -> Callback:
    """Return a callback that fills `buffer` from `function(means, weights, answer)`."""
    means, weights, point, zeros = (np.zeros(len(buffer.means)) for _ in range(4))
    sink = _PointSink(family.kernel, *family.mean_range, buffer, point, zeros)
    usage = "A query's closest takes (means, weights, answer), and returns a point or a list of points"
    return UserFunction(function).bind(_create_closest_adapter, (means, weights, answer_columns, sink), usage)


def _create_correct_adapter(function: Any) -> Callable[[Any], None]:
    def call_correct(arguments: Any) -> None:
        means, table, buffer = arguments
        copy_into(means, buffer.means)  # The function may write to its argument.
        try:
            buffer.is_filled[0] = _store_answers(function(means), table, buffer)
        except Exception:
            buffer.is_filled[0] = False

    return call_correct


def _create_closest_adapter(function: Any) -> Callable[[Any], None]:
    def call_closest(arguments: Any) -> None:
        means, weights, answer_columns, sink = arguments
        copy_into(means, sink.buffer.means)
        copy_into(weights, sink.buffer.weights)
        answer = get_answer(answer_columns, sink.buffer.answer[0])
        try:
            sink.buffer.is_filled[0] = _store_points(function(means, weights, answer), sink)
        except Exception:
            sink.buffer.is_filled[0] = False

    return call_closest


def _is_collection(numba_type: Any) -> bool:
    return (
        isinstance(numba_type, types.IterableType)
        and not isinstance(numba_type, types.UnicodeType)
        and getattr(numba_type, "ndim", 1) > 0
    )


def _store_answers(result: Any, table: AnswerTable, buffer: AnswerBuffer) -> bool:
    """Add the result of `correct` to `buffer`, and return whether it is valid."""
    for answer in result:
        index = table.find_index(flatten_answer(answer, table.key, 0))
        if index < 0:
            return False
        buffer.insert_index(index)
    return buffer.length[0] > 0


@overload(_store_answers, strict=False)
def _select_store_answers(result: Any, table: Any, buffer: Any) -> Any:
    return _store_answers if _is_collection(result) else lambda result, table, buffer: False


def _store_points(result: Any, sink: _PointSink) -> bool:
    """Add a point, or a collection of points, to the buffer, and return whether all are valid."""
    for point in result:  # noqa: SIM110
        if _store_point(point, sink) <= 0:
            return False
    return True


@overload(_store_points, strict=False)
def _select_store_points(result: Any, sink: Any) -> Any:
    if not _is_collection(result):
        return lambda result, sink: False
    if isinstance(result.iterator_type.yield_type, _NUMBER_TYPES):
        return lambda result, sink: _store_point(result, sink) >= 0
    return _store_points


def _store_point(point: Any, sink: _PointSink) -> int:
    """Add one point to the buffer, and return its length, which may be 0, or −1 if it is invalid."""
    length = 0
    for mean in point:
        if length == len(sink.point):
            return -1
        sink.point[length] = mean
        length += 1
    return length if length == 0 or (length == len(sink.point) and _add_valid_point(sink)) else -1


@overload(_store_point, strict=False)
def _select_store_point(point: Any, sink: Any) -> Any:
    if _is_collection(point) and isinstance(point.iterator_type.yield_type, _NUMBER_TYPES):
        return _store_point
    return lambda point, sink: -1


@register_function
def _add_valid_point(sink: _PointSink) -> bool:
    cost = compute_point_cost(sink.family, sink.buffer.means, sink.buffer.weights, sink.point)
    for arm in range(len(sink.point)):
        if not sink.min_mean <= sink.point[arm] <= sink.max_mean:
            return False
    sink.buffer.add_piece(cost, sink.point, sink.zeros)
    return True
