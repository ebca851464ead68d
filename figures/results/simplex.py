"""Sampling proportions on the simplex."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...bounds.array_types import Floats
from ..data.shares import Shares
from ..drawing.legend import LegendEntry
from ..drawing.simplex import draw_simplex
from ..export.footnotes import attach_caveats
from ..export.number_format import format_number
from ..export.tables import Columns, Table, stack_columns
from .base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Simplex(Result):
    """Sampling proportions over three arms or groups of arms.

    Attributes
    ----------
    corners : tuple of str
        The labels of the left, right and top vertices.
    sets : tuple of Shares
    """

    corners: tuple[str, str, str]
    sets: tuple[Shares, ...]

    kind = "simplex"

    def _compute_height(self, width: float) -> float:
        return width * 0.85

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        return draw_simplex(ax, self.corners, self.sets, **options)

    def _build_columns(self) -> Columns:
        blocks = [
            {"set": index, "label": shares.label, "kind": shares.kind}
            | dict(zip(("left", "right", "top"), shares.points.T, strict=True))
            | {"caveat": shares.caveat or "none"}
            for index, shares in enumerate(self.sets)
        ]
        return stack_columns(blocks)

    def _build_table(self) -> Table:
        labels, notes = attach_caveats(self.sets)
        rows = [
            [label, *(format_number(share, digits=3) for share in point)]
            for label, shares in zip(labels, self.sets, strict=True)
            for point in _summarize_points(shares)
        ]
        return Table(
            ["", *self.corners], rows, ["Shares of pulls: the mean over runs, or a path's end.", *notes]
        )


def _summarize_points(shares: Shares) -> Floats:
    if shares.kind == "runs":
        return shares.points.mean(axis=0, keepdims=True)
    return shares.points[-1:] if shares.kind == "path" else shares.points
