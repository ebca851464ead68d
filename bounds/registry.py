"""The names by which model files and the command line select families, queries, rules and stops."""

import warnings

from .jit.options import is_builtin


def register_subclass(registry: dict[str, type], cls: type, attribute: str) -> None:
    """Add `cls` under the value of its own `attribute`, if it has one. A built-in name is never replaced."""
    if (name := vars(cls).get(attribute)) is None:
        return
    if name in registry and is_builtin(registry[name]):
        message = f"{cls.__name__} is not registered: the {attribute} {name!r} belongs to a built-in class"
        warnings.warn(message, stacklevel=4)
    else:
        registry[name] = cls
