"""One set of points on the simplex."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...bounds.formatting import use_ascii_repr
from .arrays import Array


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Shares:
    """Sampling proportions over three arms or groups of arms.

    Attributes
    ----------
    label : str
    kind : {"runs", "path", "weights"}
        The final proportions of many runs, the path of one run, or the vertices of a set of weights.
    points : ndarray
        An array of shape (n, 3).
    caveat : str
        What is not proven about the points.
    """

    label: str
    kind: Literal["runs", "path", "weights"]
    points: Array
    caveat: str = ""

    def __post_init__(self) -> None:
        if np.shape(self.points)[1:] != (3,):
            raise ValueError(f"points of {self.label!r} must be rows of three shares")
