"""Lines with error bars, and special markers for censored, infinite and off-scale values."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...bounds.array_types import Booleans, Floats
from ...bounds.validation import validate_choice
from ..data.line import DELTA_AXIS, STOPPING_TIME_AXIS, Axis, Line
from .axes import set_axis_labels, set_decimal_log_ticks, set_tick_labels
from .legend import LegendEntry
from .style import Style, get_dash_style, get_marker_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ERROR_BARS = 25  # A line with more points gets a band, and about `_SPARSE_MARKER_COUNT` markers.
_SPARSE_MARKER_COUNT = 8
_MARKER_OFFSET = 3 / 72  # inches between different lines' special markers at one point
_MIN_LOG_SCALE_RATIO = 50
_SPECIAL_MARKERS = {
    "censored": ("^", "at least (censored)"),
    "infinite": (r"$\infty$", "infinite"),
    "zero": ("v", "0, off the log scale"),
    "upper_limit": ("v", "none: upper limit"),
}


def draw_curve(
    ax: Axes,
    x_axis: Axis,
    y_axis: Axis,
    x: Floats,
    lines: Sequence[Line],
    *,
    xscale: str | None = None,
    yscale: str | None = None,
    styles: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[LegendEntry]:
    """Draw `lines` over `x`. `styles` maps a line's label to properties of matplotlib's `Line2D`."""
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    for label in styles or ():
        validate_choice("a key of styles", label, [line.label for line in lines])
    xscale = select_scale("xscale", xscale, x_axis, _is_log_spaced(x))
    if xscale == "log" and x.min() <= 0:
        raise ValueError(f"xscale is 'log', but the minimum of {x_axis.name} is {x.min():g}")
    ax.set_xscale(xscale)
    ax.set_yscale(select_scale("yscale", yscale, y_axis, _has_wide_range(lines, x_axis)))
    entries = []
    marker_kinds = []
    for index, (line, style) in enumerate(zip(lines, _generate_styles(lines), strict=True)):
        style |= normalize_kwargs(dict((styles or {}).get(line.label, {})), Line2D)
        is_visible = np.isfinite(line.values) & ((line.values > 0) | (ax.get_yscale() != "log"))
        (handle,) = ax.plot(x, np.where(is_visible, line.values, np.nan), **style)
        entries.append(LegendEntry(handle, line.label, line.caveat))
        if line.interval is not None:
            _draw_interval(ax, x, line, np.where(is_visible, line.interval, np.nan), style["color"])
        offset = _MARKER_OFFSET * (index - (len(lines) - 1) / 2) if line.kind == "simulation" else 0
        marker_kinds += _draw_special_markers(ax, x, line, is_visible, style["color"], offset)
    for kind in dict.fromkeys(marker_kinds):
        (handle,) = ax.plot([], [], **_get_special_style(kind, "black"))
        entries.append(LegendEntry(handle, _SPECIAL_MARKERS[kind][1]))
    _format_axes(ax, x_axis, y_axis, x)
    return entries


def _generate_styles(lines: Sequence[Line]) -> Iterator[Style]:
    """Yield a style for each line. Only the first proven bound is solid and black."""
    solid_line = next((line for line in lines if line.kind == "bound" and not line.caveat), None)
    color_indices = itertools.count()
    dash_indices = itertools.count(1)
    for line in lines:
        if line.kind in ("bound", "reference"):
            marker = {"marker": "_", "markersize": 7} if _has_isolated_point(line.values) else {}
            yield get_dash_style(0 if line is solid_line else next(dash_indices)) | marker
            continue
        color_index = next(color_indices)
        style = get_marker_style(color_index) | {"zorder": 3}
        if len(line.values) > _MAX_ERROR_BARS:
            stride = len(line.values) // _SPARSE_MARKER_COUNT
            style["markevery"] = (int(stride * (0.2 + 0.38 * color_index)) % stride, stride)
        elif line.at_least.any():
            style["markevery"] = (~line.at_least).tolist()
        yield style


def _has_isolated_point(values: Floats) -> bool:
    is_finite = np.pad(np.isfinite(values), 1)
    return bool((is_finite[1:-1] & ~is_finite[:-2] & ~is_finite[2:]).any())


def _draw_interval(ax: Axes, x: Floats, line: Line, interval: Floats, color: str) -> None:
    low, high = interval
    values = line.values
    is_bracket = line.kind == "bound" and line.standard_error is None
    if len(x) > _MAX_ERROR_BARS or (is_bracket and not _has_isolated_point(values)):
        ax.fill_between(x, low, high, color=color, alpha=0.22, linewidth=0, zorder=1)
    else:
        lengths = np.maximum([values - low, high - values], 0)
        lengths[lengths == np.inf] = 0  # Censored runs can leave a quantile without an upper limit.
        ax.errorbar(x, values, lengths, fmt="none", ecolor=color, elinewidth=0.7, capsize=1.6, capthick=0.7)


def _get_special_style(kind: str, color: str) -> Style:
    style = {"marker": _SPECIAL_MARKERS[kind][0], "color": color, "linestyle": "none", "zorder": 4}
    if kind == "infinite":
        return style | {"markersize": 7, "markerfacecolor": color, "markeredgewidth": 0}
    return style | {"markersize": 5.4, "markerfacecolor": "white", "markeredgewidth": 0.7}


def _draw_special_markers(
    ax: Axes, x: Floats, line: Line, is_visible: Booleans, color: str, offset: float
) -> list[str]:
    """Mark censored, infinite and zero values, and return the kinds of marker that were drawn."""
    from matplotlib.transforms import ScaledTranslation

    kinds = []

    def draw_markers(kind: str, mask: Booleans, y: ArrayLike, **placement: Any) -> None:
        if len(indices := np.flatnonzero(mask)):
            kinds.append(kind)
            if placement and len(x) > _MAX_ERROR_BARS:
                indices = indices[np.unique(indices * _MAX_ERROR_BARS // len(x), return_index=True)[1]]
            style = _get_special_style(kind, color) | placement
            ax.plot(x[indices], np.broadcast_to(y, x.shape)[indices], **style)

    is_off_scale = (line.values <= 0) & ~is_visible
    upper_limit = np.zeros(len(x)) if line.interval is None else line.interval[1]
    has_upper_limit = is_off_scale & (upper_limit > 0) & (upper_limit < np.inf)
    translation = ScaledTranslation(offset, 0, ax.figure.dpi_scale_trans)
    on_edge = {"transform": ax.get_xaxis_transform() + translation, "clip_on": False}
    draw_markers("censored", line.at_least & is_visible, line.values)
    draw_markers("infinite", line.values == np.inf, 1.0, **on_edge)
    draw_markers("upper_limit", has_upper_limit, upper_limit, transform=ax.transData + translation)
    ax.update_datalim(np.column_stack([x, upper_limit])[has_upper_limit])
    draw_markers("zero", is_off_scale & ~has_upper_limit, 0.0, **on_edge)
    return kinds


def select_scale(field: str, scale: str | None, axis: Axis, prefers_log: bool) -> str:
    """Return the requested `scale`, or else that of `axis`, or else the one that suits the values."""
    if scale is not None:
        validate_choice(field, scale, ("linear", "log"))
        return scale
    if axis.scale != "auto":
        return axis.scale
    return "log" if prefers_log else "linear"


def _has_wide_range(lines: Sequence[Line], x_axis: Axis) -> bool:
    finite_values = [line.values[np.isfinite(line.values)] for line in lines]
    if x_axis.name == DELTA_AXIS.name:
        # A stopping time is about linear in ln δ, so only differences between lines need a log scale.
        values = np.array([row.max(initial=0) for row in finite_values])
    else:
        values = np.concatenate(finite_values)
    return bool(values.size and 0 < values.min() < values.max() / _MIN_LOG_SCALE_RATIO)


def _is_log_spaced(x: Floats) -> bool:
    """Return whether the median is nearer to the geometric than to the arithmetic mean of the endpoints."""
    low, median, high = np.quantile(x, [0, 0.5, 1])
    return bool(0 < low < high / 20 and median < (np.sqrt(low) * np.sqrt(high) + (low + high) / 2) / 2)


def _format_axes(ax: Axes, x_axis: Axis, y_axis: Axis, x: Floats) -> None:
    set_axis_labels(ax, x_axis.label, y_axis.label)
    ax.grid(axis="y", color="0.9", linewidth=0.5)
    ax.set_axisbelow(True)
    # Markers on the edges do not extend the data limits, and a line may have no other points.
    x_extent = x * [0.5, 2] if len(x) == 1 else x
    ax.update_datalim(np.column_stack([x_extent, np.ones(len(x_extent))]), updatey=False)
    if ax.get_yscale() == "linear" and y_axis.name == STOPPING_TIME_AXIS.name:
        ax.update_datalim([(x[0], 0), (x[0], 0 if ax.dataLim.ymax > 0 else 1)], updatex=False)
        ax.lines[-1].sticky_edges.y.append(0)
    ax.autoscale_view()
    if x_axis.name == DELTA_AXIS.name:  # Confidence increases to the right.
        ax.set_xlim(min(max(ax.get_xlim()), 1), min(ax.get_xlim()), auto=None)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            set_decimal_log_ticks(axis)
    if ax.get_xscale() == "linear" and len(x) > 1 and not (x % 1).any():
        ax.locator_params(axis="x", integer=True)
    if x_axis.ticks:
        set_tick_labels(ax.xaxis, x, x_axis.ticks)
