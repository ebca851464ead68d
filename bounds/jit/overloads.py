"""Functions and methods that are compiled once for each signature.

numba compiles an overload again for each set of options among its callers, and lets it inherit them. It also
searches all overloaded methods of a type at each attribute access.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from numba import types
from numba.core import compiler, targetconfig
from numba.core.typing import templates
from numba.extending import lower_builtin


def _reset_inherited_options() -> Any:
    return targetconfig.ConfigStack().enter(compiler.Flags())


def register_overload(function: Callable[..., Any], select: Callable[..., Any], options: Any) -> None:
    """In compiled code, replace `function` by the one that `select` returns for its argument types."""
    base: Any = templates.make_overload_template(function, select, options, strict=False, inline="never")

    class SharedTemplate(base):
        def _get_impl(self, args: Any, kws: Any) -> Any:
            with _reset_inherited_options():
                return super()._get_impl(args, kws)

    templates.infer_global(function, types.Function(SharedTemplate))


def resolve_member(context: Any, owner: Any, member: Any, options: Any) -> Any:
    """Return the numba type of a method or a property of `owner`. `generate_property` reads a property."""
    if isinstance(member, property):
        return _resolve_call(context, _create_dispatcher(member.fget, **options), (owner,), {}).return_type
    return types.BoundFunction(_create_method_template(_create_dispatcher(member, **options)), owner)


def generate_property(
    context: Any, builder: Any, owner: Any, value: Any, member: property, options: Any
) -> Any:
    """Generate code that reads a property that `resolve_member` has compiled."""
    dispatcher = _create_dispatcher(member.fget, **options)
    return _generate_call(dispatcher, context, builder, dispatcher.overloads[owner,].signature, (value,))


@cache
def _create_dispatcher(function: Any, **options: Any) -> Any:
    return numba.njit(**options)(function)


@cache
def _create_method_template(dispatcher: Any) -> type:
    class MethodTemplate(templates.AbstractTemplate):
        key = dispatcher.py_func.__qualname__, dispatcher
        this: Any

        def generic(self, args: Any, kws: Any) -> Any:
            # A literal type would compile the method again for each constant argument.
            args = self.this, *map(types.unliteral, args)
            kws = {name: types.unliteral(value) for name, value in kws.items()}
            return _resolve_call(self.context, dispatcher, args, kws).as_method()

    lower_builtin(MethodTemplate.key, types.VarArg(types.Any))(partial(_generate_call, dispatcher))
    return MethodTemplate


def _resolve_call(context: Any, dispatcher: Any, args: Any, kws: Any) -> Any:
    with _reset_inherited_options():
        return types.Dispatcher(dispatcher).get_call_type(context, args, kws)


def _generate_call(dispatcher: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.get_function(types.Dispatcher(dispatcher), signature)(builder, arguments)
