"""Checks on the names of a table's arms and states."""

import math
from collections import Counter
from collections.abc import Sequence

from ..array_types import Floats
from .table_headings import is_aggregate_label
from .table_options import AmbiguousTableError, TableOptions

_MAX_REPEATED_FRACTION = 0.3  # With more repeated labels, the rows are probably observations and not arms.
_AGGREGATE_TOLERANCE = 1e-3  # relative; a printed total or average is rounded


def count_distinct(labels: Sequence[str]) -> int:
    """Return the number of distinct labels that are not blank."""
    return len(set(labels) - {""})


def has_many_repeats(labels: Sequence[str]) -> bool:
    """Return whether `labels` repeat as in a table of observations."""
    return len(labels) - count_distinct(labels) > _MAX_REPEATED_FRACTION * len(labels)


def resolve_arm_labels(
    labels: list[str] | None, locations: Sequence[str], means: Floats, options: TableOptions
) -> list[str] | None:
    """Return distinct labels for a list of arms. Repeated and blank labels gain their location."""
    if labels is None:
        return None
    counts = Counter(labels)
    if options.rows != "arms":
        remedies = {"every row is a separate arm": {"rows": "arms"}} if locations[0].startswith("row") else {}
        if has_many_repeats(labels):
            label = max(counts, key=lambda each: counts[each] + (not each))
            cause = f"the table has the name {label!r} more than once" if label else "many names are blank"
            raise AmbiguousTableError(cause, remedies, "aggregate the table so that each name occurs once")
        aggregates = () if labels[-1] else (means[:-1].sum(), means[:-1].mean())
        if any(math.isclose(means[-1], value, rel_tol=_AGGREGATE_TOLERANCE) for value in aggregates):
            cause = f"{locations[-1]} has no name and is the sum or average of the others"
            raise AmbiguousTableError(cause, remedies, "delete it")
    labels = [
        label if label and counts[label] == 1 else f"{label} ({location})".lstrip()
        for label, location in zip(labels, locations, strict=True)
    ]
    check_labels(labels, locations)
    return labels


def check_labels(labels: Sequence[str] | None, locations: Sequence[str]) -> None:
    """Reject a blank label, and one that names an aggregate."""
    labels = labels or []
    for label in dict.fromkeys(labels):
        if not label:
            raise ValueError(
                f"{locations[labels.index(label)]} has no name; a title needs an empty row under it"
            )
        if len(labels) > 1 and is_aggregate_label(label):
            raise ValueError(
                f"{locations[labels.index(label)]} is named {label!r}, like an aggregate of the others: "
                "delete it, or rename it if it is a state or an arm"
            )
