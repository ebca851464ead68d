"""NamedTuples that are stored in memory, so that compiled code receives each as one pointer.

numba passes a tuple by value, with seven arguments for each array in it. For a nested kernel, the code that
copies them takes several times longer to compile than the kernel's own.
"""

import hashlib
import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.types.containers import _HeterogeneousTuple
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

from .decorators import compile_native_entry_point
from .disk_cache import track_definition

_WORD = ir.IntType(64)
_MAX_WORD = 2**63 - 1
_SCALAR_TYPES = {
    # `numba.typeof` is ten times slower.
    bool: types.boolean,
    np.bool: types.boolean,
    int: types.int64,
    np.int64: types.int64,
    float: types.float64,
    np.float64: types.float64,
    type(None): types.none,
}
_array_types: dict[tuple[Any, int, int], Any] = {}  # by dtype, dimension count and flags
_tuple_types: dict[tuple[Any, ...], Any] = {}


class TuplePointer(_HeterogeneousTuple, types.BaseNamedTuple):
    """The numba type of a stored NamedTuple. Its fields can be read by name, by index or by unpacking."""

    def __init__(self, instance_class: Any, field_types: tuple[Any, ...]) -> None:
        self.instance_class = instance_class
        self.fields = instance_class._fields
        self.types = field_types
        self.count = len(field_types)
        # The name is short, since it is hashed often and is part of many symbols.
        description = repr((instance_class.__module__, self.fields, field_types))
        super().__init__(f"{instance_class.__name__}#{hashlib.sha256(description.encode()).hexdigest()[:16]}")

    @property
    def key(self) -> Any:
        return self.instance_class, self.name


class StoredTuple:
    """Owns a tuple and its compiled representation, whose arrays share memory with the tuple's."""

    _value: Any
    _address: int
    _numba_type_: Any
    holds_address = True

    def __init__(self, value: tuple[Any, ...]) -> None:
        words: list[int] = []
        buffers: list[np.ndarray] = []
        value_type = _append_words(value, words, buffers)
        buffers.append(np.array(words, np.int64))
        vars(self).update(
            _value=value, _owned_memory=buffers, _address=buffers[-1].ctypes.data, _numba_type_=value_type
        )


def _append_words(value: Any, words: list[int], buffers: list[np.ndarray]) -> Any:
    """Append the representation of `value` that `load_value` reads to `words`, and return its numba type."""
    if type(value) is np.ndarray:
        words += value.__array_interface__["data"][0], *value.shape, *value.strides
        key = value.dtype, value.ndim, value.flags.num
        return _array_types.get(key) or _array_types.setdefault(key, numba.typeof(value))
    if isinstance(value, tuple):
        item_types = [_append_words(item, words, buffers) for item in value]
        key = type(value), *[item_type._code for item_type in item_types]  # Hashing a type is slow.
        if key not in _tuple_types:
            _tuple_types[key] = _create_tuple_type(type(value), tuple(item_types))
        return _tuple_types[key]
    value_type = _SCALAR_TYPES.get(type(value))
    if value_type is None or (value_type is types.int64 and value > _MAX_WORD):
        value_type = numba.typeof(value)
    if value_type is types.float64:
        words += struct.unpack("q", struct.pack("d", value))
    elif _is_scalar(value_type):
        words.append(int(value or 0))
    else:
        buffers.append(np.zeros(_store_value(np.zeros(0, np.uint8), value), np.uint8))
        _store_value(buffers[-1], value)
        words.append(buffers[-1].ctypes.data)
    return value_type


def _is_scalar(numba_type: Any) -> bool:
    return any(numba_type is each for each in (types.int64, types.float64, types.boolean, types.none))


def _create_tuple_type(cls: type, item_types: tuple[Any, ...]) -> Any:
    # A tuple of numbers stays a value, which a loop can iterate over.
    if hasattr(cls, "_fields") and not all(map(_is_scalar, item_types)):
        return TuplePointer(cls, item_types)
    return types.BaseTuple.from_types(item_types, cls)


@cache
def _count_words(numba_type: Any) -> int:
    if isinstance(numba_type, types.Array):
        return 1 + 2 * numba_type.ndim
    if isinstance(numba_type, types.BaseTuple):
        return sum(map(_count_words, numba_type))  # pyright: ignore[reportArgumentType]
    return 1


@register_model(TuplePointer)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer_type: Any) -> None:
        super().__init__(manager, pointer_type, _WORD.as_pointer())


