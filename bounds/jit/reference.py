"""A stored tuple as an object with attributes and methods, in Python and in compiled code."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from numba import types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_getattr_generic, register_model, unbox

from .disk_cache import track_definition
from .options import INLINE_OPTIONS
from .overloads import generate_property, resolve_member
from .tuple_pointer import PointerModel, StoredTuple, load_item, load_value, unbox_address
from .tuple_pointer import write_to_address as write_to_address

_MEMBER_OPTIONS: Any = INLINE_OPTIONS | {"_nrt": True, "boundscheck": True}


class Reference(StoredTuple):
    """If the tuple is a NamedTuple, its field `x` is the attribute `_x`.

    The fields of its first field are attributes under their own names. Compiled code can also use the
    methods and properties of a subclass, which may allocate.
    """

    def __init__(self, value: tuple[Any, ...]) -> None:
        super().__init__(value)
        attributes = vars(self)
        if fields := getattr(value, "_fields", ()):
            attributes.update(value[0]._asdict())
            attributes.update({f"_{name}": item for name, item in zip(fields, value, strict=True)})
        attributes["_numba_type_"] = ReferenceType(type(self), self._numba_type_)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is read-only, so {name!r} cannot be set")

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} cannot be copied or pickled: copy its arrays instead")


class ReferenceType(types.Type):
    def __init__(self, python_class: type, value_type: Any) -> None:
        self.python_class = python_class
        self.value_type = value_type
        super().__init__(f"{python_class.__name__}[{value_type}]")

    @property
    def key(self) -> Any:
        return self.python_class, self.value_type

    def find_member(self, name: str) -> Any:
        """Return the class's method or property. Compiled code calls `name_compiled` if that exists."""
        member = getattr(self.python_class, f"{name}_compiled", None) or getattr(
            self.python_class, name, None
        )
        return member if isinstance(member, property) or inspect.isfunction(member) else None

    def find_attribute(self, name: str) -> tuple[int, str | None] | None:
        """Return the index of the field that holds an attribute, and the attribute's name within it."""
        fields = getattr(self.value_type, "fields", ())
        if name.startswith("_"):
            return (fields.index(name[1:]), None) if name[1:] in fields else None
        return (0, name) if fields and name in self.value_type[0].fields else None


register_model(ReferenceType)(PointerModel)
unbox(ReferenceType)(unbox_address)


@templates.infer_getattr
class _FieldTemplate(templates.AttributeTemplate):
    key = ReferenceType

    def generic_resolve(self, owner: ReferenceType, name: str) -> Any:
        if member := owner.find_member(name):
            return resolve_member(self.context, owner, member, _MEMBER_OPTIONS)
        if not (location := owner.find_attribute(name)):
            return None
        field_type = owner.value_type[location[0]]
        return self.context.resolve_getattr(field_type, name) if location[1] else field_type


@lower_getattr_generic(ReferenceType)
def _lower_field(context: Any, builder: Any, owner: Any, pointer: Any, name: str) -> Any:
    if member := owner.find_member(name):
        return generate_property(context, builder, owner, pointer, member, _MEMBER_OPTIONS)
    index, inner_name = owner.find_attribute(name)
    field_type = owner.value_type[index]
    field = load_item(context, builder, owner.value_type, pointer, index)
    return (
        context.get_getattr(field_type, name)(context, builder, field_type, field, name)
        if inner_name
        else field
    )


def _dereference(_: Any, reference: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return load_value(context, builder, reference.value_type, arguments[0])

    return reference.value_type(reference), generate


# This is for compiled code only.
dereference: Callable[[Reference], Any] = track_definition(intrinsic(_dereference))  # pyright: ignore
