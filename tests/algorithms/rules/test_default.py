"""The default rule reaches T* on the instance that it is chosen for."""

import numpy as np
import pytest

from tstar.algorithms.rules.default import select_default_rule
from tstar.bounds import AnyLowArm, Bandit, BestArm, load


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (load("adcb"), "tempered"),
        (Bandit([1, 0.5, 0]), "frank-wolfe"),
        (Bandit([1, 0.9, 0], query=BestArm(0.2)), "frank-wolfe"),
        (Bandit([-1, -1, 1], query=AnyLowArm(0)), "sticky"),
        (Bandit(np.arange(3000)), "sticky"),
    ],
    ids=["latent", "one answer", "one oracle answer", "tied oracle answers", "many arms"],
)
def test_sticky_is_chosen_only_where_frank_wolfe_does_not_serve(subject, expected):
    assert select_default_rule(subject) == expected
