"""The statistic of an answer: a lower bound on ln E, minus the cost of the union bound."""

from typing import Any, Protocol

from ....bounds.array_types import Integers


class Statistic(Protocol):
    """Each takes one model's pieces and history. One with state has `start(history)`, called before a run."""

    def evaluate(self, pieces: Any, history: Any, answer: Integers, delta_index: int, cutoff: float) -> float:
        """Return the statistic if it exceeds `cutoff`, and otherwise any value that does not.

        The statistic depends only on the run's rewards and on that one δ, and never increases as δ decreases.
        """
        ...

    def record(self, pieces: Any, history: Any, delta_index: int) -> None:
        """Save the comparisons that pass now at this δ or a smaller one, so that they need not pass again."""
        ...
