"""From the rows of a table to the keys of a model file."""

from .table import Table, format_labels
from .table_cells import is_range_index, is_text_column
from .table_columns import parse_observations, parse_statistics
from .table_headings import is_aggregate_label, is_state_heading
from .table_labels import check_labels, resolve_arm_labels
from .table_layout import find_table, infer_index
from .table_options import AmbiguousTableError, Document, TableOptions
from .table_rows import Row
from .table_statistics import check_headings, check_scales, suggest_observations


def parse_table(rows: list[Row], options: TableOptions) -> Document:
    """Return the model's keys or observations, parsed from the non-empty `rows` of a file."""
    table = find_table(rows, options)
    if options.reward_column is not None:
        return parse_observations(table, options)
    try:
        if options.selected_columns:
            return parse_statistics(table, options)
        return _parse_means(_split_labels(table, options), options)
    except AmbiguousTableError as error:
        remedies = suggest_observations(table) | dict(error.remedies)
        raise AmbiguousTableError(error.cause, remedies, error.edit) from None


def _split_labels(table: Table, options: TableOptions) -> Table:
    columns = table.columns
    has_row_numbers = len(columns) > 2 and is_range_index(columns[0]) and is_text_column(columns[1])
    if has_row_numbers and options.index is not False:  # pandas writes them before the labels by default.
        table = table.select_columns(range(1, len(columns)))
    has_trailing_labels = is_state_heading(table.headings[-1]) and is_text_column(columns[-1])
    if has_trailing_labels and options.index is None and not is_text_column(columns[0]):
        return table.split_row_labels(len(table.headings) - 1)
    if options.index or (options.index is None and infer_index(table)):
        return table.split_row_labels()
    return table


def _parse_means(table: Table, options: TableOptions) -> Document:
    """Read a table in which every cell is a mean, apart from the margins of a pivot table."""
    rows, columns = table.row_labels or [], table.column_labels or []
    note = ""
    if min(len(rows), len(columns)) > 1 and rows[-1] == columns[-1] and is_aggregate_label(rows[-1]):
        table = table.select_rows(range(len(rows) - 1)).select_columns(range(len(columns) - 1))
        note = f", without the margins {rows[-1]!r}"
    if len(table.columns) > 1:
        check_headings(table, options)
    means = table.parse_numbers(options)
    if min(means.shape) > 1 and options.rows is None:
        check_scales(table, means)
    state_axis, arm_axis = "row", "column"
    if options.rows == "arms" or (options.rows is None and len(table.columns) == 1 < len(table.rows)):
        table = table.transpose()
        means = means.T
        state_axis, arm_axis = arm_axis, state_axis
    if len(means) == 1:
        arms = resolve_arm_labels(table.column_labels, table.column_locations, means[0], options)
        description = f"free means, with a {arm_axis} for each of {format_labels('arms', arms, means.size)}"
        return Document({"means": means[0], "arms": arms}, description + note)
    check_labels(table.row_labels, table.row_locations)
    check_labels(table.column_labels, table.column_locations)
    states = format_labels("states", table.row_labels, len(table.rows))
    arms = format_labels("arms", table.column_labels, len(table.columns))
    return Document(
        {"means": means, "arms": table.column_labels, "states": table.row_labels},
        f"a latent model, with a {state_axis} for each of {states} and a {arm_axis} for each of {arms}{note}",
    )
