"""Validation of the arguments that all figures share."""

from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Query
from ...bounds.array_types import Floats
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.base import Subject
from ...bounds.models.batches import Subjects, list_members
from ...bounds.validation import MAX_MAGNITUDE, to_float_array, validate_range

_GRID_DIGITS = 14  # Rounding to this many significant digits turns 0.30000000000000004 into the intended 0.3.


class DeltaOptions(TypedDict, total=False):
    """The keywords `delta` and `log_delta`, as the bounds and the simulator take them."""

    delta: ArrayLike | None
    log_delta: ArrayLike | None


def resolve_subjects(subjects: Subjects, query: Query | None = None) -> Subject | list[Subject]:
    """Return one subject, or the members of a batch or a list, each with `query` if that is given."""
    shape, members = list_members(subjects)
    if query is not None:
        members = [member.replace(query=query) for member in members]
    return members if shape else members[0]


def resolve_subject(subject: Subject, query: Query | None = None) -> Subject:
    """Check that `subject` is one model or instance, and return it with `query` if that is given."""
    resolved = resolve_subjects(subject, query)
    if isinstance(resolved, list):
        raise ValueError(f"this figure takes one model, but got a batch or a list of {len(resolved):,}")
    return resolved


def validate_single_delta(delta: ArrayLike | None, log_delta: ArrayLike | None) -> DeltaOptions:
    """Check that exactly one δ is given, and return it as a scalar."""
    if (count := compute_log_inverse_delta(delta, log_delta).size) > 1:
        raise ValueError(f"this figure takes one δ, but {count} were given")
    if delta is None:
        return {"delta": None, "log_delta": np.asarray(log_delta, float).item()}
    return {"delta": np.asarray(delta, float).item(), "log_delta": None}


def validate_points(field: str, values: ArrayLike | None) -> Floats:
    """Return the distinct points of an axis in ascending order."""
    points = np.atleast_1d(to_float_array(field, values))
    validate_range(field, points, -MAX_MAGNITUDE, MAX_MAGNITUDE, "must be finite")
    if points.ndim > 1:
        raise ValueError(f"{field} must be a list, but has shape {points.shape}")
    return np.unique(points)


def create_grid(low: float, high: float, point_count: int, is_logarithmic: bool) -> Floats:
    """Return evenly or geometrically spaced points, with exact endpoints and rounded interior points."""
    interior = (np.geomspace if is_logarithmic else np.linspace)(low, high, point_count)[1:-1]
    return np.array([low, *(float(f"{value:.{_GRID_DIGITS}g}") for value in interior), high])
