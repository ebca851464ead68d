"""Compiling a user's function, with checked indices and the current values of its globals."""

import dis
import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError
from numba.extending import overload

from .callback import Callback, create_compiled_callback
from .disk_cache import track_definition
from .options import INLINE_OPTIONS, KERNEL_OPTIONS
from .reference import Reference, dereference
from .write_checks import USER_CODE_MARKER, translate_inplace_errors

type AdapterFactory = Callable[[Any], Callable[[Any], None]]

_MAX_ERROR_LINES = 12
_adapters: dict[Hashable, Any] = {}  # never evicted, since numba cannot free machine code
_interpreted_functions: WeakKeyDictionary[Any, tuple[Hashable, Any]] = WeakKeyDictionary()


class UserFunction:
    """A user's function and its numba options. It is recompiled whenever a value that it reads changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function: Any = getattr(function, "py_func", function)
        if not isinstance(self.function, FunctionType):
            raise ValueError(f"numba compiles only plain functions, but got {function!r}")
        self.options = dict(getattr(function, "targetoptions", {}))
        self.local_types = dict(getattr(function, "locals", {}))

    def __repr__(self) -> str:
        return self.function.__name__

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return UserFunction, (self.create_dispatcher(),)

    def create_dispatcher(self) -> Any:
        """Return a new dispatcher with the current globals. A worker would reuse one that it has seen."""
        return self._clone({})

    def bind(self, create_adapter: AdapterFactory, arguments: tuple[Any, ...], usage: str) -> Callback:
        """Return a callback that runs `create_adapter(compiled function)(arguments)`.

        `usage` describes the expected signature, for the message if compilation fails.
        """
        reference = Reference(arguments)
        key = create_adapter, reference._numba_type_, self._take_snapshot(set())
        clones: dict[Any, Any] = {}
        with global_compiler_lock:
            try:
                adapter = _adapters.get(key) or _wrap_adapter(create_adapter(self._clone(clones)))
                with translate_inplace_errors():
                    callback = create_compiled_callback(adapter, reference)
            except (NumbaError, UnsupportedBytecodeError) as error:
                raise ValueError(
                    f"numba cannot compile {self!r}. {usage}.\n{summarize_error(error, list(clones))}"
                ) from error
            _adapters[key] = adapter
        return callback

    def _list_references(self) -> tuple[list[str], dict[str, Any], list[Any]]:
        """Return the attribute names that the code loads, its globals, and its closure's values."""
        code, namespace = self.function.__code__, self.function.__globals__
        global_values = {
            name: namespace[name] for name in _list_names(code, "LOAD_GLOBAL") if name in namespace
        }
        cells = [cell.cell_contents for cell in self.function.__closure__ or ()]
        return _list_names(code, "LOAD_ATTR"), global_values, cells

    def _take_snapshot(self, visited: set[Any]) -> Hashable:
        """Return a key for everything that numba freezes."""
        names, global_values, cells = self._list_references()

        def convert(value: Any) -> Hashable:
            if isinstance(value, Dispatcher | ModuleType):
                if (marker := (id(value), self.function)) in visited:
                    return id(value)
                visited.add(marker)
                if isinstance(value, Dispatcher):
                    return UserFunction(value)._take_snapshot(visited)
                return value, convert([vars(value).get(name) for name in names])
            if isinstance(value, np.ndarray):
                return value.dtype, value.shape, value.tobytes()
            return (type(value), *map(convert, value)) if isinstance(value, tuple | list) else repr(value)

        values = [
            list(global_values.values()),
            cells,
            self.function.__defaults__,
            self.options,
            self.local_types,
        ]
        return self.function.__code__, convert(values)

    def _clone(self, clones: dict[Any, Any]) -> Any:
        """Return a new dispatcher with checked indices, which calls clones of the user's other functions."""
        if self.function in clones:
            return clones[self.function]
        names, global_values, cells = self._list_references()
        namespace = self.function.__globals__ | {USER_CODE_MARKER: True}
        closure = tuple(CellType(value) for value in cells)
        function = FunctionType(self.function.__code__, namespace, None, self.function.__defaults__, closure)
        options: Any = self.options | {"nopython": True, "forceinline": True, "_nrt": True}
        options["boundscheck"] = options.get("boundscheck") is not False
        clones[self.function] = numba.jit(locals=self.local_types, **options)(function)

        def is_clonable(value: Any) -> bool:
            # A function with fixed signatures is kept.
            return isinstance(value, Dispatcher) and value._can_compile  # pyright: ignore[reportAttributeAccessIssue]

        def replace(value: Any) -> Any:
            if is_clonable(value):
                return UserFunction(value)._clone(clones)
            if isinstance(value, ModuleType) and (
                helpers := [n for n in names if is_clonable(vars(value).get(n))]
            ):
                module = ModuleType(value.__name__)
                vars(module).update(vars(value) | {name: replace(vars(value)[name]) for name in helpers})
                return module
            return value

        namespace.update({name: replace(value) for name, value in global_values.items()})
        for cell in closure:
            cell.cell_contents = replace(cell.cell_contents)
        return clones[self.function]


