"""What one cell of a table holds: a number, a label, or a marker for a missing value."""

import re
from collections.abc import Sequence
from itertools import islice

from .table_options import DECIMAL_MARKS, AmbiguousTableError

UNCALCULATED_FORMULA = "#UNCALCULATED!"  # Has the form of a spreadsheet error, so it is never a label.

_NUMBER = re.compile(r"[-+−]?[.,]?\d(?:[\d.,]|[ \xa0\u202f]\d{3})*(?:[eE][-+−]?\d+)?")
_MISSING = re.compile(r"na|n/a|[-+]?nan|null|[-+]?inf(inity)?|[-?.]|#(n/a|[a-z/0]+[!?])", re.IGNORECASE)
_AMBIGUOUS_MARK = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_NUMBER = {
    "point": re.compile(r"[-+−]?[1-9]\d{0,2}(?:[,\s]\d{3})+(?:\.\d*)?"),
    "comma": re.compile(r"[-+−]?[1-9]\d{0,2}(?:[.\s]\d{3})+(?:,\d*)?"),
}


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_value(cell: str) -> bool:
    """Return whether `cell` is a number or a marker for a missing number."""
    return is_number(cell) or _MISSING.fullmatch(cell) is not None


def has_ambiguous_mark(cell: str) -> bool:
    """Return whether the mark in `cell` can separate either decimals or thousands, as in 1.250."""
    return _AMBIGUOUS_MARK.fullmatch(cell) is not None


def is_range_index(cells: Sequence[str]) -> bool:
    """Return whether `cells` are consecutive integers from 0 or from 1."""
    return bool(cells) and any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def is_text_column(cells: Sequence[str]) -> bool:
    """Return whether `cells` are labels: several are text, and at most a third are numbers."""
    filled_count = len(cells) - cells.count("")
    max_value_count = min(filled_count - 2, filled_count // 3)
    values = islice(filter(is_value, cells), max(max_value_count + 1, 0))  # stops early in a numeric column
    return sum(1 for _ in values) <= max_value_count


def parse_number(cell: str, decimal: str, allow_grouping: bool) -> float:
    """Return the number in `cell`. The message of a ValueError continues "row 2, column 3 ..."."""
    if decimal == "point" and cell.removeprefix("-").replace(".", "", 1).isdecimal() and cell.isascii():
        return float(cell)  # This usual case needs none of the slower patterns.
    if not cell:
        raise ValueError("is empty, but must hold a number")
    if cell == UNCALCULATED_FORMULA:
        raise ValueError(
            "holds a formula that was never calculated: recalculate and save the workbook in a spreadsheet "
            "program, or write the values"
        )
    if not is_number(cell):
        raise ValueError(f"holds {cell[:40]!r}, which is not a number")
    mark = DECIMAL_MARKS[decimal]
    if cell.count(".") + cell.count(",") > (mark in cell) or len(cell.split()) > 1:
        cause = f"holds {cell[:40]!r}, but this table's numbers have a decimal {decimal}"
        if not _GROUPED_NUMBER[decimal].fullmatch(cell):
            raise ValueError(f"{cause}: use one decimal mark throughout")
        is_unambiguous = re.search(r"[\xa0\u202f]|,.*\.|\..*,", cell)  # a no-break space, or both marks
        if not (allow_grouping or is_unambiguous):
            raise AmbiguousTableError(cause, {"it has a thousands separator": {"decimal": decimal}})
        cell = re.sub(rf"[^-+−\d{mark}]", "", cell)
    return float(cell.replace(",", ".").replace("−", "-"))


def infer_decimal_mark(cells: Sequence[str], separator: str | None, are_counts: bool) -> str:
    """Return the name of the decimal mark, from the first number in `cells` that determines it."""
    ambiguous_cells = []
    for cell in cells:
        if ("." in cell or "," in cell) and is_number(cell):
            if has_ambiguous_mark(cell):
                ambiguous_cells.append(cell)
                continue
            is_comma_last = cell.rfind(",") > cell.rfind(".")
            is_repeated = cell.count("," if is_comma_last else ".") > 1  # as in 1,250,000
            return "comma" if is_comma_last != is_repeated else "point"
    default = "comma" if separator == "semicolon" else "point"  # the convention of spreadsheet exports
    if are_counts and any(
        DECIMAL_MARKS[default] not in cell and cell[-3:] != "000" for cell in ambiguous_cells
    ):
        return default  # With a decimal comma, 9,870 would not be an integer count.
    integers = [digits for cell in cells if (digits := cell.lstrip("-+−")).isdecimal()]
    has_large_integer = any(len(digits) > 1 for digits in integers)
    for cell in ambiguous_cells:
        # A program that writes 3 without decimals writes 1.25 without a trailing zero.
        is_padded = bool(integers) and cell.endswith("0")
        if DECIMAL_MARKS[default] not in cell or has_large_integer or is_padded:
            raise AmbiguousTableError(
                f"the mark in {cell!r} can separate either decimals or thousands",
                {
                    f"it is {parse_number(cell, decimal, True):g}": {"decimal": decimal}
                    for decimal in DECIMAL_MARKS
                },
            )
    return default
