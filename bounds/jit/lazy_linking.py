"""Calls from compiled code to an entry point that is compiled, or loaded from disk, at the first call."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .callback import generate_call, get_function_address
from .disk_cache import track_definition
from .options import SUBROUTINE_OPTIONS
from .overloads import register_overload


def link_lazily(entry_point: Any) -> Callable[..., None]:
    """Return a function that calls `entry_point`, which returns nothing, without containing its code.

    All callers then share one compilation of it, and none waits for that unless the call is reached.
    """

    @intrinsic
    def call_by_address(_: Any, arguments: Any) -> Any:
        resolve = partial(_resolve_address, entry_point.__module__, entry_point.__name__, arguments.types)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = _generate_lookup(context, builder, resolve)
            items = cgutils.unpack_tuple(builder, values[0])
            return generate_call(context, builder, address, types.none(*arguments), items)

        return types.none(arguments), generate

    def call(*arguments: Any) -> None:
        entry_point(*arguments)

    def call_compiled(*arguments: Any) -> None:
        call_by_address(arguments)  # pyright: ignore[reportCallIssue]

    register_overload(call, lambda *arguments: call_compiled, SUBROUTINE_OPTIONS)
    return track_definition(call)


def _resolve_address(module_name: str, name: str, argument_types: tuple[Any, ...]) -> int:
    return get_function_address(getattr(sys.modules[module_name], name), argument_types)


def _generate_lookup(context: Any, builder: Any, resolve: Callable[[], int]) -> Any:
    """Generate code that returns `resolve()`, and caches it in a global. An exception propagates."""
    address_type = ir.IntType(64)
    variable: Any = cgutils.add_global_variable(builder.module, address_type, "lazy_address")
    variable.linkage = "internal"
    variable.initializer = address_type(0)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(variable))):
        python = context.get_python_api(builder)
        gil_state = python.gil_ensure()
        function = python.unserialize(python.serialize_object(resolve))
        with builder.if_then(cgutils.is_not_null(builder, function)):
            result = python.call_function_objargs(function, [])
            python.decref(function)
            with builder.if_then(cgutils.is_not_null(builder, result)):
                builder.store(python.long_as_longlong(result), variable)
                python.decref(result)
        has_raised = cgutils.is_not_null(builder, python.err_occurred())
        python.gil_release(gil_state)
        with builder.if_then(has_raised):
            context.call_conv.return_exc(builder)
    return builder.load(variable)
