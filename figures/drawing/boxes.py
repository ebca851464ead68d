"""A box for each line, over its values at all instances."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..data.line import Axis, Line
from .axes import set_axis_labels, set_decimal_log_ticks, set_tick_labels
from .curve import select_scale
from .legend import LegendEntry
from .style import Style, get_dash_style, get_fill_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MIN_LOG_SCALE_RATIO = 20
_THIN_LINE: Style = {"color": "0.25", "linewidth": 0.7}
_OUTLIER_STYLE: Style = {"marker": ".", "markersize": 2.5, "markeredgewidth": 0, "markerfacecolor": "0.25"}
_CENSORED_STYLE: Style = {"marker": "^", "markersize": 4.5, "markerfacecolor": "white", "linestyle": "none"}
_CENSORED_STYLE |= {"color": "black", "markeredgewidth": 0.6, "zorder": 4}


def draw_boxes(
    ax: Axes, value_axis: Axis, lines: Sequence[Line], *, xscale: str | None = None
) -> list[LegendEntry]:
    """Draw horizontal boxes. A bound with one value at all instances is a vertical line instead."""
    finite_values = np.concatenate([line.values[np.isfinite(line.values)] for line in lines])
    is_wide = finite_values.size > 0 and 0 < finite_values.min() < finite_values.max() / _MIN_LOG_SCALE_RATIO
    ax.set_xscale(select_scale("xscale", xscale, value_axis, bool(is_wide)))
    entries = []
    boxed_lines: list[Line] = []
    for line in lines:
        values = line.values[np.isfinite(line.values)]
        if line.kind != "simulation" and len(set(values.tolist())) == 1:
            handle = ax.axvline(values[0], **get_dash_style(bool(line.caveat)))
            entries.append(LegendEntry(handle, line.label, line.caveat))
            continue
        index = len(boxed_lines)
        boxed_lines.append(line)
        fill = get_fill_style(index, 0.4) if line.kind == "simulation" else {"facecolor": "0.9"}
        artists = ax.boxplot(
            values,
            positions=[-index],
            widths=0.6,
            orientation="horizontal",
            patch_artist=True,
            manage_ticks=False,
            boxprops=fill | {"linewidth": 0.7},
            medianprops={"color": "black", "linewidth": 1.3},
            whiskerprops=_THIN_LINE,
            capprops=_THIN_LINE,
            flierprops=_OUTLIER_STYLE,
        )
        if line.caveat:
            entries.append(LegendEntry(artists["boxes"][0], line.label, line.caveat))
        if omitted_count := len(line.values) - len(values):
            placement: Style = {"xycoords": ax.get_yaxis_transform(), "ha": "left", "va": "center"}
            ax.annotate(f"{omitted_count:,} not\nfinite", (1.01, -index), fontsize="x-small", **placement)
    censored_points = [
        (value, -index) for index, line in enumerate(boxed_lines) for value in line.values[line.at_least]
    ]
    if censored_points:
        (handle,) = ax.plot(*np.transpose(censored_points), **_CENSORED_STYLE)
        entries.append(LegendEntry(handle, "at least (censored)"))
    set_tick_labels(ax.yaxis, -np.arange(len(boxed_lines)), [line.label for line in boxed_lines], width=18)
    ax.set_ylim(0.4 - max(len(boxed_lines), 1), 0.6)
    ax.grid(axis="x", color="0.9", linewidth=0.5)
    ax.set_axisbelow(True)
    ax.autoscale_view(scaley=False)
    if ax.get_xscale() == "log":
        set_decimal_log_ticks(ax.xaxis)
    set_axis_labels(ax, value_axis.label, "")
    return entries
