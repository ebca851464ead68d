"""Tables whose columns the user selects: statistics with a row for each arm, and logged observations."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..array_types import Floats
from ..labels import normalize_label
from .observations import Observations
from .table import Table, format_labels
from .table_cells import is_number, is_text_column, is_value
from .table_headings import is_arm_heading, may_be_label_heading
from .table_labels import check_labels, count_distinct, resolve_arm_labels
from .table_options import Document, TableOptions


def parse_statistics(table: Table, options: TableOptions) -> Document:
    """Read a table with a row for each arm, from `column` or from `successes` and `trials`."""
    names = list(options.selected_columns.values())
    if not _match_heading(names[0], table.headings) and len(table.headings) > 1:
        transposed = table.split_row_labels().transpose()  # A row for each statistic, as in `describe()`.
        if _match_heading(names[0], transposed.headings):
            table = transposed
    indices = list(_find_columns(table, options).values())
    labels = table.row_labels or _find_row_labels(table, indices, options)
    numbers = table.select_columns(indices).parse_numbers(options, are_counts=options.column is None)
    means = _divide_counts(numbers, table.row_locations) if options.column is None else numbers[:, 0]
    arms = resolve_arm_labels(labels, table.row_locations, means, options)
    source = " / ".join(repr(table.headings[index]) for index in indices)
    return Document(
        {"means": means, "arms": arms, "family": "bernoulli" if options.column is None else None},
        f"free means from {source}, for {format_labels('arms', arms, len(means))}",
    )


def parse_observations(table: Table, options: TableOptions) -> Document:
    """Read a table with a row for each observation."""
    columns = {}
    for option, index in _find_columns(table, options).items():
        column = table.select_columns([index])
        if option in ("arm_column", "state_column"):
            values = _parse_labels(column)
        elif {cell.casefold() for cell in column.columns[0]} <= {"true", "false"}:
            values = np.array([cell.casefold() == "true" for cell in column.columns[0]], float)
        else:
            values = column.parse_numbers(options, are_counts=option == "count_column")[:, 0]
        columns[option.replace("_column", "s")] = values
    return Document(Observations(**columns), f"{len(table.rows):,} rows of observations")


def _parse_labels(column: Table) -> list[str]:
    labels = list(map(cache(normalize_label), column.columns[0]))
    for label in dict.fromkeys(labels):
        if not label or (is_value(label) and not is_number(label)):
            location = f"{column.row_locations[labels.index(label)]}, {column.column_locations[0]}"
            raise ValueError(f"{location} holds {label!r} in place of a name: correct or delete the row")
    check_labels(labels, column.row_locations)
    return labels


def _match_heading(name: str, headings: Sequence[str]) -> list[int]:
    """Return the indices of the exact matches of `name`, or else of its case-insensitive matches."""
    exact = [index for index, heading in enumerate(headings) if heading == name]
    return exact or [index for index, heading in enumerate(headings) if heading.casefold() == name.casefold()]


def _find_columns(table: Table, options: TableOptions) -> dict[str, int]:
    """Return the index of each selected column, by option."""
    indices = {}
    for option, name in options.selected_columns.items():
        matches = _match_heading(name, table.headings)
        if not matches:
            raise ValueError(f"there is no column {name!r}: the columns are {table.headings[:50]}")
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {name!r}: rename all but one")
        indices[option] = matches[0]
    if len(set(indices.values())) < len(indices):
        raise ValueError(f"{' and '.join(indices)} must name different columns")
    return indices


def _find_row_labels(table: Table, selected: Sequence[int], options: TableOptions) -> list[str] | None:
    """Return the column, other than the selected ones, that best identifies the arms."""
    others = [index for index in range(len(table.columns)) if index not in selected]
    if options.index is False or not others:
        return None
    candidates = [index for index in others if is_arm_heading(table.headings[index])]
    candidates = candidates or [index for index in others if is_text_column(table.columns[index])]
    if options.index or (not candidates and may_be_label_heading(table.headings[others[0]])):
        candidates = others[:1]
    cells = max((table.columns[index] for index in candidates), key=count_distinct, default=None)
    return cells and list(map(normalize_label, cells))


def _divide_counts(counts: Floats, locations: Sequence[str]) -> Floats:
    for (successes, trials), location in zip(counts.tolist(), locations, strict=True):
        if not (successes.is_integer() and trials.is_integer() and 0 <= successes <= trials > 0):
            raise ValueError(
                f"{location} has {successes:.15g} successes in {trials:.15g} trials, but both must be "
                "integers with 0 ≤ successes ≤ trials and trials > 0"
            )
    return counts[:, 0] / counts[:, 1]
