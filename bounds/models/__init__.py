"""Models: what the means could have been, besides the true ones."""

from .base import Instance, Subject

__all__ = ["Instance", "Subject"]
