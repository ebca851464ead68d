"""The examples and counterexamples that claims and tests share."""

import numpy as np

from ...bounds import AnyHalfSpace, Bandit, Bernoulli, BestArm, LatentModel

WALD_MODEL = LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli())
"""Each pull doubles or halves the likelihood ratio of the two states."""

TWO_ANSWER_MODEL = LatentModel([[0, 0.1], [-1, 0.1], [1, 0.1]], query=BestArm(0.5))
"""Both arms are correct in state 0, only arm 1 in state 1, and only arm 0 in state 2."""

EPSILON_MODEL = LatentModel([[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1]], query=BestArm(0.1))
"""States 0 and 1 have different best arms, but arm 1 is correct in both."""

CONTEXT_MODEL = LatentModel([[2, 0], [0, 2]], context=[[0.25, 0.75], [0.75, 0.25]])
"""Context 0 is three times likelier in state 1 than in state 0."""

STARVED_ARM_INSTANCE = LatentModel(
    [[0, 0, 0.1, 0.05], [0, 0, -0.9, 0.05], [0.2, 0, 0.1, 0.05], [0, 0.2, -0.9, 0.05]]
).instance(0)
"""LLPT starves the arm that would correct the MAP state, so its stopping time has a heavy tail."""

SHARED_BEST_ARM_INSTANCE = LatentModel([[1, 0, 0], [1, 0, -3], [0, 0.5, 0]], prior=[0.4, 0.3, 0.3]).instance(
    1
)
"""The oracle weights of state 0 never pull the one arm that distinguishes it from the true state."""

DIVERGENCE_EXPLORER_COUNTEREXAMPLES = {
    "alternatives": LatentModel([[0, 0, 0.1], [1, 0, 0.9], [0, 1, -0.7]]).instance(0),
    "all": LatentModel([[0.5, 0, 0], [0.5, 0, 0.25], [0.5, 1, 0]]).instance(0),
}
"""For each value of `over`, an instance on which `DivergenceExplorer` does not approach the bound."""

SLIDES_BANDIT = Bandit([0, 0.1, 0.2, 0.3, 0.4], Bernoulli())
"""The best-arm example of Degenne and Koolen's slides."""


def create_tied_half_spaces(arm_count: int, mean: float = -1) -> Bandit:
    """Return equal arms whose half-spaces all tie. Normal k is 1 on arm k and 0.1 elsewhere."""
    return Bandit([mean] * arm_count, query=AnyHalfSpace(np.where(np.eye(arm_count), 1, 0.1)))
