"""How a top-two rule chooses its leader, which is the answer that one score for each arm favors."""

import numpy as np
from numpy.random import Generator

from ....bounds.array_types import Floats
from ....bounds.jit.decorators import register_function, register_subroutine
from ...history import FreeHistory

LEADERS = ("empirical", "thompson", "ucb")
EMPIRICAL, THOMPSON, UCB = range(len(LEADERS))

_UCB_FACTOR = 1.2 * (1 + 1.2)  # α(1 + s) of Jourdan and Degenne (2023), with α = s = 1.2


@register_function
def draw_posterior_means(history: FreeHistory, scores: Floats, rng: Generator) -> None:
    for arm in range(len(scores)):
        scores[arm] = history.family.draw_posterior_mean(arm, history.means[arm], history.counts[arm], rng)


@register_subroutine
def fill_optimistic_means(history: FreeHistory, sign: int, scores: Floats) -> None:
    """Write each arm's confidence bound in the direction `sign`: μ̂ ± σ√(5.28 ln t / N) for Gaussians."""
    threshold = _UCB_FACTOR * np.log(history.t)
    for arm in range(len(scores)):
        radius = threshold / history.counts[arm]
        scores[arm] = history.family.compute_confidence_bound(arm, history.means[arm], radius, sign, np.nan)
