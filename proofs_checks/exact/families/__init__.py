"""The verifier's own divergences. A module here that subclasses `ExactArm` adds a family."""

from ...discovery import import_submodules
from .base import ExactArm, create_exact_arms

__all__ = ["ExactArm", "create_exact_arms"]

import_submodules(__name__)
