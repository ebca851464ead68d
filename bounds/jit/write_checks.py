"""Writes to read-only arrays that numba does not detect. The registration applies to the whole process."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import TypingError
from numba.core.rewrites.registry import Rewrite, register_rewrite
from numba.core.typing.npydecl import NumpyRulesInplaceArrayOperator

from .options import PACKAGE, is_builtin

USER_CODE_MARKER = f"__{PACKAGE}_user_code__"  # a global of each user's function that tstar compiles
_ALIASING_FUNCTIONS = (
    np.ascontiguousarray,
    np.asfortranarray,
    np.nditer,
)  # numba makes their results writable.


def _is_read_only(numba_type: Any) -> bool:
    return isinstance(numba_type, types.Array) and not numba_type.mutable


def _is_builtin_type(numba_type: Any) -> bool:
    cls = getattr(numba_type, "instance_class", None) or getattr(numba_type, "python_class", None)
    return cls is not None and is_builtin(cls)


@register_rewrite("after-inference")
class _WriteCheck(Rewrite):
    """Never rewrites. Outside users' kernels and functions, it rejects only what numpy also rejects."""

    def __init__(self, state: Any) -> None:
        function = state.func_id.func
        package = (function.__module__ or "").partition(".")[0]
        self._is_user_code = USER_CODE_MARKER in function.__globals__ or (
            package not in (PACKAGE, "numba") and any(map(_is_builtin_type, state.args))
        )

    def match(self, func_ir: Any, block: Any, typemap: Any, calltypes: Any) -> Literal[False]:
        for statement in block.find_insts((ir.SetItem, ir.StaticSetItem)):
            target = typemap[statement.target.name]
            if isinstance(target, types.NumpyFlatType) and _is_read_only(target.array_type):
                raise TypingError("Cannot modify a readonly array through flat", loc=statement.loc)
        for call in block.find_exprs("call"):
            function = getattr(typemap[call.func.name], "typing_key", None)
            if function is np.dot or function is np.matmul:
                outputs = [*call.args[2:], *(value for name, value in call.kws if name == "out")]
                if any(_is_read_only(typemap[output.name]) for output in outputs):
                    raise TypingError("Cannot modify a readonly array through out", loc=call.loc)
            if self._is_user_code and any(function is each for each in _ALIASING_FUNCTIONS):
                _reject_writable_alias(
                    function, [typemap[variable.name] for variable in call.list_vars()], call.loc
                )
        return False


def _reject_writable_alias(function: Any, argument_types: list[Any], location: Any) -> None:
    for argument_type in argument_types:
        items: Any = argument_type if isinstance(argument_type, types.BaseTuple) else [argument_type]
        if any(map(_is_read_only, items)):
            message = f"numpy.{function.__name__} would make a readonly array writable: pass it a copy"
            raise TypingError(message, loc=location)


@contextmanager
def translate_inplace_errors() -> Iterator[None]:
    """Raise a TypingError for `array += value` on a read-only array, where numba has an AttributeError."""
    try:
        yield
    except AttributeError as error:
        owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
        if not isinstance(owners[-1], NumpyRulesInplaceArrayOperator):
            raise
        locations = [location for owner in owners if (location := getattr(owner, "loc", None))]
        message = "Cannot apply an in-place operator to a readonly array, or to operands of these types"
        raise TypingError(message, loc=locations[-1]) from error
