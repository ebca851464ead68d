"""TTTS-Latent (Mwai, Carlsson and Johansson, 2023, section 6.1)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.validation import validate_fraction
from ..components.log_weights import NO_INDEX, draw_index
from ..history import LatentHistory
from ..setting import Setting
from .base import Rule


@part
class LatentTopTwoKernel(NamedTuple):
    share: float
    best_arms: Integers
    scratch: Floats

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        state = draw_index(history.log_posterior, NO_INDEX, self.scratch, rng)
        if rng.random() >= self.share:
            state = draw_index(history.log_posterior, state, self.scratch, rng)
        return self.best_arms[state]


@dataclass(frozen=True)
class LatentTopTwo(Rule):
    """Pull the best arm of a sampled state, or else of a second state sampled from among the others.

    Parameters
    ----------
    share : float, default 0.5
        The probability β of using the first state.
    """

    share: float = 0.5

    name = "latent-top-two"

    def __post_init__(self) -> None:
        object.__setattr__(self, "share", validate_fraction("share", self.share))

    def kernel(self, setting: Setting) -> LatentTopTwoKernel:
        states = setting.states
        return LatentTopTwoKernel(share=self.share, best_arms=states.best_arms, scratch=np.zeros(len(states)))
