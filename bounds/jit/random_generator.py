"""Passing a numpy Generator to compiled code by address.

numba's own conversion takes 25 µs for each call, and crashes the process if Ctrl-C arrives meanwhile.
"""

import ctypes
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .disk_cache import track_definition
from .options import INLINE_OPTIONS


def get_generator_addresses(generator: np.random.Generator) -> tuple[int, ...]:
    """Return the argument of `load_generator`, which is valid while `generator` is alive."""
    interface = generator.bit_generator.ctypes
    functions = interface.next_uint64, interface.next_uint32, interface.next_double
    pointers = (ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions)
    return interface.state_address, *pointers, id(generator.bit_generator), id(generator)


def _load_generator(_: Any, addresses: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *pointers, bits_object, generator_object = cgutils.unpack_tuple(builder, arguments[0])
        generator: Any = cgutils.create_struct_proxy(signature.return_type)(context, builder)
        bits_type = types.NumPyRandomBitGeneratorType("bit_generator")
        bits: Any = cgutils.create_struct_proxy(bits_type)(context, builder)
        bits.state, bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = pointers
        bits.parent = builder.inttoptr(bits_object, cgutils.voidptr_t)
        generator.parent = builder.inttoptr(generator_object, cgutils.voidptr_t)
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    return numba.typeof(np.random.default_rng(0))(addresses), generate


_load_generator_intrinsic: Any = intrinsic(_load_generator)


@track_definition
def load_generator(addresses: tuple[int, ...]) -> np.random.Generator:
    """Return the generator that `get_generator_addresses` describes."""
    return ctypes.cast(addresses[-1], ctypes.py_object).value


@overload(load_generator, jit_options=INLINE_OPTIONS, strict=False)
def _select_implementation(addresses: Any) -> Any:
    return lambda addresses: _load_generator_intrinsic(addresses)