def summarize_error(error: Exception, functions: Sequence[FunctionType] = ()) -> str:
    """Return the innermost cause in a numba error, and its location, in `functions` if there are any."""
    text = re.sub(r"\x1b\[\d*m|Failed in nopython mode pipeline.*\n", "", str(error))
    locations = list(re.finditer(r'File "(.*?)", line (\d+)', text))
    cause = re.split(r"\w+Error: ", text[: locations[0].start() if locations else None])[-1]
    cause = re.sub(r"(?m)^ *(raised from|During:) .*", "", cause)
    summary = "\n".join(line.strip() for line in cause.strip().splitlines()[:_MAX_ERROR_LINES])
    if functions:
        return f"{_locate_error(text, functions)}: {summary}"
    return f"{locations[0][0]}: {summary}" if locations else summary


def _locate_error(text: str, functions: Sequence[FunctionType]) -> str:
    """Return the first line of `functions` that `text` cites, or else the first function's definition."""
    citations = re.findall(r'File "(.*?)", line (\d+)|During: .*? at (.*?) \((\d+)\)', text)
    matches = (
        (function.__code__, int(line))
        for path, line in (filter(None, groups) for groups in citations)
        for function in functions
        if Path(path).name == Path(function.__code__.co_filename).name
        and int(line) in _list_lines(function.__code__)
    )
    code, line = next(matches, (functions[0].__code__, functions[0].__code__.co_firstlineno))
    return f'File "{code.co_filename}", line {line}, in {code.co_name}'


def _list_lines(code: CodeType) -> range:
    return range(code.co_firstlineno, max(line or 0 for *_, line in code.co_lines()) + 1)


def get_interpreted_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a user's function in plain Python, with the globals and checked helpers that `bind` uses."""
    if not isinstance(function, Dispatcher):
        return function
    user_function = UserFunction(function)
    snapshot = user_function._take_snapshot(set())
    if function not in _interpreted_functions or _interpreted_functions[function][0] != snapshot:
        _interpreted_functions[function] = snapshot, user_function._clone({}).py_func
    return _interpreted_functions[function][1]


@track_definition
def require_integer(value: int) -> int:
    """Return `value`. In compiled code, any type but an integer is a compilation error."""
    return value


@overload(require_integer, jit_options=INLINE_OPTIONS, strict=False)
def _select_require_integer(value: Any) -> Any:
    if not isinstance(value, types.Integer):
        raise TypingError(f"the function returns {value}, which is not an integer")
    return lambda value: value


@track_definition
def require_real(value: float) -> float:
    """Return `value`. In compiled code, any type but a float or an integer is a compilation error."""
    return value


@overload(require_real, jit_options=INLINE_OPTIONS, strict=False)
def _select_require_real(value: Any) -> Any:
    if not isinstance(value, types.Integer | types.Float):
        raise TypingError(f"the function returns {value}, which is not a number")
    return lambda value: value


@cache
def _list_names(code: CodeType, operation: str) -> list[str]:
    """Return the operands of one bytecode operation, in `code` and in the functions nested in it."""
    names = [
        instruction.argval for instruction in dis.get_instructions(code) if instruction.opname == operation
    ]
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names + [name for inner_code in nested for name in _list_names(inner_code, operation)]


def _wrap_adapter(adapter: Callable[[Any], None]) -> Any:
    """Return a dispatcher that calls `adapter` with the value of a `Reference`."""
    njit: Any = numba.njit  # Its stubs do not declare these options.
    jit = njit(**INLINE_OPTIONS | {"_nrt": True})
    call_adapter = jit(adapter)
    return njit(**KERNEL_OPTIONS | {"_nrt": True}, no_cpython_wrapper=True)(
        lambda reference: call_adapter(dereference(reference))
    )
