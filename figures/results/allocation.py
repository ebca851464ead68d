"""A curve that is drawn as bars."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..drawing.bars import draw_bars
from ..drawing.legend import LegendEntry
from .curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Allocation(Curve):
    """A `Curve` that is drawn as grouped bars, with each reference as a black line across its group."""

    kind = "allocation"

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        return draw_bars(ax, self.x_axis, self.y_axis, self.x, self.lines, **options)
