"""The legend, with the title and a footnote for each caveat."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..export.footnotes import attach_caveats
from .axes import escape_and_wrap
from .style import Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHORT_LABEL_LENGTH = 24
_CHARACTERS_PER_INCH = 19
_SPACING = {"borderpad": 0, "labelspacing": 0.25, "columnspacing": 1, "handletextpad": 0.5}


class LegendEntry(NamedTuple):
    """A matplotlib artist or container, its label, and what is not proven about it."""

    handle: Any
    label: str
    caveat: str = ""


def add_legend(
    ax: Axes, entries: Sequence[LegendEntry], title: str, location: str, spans_figure: bool = False
) -> None:
    """Add a legend at `location`: "above", "none", or a matplotlib location.

    Above, it has as few rows as fit in the width of the axes, or with `spans_figure` of the figure.
    """
    from matplotlib.lines import Line2D

    if location == "none" or not entries:
        if title:
            ax.set_title(escape_and_wrap(title), usetex=False)
        return
    max_width = ax.figure.bbox.width * (0.97 if spans_figure else ax.get_position(original=True).width)
    line_length = max(16, round(_CHARACTERS_PER_INCH * (max_width / ax.figure.dpi - 0.4)))
    labels, footnotes = attach_caveats(entries, line_length if len(entries) <= 3 else _SHORT_LABEL_LENGTH)
    handles = [entry.handle for entry in entries]
    # The footnotes are artists of the axes too, so that a later call of ax.legend() keeps them.
    handles += [ax.add_line(Line2D([], [], linestyle="none")) for _ in footnotes]
    texts = [escape_and_wrap(text, line_length) for text in (*labels, *footnotes)]
    for handle, text in zip(handles, texts, strict=True):
        handle.set_label(text)
    layout: Style = _SPACING | {
        "loc": location,
        "title": escape_and_wrap(title, line_length),
        "frameon": False,
    }
    if location == "above" and spans_figure:
        layout |= {"loc": "upper center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.45}
        layout["bbox_transform"] = ax.figure.transFigure
    elif location == "above":
        layout |= {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.5}
    min_row_count = 1 if location == "above" else len(texts)
    for row_count in range(min_row_count, len(texts) + 1):
        legend = ax.legend(handles, texts, ncols=math.ceil(len(texts) / row_count), **layout)
        for text in (*legend.get_texts(), legend.get_title()):
            text.set_usetex(False)
        if legend.get_window_extent().width <= max_width:
            break


def measure_legend_height(ax: Axes, location: str) -> float:
    """Return the height in inches that the legend occupies above the axes."""
    legend = ax.get_legend()
    return legend.get_window_extent().height / ax.figure.dpi + 0.09 if legend and location == "above" else 0
