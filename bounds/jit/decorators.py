"""Decorators for compiled functions."""

from collections.abc import Callable
from typing import Any

import numba

from .disk_cache import DiskCache, track_definition
from .interpreter import ignore_float_errors, interpret_small_calls
from .linking import EntryPointCompiler
from .options import KERNEL_OPTIONS, SUBROUTINE_OPTIONS
from .overloads import register_overload

_njit: Any = numba.njit  # Its stubs do not declare `_nrt`.


def register_function[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code inline `function`. Python can still call it."""
    return _register(function, forceinline=True)


def register_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function` without inlining it, which shortens the compilation of a long one."""
    return _register(function)


def register_allocating_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call a `function` that needs numba's runtime."""
    return _register(function, _nrt=True)


def _register[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    track_definition(function)
    register_overload(function, lambda *_, **__: function, SUBROUTINE_OPTIONS | options)
    return function


def compile_entry_point[Function: Callable[..., Any]](
    function: Function, *, allocates: bool = False, interprets: bool = True, **options: bool
) -> Function:
    """Let Python call `function`, which is compiled once its work justifies that, and cached on disk."""
    track_definition(function)
    dispatcher = _njit(
        **KERNEL_OPTIONS | {"_nrt": allocates} | options, nogil=True, pipeline_class=EntryPointCompiler
    )(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set.
        return ignore_float_errors(function)
    dispatcher._cache = DiskCache(function)
    if interprets:
        interpret_small_calls(dispatcher)
    return dispatcher


def compile_allocating_entry_point[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `compile_entry_point`, for a `function` that allocates arrays."""
    return compile_entry_point(function, allocates=True)


def compile_native_entry_point[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `compile_entry_point`, for a `function` that handles addresses, which Python cannot run."""
    return compile_entry_point(function, interprets=False)


def compile_callee[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `compile_entry_point`, for a `function` that only compiled code calls, by its address."""
    return compile_entry_point(function, interprets=False, no_cpython_wrapper=True)
