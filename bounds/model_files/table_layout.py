"""Whether a table's first row and first column hold labels or means.

A wrong inference would give a wrong bound silently, so an ambiguous table raises an error.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ..labels import normalize_label
from .table import Table
from .table_cells import is_number, is_range_index, is_text_column, is_value
from .table_headings import (
    CONTROL_WORDS,
    find_statistic_heading,
    has_word,
    is_label_heading,
    is_label_series,
    may_be_label_heading,
)
from .table_options import AmbiguousTableError, TableOptions
from .table_rows import Row, build_table, insert_corner, remove_comments, remove_titles

# A mistyped or annotated number, such as "0.6x" or "<0.01", or a placeholder for one.
_MALFORMED_VALUE = re.compile(
    r"\W*\d+(?:[.,]\d.*|\W*|\s?\w{1,2})|\W*\w?[.,]\d+\W*|\W+|none|missing|pending|unknown|tb[acd]|n\.?[ad]\.?",
    re.IGNORECASE,
)
_DECIMAL_COMMA_LINE = re.compile(r"(?:[^,\s]+ )?[-+]?\d+,\d+")
_LABEL_SCALE_RATIO = 3  # Increasing numbers this many times smaller or larger than all others may be doses.


def find_table(rows: list[Row], options: TableOptions) -> Table:
    """Return the table among a file's rows, with any header as its column labels."""
    rows = remove_comments(rows)
    selected = {name.casefold() for name in options.selected_columns.values()}
    for index, row in enumerate(rows if selected and options.header is not False else ()):
        if selected <= {normalize_label(cell).casefold() for cell in row.cells} and not row.count_values():
            return build_table(insert_corner(rows[index:], replace(options, header=True))).split_header()
    table = build_table(insert_corner(remove_titles(rows), options))
    if options.used_separator == "comma" and not (options.separator or options.header or options.index):
        _check_decimal_commas(table)
    has_header = _infer_header(table, options.index) if options.header is None else options.header
    return table.split_header() if has_header else table


def _infer_header(table: Table, index: bool | None) -> bool:
    """Return whether the first row holds labels. `index` is the option of that name."""
    top, *body = table.rows
    location = table.row_locations[0]
    first_cells = [row[0] for row in body]
    has_row_labels = len(top) > 1 and bool(body) and (index or _are_text(first_cells))
    start = int(has_row_labels)
    as_header = {"it is the header": {"header": True}}
    ambiguity = AmbiguousTableError(
        f"{location} could be means or names", as_header | {"it holds means": {"header": False}}
    )
    is_list = len(top) == start + 1
    if is_label_heading(top[0]):
        if is_list and is_number(top[-1]) and not top[-1].isdecimal():
            raise ambiguity
        return True
    if not any(map(is_value, top)):
        is_malformed = is_list and top[0] and _MALFORMED_VALUE.fullmatch(top[-1])
        if is_malformed or (has_row_labels and _starts_label_series(top[0], first_cells)):
            cause = f"{location} looks like data, but {top[-1][:40]!r} is not a number"
            raise AmbiguousTableError(cause, as_header, "correct it")
        return True
    if not top[0] and (has_row_labels or (is_range_index(top[1:]) and is_range_index(first_cells))):
        return True
    other_rows = [row[start:] for row in body]
    if _may_be_integer_labels(top[start:], other_rows) or _may_be_doses(top[start:], other_rows):
        raise ambiguity
    for column_location, cells in zip(table.column_locations[1:], table.columns[1:], strict=True):
        if cells[0] and not is_value(cells[0]) and not is_text_column(cells):
            cause = f"{location}, {column_location} holds {cells[0][:40]!r} among numbers"
            raise AmbiguousTableError(cause, as_header, "correct it")
    return False


