"""The definition and the outcome of an experiment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...bounds.formatting import use_ascii_repr
from ..compute.simulations import SimulationOptions
from ..results.base import Result

LATENT_PAPER = "Mwai, Carlsson and Johansson (2023)"
SLIDES = "Degenne and Koolen's slides (2019)"


@use_ascii_repr
class Outcome(NamedTuple):
    """The output of an experiment.

    Attributes
    ----------
    results : sequence of Result
        One result for each panel.
    notes : sequence of str
        What was measured, and where that differs from the source.
    """

    results: Sequence[Result]
    notes: Sequence[str]


@use_ascii_repr
class Experiment(NamedTuple):
    """One figure or example of a paper.

    Attributes
    ----------
    name, source, summary : str
    panels : tuple of str
        The suffix that each result's files add to `name`, so that paths can be checked before the run.
    run : callable
        Maps options for the simulator, which override the experiment's own, to an `Outcome`.
    """

    name: str
    source: str
    summary: str
    panels: tuple[str, ...]
    run: Callable[[SimulationOptions], Outcome]

    @property
    def stems(self) -> list[str]:
        """The file name of each panel, without its extension."""
        return [f"{self.name}-{panel}" if panel else self.name for panel in self.panels]
