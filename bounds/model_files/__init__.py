"""Models from files: TOML, JSON, tables of means, and logged observations."""

from .loading import list_bundled_models, load
from .logged_data import estimate_model

__all__ = ["estimate_model", "list_bundled_models", "load"]
