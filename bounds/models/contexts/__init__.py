"""p(x | s): the distribution of the context that is observed before any arm is pulled."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...labels import is_pandas
from .base import Contexts
from .distributions import ContextDistributions
from .scipy_distribution import is_distribution
from .table import ContextTable

__all__ = ["ContextDistributions", "ContextTable", "Contexts", "build_contexts"]


def build_contexts(context: Any, names: Iterable[object] | None) -> Contexts | None:
    """Build the contexts from a `LatentModel`'s arguments `context` and `contexts`, keeping the row order."""
    if isinstance(context, ContextTable) and names is not None:
        context = context.table
    elif isinstance(context, Contexts):
        if names is None:
            return context
    elif isinstance(context, Mapping):
        context = list(context.values())
    elif is_pandas(context) and context.ndim == 1:
        context = context.tolist()
    has_distributions = isinstance(context, Sequence) and any(map(is_distribution, context))
    if not (has_distributions or isinstance(context, Contexts | None)):
        return ContextTable(context, names)
    if names is not None:
        raise ValueError("contexts names the columns of a table of p(x | s), but context gives no such table")
    return ContextDistributions(context) if isinstance(context, Sequence) else None
