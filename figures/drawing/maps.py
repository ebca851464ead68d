"""T* as a heat map, and the oracle answers as regions, over a grid of two means."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...bounds.array_types import Booleans, Floats
from .axes import escape_and_wrap, set_decimal_log_ticks
from .legend import LegendEntry
from .style import Style, get_fill_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.patches import Patch

# T* has a pole at every boundary, and the few cells near a pole would dominate the color scale.
_COLOR_SCALE_QUANTILE = 0.98
_SEVERAL_CORRECT_STYLE: Style = {"facecolor": ("white", 0.55), "edgecolor": "black", "linestyle": (0, (3, 2))}


def draw_time_map(ax: Axes, x: Floats, y: Floats, times: Floats) -> list[LegendEntry]:
    """Draw `times` on a logarithmic color scale, with separate colors for 0 and infinity."""
    from matplotlib.colors import ListedColormap, LogNorm
    from matplotlib.patches import Patch

    is_regular = (times > 0) & (times < np.inf)
    if is_regular.any():
        low = times[is_regular].min()
        high = max(np.quantile(times[is_regular], _COLOR_SCALE_QUANTILE), 2 * low)
        masked = np.ma.masked_where(~is_regular, times)
        mesh = ax.pcolormesh(x, y, masked, norm=LogNorm(low, high), cmap="viridis", rasterized=True)
        colorbar = ax.figure.colorbar(
            mesh, ax=ax, extend="max" if masked.max() > high else "neither", pad=0.03
        )
        colorbar.set_label(escape_and_wrap("Characteristic time T*"))
        set_decimal_log_ticks(colorbar.ax.yaxis)
    entries = []
    for time, color, label in [(np.inf, "white", "T* is infinite"), (0, "0.7", "T* = 0")]:
        if (mask := times == time).any():
            ax.pcolormesh(
                x, y, np.ma.masked_where(~mask, mask), cmap=ListedColormap([color]), rasterized=True
            )
            entries.append(LegendEntry(Patch(facecolor=color, edgecolor="black", linewidth=0.5), label))
    return entries


def draw_answer_map(
    ax: Axes,
    x: Floats,
    y: Floats,
    answers: Floats,
    answer_names: Sequence[str],
    has_several_correct: Booleans,
) -> list[LegendEntry]:
    """Draw a region for each index in `answers`, and a dashed one where several answers are correct."""
    entries = []
    for index, answer in enumerate(map(int, np.unique(answers))):
        style = get_fill_style(index, 0.3)
        style["hatch"] = style["hatch"][:3]
        entries.append(LegendEntry(_draw_region(ax, x, y, answers == answer, style), answer_names[answer]))
    if has_several_correct.any():
        region = _draw_region(ax, x, y, has_several_correct, _SEVERAL_CORRECT_STYLE)
        entries.append(LegendEntry(region, "several are correct"))
    ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    return entries


def _draw_region(ax: Axes, x: Floats, y: Floats, mask: Booleans, style: Style) -> Patch:
    """Fill the contour halfway between the grid points inside `mask` and those outside."""
    from contourpy import FillType, contour_generator
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    polygons: Any = contour_generator(x, y, mask.astype(float), fill_type=FillType.OuterCode).filled(0.5, 2)
    outline = Path.make_compound_path(*map(Path, *polygons, strict=True))
    return ax.add_patch(PathPatch(outline, linewidth=0.7, **style))
