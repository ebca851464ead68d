"""Conversion between a user's answers and their indices, in compiled code.

An answer is a number, a string, or a tuple of answers. To find its index, it is flattened to a sequence of
floats, which is looked up in a sorted table. To find the answer of an index, all answers are held in columns.
"""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from ..array_types import Floats, Integers
from ..jit import part
from ..jit.decorators import register_function
from ..jit.disk_cache import track_definition

# A string or a tuple is flattened to its marker, its length and its items.
_STRING_MARKER = -np.inf
_TUPLE_MARKER = np.inf
_MAX_EXACT_NUMBER = 2**53  # Larger integers could be equal as floats.


@part
class AnswerTable(NamedTuple):
    keys: Floats  # a flattened answer in each row, padded with zeros, in lexicographic order
    indices: Integers  # of the answer in each row
    key: Floats  # the key to find, as `flatten_answer` writes it

    def find_index(self, key_length: int) -> int:
        """Return the index of the answer in `key`, or −1. No key is a prefix of another."""
        low = 0
        high = len(self.keys) if key_length <= len(self.key) else 0
        while low < high:
            row = (low + high) // 2
            column = 0
            while column < key_length and self.key[column] == self.keys[row, column]:
                column += 1
            if column == key_length:
                return self.indices[row]
            if self.key[column] < self.keys[row, column]:
                high = row
            else:
                low = row + 1
        return -1


class RaggedColumn(NamedTuple):
    """Tuples of numbers that differ in length. Compiled code receives each as an array."""

    items: np.ndarray
    starts: Integers  # and the end of the last


def create_answer_table(answers: Sequence[Hashable]) -> AnswerTable | None:
    """Return the table of `answers`, or None if compiled code cannot represent one of them."""
    if not all(map(_is_representable, answers)):
        return None
    lengths = [flatten_answer(answer, np.empty(0), 0) for answer in answers]
    keys = np.zeros((len(answers), max(lengths)))
    for answer, key in zip(answers, keys, strict=True):
        flatten_answer(answer, key, 0)
    order = np.lexsort(keys.T[::-1])
    return AnswerTable(keys=keys[order], indices=order, key=np.zeros(keys.shape[1]))


def create_answer_columns(answers: Sequence[Any]) -> Any:
    """Return the argument of `get_answer`, or None if the answers have no common type in compiled code.

    Tuples are split in halves recursively, since numba would exceed the recursion limit on a chain.
    """
    if all(isinstance(answer, str) for answer in answers) or _are_numbers(answers):
        return np.array(answers)
    if not all(isinstance(answer, tuple) and not hasattr(answer, "_fields") for answer in answers):
        return None
    lengths = [len(answer) for answer in answers]
    if min(lengths) < max(lengths):
        items = [item for answer in answers for item in answer]
        return RaggedColumn(np.array(items), np.cumsum([0, *lengths])) if _are_numbers(items) else None
    if lengths[0] == 0:
        return None
    if lengths[0] == 1:
        columns = [create_answer_columns([answer[0] for answer in answers])]
    else:
        halves = slice(lengths[0] // 2), slice(lengths[0] // 2, None)
        columns = [create_answer_columns([answer[half] for answer in answers]) for half in halves]
    return None if any(column is None for column in columns) else tuple(columns)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and abs(float(value)) < _MAX_EXACT_NUMBER


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(map(_is_number, values)) and np.array(values).dtype != object


def _is_representable(answer: Any) -> bool:
    if isinstance(answer, tuple):
        return all(map(_is_representable, answer))
    return isinstance(answer, str) or _is_number(answer)


@track_definition
def flatten_answer(answer: Any, key: Floats, position: int) -> int:
    """Write as much of `answer` as fits to `key`, from `position`, and return the position after it."""
    if isinstance(answer, str):
        return _flatten_string(answer, key, position)
    return (_flatten_sequence if isinstance(answer, tuple) else _write_number)(answer, key, position)


@overload(flatten_answer, strict=False)
def _select_flatten_answer(answer: Any, key: Any, position: Any) -> Any:
    if isinstance(answer, types.UnicodeType):
        return _flatten_string
    if isinstance(answer, types.Integer | types.Float | types.Boolean):
        return lambda answer, key, position: _write_number(answer, key, position)
    if isinstance(answer, types.Array | types.List | types.ListType | types.UniTuple | types.NamedUniTuple):
        return _flatten_sequence
    if isinstance(answer, types.BaseTuple):  # Its items differ in type, so it cannot be looped over.
        return lambda answer, key, position: _flatten_items(
            answer, key, _write_header(_TUPLE_MARKER, len(answer), key, position)
        )
    return lambda answer, key, position: len(key) + 1


def _flatten_items(answer: Any, key: Floats, position: int) -> int:
    raise NotImplementedError("only compiled code calls this function")


@overload(_flatten_items, strict=False)
def _select_flatten_items(answer: Any, key: Any, position: Any) -> Any:
    if len(answer) == 0:
        return lambda answer, key, position: position
    return lambda answer, key, position: _flatten_items(
        answer[1:], key, flatten_answer(answer[0], key, position)
    )


def _flatten_string(answer: Any, key: Floats, position: int) -> int:
    position = _write_header(_STRING_MARKER, len(answer), key, position)
    for character in answer:
        position = _write_number(ord(character), key, position)
    return position


def _flatten_sequence(answer: Any, key: Floats, position: int) -> int:
    position = _write_header(_TUPLE_MARKER, len(answer), key, position)
    for item in answer:
        position = flatten_answer(item, key, position)
    return position


@register_function
def _write_header(marker: float, length: int, key: Floats, position: int) -> int:
    return _write_number(length, key, _write_number(marker, key, position))


@register_function
def _write_number(value: Any, key: Floats, position: int) -> int:
    if position < len(key):
        key[position] = value
    return position + 1


@track_definition
def get_answer(columns: Any, index: int) -> Any:
    """Return the answer with this index, from the result of `create_answer_columns`."""
    raise NotImplementedError("only compiled code calls this function")


@overload(get_answer, strict=False)
def _select_get_answer(columns: Any, index: Any) -> Any:
    if isinstance(columns, types.Array):
        if isinstance(columns.dtype, types.UnicodeCharSeq):
            return lambda columns, index: str(columns[index])
        return lambda columns, index: columns[index]
    if isinstance(columns, types.BaseNamedTuple):
        return get_ragged_answer
    if len(columns) == 1:
        return lambda columns, index: (get_answer(columns[0], index),)
    return lambda columns, index: get_answer(columns[0], index) + get_answer(columns[1], index)


def get_ragged_answer(columns: RaggedColumn, index: int) -> np.ndarray:
    return columns.items[columns.starts[index] : columns.starts[index + 1]].copy()
