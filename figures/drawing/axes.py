"""Axis labels and ticks."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ..export.escaping import escape_matplotlib, join_lines

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis


def escape_and_wrap(text: str, width: int = 56) -> str:
    """Return `text` in lines of at most `width` characters, escaped for matplotlib."""
    return escape_matplotlib("\n".join(textwrap.wrap(join_lines(text), width)))


def set_axis_labels(ax: Axes, x_label: str, y_label: str) -> None:
    """Label both axes with literal text."""
    ax.set_xlabel(escape_and_wrap(x_label), usetex=False)
    ax.set_ylabel(escape_and_wrap(y_label, 36), usetex=False)


def set_tick_labels(
    axis: Axis, positions: ArrayLike, labels: Sequence[str], width: int = 20, **style: Any
) -> None:
    """Label the ticks of a categorical axis with literal text."""
    texts = [escape_and_wrap(label, width) for label in labels]
    axis.set_ticks(positions, texts, usetex=False, linespacing=1, **style)


def set_decimal_log_ticks(axis: Axis) -> None:
    """Use the ticks 1, 2, 5, 10 on a short log axis, where there are too few powers of ten."""
    from matplotlib import ticker

    low, high = sorted(axis.get_view_interval())
    if low >= 1e-3 and high < 2e4:
        multiples = (1, 2, 5) if high < 200 * low else (1,)
        axis.set_major_locator(
            ticker.LogLocator(subs=multiples) if high > 5 * low else ticker.MaxNLocator(5, steps=[1, 2, 5])
        )
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(ticker.NullFormatter())
