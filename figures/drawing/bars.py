"""Grouped bars, with each reference as a horizontal black line across its group."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...bounds.array_types import Floats
from ..data.line import Axis, Line
from .axes import set_axis_labels, set_tick_labels
from .legend import LegendEntry
from .style import Style, get_fill_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_HORIZONTAL_TICK_CHARACTERS = 48
_ROTATED_TICKS: Style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


def draw_bars(ax: Axes, x_axis: Axis, y_axis: Axis, x: Floats, lines: Sequence[Line]) -> list[LegendEntry]:
    """Draw a group of bars at each point of `x`."""
    bar_lines = [line for line in lines if line.kind != "reference"]
    spacing = np.diff(x).min() if len(x) > 1 else 1
    entries = []
    for line in lines:
        if line in bar_lines:
            index = bar_lines.index(line)
            width = 0.8 * spacing / len(bar_lines)
            centers = x + (index - (len(bar_lines) - 1) / 2) * width
            handle = ax.bar(centers, line.values, width * 0.92, linewidth=0.6, **get_fill_style(index, 0.45))
            if line.interval is not None:
                ax.vlines(centers, *line.interval, color="black", linewidth=0.7)
        else:
            handle = ax.hlines(
                line.values, x - 0.46 * spacing, x + 0.46 * spacing, color="black", linewidth=1.2
            )
        entries.append(LegendEntry(handle, line.label, line.caveat))
    if x_axis.ticks:
        is_crowded = len(x) * max(map(len, x_axis.ticks)) > _MAX_HORIZONTAL_TICK_CHARACTERS
        set_tick_labels(ax.xaxis, x, x_axis.ticks, **(_ROTATED_TICKS if is_crowded else {}))
    set_axis_labels(ax, x_axis.label, y_axis.label)
    return entries
