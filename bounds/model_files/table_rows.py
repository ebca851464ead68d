"""From the rows of a file to a rectangle of cells, without comments, titles or empty lines."""

from statistics import mode
from typing import NamedTuple

from .table import Table
from .table_cells import is_number, is_range_index, is_value
from .table_headings import is_label_heading, is_label_series, is_mean_heading
from .table_options import AmbiguousTableError, TableOptions


class Row(NamedTuple):
    """A row of a file, numbered from 1, with stripped cells and no trailing empty cells."""

    number: int
    cells: list[str]
    is_comment: bool = False

    def count_filled(self) -> int:
        """Return the number of cells that are not empty."""
        return len(self.cells) - self.cells.count("")

    def count_values(self) -> int:
        """Return the number of cells that hold a number or a marker for a missing one."""
        return sum(map(is_value, self.cells))


def remove_comments(rows: list[Row]) -> list[Row]:
    """Return the rows that are not comments, and a header that was written as one."""
    kept = [row for row in rows if not row.is_comment]
    if len(kept) == len(rows):
        return rows
    has_labels = not kept or not is_value(kept[-1].cells[0])
    preamble_end = kept[0].number if kept and not kept[0].count_values() else 0
    for row in rows:
        has_data_shape = row.cells[0] != "#" and (not kept or len(row.cells) == len(kept[-1].cells))
        is_candidate = row.is_comment and has_labels and row.number > preamble_end
        if is_candidate and has_data_shape and any(map(is_number, row.cells[1:])):
            raise ValueError(
                f"row {row.number} can be a comment or a row named {row.cells[0][:40]!r}: "
                "delete the row, or put its name in double quotes"
            )
    for row in rows:
        if kept and row.number == kept[0].number - 1 and (header := _parse_header_comment(row, kept[0])):
            return [header, *kept]
    return kept


def _parse_header_comment(comment: Row, next_row: Row) -> Row | None:
    """Return the header that `numpy.savetxt` writes as a comment directly above the numbers."""
    first_cell = comment.cells[0][1:].strip()
    header = Row(comment.number, [first_cell, *comment.cells[1:]] if first_cell else comment.cells[1:])
    value_count = next_row.count_values()
    is_above_data = value_count == len(next_row.cells) and not is_range_index(next_row.cells)
    if first_cell and next_row.cells[0] and not is_label_heading(next_row.cells[0]):
        is_above_data |= 1 < value_count == len(next_row.cells) - 1 and not is_value(next_row.cells[0])
    fits = len(header.cells) == len(next_row.cells) and not header.count_values()
    return header if is_above_data and fits else None


def remove_titles(rows: list[Row]) -> list[Row]:
    """Return the rows from the header on, or from the first means if there is no header."""
    value_counts = [row.count_values() for row in rows]
    if not any(value_counts):
        raise ValueError("the file holds no table of numbers: means are plain numbers, without % or units")
    typical_count = mode(count for count in reversed(value_counts) if count)
    first_full_index = next(index for index, count in enumerate(value_counts) if count >= typical_count)
    start = next((index for index in reversed(range(first_full_index)) if not value_counts[index]), None)
    if start is None:
        return rows
    last_text_row, next_row = rows[start : start + 2]
    for index, title in enumerate(rows[:start]):
        has_gap = not value_counts[index] and last_text_row.number - title.number > start - index
        if title.count_filled() >= max(typical_count, 2) and not has_gap:
            raise ValueError(
                f"rows {title.number} and {last_text_row.number} could each be the header: "
                f"correct the numbers in row {last_text_row.number} if it holds means, or else keep one "
                "row of names and put an empty row under any title"
            )
    if not _is_title(last_text_row, next_row, typical_count):
        return rows[start:]
    first_cells = [row.cells[0] for row in rows[start:]]
    is_first_arm = not is_value(next_row.cells[0]) and is_label_series(first_cells)
    return rows[start if is_first_arm else start + 1 :]


def _is_title(row: Row, next_row: Row, mean_count: int) -> bool:
    """Return whether the last row of text above the numbers is a title and not the header."""
    corner = next_row.cells[0]
    if is_label_heading(corner) and (mean_count > 1 or row.count_filled() == 1):
        return True
    if next_row.number > row.number + 1:
        fits = mean_count <= row.count_filled() <= len(next_row.cells)
        is_lone_cell = len(row.cells) == 1 < len(next_row.cells)
        return not fits or is_lone_cell or is_range_index(next_row.cells) or corner == "" != row.cells[0]
    return row.count_filled() == 1 < mean_count and (not corner or (is_number(corner) and mean_count > 2))


def insert_corner(rows: list[Row], options: TableOptions) -> list[Row]:
    """Insert the empty cell above the row labels, which R's `write.table` omits and spaces cannot show."""
    top, *body = rows
    if options.header is False or not body or len(top.cells) != len(body[0].cells) - 1 or not top.cells[0]:
        return rows
    is_printed_index = options.used_separator == "space" and len(top.cells) > 1 and is_range_index(top.cells)
    has_short_row = len(top.cells) > 1 and any(len(row.cells) == len(top.cells) for row in body)
    if has_short_row or (top.count_values() and not is_printed_index):
        return rows
    first_cells = [row.cells[0] for row in body]
    has_numbers = any(map(is_value, first_cells))
    if len(top.cells) == 1 and has_numbers and not options.index:
        raise AmbiguousTableError(
            f"row {top.number} has one cell, but the rows under it have two",
            {"column 1 holds names": {"index": True}, "the commas are decimal": {"separator": "semicolon"}},
            "put an empty row under a title",
        )
    is_known_heading = top.cells[0] == "x" or is_mean_heading(top.cells[0])  # R's default heading is "x".
    if len(top.cells) == 1 and not (has_numbers or is_known_heading or options.header):
        raise AmbiguousTableError(
            f"row {top.number} has the name {top.cells[0][:40]!r} but no mean",
            {"it is a heading and not an arm": {"header": True}},
            "fill in the mean",
        )
    if options.index or is_range_index(first_cells) or not has_numbers:
        return [Row(top.number, ["", *top.cells]), *body]
    return rows


def build_table(rows: list[Row]) -> Table:
    """Pad the rows to one length, and drop the empty columns."""
    width = max(len(rows[0].cells), mode(len(row.cells) for row in rows[1:] or rows))
    for row in rows[1:]:
        # A slightly short row has empty cells, which are reported later with their column.
        if not width / 2 <= len(row.cells) <= width:
            advice = "" if row.count_values() else "; if it is a note, delete it"
            raise ValueError(
                f"the table is ragged: row {row.number} ends at column {len(row.cells)}, "
                f"and others at {width}{advice}"
            )
    padded = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    locations = [f"row {row.number}" for row in rows], [f"column {index + 1}" for index in range(width)]
    table = Table(padded, *locations)
    return table.select_columns([index for index, column in enumerate(table.columns) if any(column)])
