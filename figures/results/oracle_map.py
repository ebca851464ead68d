"""T* and the oracle answer on a grid of two means."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...bounds.validation import validate_choice
from ..data.arrays import Array
from ..data.line import Axis
from ..drawing.axes import set_axis_labels
from ..drawing.legend import LegendEntry
from ..drawing.maps import draw_answer_map, draw_time_map
from ..export.number_format import format_number
from ..export.tables import Columns, Table
from .base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_KINDS = ("time", "answer")


@dataclass(frozen=True, eq=False, repr=False)
class OracleMap(Result):
    """T* and the oracle answer on a grid. Each grid array has shape (len(y), len(x)).

    Attributes
    ----------
    x_axis, y_axis : Axis
    x, y : ndarray
    time : ndarray
        T*.
    answer : ndarray
        The first oracle answer, as an index into `answer_names`.
    answer_names : tuple of str
    correct_answers : ndarray
        The number of correct answers.
    show : {"time", "answer"}
        What `plot` draws by default.
    """

    x_axis: Axis
    y_axis: Axis
    x: Array
    y: Array
    time: Array
    answer: Array
    answer_names: tuple[str, ...]
    correct_answers: Array
    show: str = "time"

    kind = "oracle-map"

    def __post_init__(self) -> None:
        if {*map(np.shape, (self.time, self.answer, self.correct_answers))} != {(len(self.y), len(self.x))}:
            raise ValueError("time, answer and correct_answers must have shape (len(y), len(x))")
        if not np.isin(self.answer, range(len(self.answer_names))).all():
            raise ValueError("answer must hold indices into answer_names")

    def _compute_height(self, width: float) -> float:
        return width * (0.8 if self.show == "time" else 0.95)

    def _draw(self, ax: Axes, *, show: str | None = None, **options: Any) -> list[LegendEntry]:
        show = show or self.show
        validate_choice("show", show, MAP_KINDS)
        set_axis_labels(ax, self.x_axis.label, self.y_axis.label)
        if show == "time":
            entries = draw_time_map(ax, self.x, self.y, self.time, **options)
        else:
            has_several = (self.correct_answers > 1) & (self.time < np.inf)
            entries = draw_answer_map(
                ax, self.x, self.y, self.answer, self.answer_names, has_several, **options
            )
        ax.locator_params(nbins=5)
        ax.spines[:].set_visible(True)
        return entries

    def _build_columns(self) -> Columns:
        x, y = np.meshgrid(self.x, self.y)
        answers = self.answer.ravel().astype(int)
        counts = self.correct_answers.ravel()
        return {
            self.x_axis.name: x.ravel(),
            self.y_axis.name: y.ravel(),
            "characteristic_time": self.time.ravel(),
            "answer": answers,
            "answer_name": np.array(self.answer_names)[answers],
            "correct_answers": counts.astype(int) if counts.max() < np.iinfo(int).max else counts,
        }

    def _build_table(self) -> Table:
        x, y = np.meshgrid(self.x, self.y)
        points = zip(x.flat, y.flat, self.time.flat, self.answer.flat, strict=True)
        rows = [[*map(format_number, values), self.answer_names[int(answer)]] for *values, answer in points]
        return Table([self.x_axis.label, self.y_axis.label, "T*", "Oracle answer"], rows)
