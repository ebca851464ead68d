"""Compiler options, and the distinction between built-in code and users' code."""

from typing import Any

from .linking import LinkOnlyCompiler

PACKAGE = __name__.partition(".")[0]
# Kernels cannot allocate, because reference counting would make a simulation step ten times slower.
KERNEL_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
SUBROUTINE_OPTIONS: Any = KERNEL_OPTIONS | {"pipeline_class": LinkOnlyCompiler, "no_cpython_wrapper": True}
INLINE_OPTIONS: Any = SUBROUTINE_OPTIONS | {"forceinline": True}


def is_builtin(definition: Any) -> bool:
    """Return whether a class or function is defined in this package."""
    return definition.__module__.startswith(f"{PACKAGE}.")
