"""`math.fma` for compiled code, which numba does not provide."""

import math
from typing import Any

from numba import types
from numba.extending import intrinsic, overload

from .disk_cache import track_definition


@track_definition
def fused_multiply_add(x: float, y: float, z: float) -> float:
    """Return x·y + z with a single rounding."""
    return math.fma(x, y, z)


@intrinsic
def _emit_instruction(_: Any, x: Any, y: Any, z: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@overload(fused_multiply_add, strict=False)
def _select_implementation(*_: Any) -> Any:
    return lambda x, y, z: _emit_instruction(x, y, z)  # pyright: ignore[reportCallIssue]
