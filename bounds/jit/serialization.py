"""Passing an integer, a string or a sequence of integers from compiled code to Python, in an array."""

from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed
from numba.cpython.unicode import _get_code_point
from numba.extending import intrinsic, overload

from ..array_types import Integers
from .array_ops import fill
from .decorators import register_function
from .options import INLINE_OPTIONS

HEADER_SIZE = 2  # the kind of value, and its length
_INTEGER, _BOOLEAN, _STRING, _SEQUENCE = range(4)
_SEQUENCE_TYPES = types.UniTuple | types.List | types.Array


def serialize_value(buffer: Integers, value: Any) -> None:
    """Write `value` to `buffer`, truncated if it is too long. Only compiled code can call this."""
    raise TypeError("serialize_value is for compiled code")


def deserialize_value(buffer: Integers) -> object:
    """Return the value that `serialize_value` wrote. A truncated one ends with an ellipsis."""
    kind, length, *items = buffer.tolist()
    is_truncated = length > len(items)
    if kind == _STRING:
        return "".join(map(chr, items[:length])) + "..." * is_truncated
    if kind == _SEQUENCE:
        return (*items[:length], *[...] * is_truncated)
    return bool(items[0]) if kind == _BOOLEAN else items[0]


@register_function
def _write_header(buffer: Integers, kind: int, length: int) -> int:
    """Return the number of items that fit."""
    fill(buffer, 0)
    buffer[0] = kind
    buffer[1] = length
    return min(length, len(buffer) - HEADER_SIZE)


def _write_integer(buffer: Integers, value: int) -> None:
    _write_header(buffer, _INTEGER, 1)
    buffer[HEADER_SIZE] = value


def _write_boolean(buffer: Integers, value: bool) -> None:
    _write_header(buffer, _BOOLEAN, 1)
    buffer[HEADER_SIZE] = value


def _write_string(buffer: Integers, value: str) -> None:
    for index in range(_write_header(buffer, _STRING, len(value))):
        # `ord(value[index])` takes seconds longer to compile.
        buffer[HEADER_SIZE + index] = _get_code_point(value, index)


def _write_sequence(buffer: Integers, value: np.ndarray) -> None:
    for index in range(_write_header(buffer, _SEQUENCE, len(value))):
        buffer[HEADER_SIZE + index] = value[index]


def _write_empty_sequence(buffer: Integers, value: tuple[()]) -> None:
    _write_header(buffer, _SEQUENCE, 0)


@intrinsic
def _unwrap_optional(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return impl_ret_borrowed(context, builder, value.type, arguments[0])

    return value.type(value.type), generate  # numba casts the argument.


@overload(serialize_value, jit_options=INLINE_OPTIONS | {"_nrt": True}, strict=False)
def _select_implementation(buffer: Any, value: Any) -> Any:
    if isinstance(value, types.Optional):
        return lambda buffer, value: serialize_value(buffer, _unwrap_optional(value))  # pyright: ignore[reportCallIssue]
    value = types.unliteral(value)
    if isinstance(value, types.Integer):
        implementation = _write_integer
    elif isinstance(value, types.Boolean):
        implementation = _write_boolean
    elif isinstance(value, types.UnicodeType):
        implementation = _write_string
    elif value in (types.none, types.Tuple(())):  # A function that always returns None never gets here.
        implementation = _write_empty_sequence
    elif (
        isinstance(value, _SEQUENCE_TYPES)
        and isinstance(value.dtype, types.Integer)
        and getattr(value, "ndim", 1) == 1
    ):
        implementation = _write_sequence
    else:
        raise TypingError(f"the function returns {value}, not an integer, a string or a sequence of integers")
    return implementation
