"""Lines over one axis, and the ratios and error rates that follow from the same runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.validation import validate_choice
from ..data.arrays import Array
from ..data.line import DELTA_AXIS, LOG_INVERSE_DELTA_AXIS, SIGNIFICANCE_LEVEL, Axis, Line
from ..drawing.curve import draw_curve
from ..drawing.legend import LegendEntry
from ..export.footnotes import attach_caveats
from ..export.number_format import Number, format_distinct, format_estimate, format_lower_limit, format_number
from ..export.tables import Columns, Table, stack_columns
from .base import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Result):
    """Lines that share the points `x`. ``curve[label]`` is one of them.

    Attributes
    ----------
    x_axis, y_axis : Axis
    x : ndarray
    lines : tuple of Line
    log_delta : ndarray or None
        ln δ at each point, if the lines depend on it.
    """

    x_axis: Axis
    y_axis: Axis
    x: Array
    lines: tuple[Line, ...]
    log_delta: Array | None = None

    kind = "curve"

    def __post_init__(self) -> None:
        if np.ndim(self.x) != 1 or not (len(self.x) and self.lines and np.isfinite(self.x).all()):
            raise ValueError("a curve needs a list of finite points in x, and at least one line")
        arrays = [line.values for line in self.lines] + ([] if self.log_delta is None else [self.log_delta])
        if any(np.shape(values) != np.shape(self.x) for values in arrays):
            raise ValueError(f"each line needs a value at each of the {len(self.x)} points in x")
        if len(set(self.labels)) < len(self.lines):
            raise ValueError(f"the lines' labels must be distinct, but are {self.labels}")

    @property
    def labels(self) -> list[str]:
        """The label of each line."""
        return [line.label for line in self.lines]

    def __getitem__(self, label: str) -> Line:
        validate_choice("label", label, self.labels)
        return self.lines[self.labels.index(label)]

    def select(self, *labels: str) -> Self:
        """Keep only some lines.

        Parameters
        ----------
        *labels : str
            The lines to keep, in their new order.

        Returns
        -------
        Curve
        """
        return replace(self, lines=tuple(self[label] for label in labels))

    def rename(self, labels: Mapping[str, str]) -> Self:
        """Change the labels of some lines, and keep their caveats.

        Parameters
        ----------
        labels : mapping
            From old labels to new ones.

        Returns
        -------
        Curve
        """
        renamed = {old: replace(self[old], label=new) for old, new in labels.items()}
        return replace(self, lines=tuple(renamed.get(line.label, line) for line in self.lines))

    def ratio(self, to: str | None = None) -> Self:
        """Divide every line by a bound. An axis of δ becomes an axis of ln(1/δ).

        Parameters
        ----------
        to : str, optional
            The label of the denominator. The default is the first bound.

        Returns
        -------
        Curve
        """
        bounds = [line for line in self.lines if line.kind == "bound"]
        if to is None and not bounds:
            raise ValueError("a ratio needs a bound, and this curve has none")
        denominator = bounds[0] if to is None else self[to]
        if denominator.kind == "simulation":
            raise ValueError(f"to must name a bound, but {to!r} is simulated, and its error would be lost")
        is_finite = denominator.values < np.inf
        if not (is_finite & (denominator.values > 0)).any():
            raise ValueError(
                f"there is no ratio to {denominator.label!r}, which is 0 or infinite at every point"
            )

        def divide_line(line: Line) -> Line:
            arrays = {name: getattr(line, name) for name in ("values", "standard_error", "interval")}
            with np.errstate(divide="ignore", invalid="ignore"):
                ratios = {
                    name: np.where(is_finite, array / denominator.values, np.nan)
                    for name, array in arrays.items()
                    if array is not None
                }
            return replace(line, **ratios)

        name = re.sub(r"^(Lower|Bound)\b", lambda match: f"the {match[0].lower()}", denominator.label)
        ratio = replace(
            self, y_axis=Axis("ratio", f"Ratio to {name}"), lines=tuple(map(divide_line, self.lines))
        )
        if self.x_axis.name == DELTA_AXIS.name and self.log_delta is not None:
            return replace(ratio, x_axis=LOG_INVERSE_DELTA_AXIS, x=-self.log_delta)
        return ratio

    def error_rate(self) -> Self:
        """Compute the fraction of each rule's runs that gave a wrong answer.

        Returns
        -------
        Curve
            The error rates and a line for δ. An interval's upper limit counts censored runs as errors.
        """
        lines = [
            _build_error_line(line, line.errors, line.censored)
            for line in self.lines
            if line.errors is not None and line.censored is not None
        ]
        if not lines or self.log_delta is None:
            raise ValueError("an error rate needs a simulated rule, and this curve has none")
        delta_line = Line("δ", "reference", np.exp(self.log_delta))
        return replace(self, y_axis=Axis("error_rate", "Error rate", "log"), lines=(*lines, delta_line))

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        return draw_curve(ax, self.x_axis, self.y_axis, self.x, self.lines, **options)

    def _build_columns(self) -> Columns:
        return stack_columns([self._build_line_columns(index, line) for index, line in enumerate(self.lines)])

    def _build_line_columns(self, index: int, line: Line) -> Columns:
        low, high = (np.nan, np.nan) if line.interval is None else line.interval
        limit_column = {"at_least": line.at_least.astype(int)}
        statistics = {
            self.y_axis.name: line.values,
            "standard_error": np.nan if line.standard_error is None else line.standard_error,
            "low": low,
            "high": high,
            "runs": line.runs,
            "censored": 0 if line.censored is None else np.asarray(line.censored, int),
            "errors": np.nan if line.errors is None else np.asarray(line.errors, int),
            **({} if all(other.is_lower_limit is None for other in self.lines) else limit_column),
            "log_delta": np.nan if self.log_delta is None else self.log_delta,
            "caveat": line.caveat or "none",
        }
        identity = {"line": index, "label": line.label, "kind": line.kind}
        x_name = self.x_axis.name
        if x_name in {*identity, *statistics, "title", *self.provenance.columns()}:
            x_name = f"swept_{x_name}"  # A swept field, such as `low`, can have the name of another column.
        tick_names = {f"{x_name}_name": self.x_axis.ticks} if self.x_axis.ticks else {}
        return {**identity, x_name: self.x, **tick_names, **statistics}

    def _build_table(self) -> Table:
        labels, notes = attach_caveats(self.lines)
        points = self.x_axis.ticks or format_distinct(self.x)
        rows = [
            [point, *(format_cell(line, index) for line in self.lines)] for index, point in enumerate(points)
        ]
        run_counts = " or ".join(f"{count:,}" for count in sorted({line.runs for line in self.lines} - {0}))
        error_note = (
            " ± standard error" if any(line.standard_error is not None for line in self.lines) else ""
        )
        caption = self.y_axis.label + (f"{error_note}, from {run_counts} runs." if run_counts else ".")
        if any(line.at_least.any() for line in self.lines):
            notes.append("≥ marks a value for which some runs hit the cap.")
        return Table([self.x_axis.label, *labels], rows, [caption, *notes])


def _build_error_line(line: Line, error_counts: Floats, censored_counts: Floats) -> Line:
    from ...algorithms.confidence_intervals import compute_clopper_pearson_interval

    rate = error_counts / line.runs
    interval = compute_clopper_pearson_interval(
        error_counts,
        line.runs,
        significance_level=SIGNIFICANCE_LEVEL,
        max_success_count=error_counts + censored_counts,
    )
    return replace(
        line,
        values=rate,
        standard_error=np.sqrt(rate * (1 - rate) / line.runs),
        interval=interval,
        is_lower_limit=None,
    )


def format_cell(line: Line, index: int) -> Number:
    """Return one point of `line` as a table shows it."""
    value = line.values[index]
    if line.at_least[index]:
        return Number(f"≥ {format_lower_limit(value)}")
    if value == 0 and line.interval is not None and line.interval[1, index] > 0:
        return Number(f"0 (≤ {format_number(line.interval[1, index], 2, ROUND_CEILING)})")
    if line.standard_error is not None:
        return format_estimate(value, line.standard_error[index])
    return format_lower_limit(value) if line.kind == "bound" else format_number(value)
