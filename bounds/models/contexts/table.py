"""Finitely many contexts, given by a table of probabilities."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ...array_types import Floats, Integers
from ...labels import resolve_axis, resolve_index, validate_names
from ...validation import validate_probabilities
from .base import Contexts


class ContextTable(Contexts):
    """Finitely many contexts, each resolved to its column index.

    Parameters
    ----------
    table : array_like of shape (states, contexts)
        p(x | s).
    names : iterable or None
        The contexts' names. The default is a data frame's columns.

    Attributes
    ----------
    table : ndarray of shape (states, contexts)
        p(x | s).
    size : int
        The number of contexts.
    """

    def __init__(self, table: ArrayLike, names: Iterable[object] | None) -> None:
        table, names = resolve_axis("context", table, "contexts", names, -1)
        self.table = validate_probabilities("context", table)
        if self.table.ndim != 2:
            raise ValueError(
                f"context must have a row of p(x | s) for each state, but has shape {self.table.shape}"
            )
        self.n_states, self.size = self.table.shape
        self.names = validate_names("contexts", names, self.size)

    def __repr__(self) -> str:
        return repr(self.table.tolist())

    def resolve(self, context: ArrayLike, *, by_index: bool = False) -> int | Integers:
        names = None if by_index else self.names
        if isinstance(context, str | int):
            return resolve_index("context", context, names, self.size)
        if isinstance(context, np.ndarray) and context.ndim and context.dtype.kind in "iu":
            keys, inverse = np.unique(context, return_inverse=True)  # Each distinct key is resolved once.
        else:
            keys = np.array(context, object)
            inverse = np.arange(keys.size).reshape(keys.shape)
        indices = [resolve_index("context", key, names, self.size) for key in keys.ravel().tolist()]
        return np.array(indices, np.int64)[inverse] if inverse.ndim else indices[0]

    def get_label(self, context: int) -> str | int:
        return self.names[context] if self.names else int(context)

    def compute_log_likelihood(self, context: int | Integers) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.table.T[context])

    def draw(self, state: int, size: int, rng: np.random.Generator) -> Integers:
        return rng.choice(self.size, size, p=self.table[state])

    def enumerate_support(self, state: int) -> tuple[Integers, Floats]:
        support = np.flatnonzero(self.table[state])
        return support, self.table[state, support]

    def has_common_support(self, state: int) -> bool:
        return bool(self.table[:, self.table[state] > 0].all())

    def compute_divergences(self, state: int) -> Floats:
        return self._sum_divergences(state, *self.enumerate_support(state))

    def describe_parameters(self) -> list[list[float]]:
        return self.table.tolist()
