"""The interface that a table of contexts and a list of distributions share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ...array_types import Floats, Names


class Contexts(ABC):
    """The distribution p(x | s) of the context x in each latent state s.

    A resolved context is an index into a table's columns, or a distribution's value. Every method but
    `resolve` takes and returns resolved contexts, and leading axes are a batch.

    Attributes
    ----------
    n_states : int
        The number of states.
    names : tuple of str or None
        The contexts' names.
    """

    n_states: int
    names: Names = None

    @abstractmethod
    def resolve(self, context: Any, *, by_index: bool = False) -> Any:
        """Validate a context or an array of them, and resolve it. `by_index` disregards the names."""

    @abstractmethod
    def get_label(self, context: Any) -> Any:
        """Return one context as users see it, and as a function of the context receives it."""

    @abstractmethod
    def compute_log_likelihood(self, context: Any) -> Floats:
        """Return ln p(x | s), with the states on the last axis."""

    @abstractmethod
    def draw(self, state: int, size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `size` contexts from p(x | state)."""

    @abstractmethod
    def enumerate_support(self, state: int) -> tuple[np.ndarray, Floats] | None:
        """Return the contexts that are possible in `state` and their probabilities, or None if too many."""

    @abstractmethod
    def has_common_support(self, state: int) -> bool:
        """Return whether every context of `state` is known to be possible in every state."""

    @abstractmethod
    def compute_divergences(self, state: int) -> Floats:
        """Return KL(p(X | state) ‖ p(X | s′)) for each s′, rounded up by any numerical error."""

    @abstractmethod
    def describe_parameters(self) -> list[Any]:
        """Return each state's parameters in full as JSON data, which is the same in every process."""

    def _sum_divergences(self, state: int, support: np.ndarray, probabilities: Floats) -> Floats:
        log_likelihood = self.compute_log_likelihood(support)
        return np.maximum(probabilities @ (log_likelihood[:, [state]] - log_likelihood), 0)
