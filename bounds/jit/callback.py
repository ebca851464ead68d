"""Calls from the compiled loop to a function that is chosen at run time, in Python or compiled.

The function takes no arguments and returns nothing, so it shares arrays with its caller. Since it is called
by address, a new function does not recompile the loop.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from ..array_types import Integers
from .decorators import compile_native_entry_point
from .disk_cache import track_definition
from .method_dispatch import part
from .options import SUBROUTINE_OPTIONS
from .reference import Reference

_SUCCESS = 1
_pending = threading.local()


class CallbackError(Exception):
    """Unwinds compiled code after a Python callback has raised. `pop_exception` returns the original."""


@intrinsic
def _call_python(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.call(
            builder.inttoptr(arguments[0], ir.FunctionType(ir.IntType(32), []).as_pointer()), []
        )

    return types.int32(types.int64), generate


def generate_call(context: Any, builder: Any, address: Any, signature: Any, arguments: Any) -> Any:
    """Generate a call to the compiled function at `address`. Its exceptions propagate."""
    function_type = context.call_conv.get_function_type(signature.return_type, signature.args)
    function = builder.inttoptr(address, function_type.as_pointer())
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, arguments
    )
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


def _call_address(_: Any, result_class: Any, address: Any, arguments: Any) -> Any:
    result_type = getattr(result_class, "instance_type", result_class)  # None stands for its own type.

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = cgutils.unpack_tuple(builder, values[2])
        return generate_call(context, builder, values[1], result_type(*arguments), items)

    return result_type(result_class, types.int64, arguments), generate


# For compiled code only. The types are not checked, and an integer may stand for a pointer.
call_address: Callable[[Any, int, tuple[Any, ...]], Any] = track_definition(intrinsic(_call_address))  # pyright: ignore


@part
class Callback(NamedTuple):
    address: Integers  # This array owns a reference to whatever the two addresses point into.
    argument_address: int  # for a compiled function, or 0 for a Python one

    holds_address = True  # pyright: ignore[reportGeneralTypeIssues]

    def call(self) -> None:
        if self.argument_address:
            call_address(None, self.address[0], (self.argument_address,))
        elif _call_python(self.address[0]) != _SUCCESS:  # pyright: ignore[reportCallIssue]
            raise CallbackError


def create_callback(address: int, argument_address: int, owners: object) -> Callback:
    """Return a callback that keeps `owners` alive."""
    cell: Any = (ctypes.c_int64 * 1)(address)
    cell.owners = owners
    return Callback(np.frombuffer(cell, np.int64), argument_address)


def create_compiled_callback(dispatcher: Any, argument: Reference) -> Callback:
    """Return a callback that runs `dispatcher(argument)`, which returns nothing."""
    address = get_function_address(dispatcher, (argument._numba_type_,))
    return create_callback(address, argument._address, argument)


def get_function_address(dispatcher: Any, signature: tuple[Any, ...]) -> int:
    """Return the address of the machine code for the argument types `signature`, which may compile it."""
    if signature not in dispatcher.overloads:
        dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def create_lazy_callback(dispatcher: Any, create_argument: Callable[[], tuple[Any, ...]]) -> Integers:
    """Return a handle for `call_lazily`, whose first call creates the argument and compiles `dispatcher`."""
    cell: Any = (ctypes.c_int64 * 3)()  # the addresses of the function, of its argument, and of `initialize`

    def initialize() -> None:
        cell.argument = Reference(create_argument())
        cell[:2] = get_function_address(dispatcher, (cell.argument._numba_type_,)), cell.argument._address

    cell.initializer, cell[2] = _create_function_pointer(initialize)
    return np.frombuffer(cell, np.int64)


@compile_native_entry_point
def call_lazily(handle: Integers) -> None:
    """Run the function behind a result of `create_lazy_callback`, from Python or from compiled code."""
    if not handle[0] and _call_python(handle[2]) != _SUCCESS:  # pyright: ignore[reportCallIssue]
        raise CallbackError
    call_address(None, handle[0], (handle[1],))


def create_python_callback(function: Callable[[], None]) -> Callback:
    pointer, address = _create_function_pointer(function)
    return create_callback(address, 0, pointer)


def _create_function_pointer(function: Callable[[], None]) -> tuple[object, int]:
    # A pending Ctrl-C is raised as Python resumes. A plain function would resume outside its `try`.
    def serve_calls() -> Iterator[int]:
        while True:
            try:
                yield 0
                while True:
                    function()
                    yield _SUCCESS
            except GeneratorExit:
                return
            except CallbackError:
                pass  # A nested callback has already stored the original exception.
            except BaseException as error:
                _pending.exception = error

    server = serve_calls()
    next(server)
    pointer = ctypes.CFUNCTYPE(ctypes.c_int32)(server.__next__)
    # `ctypes.cast` would create a reference cycle.
    return pointer, ctypes.c_void_p.from_buffer(pointer).value or 0


def pop_exception() -> BaseException:
    """Return the exception behind this thread's latest `CallbackError`."""
    return vars(_pending).pop("exception")


def call_python(address: int) -> None:
    """Run the Python function at a `Callback`'s address. Unlike its `call`, this also runs uncompiled."""
    if ctypes.CFUNCTYPE(ctypes.c_int32)(int(address))() != _SUCCESS:
        raise pop_exception()


@overload(track_definition(call_python), jit_options=SUBROUTINE_OPTIONS, strict=False)
def _select_implementation(address: Any) -> Any:
    def call(address: int) -> None:
        if _call_python(address) != _SUCCESS:  # pyright: ignore[reportCallIssue]
            raise CallbackError

    return call
