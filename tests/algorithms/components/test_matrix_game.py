"""The game of a Frank-Wolfe step, against HiGHS."""

import numpy as np
import pytest
from scipy.optimize import linprog

from tstar.algorithms.components.matrix_game import create_matrix_game


def create_gradients(structure, rng):
    row_count = rng.integers(1, 9)
    if structure == "dense":
        return rng.exponential(size=(row_count, 6))
    gradients = np.zeros((row_count, 10))
    gradients[np.arange(row_count), np.arange(row_count)] = rng.exponential(size=row_count)
    if structure != "diagonal":
        gradients[:, -1] = rng.exponential(size=row_count) * 10 ** rng.uniform(-2, 1)
    if structure == "partial star":
        gradients[2::2, -1] = 0
    if structure == "shared arm":
        gradients = np.vstack([gradients, gradients[0] * rng.exponential(size=10)])
    return gradients[:, rng.permutation(10)]


@pytest.mark.parametrize("structure", ["diagonal", "star", "partial star", "shared arm", "dense"])
def test_the_strategy_attains_the_value_of_the_linear_program(structure, seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        gradients = create_gradients(structure, rng)
        row_count, arm_count = gradients.shape
        costs = gradients @ rng.dirichlet(np.ones(arm_count))
        game = create_matrix_game(row_count + 2, arm_count)
        scale = 10 ** rng.uniform(-9, 3)
        game.costs[:row_count] = scale * costs
        game.gradients[:row_count] = scale * gradients
        strategy = np.full(arm_count, np.nan)
        game.solve(row_count, strategy)
        program = linprog(
            -np.eye(arm_count + 1)[-1],
            A_ub=np.column_stack([-gradients, np.ones(row_count)]),
            b_ub=-costs,
            A_eq=[[1] * arm_count + [0]],
            b_eq=[1],
        )
        assert strategy.min() >= 0 and strategy.sum() == pytest.approx(1, abs=1e-9)
        assert (gradients @ strategy - costs).min() == pytest.approx(-program.fun, abs=1e-7)
