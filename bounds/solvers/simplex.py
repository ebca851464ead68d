"""quantecon's simplex method, for compiled code and for Python."""

import importlib
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.core import config
from numba.extending import is_jitted, overload, register_jitable

from ..array_types import Floats, Integers
from ..jit.disk_cache import track_definition

_PACKAGE_ALIAS = "quantecon_optimize"


@track_definition
def run_simplex(tableau: Floats, basis: Integers, max_pivots: int) -> None:
    """Pivot a feasible `tableau` and its `basis` to optimality, in place."""
    _create_implementation()(tableau, basis, max_pivots)


@overload(run_simplex, strict=False)
def _select_implementation(*_: Any) -> Any:
    return _create_implementation()


@cache
def _create_implementation() -> Any:
    simplex = _import_simplex()
    solve_tableau = simplex.solve_tableau
    options = simplex.PivOptions(fea_tol=1e-14, tol_piv=1e-11, tol_ratio_diff=1e-15)

    def run(tableau: Floats, basis: Integers, max_pivots: int) -> None:
        solve_tableau(tableau, basis, max_pivots, False, options)

    return run


def _import_simplex() -> Any:
    """Import quantecon's two simplex modules, with functions that Python can run without compiling them.

    Importing the whole package compiles other code for seconds, so the two are imported under an alias.
    """
    specification: Any = find_spec("quantecon")
    package = sys.modules[_PACKAGE_ALIAS] = ModuleType(_PACKAGE_ALIAS)
    package.__path__ = [str(Path(specification.origin).with_name("optimize"))]
    settings: Any = config
    cache_directory = settings.CACHE_DIR
    with tempfile.TemporaryDirectory() as settings.CACHE_DIR:  # Their decorators need a writable one.
        try:
            for name in ("pivoting", "linprog_simplex"):
                namespace = vars(importlib.import_module(f"{_PACKAGE_ALIAS}.{name}"))
                namespace.update(
                    {
                        key: register_jitable(value.py_func)
                        for key, value in namespace.items()
                        if is_jitted(value)
                    }
                )
        finally:
            settings.CACHE_DIR = cache_directory
    return package.linprog_simplex
