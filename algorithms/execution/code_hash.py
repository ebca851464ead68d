"""Hashes of objects that cover the code of users' functions and classes, which pickle only names.

No such hash is complete: a function can read a file, for example. `result_cache` replays runs to detect that.
"""

import dataclasses
import dis
import hashlib
import inspect
import os
import sys
import sysconfig
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module, metadata
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType

from joblib.hashing import NumpyHasher

from ...bounds.jit.options import PACKAGE

_SITE_DIRECTORY_NAMES = {"site-packages", "dist-packages"}


def hash_object(value: object) -> str:
    """Return a hash of `value` that is the same in every process."""
    return str(_CodeHasher().hash(value))


@cache
def hash_package_source() -> str:
    """Return a hash of the source files of the simulator."""
    digest = hashlib.sha256()
    for name in ("bounds", "algorithms"):
        directory = Path(import_module(f"{PACKAGE}.{name}").__path__[0])
        for path in sorted(directory.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class _CodeHasher(NumpyHasher):
    def __init__(self) -> None:
        super().__init__(hash_name="sha256")
        self._visited_ids: set[int] = set()

    def save(self, obj: object) -> None:
        try:
            super().save(self._get_contents(obj))
        except Exception:  # A lock, an open file or a connection. `__reduce__` may raise any exception.
            super().save(type(obj).__qualname__)

    def _get_contents(self, value: object) -> object:
        """Return the object to pickle instead of `value`."""
        match value:
            case CodeType():
                return value.co_code, value.co_consts, value.co_names
            case MethodType():
                return value.__func__, value.__self__
            case CellType():
                return [value.cell_contents]
            case frozenset():
                return set(value)  # joblib sorts only sets, and the order of strings varies by process.
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case FunctionType() | type() | ModuleType():
                return self._get_definition(value)
        if dataclasses.is_dataclass(value) and not _is_user_defined(type(value)):
            return type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")  # set by numba and functools
        return self._get_definition(wrapped) if inspect.isfunction(wrapped) else value

    def _get_definition(self, value: FunctionType | type | ModuleType) -> object:
        module = inspect.getmodule(value)
        name = f"{getattr(module, '__name__', '')}.{getattr(value, '__qualname__', '')}"
        if id(value) in self._visited_ids or not _is_user_defined(value):
            return name, _get_installation_time(module)
        self._visited_ids.add(id(value))
        if isinstance(value, FunctionType):
            global_names = _list_global_names(value.__code__) & value.__globals__.keys()
            return (
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                value.__closure__,
                {key: value.__globals__[key] for key in global_names},
                _list_imported_modules(value),
            )
        members = {key: member for key, member in vars(value).items() if not _is_metadata(key, member)}
        return name, members, getattr(value, "__bases__", ())


def _is_user_defined(definition: object) -> bool:
    module = inspect.getmodule(definition)
    if module is None or module.__name__ == "__main__":
        return True
    path = getattr(module, "__file__", None)
    package = module.__name__.partition(".")[0]
    return path is not None and package != PACKAGE and not _is_installed(package, path)


@cache
def _is_installed(package: str, path: str) -> bool:
    """Return whether the module at `path` belongs to the standard library or to an installed library."""
    if _SITE_DIRECTORY_NAMES.intersection(Path(path).parts):
        return True
    if package in sys.stdlib_module_names or Path(path).is_relative_to(sysconfig.get_path("stdlib")):
        return True
    # `pip install --target` and environment modules put libraries in any directory.
    return any(
        not getattr(getattr(distribution.origin, "dir_info", None), "editable", False)
        for distribution in metadata.distributions(name=package)
    )


def _get_installation_time(module: ModuleType | None) -> int:
    """Detect a library that was reinstalled with different code and the same version."""
    path = getattr(module, "__file__", None)
    if module and path and _is_installed(module.__name__.partition(".")[0], path):
        with suppress(OSError):  # The module may be in a zip file.
            return os.stat(path).st_mtime_ns
    return 0


def _list_imported_modules(function: FunctionType) -> list[ModuleType]:
    """Return the modules that `function` imports in its body."""
    modules = []
    for instruction in dis.get_instructions(function):
        if instruction.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                modules.append(import_module(instruction.argval))
    return modules


def _is_metadata(name: str, member: object) -> bool:
    """Return whether the interpreter generated this member of a class or module."""
    return (
        (name.startswith("__") and not inspect.isfunction(member))
        or name in ("_abc_impl", "__annotate_func__")
        or (inspect.isdatadescriptor(member) and not isinstance(member, property))
    )


def _list_global_names(code: CodeType) -> set[str]:
    """`co_names` would include attributes, and so tie `history.t` to an unrelated global `t`."""
    names = {
        instruction.argval
        for instruction in dis.get_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    nested = (_list_global_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return names.union(*nested)