@unbox(TuplePointer)
def unbox_address(pointer_type: Any, stored: Any, unboxing: Any) -> Any:
    address = unboxing.pyapi.object_getattr_string(stored, "_address")
    pointer = unboxing.pyapi.long_as_voidptr(address)
    unboxing.pyapi.decref(address)
    return NativeValue(unboxing.builder.bitcast(pointer, unboxing.context.get_value_type(pointer_type)))


def load_value(context: Any, builder: Any, value_type: Any, pointer: Any, offset: int = 0) -> Any:
    """Generate code that reads the stored value at `offset` words from `pointer`."""

    def load_word(index: int, llvm_type: Any = _WORD) -> Any:
        address = builder.gep(pointer, [_WORD(offset + index)], inbounds=True)
        word = builder.load(builder.bitcast(address, llvm_type.as_pointer()))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    llvm_type = context.get_value_type(value_type)
    if isinstance(value_type, TuplePointer):
        return builder.gep(pointer, [_WORD(offset)], inbounds=True)
    if isinstance(value_type, types.BaseTuple):
        items = [load_item(context, builder, value_type, pointer, i, offset) for i in range(len(value_type))]
        return context.make_tuple(builder, value_type, items)
    if isinstance(value_type, types.Array):
        shape = [load_word(1 + axis) for axis in range(value_type.ndim)]
        for length in shape:
            length.set_metadata("range", builder.module.add_metadata([_WORD(0), _WORD(_MAX_WORD)]))
        strides = [load_word(1 + value_type.ndim + axis) for axis in range(value_type.ndim)]
        return _build_array(context, builder, value_type, load_word(0), shape, strides)
    if value_type is types.none:
        return context.get_dummy_value()
    if value_type is types.boolean:
        return builder.trunc(load_word(0), llvm_type)
    if _is_scalar(value_type):
        return load_word(0, llvm_type)
    return builder.load(load_word(0, llvm_type.as_pointer()))


def load_item(context: Any, builder: Any, tuple_type: Any, pointer: Any, index: int, offset: int = 0) -> Any:
    """Generate code that reads one item of the stored tuple at `offset` words from `pointer`."""
    offset += sum(map(_count_words, tuple_type.types[:index]))
    item = load_value(context, builder, tuple_type.types[index], pointer, offset)
    return impl_ret_borrowed(context, builder, tuple_type.types[index], item)


def _build_array(context: Any, builder: Any, array_type: Any, address: Any, shape: Any, strides: Any) -> Any:
    """The array has no owner, so that code with reference counting skips it."""
    model = context.data_model_manager[array_type]
    size = shape[0] if shape else _WORD(1)
    for length in shape[1:]:
        size = builder.mul(size, length)
    members = {
        "data": builder.inttoptr(address, context.get_data_type(array_type.dtype).as_pointer()),
        "nitems": size,
        "itemsize": _WORD(context.get_abi_sizeof(context.get_data_type(array_type.dtype))),
        "shape": cgutils.pack_array(builder, shape, _WORD),
        "strides": cgutils.pack_array(builder, strides, _WORD),
    }
    array = model.get_value_type()(None)
    for name, member in members.items():
        array = model.set(builder, array, member, name)
    return array


def load_field(context: Any, builder: Any, owner: TuplePointer, pointer: Any, name: str) -> Any:
    """Generate code that reads the field `name` of a stored tuple."""
    return load_item(context, builder, owner, pointer, owner.fields.index(name))


lower_getattr_generic(TuplePointer)(load_field)


@lower_builtin("static_getitem", TuplePointer, types.IntegerLiteral)
def _lower_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return load_item(context, builder, signature.args[0], *arguments)


def _write_to_address(_: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[1], builder.inttoptr(arguments[0], arguments[1].type.as_pointer()))
        return context.get_dummy_value()

    return types.void(types.int64, value), generate


@intrinsic
def _compute_size(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.int64, context.get_abi_sizeof(arguments[0].type))

    return types.int64(value), generate


# This is for compiled code only.
write_to_address: Callable[[int, Any], None] = track_definition(intrinsic(_write_to_address))  # pyright: ignore


@compile_native_entry_point
def _store_value(buffer: np.ndarray, value: object) -> int:
    """Write numba's representation of `value` to `buffer` if it fits, and return its size in bytes."""
    size: int = _compute_size(value)  # pyright: ignore
    if size <= len(buffer):
        write_to_address(buffer.ctypes.data, value)
    return size
