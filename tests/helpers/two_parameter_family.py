"""A user's family whose arms have two parameters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tstar.bounds import Family
from tstar.bounds.jit import part


@part
class ProportionalNoiseKernel(NamedTuple):
    unused: int = 0

    def compute_kl(self, arm, parameters, other):
        variance_ratio = (parameters[1] / other[1]) ** 2
        return 0.5 * (
            variance_ratio - 1 - np.log(variance_ratio) + ((parameters[0] - other[0]) / other[1]) ** 2
        )

    def compute_kl_from_mean(self, arm, mean, parameters):
        return 0.5 * ((mean - parameters[0]) / parameters[1]) ** 2

    def compute_log_likelihood(self, reward, terms):
        return -0.5 * ((reward - terms[0]) / terms[1]) ** 2 - np.log(terms[1])

    def draw_reward(self, arm, parameters, rng):
        return parameters[0] + parameters[1] * rng.standard_normal()


@dataclass(frozen=True)
class ProportionalNoise(Family):
    """Gaussian rewards whose standard deviation is half of their mean."""

    mean_range = (1e-6, 1e6)
    kernel = ProportionalNoiseKernel()

    def is_reward(self, rewards):
        return np.isfinite(rewards)

    def build_parameters(self, means):
        return np.stack([means, means / 2], axis=-1)
