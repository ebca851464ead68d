"""Stacked histograms of stopping times."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.validation import validate_choice
from ..data.group import Group
from .axes import set_axis_labels, set_tick_labels
from .legend import LegendEntry
from .style import Style, get_fill_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BIN_COUNT = 45
_MIN_BIN_COUNT = 10
_AXIS_QUANTILE = 0.999  # The axis covers this quantile of every group. Longer runs are counted at its end.
_QUARTILE_STYLE: Style = {"color": "black", "linewidth": 1.4, "marker": "o", "markersize": 3}
_QUARTILE_STYLE |= {"markerfacecolor": "white", "markeredgewidth": 0.7, "markevery": [1]}


def draw_histograms(ax: Axes, groups: Sequence[Group], *, xscale: str = "linear") -> list[LegendEntry]:
    """Draw a histogram for each group, above a bar that marks its quartiles and its median."""
    validate_choice("xscale", xscale, ("linear", "log"))
    edges = _compute_bin_edges(groups, xscale)
    widths = np.diff(np.log(edges) if xscale == "log" else edges)
    labels = list(dict.fromkeys(group.label for group in groups))
    baselines = range(len(groups))[::-1]
    entries = {}
    quartile_bars = []
    for baseline, group in zip(baselines, groups, strict=True):
        density = np.histogram(group.times, edges, weights=group.counts)[0] / widths
        heights = 0.72 * density / (density.max() or 1)
        style = get_fill_style(labels.index(group.label), 0.4)
        area = ax.stairs(baseline + heights, edges, baseline=baseline, fill=True, linewidth=0.5, **style)
        entries[group.label] = LegendEntry(area, group.label, group.caveat)
        quartile_bars += ax.plot(group.quantile([0.25, 0.5, 0.75]), [baseline] * 3, **_QUARTILE_STYLE)
        _annotate_omitted_runs(ax, group, edges, baseline)
    set_tick_labels(ax.yaxis, baselines, [group.state or group.label for group in groups], width=12)
    ax.set(xscale=xscale, xlim=edges[[0, -1]], ylim=(-0.3, len(groups) - 0.15))
    set_axis_labels(ax, "Stopping time", "")
    return [*entries.values(), LegendEntry(quartile_bars[-1], "Median and quartiles")]


def _compute_bin_edges(groups: Sequence[Group], xscale: str) -> Floats:
    """Return half-integer edges, so that no stopping time lies on one."""
    low = min(float(group.quantile(0)) for group in groups)
    high = max(float(group.quantile(_AXIS_QUANTILE)) for group in groups)
    if xscale == "log":
        return np.unique(np.round(np.geomspace(max(low, 1), max(high, 1) + 1, _MAX_BIN_COUNT))) - 0.5
    start = low if low > max(high / 2, _MAX_BIN_COUNT) else 0
    end = max(high, low + _MIN_BIN_COUNT) + 1
    width = np.ceil((end - start) / _MAX_BIN_COUNT)
    return np.arange(start, end + width, width) - 0.5


def _annotate_omitted_runs(ax: Axes, group: Group, edges: Floats, baseline: int) -> None:
    run_counts = {
        "at 0": int(group.counts[group.times < edges[0]].sum()),
        "longer": int(group.counts[group.times > edges[-1]].sum()),
        "at the cap": group.censored,
    }
    if note := "\n".join(f"{count:,} {reason}" for reason, count in run_counts.items() if count):
        placement: Style = {"xycoords": ax.get_yaxis_transform(), "ha": "left", "va": "bottom"}
        ax.annotate(note, (1.01, baseline), fontsize="x-small", color="0.25", **placement)
