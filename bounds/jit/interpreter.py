"""Running an entry point as plain Python until its work justifies compiling it.

The same functions run either way, so there is no second implementation. Machine code that is already on
disk is always used.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

import numba
import numpy as np

from .disk_cache import get_cache_path

type Functions = tuple[tuple[Any, tuple[Any, ...]], ...]  # entry points, each with its argument types

# Compiling an entry point takes seconds, so about this much CPU time is spent on avoiding that.
_BUDGET_SECONDS = float(os.environ.get("TSTAR_INTERPRET_SECONDS", 1.0))
_MIN_SAMPLE_SECONDS = _BUDGET_SECONDS / 5  # A shorter time may be mostly imports, so it is not extrapolated.
_MAX_ELEMENT_COUNT = 5000  # in all array arguments. A call cannot be interrupted, so it must be small.
_spent_seconds: dict[Functions, float] = defaultdict(float)


def interpret_small_calls(dispatcher: Any) -> None:
    """Make `dispatcher` run its Python function for a new signature, until the budget is spent."""
    compile_for_arguments = dispatcher._compile_for_args

    def run_compiled(*arguments: Any) -> Any:
        return compile_for_arguments(*arguments)(*arguments)

    def select_implementation(*arguments: Any) -> Callable[..., Any]:
        start_time = time.thread_time()
        functions = ((dispatcher, tuple(map(numba.typeof, arguments))),)
        if not should_interpret(functions, arguments):
            return compile_for_arguments(*arguments)
        _spent_seconds[functions] += time.thread_time() - start_time
        return partial(interpret, functions, dispatcher.py_func, run_compiled)

    dispatcher._compile_for_args = select_implementation


def should_interpret(functions: Functions, data: tuple[Any, ...], work_ratio: float = 2.0) -> bool:
    """Return whether Python should do the next work of `functions`, on `data`.

    `work_ratio` estimates all the work, as a multiple of that which Python has done.
    """
    uncompiled = [(each, signature) for each, signature in functions if signature not in each.overloads]
    if not uncompiled:
        return False
    seconds = _spent_seconds[functions]
    if (
        (seconds >= _MIN_SAMPLE_SECONDS and seconds * max(work_ratio, 1) >= 2 * _BUDGET_SECONDS)
        or _has_address(data)
        or sum(array.size for array in _iterate_arrays(data)) > _MAX_ELEMENT_COUNT
    ):
        return False
    if seconds:
        return True
    # A user's type has no path. It is always compiled, since only that checks its code.
    paths = [get_cache_path(*function) for function in uncompiled]
    return all(paths) and not all(path and path.exists() for path in paths)


def interpret(
    functions: Functions, function: Callable[..., Any], run_compiled: Callable[..., Any], *arguments: Any
) -> Any:
    """Return `function(*arguments)`, and charge its time to the budget of `functions`."""
    start_time = time.thread_time()
    backups = [(array, array.copy()) for array in _iterate_arrays(arguments) if array.flags.writeable]
    try:
        return ignore_float_errors(function)(*arguments)
    except Exception:  # Python raises for some arithmetic where compiled code gives inf or NaN.
        for array, backup in backups:
            array[...] = backup
        return run_compiled(*arguments)
    finally:
        _spent_seconds[functions] += time.thread_time() - start_time


def ignore_float_errors[Function: Callable[..., Any]](function: Function) -> Function:
    """Give `function` compiled code's arithmetic, in which overflow and division by 0 are silent."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments)

    return call  # pyright: ignore[reportReturnType]


def _has_address(value: Any) -> bool:
    """Return whether `value` holds an address that only compiled code can call or read."""
    return hasattr(type(value), "holds_address") or (
        isinstance(value, tuple) and any(map(_has_address, value))
    )


def _iterate_arrays(values: tuple[Any, ...]) -> Iterator[np.ndarray]:
    for value in values:
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, tuple):
            yield from _iterate_arrays(value)
