"""Round-robin sampling."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from ...bounds.jit import part
from ..history import History
from ..setting import Setting
from .base import Rule


@part
class UniformKernel(NamedTuple):
    arm_count: int

    def choose(self, history: History, rng: Generator) -> int:
        return history.t % self.arm_count


@dataclass(frozen=True)
class Uniform(Rule):
    """Pull the arms in turn."""

    name = "uniform"

    def kernel(self, setting: Setting) -> UniformKernel:
        return UniformKernel(setting.n_arms)
