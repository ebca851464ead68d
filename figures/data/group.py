"""One histogram of stopping times."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...bounds.array_types import Floats
from ...bounds.formatting import use_ascii_repr
from .arrays import Array


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Group:
    """The runs of one rule, in one latent state or in all.

    Attributes
    ----------
    label : str
        The rule's label.
    state : str
        The state's name, or "" for all states.
    caveat : str
        What is not proven about the rule.
    times, counts : ndarray
        The distinct stopping times in ascending order, and the number of runs that stopped at each.
    censored : int
        The number of runs that reached `cap`.
    cap : int
        The simulation's `max_steps`. For a batch, it is the lowest one that a run reached.
    """

    label: str
    state: str
    caveat: str
    times: Array
    counts: Array
    censored: int
    cap: int

    def __post_init__(self) -> None:
        if np.ndim(self.times) != 1 or np.shape(self.times) != np.shape(self.counts) or not self.runs > 0:
            raise ValueError(f"{self.label!r} needs a count for each stopping time, and at least one run")

    @property
    def runs(self) -> int:
        """The number of runs, including censored ones."""
        return int(self.counts.sum()) + self.censored

    def samples(self) -> Floats:
        """Return every run's stopping time in ascending order, with `cap` for a censored run."""
        return np.sort(np.repeat([*self.times, self.cap], np.array([*self.counts, self.censored], int)))

    def quantile(self, probabilities: ArrayLike) -> Floats:
        """Return the quantiles of `samples` at `probabilities`."""
        return np.quantile(self.samples(), np.asarray(probabilities, float), method="inverted_cdf")
