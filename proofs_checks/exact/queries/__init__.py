"""The verifier's own definition of each query. A module here that subclasses `ExactQuery` adds one."""

from ...discovery import import_submodules
from .base import ExactQuery, create_exact_query

__all__ = ["ExactQuery", "create_exact_query"]

import_submodules(__name__)
