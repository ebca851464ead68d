"""Families whose shape differs by latent state, so that the means do not determine the distributions."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..array_types import Floats, Names
from .base import Family


class StateFamily(Family):
    """A family with a table of parameters, which has an entry for each state and arm of one latent model."""

    def for_labels(self, states: Names, arms: Names) -> Self:
        """Return the family with any labeled table in the order of `states` and `arms`."""
        return self

    def has_same_parameterization(self, other: Family) -> bool:
        """Return whether equal parameters of an arm give equal distributions in both families."""
        return type(other) is type(self)

    def check_free(self) -> None:
        raise ValueError(
            f"these {self.name} rewards have parameters for each state, so they need a LatentModel"
        )


def check_table_shape(field: str, shape: tuple[int, ...], means: Floats) -> None:
    """Raise a ValueError unless a table of shape (..., states, arms) covers `means`."""
    if means.ndim < 2:
        raise ValueError(
            f"{field} has a row for each state, so it needs a LatentModel, with a table of means"
        )
    batch_sizes = zip(reversed(shape[:-2]), reversed(means.shape[:-2]), strict=False)
    fits_batch = len(shape) <= means.ndim and all(size in (1, other) for size, other in batch_sizes)
    if not fits_batch or shape[-2:] != means.shape[-2:]:
        raise ValueError(
            f"{field} has the shape {shape} in states and arms, but the model has the shape {means.shape}"
        )


def to_nested_tuples(table: Floats) -> tuple[Any, ...]:
    """Return an array in a form that a frozen dataclass can compare and hash."""

    def convert(rows: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(map(convert, rows) if isinstance(rows[0], list) else rows)

    return convert(np.asarray(table).tolist())
