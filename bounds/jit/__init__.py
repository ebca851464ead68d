"""All use of numba's extension interfaces, so that other modules hold only mathematics.

`part` marks a NamedTuple whose methods compiled code can call. `decorators` marks functions.
"""

from .method_dispatch import part

__all__ = ["part"]
