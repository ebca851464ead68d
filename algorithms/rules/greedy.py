"""The Greedy Explorer (Mwai, Carlsson and Johansson, 2023, section 6.1)."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from ...bounds.array_types import Integers
from ...bounds.jit import part
from ..components.state_sampling import StateSelector, create_state_selector
from ..history import LatentHistory
from ..setting import Setting
from .base import Rule


@part
class GreedyKernel(NamedTuple):
    best_arms: Integers
    selector: StateSelector

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        return self.best_arms[self.selector.select_state(history, rng)]


@dataclass(frozen=True)
class Greedy(Rule):
    """Pull the best arm of an estimated state.

    Parameters
    ----------
    state : {"sampled", "map"}
        A draw from the posterior, or the MAP state, which can stall. The paper describes both.
    """

    state: str = "sampled"

    name = "greedy"

    def __post_init__(self) -> None:
        create_state_selector(self.state, 0)

    def kernel(self, setting: Setting) -> GreedyKernel:
        states = setting.states
        return GreedyKernel(
            best_arms=states.best_arms, selector=create_state_selector(self.state, len(states))
        )
