"""Read-only views of arrays and of NamedTuples of arrays, in Python and in compiled code."""

from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable

from .disk_cache import track_definition
from .tuple_pointer import TuplePointer


@track_definition
def view_read_only(value: Any) -> Any:
    """Return a view that cannot be written, except for the fields in a class's `writable_fields`.

    In compiled code this changes only the type, so a write is a compilation error and the view is free.
    """
    if isinstance(value, np.ndarray):
        # Unlike an ordinary view's flag, that of a read-only buffer cannot be reset.
        return np.asarray(value.data.toreadonly())
    return (
        _map_fields(view_read_only, type(value), value, type(value)._make)
        if hasattr(value, "_fields")
        else value
    )


@track_definition
def cast_read_only[Value](value: Value) -> Value:
    """Like `view_read_only`, but in compiled code only. A callee is then compiled for one type, not two."""
    return value


def _map_fields(function: Any, cls: Any, items: Any, construct: Any) -> Any:
    writable = getattr(cls, "writable_fields", ())
    return construct(
        [item if name in writable else function(item) for name, item in zip(cls._fields, items, strict=True)]
    )


def _to_read_only_type(numba_type: Any) -> Any:
    if isinstance(numba_type, types.Array):
        return numba_type.copy(readonly=True)
    if isinstance(numba_type, TuplePointer):
        cls = numba_type.instance_class
        return _map_fields(_to_read_only_type, cls, numba_type, lambda items: TuplePointer(cls, tuple(items)))
    if isinstance(numba_type, types.BaseNamedTuple):
        cls = numba_type.instance_class  # pyright: ignore[reportAttributeAccessIssue]
        return _map_fields(
            _to_read_only_type, cls, numba_type, lambda items: types.BaseTuple.from_types(items, cls)
        )
    return numba_type


@type_callable(cast_read_only)
@type_callable(view_read_only)
def _resolve_cast(_: Any) -> Any:
    return _to_read_only_type


@lower_builtin(cast_read_only, types.Any)
@lower_builtin(view_read_only, types.Any)
def _generate_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return impl_ret_borrowed(context, builder, signature.return_type, arguments[0])  # The layout is the same.
