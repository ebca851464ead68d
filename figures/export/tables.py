"""Tables in LaTeX, Markdown, plain text and CSV."""

import csv
import html
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...bounds.formatting import format_table, to_ascii, use_ascii_repr
from .escaping import (
    LATEX_CHARACTER_COMMAND,
    LATEX_CHARACTER_DEFINITION,
    escape_latex,
    escape_markdown,
    escape_spreadsheet,
    format_latex_number,
    join_lines,
)
from .number_format import Number

type Columns = Mapping[str, ArrayLike]

_MAX_PREVIEW_ROWS = 24
_PREVIEW_EDGE_ROWS = 4


@use_ascii_repr
@dataclass(frozen=True)
class Table:
    """A table of plain text, which each output format escapes.

    Attributes
    ----------
    header : sequence of str
    rows : sequence of sequence of str
    notes : sequence of str
        Lines that are printed beneath the table.
    comment : str
        A line that appears only in the LaTeX or Markdown source.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    comment: str = ""

    def _find_numeric_columns(self) -> list[bool]:
        return [all(isinstance(cell, Number) for cell in column) for column in zip(*self.rows, strict=True)]

    def latex(self) -> str:
        r"""Return a `tabular` for `\input`, which needs the booktabs package."""
        alignments = "".join("r" if is_numeric else "l" for is_numeric in self._find_numeric_columns())
        full_width = rf"\multicolumn{{{len(self.header)}}}{{l}}"
        lines = [
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            _format_latex_row(self.header),
            r"\midrule",
            *map(_format_latex_row, self.rows),
            r"\bottomrule",
            *(rf"{full_width}{{\footnotesize {escape_latex(note)}}} \\" for note in self.notes),
            r"\end{tabular}",
        ]
        if any(LATEX_CHARACTER_COMMAND in line for line in lines):
            lines.insert(0, LATEX_CHARACTER_DEFINITION)
        if self.comment:
            lines.insert(0, f"% {join_lines(self.comment)}")
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """Return the table in GitHub's Markdown."""
        header, *rows = (list(map(escape_markdown, row)) for row in (self.header, *self.rows))
        alignments = ["---:" if is_numeric else "---" for is_numeric in self._find_numeric_columns()]
        blocks = ["\n".join(f"| {' | '.join(row)} |" for row in (header, alignments, *rows))]
        blocks += map(escape_markdown, self.notes)
        if self.comment:
            blocks.append(f"<!-- {html.escape(join_lines(self.comment), quote=False)} -->")
        return "\n\n".join(blocks) + "\n"


def _format_latex_row(cells: Sequence[str]) -> str:
    escaped = (
        format_latex_number(cell) if cell and isinstance(cell, Number) else escape_latex(cell)
        for cell in cells
    )
    return " & ".join(escaped) + r" \\"


def format_preview(table: Table) -> str:
    """Return the table as aligned ASCII text, without the middle rows if it is long."""
    rows = table.rows
    if len(rows) > _MAX_PREVIEW_ROWS:
        rows = [*rows[:_PREVIEW_EDGE_ROWS], ["..."] * len(table.header), *rows[-_PREVIEW_EDGE_ROWS:]]
    header, *body = ([to_ascii(join_lines(cell)) for cell in row] for row in (table.header, *rows))
    return "\n".join(
        [format_table(header, body, align="right", underline=False), *map(to_ascii, table.notes)]
    )


def format_csv(columns: Columns) -> str:
    """Return CSV text at full precision, with `nan` and `inf` as pandas and pgfplots read them."""
    cells = np.broadcast_arrays(*(np.asarray(column, object) for column in columns.values()))
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [escape_spreadsheet(join_lines(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in (columns, *zip(*cells, strict=True))
    )
    return buffer.getvalue()


def stack_columns(blocks: Sequence[Columns]) -> Columns:
    """Concatenate blocks of rows that have the same columns. In a block, a scalar fills its column."""
    arrays = [np.broadcast_arrays(*map(np.atleast_1d, block.values())) for block in blocks]
    return {name: np.concatenate(column) for name, *column in zip(blocks[0], *arrays, strict=True)}
