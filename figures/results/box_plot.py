"""A curve over instances, which is drawn as boxes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.line import Line
from ..drawing.boxes import draw_boxes
from ..drawing.legend import LegendEntry
from ..export.footnotes import attach_caveats
from ..export.number_format import Number, format_lower_limit, format_number
from ..export.tables import Table
from .curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUANTILES = {"Minimum": 0, "25%": 0.25, "Median": 0.5, "75%": 0.75, "Maximum": 1}


@dataclass(frozen=True, eq=False, repr=False)
class BoxPlot(Curve):
    """A `Curve` with a point for each instance. Each line is drawn as a box, and tabulated by quartiles."""

    kind = "box-plot"

    def _compute_height(self, width: float) -> float:
        return 0.6 + 0.32 * max(3, len(self.lines))

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        return draw_boxes(ax, self.y_axis, self.lines, **options)

    def _build_table(self) -> Table:
        labels, notes = attach_caveats(self.lines)
        rows = [[label, *_format_summary(line)] for label, line in zip(labels, self.lines, strict=True)]
        if any(line.at_least.any() for line in self.lines):
            notes.append("≥ marks a value that runs which hit the cap could raise.")
        caption = f"{self.y_axis.label}, over the instances where it is finite, of {len(self.x):,}."
        return Table(["", "Instances", "Mean", *_QUANTILES], rows, [caption, *notes])


def _format_summary(line: Line) -> list[Number]:
    is_finite = np.isfinite(line.values)
    values = line.values[is_finite]
    if not len(values):
        return [Number(0), *[Number("")] * (1 + len(_QUANTILES))]
    # A statistic is determined if raising the censored values does not change it.
    raised_values = np.where(line.at_least[is_finite], 2 * values.max() + 1, values)
    statistics, raised_statistics = (
        [sample.mean(), *np.quantile(sample, list(_QUANTILES.values()))] for sample in (values, raised_values)
    )
    format_value = format_lower_limit if line.kind == "bound" else format_number
    cells = [
        format_value(value) if value == raised_value else Number(f"≥ {format_lower_limit(value)}")
        for value, raised_value in zip(statistics, raised_statistics, strict=True)
    ]
    return [Number(len(values)), *cells]
