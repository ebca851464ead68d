"""Find the modules of a package in which each file adds one item."""

import importlib
import pkgutil
from types import ModuleType


def import_submodules(package_name: str) -> list[ModuleType]:
    """Import and return every module under a package, recursively, apart from the packages themselves."""
    package = importlib.import_module(package_name)
    return [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(package.__path__, f"{package_name}.")
        if not module.ispkg
    ]
