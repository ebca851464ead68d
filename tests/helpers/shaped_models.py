"""Bandits with unknown variances or bounded rewards, and histories that are filled in Python."""

import numpy as np

from tstar.algorithms import Uniform
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import Bandit, Bounded, GaussianUnknownVariance
from tstar.bounds.models.bandit import create_placeholder_bandit

UNKNOWN_VARIANCE = Bandit([2, 3, 1], GaussianUnknownVariance([1, 0.5, 2]))
RATINGS = Bandit.from_distributions(
    [1, 2, 3, 5], [[0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4], [0.2, 0.6, 0.2, 0]], Bounded(1, 5)
)
SHAPED_BANDITS = [UNKNOWN_VARIANCE, RATINGS]


def get_family_name(bandit):
    return bandit.family.name


def create_history(family, rewards_by_arm):
    strategy = build_strategy(create_placeholder_bandit(family, len(rewards_by_arm)), None, Uniform(), None)
    history = strategy.create_setting(np.ones(1), None, None).create_history()
    history.reset(np.zeros(0))
    for arm, rewards in enumerate(rewards_by_arm):
        for reward in rewards:
            history.observe(arm, float(reward))
    return history
