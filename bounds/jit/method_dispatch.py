"""Methods and properties of NamedTuples in compiled code. The registration applies to the whole process."""

import inspect
from functools import partial
from typing import Any

from numba import types
from numba.core.typing import templates
from numba.cpython.tupleobj import namedtuple_getattr
from numba.extending import lower_getattr

from .disk_cache import track_definition
from .options import INLINE_OPTIONS, is_builtin
from .overloads import generate_property, register_overload, resolve_member
from .tuple_pointer import TuplePointer, load_field

_members: dict[tuple[type, str], Any] = {}  # the methods and properties, by class and name
_property_names: set[str] = set()
_class_names: set[str] = set()


def part[Class: type](cls: Class) -> Class:
    """Let compiled code call the methods and read the properties of a NamedTuple class.

    Parameters
    ----------
    cls : type
        A NamedTuple with at least one field. Its methods cannot allocate arrays. If it is defined
        outside tstar, their array indices are checked.

    Returns
    -------
    type
        The same class.
    """
    if not getattr(cls, "_fields", None):
        raise ValueError(
            f"{cls.__name__} must be a NamedTuple with at least one field, for numba to call its methods"
        )
    if cls.__name__ in _class_names:
        # numba identifies NamedTuples by name, and would run the code of a class that was since redefined.
        cls.__name__ += f"_{len(_class_names)}"
    _class_names.add(cls.__name__)
    track_definition(cls)
    for name, member in inspect.getmembers_static(cls):
        if not name.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)):
            _members[cls, name] = member
            if isinstance(member, property) and name not in _property_names:
                _property_names.add(name)
                lower_getattr(types.BaseNamedTuple, name)(partial(_lower_attribute, name))
    return cls


def _get_options(owner: Any) -> Any:
    return INLINE_OPTIONS | {"boundscheck": not is_builtin(owner.instance_class)}


@templates.infer_getattr
class _MemberTemplate(templates.AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        member = _members.get((owner.instance_class, name))
        return member and resolve_member(self.context, owner, member, _get_options(owner))


def _lower_attribute(name: str, context: Any, builder: Any, owner: Any, value: Any) -> Any:
    """numba registers an attribute for all NamedTuples at once, so `name` may be another class's field."""
    if member := _members.get((owner.instance_class, name)):
        return generate_property(context, builder, owner, value, member, _get_options(owner))
    lower_field = load_field if isinstance(owner, TuplePointer) else namedtuple_getattr
    return lower_field(context, builder, owner, value, name)


@track_definition
def call_start(kernel: Any, history: Any) -> None:
    """Call `kernel.start(history)`, if the kernel has that method."""
    if hasattr(kernel, "start"):
        kernel.start(history)


def _select_start(kernel: Any, history: Any) -> Any:
    if hasattr(kernel.instance_class, "start"):
        return lambda kernel, history: kernel.start(history)
    return lambda kernel, history: None


register_overload(call_start, _select_start, INLINE_OPTIONS)
