"""Validation that the queries for the best arms share."""

from typing import Protocol

import numpy as np

from ..families import Family
from ..validation import validate_float


class _RankingFields(Protocol):
    @property
    def epsilon(self) -> float: ...

    @property
    def minimize(self) -> bool: ...


def normalize_ranking_fields(query: _RankingFields) -> None:
    """Validate `epsilon` and `minimize` of a frozen query, and store them as a float and a bool."""
    object.__setattr__(query, "epsilon", validate_float("epsilon", query.epsilon))
    if query.epsilon < 0:
        raise ValueError(f"epsilon is {query.epsilon!r}, but must be 0 or more")
    if not isinstance(query.minimize, bool | np.bool_):
        raise ValueError(f"minimize is {query.minimize!r}, but must be true or false")
    object.__setattr__(query, "minimize", bool(query.minimize))


def check_epsilon(epsilon: float, family: Family) -> None:
    """Raise a ValueError if `epsilon` spans the family's range of means."""
    low, high = family.mean_range
    if epsilon >= high - low:
        raise ValueError(
            f"epsilon is {epsilon!r}, but {family.name} means lie in [{low:g}, {high:g}], "
            "so every arm would be correct in every model"
        )
