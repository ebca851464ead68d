"""A rectangle of cells from a file, with its labels and each cell's location."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..array_types import Floats
from ..labels import normalize_label
from .table_cells import infer_decimal_mark, parse_number
from .table_options import TableOptions, prefix_error

_MAX_LISTED_LABELS = 8


@dataclass(frozen=True)
class Table:
    """Locations are phrases such as "row 3". Labels are None until they are split off from the cells."""

    rows: list[list[str]]
    row_locations: list[str]
    column_locations: list[str]
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    corner: str = ""  # the heading of the row labels

    @cached_property
    def columns(self) -> list[list[str]]:
        return list(map(list, zip(*self.rows, strict=True)))

    @property
    def headings(self) -> list[str]:
        return self.column_labels or self.column_locations

    def transpose(self) -> Table:
        labels = self.column_labels, self.row_labels
        return Table(self.columns, self.column_locations, self.row_locations, *labels, self.corner)

    def select_rows(self, indices: Sequence[int]) -> Table:
        def select[Item](items: list[Item]) -> list[Item]:
            return [items[index] for index in indices]

        labels = self.row_labels and select(self.row_labels)
        return replace(
            self, rows=select(self.rows), row_locations=select(self.row_locations), row_labels=labels
        )

    def select_columns(self, indices: Sequence[int]) -> Table:
        return self.transpose().select_rows(indices).transpose()

    def split_header(self, index: int = 0) -> Table:
        """Return the table with one of its rows as the column labels."""
        if len(self.rows) == 1:
            raise ValueError("the table has names but no means")
        body = self.select_rows([row for row in range(len(self.rows)) if row != index])
        corner = self.row_labels[index] if self.row_labels else ""
        return replace(body, column_labels=list(map(normalize_label, self.rows[index])), corner=corner)

    def split_row_labels(self, index: int = 0) -> Table:
        """Return the table with one of its columns as the row labels."""
        return self.transpose().split_header(index).transpose()

    def parse_numbers(self, options: TableOptions, *, are_counts: bool = False) -> Floats:
        """Return the number in each cell."""
        cells = [cell for row in self.rows for cell in row]
        decimal = options.decimal or infer_decimal_mark(cells, options.used_separator, are_counts)
        numbers: list[float] = []
        try:
            for cell in cells:
                numbers.append(parse_number(cell, decimal, are_counts or options.decimal is not None))
        except ValueError as error:
            row, column = divmod(len(numbers), len(self.column_locations))
            raise prefix_error(
                f"{self.row_locations[row]}, {self.column_locations[column]} ", error
            ) from None
        return np.reshape(numbers, (len(self.rows), -1))


def format_labels(noun: str, labels: Sequence[str] | None, count: int = 0) -> str:
    """Return a phrase such as "2 arms (a, b)". `count` is used if there are no labels."""
    if not labels:
        return f"{count:,} unnamed {noun}"
    ellipsis = ", ..." if len(labels) > _MAX_LISTED_LABELS else ""
    return f"{len(labels):,} {noun} ({', '.join(labels[:_MAX_LISTED_LABELS])}{ellipsis})"
