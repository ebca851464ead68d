"""Translation between a query's own answers and the integer vectors that encode them in kernels."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Booleans, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import is_equal
from ...bounds.jit.callback import Callback, create_python_callback
from ...bounds.queries.subsets import SubsetSequence
from ..setting import Setting

_SLOT_COUNT = 251  # a prime, so that the hash depends on every entry of a key
_MAX_DECODED_ANSWERS = 1024
_EXAMPLE_COUNT = 3


class AnswerFormat(Enum):
    """The one type that a query's answers have in compiled code."""

    INTEGER = auto()
    STRING = auto()
    ARRAY = auto()  # for tuples of integers
    INDEX = auto()  # into the query's answers, for other types
    AMBIGUOUS = auto()  # The answers have mixed types, and an integer answer differs from its index.


class AnswerCodec:
    """Encodes and decodes the answers of one setting."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.answers: Sequence[Any] = setting.query.answers(setting.n_items)
        self._decoded: dict[bytes, int] = {}

    @cached_property
    def format(self) -> AnswerFormat:
        answers = self.answers
        if isinstance(answers, SubsetSequence):
            return AnswerFormat.ARRAY
        if isinstance(answers, range) or all(map(_is_integer, answers)):
            return AnswerFormat.INTEGER
        if all(isinstance(answer, str) for answer in answers):
            return AnswerFormat.STRING
        if all(isinstance(answer, tuple) and all(map(_is_integer, answer)) for answer in answers):
            return AnswerFormat.ARRAY
        if all(answer == index for index, answer in enumerate(answers) if _is_integer(answer)):
            return AnswerFormat.INDEX
        return AnswerFormat.AMBIGUOUS

    @cached_property
    def max_length(self) -> int:
        """The length of the longest answer that is a string or a tuple, or 1."""
        if isinstance(self.answers, SubsetSequence):
            return self.answers.arm_count
        return max([1, *(len(answer) for answer in self.answers if isinstance(answer, str | tuple))])

    def decode_index(self, code: Integers) -> int:
        """Return the index of an encoded answer among the query's answers."""
        if (key := code.tobytes()) not in self._decoded:
            if len(self._decoded) == _MAX_DECODED_ANSWERS:
                self._decoded.clear()
            self._decoded[key] = int(self.setting.decode_answers(code[np.newaxis])[0])
        return self._decoded[key]

    def decode_for_compiled_code(self, code: Integers) -> list[int]:
        """Return the integers that represent the answer `code` in `format`, prefixed with their count."""
        index = self.decode_index(code)
        match self.format:
            case AnswerFormat.ARRAY:
                return [len(answer := self.answers[index]), *answer]
            case AnswerFormat.INTEGER:
                return [1, self.answers[index]]
            case AnswerFormat.AMBIGUOUS:
                raise ValueError(
                    f"compiled code cannot represent the answers {self.describe_answers()}: give the query "
                    "only integers, only strings or only tuples of integers, or do not compile the function"
                )
        return [1, index]

    def encode_answer(self, value: object, *, is_compiled: bool = False) -> Integers | None:
        """Return the encoding of a value that a user's function returned, or None if it is invalid."""
        if is_compiled and self.format is AnswerFormat.INDEX and type(value) is int:
            index = value if 0 <= value < len(self.answers) else None
        else:
            index = self._find_index(value)
        return None if index is None else self.setting.encode_answer(index)

    def describe_answers(self) -> str:
        """Return the first few answers, for an error message."""
        examples = [repr(answer) for answer in self.answers[: _EXAMPLE_COUNT + 1]]
        return ", ".join(examples[:_EXAMPLE_COUNT] + ["..."] * (len(examples) > _EXAMPLE_COUNT))

    def _find_index(self, value: Any) -> int | None:
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        with suppress(ValueError, TypeError):  # The value is not among the answers, or cannot be compared.
            if isinstance(self.answers, SubsetSequence) and isinstance(value, tuple | list | set | frozenset):
                value = sorted(value)
            value = tuple(value) if isinstance(value, list) else value
            index = self.answers.index(value)
            return index if _has_same_types(value, self.answers[index]) else None
        return None


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _has_same_types(value: Any, answer: Hashable) -> bool:
    """True and 1.0 compare equal to 1, but a function that returns them does not mean arm 1."""
    if isinstance(answer, tuple):
        return all(map(_has_same_types, value, answer, strict=True))
    return _is_integer(value) == _is_integer(answer)


@part
class MemoTable(NamedTuple):
    """A direct-mapped cache of a Python function of integer vectors, so that the loop seldom calls it."""

    key: Integers
    slot: Integers
    is_filled: Booleans
    keys: Integers
    values: Integers
    fill_callback: Callback

    def find_slot(self) -> int:
        """Return the row of `values` that holds the function's value at `key`."""
        digest = 0
        for index in range(len(self.key)):
            digest = 31 * digest + self.key[index]
        slot = self.slot[0] = digest % _SLOT_COUNT
        if not (self.is_filled[slot] and is_equal(self.keys[slot], self.key)):
            self.fill_callback.call()
        return slot


def create_memo_table(function: Callable[[Integers], Any], key: Integers, value_size: int) -> MemoTable:
    """Return a cache of `function(key)`, which returns at most `value_size` integers."""
    slot = np.zeros(1, np.int64)
    is_filled = np.zeros(_SLOT_COUNT, bool)
    keys = np.empty((_SLOT_COUNT, len(key)), np.int64)
    values = np.empty((_SLOT_COUNT, value_size), np.int64)

    def fill_slot() -> None:
        value = function(key)
        is_filled[slot[0]] = False  # Ctrl-C may interrupt the next lines.
        values[slot[0], : len(value)] = value
        keys[slot[0]] = key
        is_filled[slot[0]] = True

    return MemoTable(key, slot, is_filled, keys, values, create_python_callback(fill_slot))