def infer_index(body: Table) -> bool:
    """Return whether the first column of `body`, the rows under any header, holds labels."""
    first_cells, *other_columns = body.columns
    if not other_columns:
        return False
    headings = body.column_labels
    is_label_corner = headings and (not headings[0] or is_label_heading(headings[0]))
    if is_label_corner and all(cell.isdecimal() or not is_value(cell) for cell in first_cells):
        return True
    if len(first_cells) > 1 and _are_text(first_cells):
        return True
    location = body.column_locations[0]
    as_labels = {"the column holds names": {"index": True}}
    for row_location, cell in zip(body.row_locations, first_cells, strict=True):
        if cell and not is_value(cell):
            cause = f"{row_location}, {location} holds {cell[:40]!r}, which is not a number"
            raise AmbiguousTableError(cause, as_labels, "correct it")
    if headings:
        has_statistics = len(headings) > 2 and find_statistic_heading(headings[1:])
        if has_statistics and may_be_label_heading(headings[0]):
            return True
        # As in "Site, Dose 1, Dose 2" above "4, 0.2, 0.3".
        is_outside_series = is_label_series(headings[1:]) and not is_label_series(headings)
        is_integer_column = all(map(str.isdecimal, first_cells)) and all(map(_has_fraction, other_columns))
        may_be_labels = may_be_label_heading(headings[0]) or (
            is_outside_series and is_integer_column and not has_word(headings[0], CONTROL_WORDS)
        )
    else:
        may_be_labels = _may_be_doses(first_cells, other_columns)
    if may_be_labels or _may_be_integer_labels(first_cells, other_columns):
        remedies = as_labels | {"it holds means": {"index": False}}
        raise AmbiguousTableError(f"{location} could be means or names", remedies)
    return False


def _check_decimal_commas(table: Table) -> None:
    """Reject two comma-separated columns of integers, which are also one column with decimal commas."""
    if len(table.rows) < 2 or not all(_DECIMAL_COMMA_LINE.fullmatch(",".join(row)) for row in table.rows):
        return
    first_cells = table.columns[0]
    has_names = " " in first_cells[0]
    if has_names and is_label_series(first_cells) and len(set(first_cells)) == len(first_cells):
        return  # "Dose 1,5" and "Dose 2,7" would otherwise have one name.
    if table.rows == [table.rows[0], table.rows[0][::-1]]:  # Two mirrored states, such as 2,0 and 0,2.
        return
    raise AmbiguousTableError(
        f"{','.join(table.rows[0])!r} could be two cells or end in one number",
        {
            "the comma separates cells": {"separator": "comma"},
            "the comma is decimal": {"separator": "space" if has_names else "semicolon"},
        },
    )


def _are_text(cells: Sequence[str]) -> bool:
    return not any(map(is_value, cells)) or is_text_column(cells)


def _starts_label_series(label: str, next_labels: Sequence[str]) -> bool:
    """Return whether `label` directly precedes `next_labels`, as A precedes B, C."""
    is_predecessor = bool(label and next_labels[0]) and ord(label[-1]) + 1 == ord(next_labels[0][-1])
    return is_predecessor and is_label_series([label, *next_labels])


def _has_fraction(cells: Sequence[str]) -> bool:
    return any("." in cell or "," in cell for cell in cells)


def _may_be_integer_labels(line: Sequence[str], other_lines: Sequence[Sequence[str]]) -> bool:
    """Return whether `line` is a range index, or distinct integers among lines with fractions."""
    if len(line) < 2 or not other_lines or not all(map(str.isdecimal, line)) or len(set(line)) < len(line):
        return False
    return is_range_index(line) or all(map(_has_fraction, other_lines))


def _may_be_doses(line: Sequence[str], other_lines: Sequence[Sequence[str]]) -> bool:
    """Return whether `line` increases, and differs from all other cells in scale or in precision."""
    if len(line) < 2 or not other_lines:
        return False
    try:
        values = [float(cell.replace(",", ".")) for cell in line]
        if values[0] < 0 or any(left >= right for left, right in pairwise(values)):
            return False
        other_cells = [cell for other_line in other_lines for cell in other_line]
        magnitudes = [abs(float(cell.replace(",", "."))) for cell in other_cells]
    except ValueError:  # The cell is reported with its location when the means are parsed.
        return False
    return (
        values[-1] * _LABEL_SCALE_RATIO < min(magnitudes)
        or max(magnitudes) * _LABEL_SCALE_RATIO < values[0]
        or max(map(_count_decimals, line)) < min(map(_count_decimals, other_cells))
    )


def _count_decimals(cell: str) -> int:
    return len(cell.replace(",", ".").partition(".")[2])
