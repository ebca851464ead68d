"""Sampling proportions as points of a triangle."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..data.shares import Shares
from .axes import escape_and_wrap
from .legend import LegendEntry
from .style import Style, get_marker_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VERTICES = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_WEIGHTS_STYLE: Style = {"marker": "*", "markersize": 10, "markerfacecolor": "none", "markeredgewidth": 0.6}


def draw_simplex(ax: Axes, vertex_labels: Sequence[str], sets: Sequence[Shares]) -> list[LegendEntry]:
    """Draw the triangle and each set of points. Sets with the same label share a legend entry."""
    _draw_triangle(ax, vertex_labels)
    colored_sets = [shares for shares in sets if shares.kind != "weights"]
    entries = {}
    for shares in sets:
        x, y = (shares.points @ VERTICES).T
        if shares.kind == "weights":
            order = np.argsort(np.arctan2(y - y.mean(), x - x.mean()))
            polygon = [*order, order[0]]
            (handle,) = ax.plot(
                x[polygon], y[polygon], color="black", linewidth=float(len(x) > 1), **_WEIGHTS_STYLE
            )
        elif shares.kind == "path":
            style = get_marker_style(colored_sets.index(shares)) | {
                "markersize": 6,
                "linewidth": 0.7,
                "zorder": 3,
            }
            (handle,) = ax.plot(x, y, markevery=[len(x) - 1], **style)
        else:
            style = get_marker_style(colored_sets.index(shares))
            style |= {"linestyle": "none", "markerfacecolor": style["color"], "markeredgewidth": 0}
            ax.plot(x, y, alpha=0.45, clip_on=False, **style | {"markersize": 0.65 * style["markersize"]})
            (handle,) = ax.plot([], [], **style)
        entries[shares.label] = LegendEntry(handle, shares.label, shares.caveat)
    return list(entries.values())


def _draw_triangle(ax: Axes, vertex_labels: Sequence[str]) -> None:
    for index, (label, vertex) in enumerate(zip(vertex_labels, VERTICES, strict=True)):
        opposite_edge = np.delete(VERTICES, index, axis=0)
        for share in (0, 0.25, 0.5, 0.75):
            endpoints = share * vertex + (1 - share) * opposite_edge
            ax.plot(*endpoints.T, color="0.88" if share else "0.2", linewidth=0.6, zorder=0 if share else 1)
        is_top = index == 2
        style: Style = {"va": "bottom" if is_top else "top", "ha": ("left", "right", "center")[index]}
        offset = (0, 5 if is_top else -5)
        ax.annotate(
            escape_and_wrap(label, 24), vertex, offset, textcoords="offset points", usetex=False, **style
        )
    ax.set(aspect="equal", xlim=(-0.03, 1.03), ylim=(-0.03, 0.96))
    ax.set_axis_off()
