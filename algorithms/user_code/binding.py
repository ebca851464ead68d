"""How the loop calls a user's function, in plain Python or compiled, without being recompiled for it."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill
from ...bounds.jit.callback import Callback, create_python_callback
from .statistics import NEVER
from .user_history import UserHistory


@part
class BoundFunction(NamedTuple):
    """A user's function with its arguments. It leaves its result in an array that its caller shares."""

    has_start: bool
    start_callback: Callback
    callback: Callback
    update_steps: Integers  # those of the function's history

    def start_run(self) -> None:
        fill(self.update_steps, NEVER)
        if self.has_start:
            self.start_callback.call()


def bind_compiled_function(callback: Callback, history: UserHistory | None) -> BoundFunction:
    return BoundFunction(
        has_start=False, start_callback=callback, callback=callback, update_steps=_get_update_steps(history)
    )


def bind_python_function(
    target: Any, method_name: str, invoke: Callable[[Any], None], history: UserHistory | None
) -> BoundFunction:
    """Bind `invoke(function)`, where the function is `target`, or its method `method_name` if it has one.

    Each run gets a fresh copy of `target`, so that runs are independent whatever it stores.
    """
    function: Any = None

    def start_run() -> None:
        nonlocal function
        instance = copy.deepcopy(target)
        if history is not None and hasattr(instance, "start"):
            instance.start(history)
        function = getattr(instance, method_name, instance)

    return BoundFunction(
        has_start=True,
        start_callback=create_python_callback(start_run),
        callback=create_python_callback(lambda: invoke(function)),
        update_steps=_get_update_steps(history),
    )


def _get_update_steps(history: UserHistory | None) -> Integers:
    return np.zeros(0, np.int64) if history is None else history._buffers.update_steps


def is_compiled(function: object) -> bool:
    """Return whether `function` was decorated with `numba.njit`."""
    return hasattr(function, "py_func")


def get_function_name(target: object) -> str:
    """Return the name of a function or a callable object, with no memory address."""
    has_default_repr = type(target).__repr__ is object.__repr__
    name = getattr(getattr(target, "func", target), "__name__", None)  # `func` belongs to a partial.
    return name or (type(target).__name__ if has_default_repr else repr(target))
