"""Histograms of stopping times, by rule and by state."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.group import Group
from ..drawing.histograms import draw_histograms
from ..drawing.legend import LegendEntry
from ..export.footnotes import attach_caveats
from ..export.number_format import Number, format_estimate, format_lower_limit
from ..export.tables import Columns, Table, stack_columns
from .base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUANTILES = {"Median": 0.5, "90% quantile": 0.9, "Longest": 1}


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Result):
    """The distribution of stopping times.

    Attributes
    ----------
    groups : tuple of Group
        A histogram for each rule, or for each state and rule.
    """

    groups: tuple[Group, ...]

    kind = "distribution"

    def _compute_height(self, width: float) -> float:
        return 0.75 + max(1.2, 0.27 * len(self.groups))

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        return draw_histograms(ax, self.groups, **options)

    def _build_columns(self) -> Columns:
        return stack_columns([_build_group_columns(index, group) for index, group in enumerate(self.groups)])

    def _build_table(self) -> Table:
        labels, notes = attach_caveats(self.groups)
        rows = [
            [label, group.state or "all", Number(group.runs), *_format_statistics(group)]
            for label, group in zip(labels, self.groups, strict=True)
        ]
        header = ["Rule", "State", "Runs", "Mean", *_QUANTILES]
        return Table(header, rows, ["Stopping times. Means are ± their standard error.", *notes])


def _build_group_columns(index: int, group: Group) -> Columns:
    row_count = len(group.times) + bool(group.censored)
    return {
        "group": index,
        "label": group.label,
        "state": group.state or "all",
        "stopping_time": np.array([*group.times, group.cap], int)[:row_count],
        "runs": np.array([*group.counts, group.censored], int)[:row_count],
        "censored": np.array([0] * len(group.times) + [group.censored])[:row_count],
        "caveat": group.caveat or "none",
    }


def _format_statistics(group: Group) -> list[Number]:
    samples = group.samples()
    if group.censored:
        cells = [Number(f"≥ {format_lower_limit(samples.mean())}")]
    else:
        standard_error = samples.std(ddof=1) / np.sqrt(group.runs) if group.runs > 1 else 0
        cells = [format_estimate(samples.mean(), standard_error)]
    for probability in _QUANTILES.values():
        is_censored = (
            group.censored and probability * group.runs > group.counts[group.times <= group.cap].sum()
        )
        cells.append(Number(f"{'≥ ' if is_censored else ''}{group.quantile(probability):.0f}"))
    return cells
