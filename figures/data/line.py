"""The parts of a curve: its two axes, and a line of values for each bound or rule."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ...bounds.array_types import Booleans, Integers
from ...bounds.formatting import use_ascii_repr
from .arrays import Array

SIGNIFICANCE_LEVEL = 0.05  # of every error bar and band


@use_ascii_repr
@dataclass(frozen=True)
class Axis:
    """One axis of a figure.

    Attributes
    ----------
    name : str
        The name of its column in the CSV file.
    label : str
    scale : {"linear", "log", "auto"}
    ticks : tuple of str
        Names for the positions 0, 1, 2 and so on, if the axis is categorical.
    """

    name: str
    label: str
    scale: Literal["linear", "log", "auto"] = "auto"
    ticks: tuple[str, ...] = ()


DELTA_AXIS = Axis("delta", "Error probability δ", "log")
LOG_INVERSE_DELTA_AXIS = Axis("log_inverse_delta", "ln(1/δ)")
STOPPING_TIME_AXIS = Axis("stopping_time", "Mean stopping time")


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Line:
    """A value at each point of a curve.

    Attributes
    ----------
    label : str
    kind : {"simulation", "bound", "reference", "series"}
        Bounds and references are drawn in black or gray, and the others in color.
    values : ndarray
    caveat : str
        What is not proven about the line. The legend and the tables repeat it.
    standard_error : ndarray or None
    interval : ndarray or None
        Two rows: the lower and upper limits of a 95% confidence interval. For the optimum, the lower limit
        is its proven bound.
    runs : int
        The number of simulated runs at each point, over all instances.
    censored : ndarray or None
        The number of runs that reached `max_steps`. Where it is positive, the value is a lower limit.
    errors : ndarray or None
        The number of runs that stopped with a wrong answer.
    is_lower_limit : ndarray or None
        1 where the value is only a lower limit. If it is given, it overrides what `censored` implies.
    """

    label: str
    kind: Literal["simulation", "bound", "reference", "series"]
    values: Array
    caveat: str = ""
    standard_error: Array | None = None
    interval: Array | None = None
    runs: int = 0
    censored: Array | None = None
    errors: Array | None = None
    is_lower_limit: Array | None = None

    def __post_init__(self) -> None:
        shape = np.shape(self.values)
        shapes = dict.fromkeys(("standard_error", "censored", "errors", "is_lower_limit"), shape)
        shapes = {**shapes, "interval": (2, *shape)}
        for field, expected_shape in shapes.items():
            if (array := getattr(self, field)) is not None and np.shape(array) != expected_shape:
                raise ValueError(
                    f"{field} of {self.label!r} has shape {np.shape(array)}, but must have {expected_shape}"
                )

    def select_points(self, indices: Integers) -> Self:
        """Return the line with only the points at `indices`, in that order."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: array[..., indices] for name, array in arrays.items()})

    @property
    def at_least(self) -> Booleans:
        """A mask of the points whose value is only a lower limit."""
        flags = self.censored if self.is_lower_limit is None else self.is_lower_limit
        return np.zeros(len(self.values), bool) if flags is None else flags > 0


def label_quantile(probability: float) -> str:
    """Return "Median", or a label such as "90% quantile"."""
    return "Median" if probability == 0.5 else f"{100 * probability:.12g}% quantile"
