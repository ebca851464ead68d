"""Compiled code reads from a stored tuple what Python reads from the tuple."""

import gc
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.testing import assert_array_equal

from tstar.bounds.jit.reference import Reference
from tstar.bounds.jit.tuple_pointer import StoredTuple


class Limits(NamedTuple):
    low: float
    high: float


class Inner(NamedTuple):
    values: Any
    flag: bool


class Outer(NamedTuple):
    inner: Inner
    buffers: Any
    limits: Limits
    nothing: None
    pair: tuple
    large_integer: int
    single: np.float32
    text: str


def create_value():
    table = np.arange(24.0).reshape(4, 6)
    inner = Inner(values=table[::-1, 1::2], flag=True)
    pair = -3, np.asfortranarray(table).astype(np.int8)
    return Outer(inner, np.zeros(2), Limits(-np.inf, 0.1), None, pair, 2**64 - 1, np.float32(1.5), "δ")


def read_fields(value):
    (values, flag), buffers, limits = value.inner, value[1], value.limits
    buffers[1] = values[0, -1]
    arrays = values.copy(), value.pair[1].copy()
    scalars = flag, max(limits), value.nothing, value.pair[0], value.large_integer, value.single
    return arrays, (*scalars, values.size, values.strides, value.text == "δ")


def test_each_kind_of_field_is_read_and_arrays_share_memory():
    value = create_value()
    arrays, scalars = numba.njit(read_fields)(StoredTuple(value))
    assert value.buffers.tolist() == [0, 23]
    expected_arrays, expected_scalars = read_fields(value)
    assert scalars == expected_scalars
    for array, expected in zip(arrays, expected_arrays, strict=True):
        assert_array_equal(array, expected)


def test_a_reference_keeps_its_memory_whatever_its_fields_are_called():
    reference = Reference(create_value())
    gc.collect()
    reused_memory = [np.full(size, -1) for size in range(1, 64) for _ in range(8)]
    assert numba.njit(lambda stored: stored._limits.high)(reference) == 0.1
    del reused_memory
