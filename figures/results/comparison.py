"""A table with a row for each rule and δ."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.formatting import use_ascii_repr
from ..data.arrays import Array
from ..data.line import DELTA_AXIS, STOPPING_TIME_AXIS, Axis, Line, label_quantile
from ..drawing.curve import draw_curve
from ..drawing.legend import LegendEntry
from ..export.footnotes import attach_caveats
from ..export.number_format import Number, format_distinct, format_lower_limit, format_number
from ..export.tables import Columns, Table, stack_columns
from .base import Result
from .curve import format_cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class RuleSummary:
    """One rule's results at each δ.

    Attributes
    ----------
    mean : Line
        The mean stopping time, with the rule's label and the counts of runs, errors and censored runs.
    quantiles : tuple of Line
        The stopping time's quantile at each of the comparison's probabilities.
    rule, stop : str
        The descriptions of the sampling rule and the stopping rule.
    max_steps : int
        The largest `max_steps` of any instance.
    seconds_per_step : float or None
        The measured CPU time of one step, if it was requested and some run made a pull.
    """

    mean: Line
    quantiles: tuple[Line, ...]
    rule: str
    stop: str
    max_steps: int
    seconds_per_step: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Rules beside the lower bound. It is meant as a table, and its image shows the means against δ.

    Attributes
    ----------
    x_axis : Axis
        δ or ln(1/δ).
    x : ndarray
    bound : Line
    probabilities : tuple of float
        The probability of each quantile.
    rules : tuple of RuleSummary
    """

    x_axis: Axis
    x: Array
    bound: Line
    probabilities: tuple[float, ...]
    rules: tuple[RuleSummary, ...]

    kind = "comparison"

    def __post_init__(self) -> None:
        if not self.rules or any(len(rule.quantiles) != len(self.probabilities) for rule in self.rules):
            raise ValueError("a comparison needs at least one rule, with a quantile for each probability")
        lines = [self.bound, *(line for rule in self.rules for line in (rule.mean, *rule.quantiles))]
        if np.ndim(self.x) != 1 or any(np.shape(line.values) != np.shape(self.x) for line in lines):
            raise ValueError("each line needs a value at each point in x")
        if any(rule.mean.censored is None or rule.mean.errors is None for rule in self.rules):
            raise ValueError("each rule's mean needs the counts censored and errors")

    def compute_ratio(self, rule: RuleSummary) -> Floats:
        """Divide a rule's mean stopping time by the bound.

        Parameters
        ----------
        rule : RuleSummary
            One of `rules`.

        Returns
        -------
        ndarray
            The ratio at each δ, or NaN where the bound is 0 or infinite.
        """
        bounds = self.bound.values
        return rule.mean.values / np.where((bounds > 0) & (bounds < np.inf), bounds, np.nan)

    @property
    def _is_timed(self) -> bool:
        return any(rule.seconds_per_step is not None for rule in self.rules)

    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]:
        order = np.argsort(self.x)
        lines = [line.select_points(order) for line in (*(rule.mean for rule in self.rules), self.bound)]
        return draw_curve(ax, self.x_axis, STOPPING_TIME_AXIS, self.x[order], lines, **options)

    def _build_columns(self) -> Columns:
        return stack_columns([self._build_rule_columns(rule) for rule in self.rules])

    def _build_rule_columns(self, rule: RuleSummary) -> Columns:
        mean = rule.mean
        columns = {
            "label": mean.label,
            self.x_axis.name: self.x,
            "mean": mean.values,
            "standard_error": np.nan if mean.standard_error is None else mean.standard_error,
        }
        for probability, line in zip(self.probabilities, rule.quantiles, strict=True):
            columns[f"quantile_{probability}"] = np.where(line.at_least, np.nan, line.values)
        columns |= {
            "runs": mean.runs,
            "censored": np.asarray(mean.censored, int),
            "errors": np.asarray(mean.errors, int),
            "lower_bound": self.bound.values,
            "ratio": self.compute_ratio(rule),
        }
        if self._is_timed:
            columns["seconds_per_step"] = rule.seconds_per_step or np.nan
        return columns | {"caveat": "; ".join(filter(None, (mean.caveat, self.bound.caveat))) or "none"}

    def _build_table(self) -> Table:
        means = [rule.mean for rule in self.rules]
        (*labels, bound_label), notes = attach_caveats([*means, self.bound])
        rows = [
            [label, point, *self._format_cells(rule, index)]
            for label, rule in zip(labels, self.rules, strict=True)
            for index, point in enumerate(format_distinct(self.x))
        ]
        header = ["Rule", "δ" if self.x_axis == DELTA_AXIS else self.x_axis.label, "Mean"]
        header += [*map(label_quantile, self.probabilities), "Error rate", "Censored", bound_label, "Ratio"]
        if self._is_timed:
            header.append("µs per step")
        if any(line.at_least.any() for line in means):
            notes.append("≥ marks a value for which some runs hit the cap.")
        caption = f"Stopping times from {means[0].runs:,} runs. Means are ± their standard error."
        return Table(header, rows, [caption, *notes])

    def _format_cells(self, rule: RuleSummary, index: int) -> list[Number]:
        mean = rule.mean
        assert mean.errors is not None and mean.censored is not None
        ratio = self.compute_ratio(rule)[index]
        is_limit = mean.at_least[index] and not np.isnan(ratio)
        cells = [
            format_cell(mean, index),
            *(
                Number(f"{'≥ ' * int(line.at_least[index])}{line.values[index]:.0f}")
                for line in rule.quantiles
            ),
            format_number(mean.errors[index] / mean.runs, 3),
            Number(int(mean.censored[index])),
            format_cell(self.bound, index),
            Number(f"≥ {format_lower_limit(ratio)}") if is_limit else format_number(ratio, 3),
        ]
        if self._is_timed:
            cells.append(format_number(1e6 * (rule.seconds_per_step or np.nan), 2))
        return cells
