"""The game of a Frank-Wolfe step: maximize the least ⟨z, gradient⟩ − cost of any piece, over the simplex."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import argmax, copy_into, fill
from ...bounds.jit.decorators import compile_allocating_entry_point, register_function
from ...bounds.jit.lazy_linking import link_lazily
from ...bounds.solvers.covering_lp import Covering, solve_with_simplex

_NO_ARM = -1
_MAX_NEWTON_ITERATIONS = 50
_NEWTON_TOLERANCE = 1e-12  # exceeds the rounding error of the level, which is exact after finitely many steps
_solve_lp = link_lazily(solve_with_simplex)


@part
class MatrixGame(NamedTuple):
    """The caller fills the first rows of `costs` and `gradients`, with positive costs and finite gradients.

    The other fields are scratch memory for a star: a game in which each row involves one arm of its own,
    and at most one other arm, the hub, which all rows share. The best arm and thresholding give stars.
    """

    costs: Floats  # [row]
    gradients: Floats  # [row, arm]
    own_arms: Integers  # [row]
    hub_slopes: Floats  # [row], the gradient's entry for the hub
    inverse_slopes: Floats  # [row], the reciprocal of the gradient's entry for the row's own arm
    breakpoints: Floats  # [row]

    def solve(self, row_count: int, strategy: Floats) -> None:
        """Write an optimal z to `strategy`."""
        fill(strategy, 0.0)
        if row_count == 1:
            strategy[argmax(self.gradients[0])] = 1.0
            return
        hub = _find_hub(self.gradients)
        if _load_star(self, row_count, hub, strategy):
            _solve_star(self, row_count, hub, strategy)
        else:
            _solve_general_game(self.costs[:row_count], self.gradients[:row_count], strategy)


def create_matrix_game(row_count: int, arm_count: int) -> MatrixGame:
    """Return memory for a game of at most `row_count` rows."""
    return MatrixGame(
        costs=np.zeros(row_count),
        gradients=np.zeros((row_count, arm_count)),
        own_arms=np.zeros(row_count, np.int64),
        hub_slopes=np.zeros(row_count),
        inverse_slopes=np.zeros(row_count),
        breakpoints=np.zeros(row_count),
    )


@register_function
def _find_hub(gradients: Floats) -> int:
    for arm in range(gradients.shape[1]):
        if gradients[0, arm] > 0 and gradients[1, arm] > 0:
            return arm
    return _NO_ARM


@register_function
def _load_star(game: MatrixGame, row_count: int, hub: int, is_used: Floats) -> bool:
    """Return whether the game is a star, and if so fill the scratch memory. `is_used` is 0 on entry."""
    for row in range(row_count):
        gradient = game.gradients[row]
        support_size = index_sum = 0
        for arm in range(len(gradient)):  # without a branch, so that it is vectorized
            is_own = (gradient[arm] > 0) & (arm != hub)
            support_size += is_own
            index_sum += arm * is_own
        if support_size != 1 or is_used[index_sum]:
            return False
        is_used[index_sum] = 1.0
        game.own_arms[row] = index_sum
        game.inverse_slopes[row] = 1 / gradient[index_sum]
        game.hub_slopes[row] = 0.0 if hub == _NO_ARM else gradient[hub]
    return True


@register_function
def _solve_star(game: MatrixGame, row_count: int, hub: int, strategy: Floats) -> None:
    """Find the value v at which the least mass that attains v is 1.

    With slopes a and b and the hub's mass h, that mass is min over h ≥ 0 of h + Σ (v + cost − a·h)₊/b.
    It is convex and piecewise linear in v, so Newton's method is exact after a few steps.
    """
    value = hub_mass = 0.0
    for _ in range(_MAX_NEWTON_ITERATIONS):
        last_row, hub_saving = _find_last_covered_row(game, row_count, value)
        slope = intercept = 0.0
        for row in range(row_count):
            if game.breakpoints[row] >= 0:
                slope += game.inverse_slopes[row]
                intercept += game.inverse_slopes[row] * game.costs[row]
        hub_mass = 0.0
        if last_row >= 0:
            hub_mass = (value + game.costs[last_row]) / game.hub_slopes[last_row]
            multiplier = (1 - hub_saving) / game.hub_slopes[last_row]
            slope += multiplier
            intercept += multiplier * game.costs[last_row]
        if abs(slope * value + intercept - 1) <= _NEWTON_TOLERANCE:
            break
        value = (1 - intercept) / slope
    for row in range(row_count):
        deficit = value + game.costs[row] - game.hub_slopes[row] * hub_mass
        strategy[game.own_arms[row]] = max(deficit, 0.0) * game.inverse_slopes[row]
    if hub != _NO_ARM:
        strategy[hub] = hub_mass


@register_function
def _find_last_covered_row(game: MatrixGame, row_count: int, value: float) -> tuple[int, float]:
    """Increase the hub's mass to each breakpoint in ascending order, while the total mass decreases.

    Return the last row that the hub alone covers (−1 if none), and the saving Σ a/b over the other rows.
    The breakpoint of each covered row is set to −1.
    """
    hub_saving = 0.0
    for row in range(row_count):
        hub_saving += game.hub_slopes[row] * game.inverse_slopes[row]
        game.breakpoints[row] = np.inf
        if game.hub_slopes[row] > 0:
            game.breakpoints[row] = max(value + game.costs[row], 0.0) / game.hub_slopes[row]
    last_row = -1
    while hub_saving > 1:
        min_breakpoint = np.inf
        for row in range(row_count):
            if 0 <= game.breakpoints[row] < min_breakpoint:
                last_row, min_breakpoint = row, game.breakpoints[row]
        if min_breakpoint == np.inf:  # Only a rounding error remains in `hub_saving`.
            return last_row, 0.0
        game.breakpoints[last_row] = -1.0
        hub_saving -= game.hub_slopes[last_row] * game.inverse_slopes[last_row]
    return last_row, hub_saving


@compile_allocating_entry_point
def _solve_as_covering(costs: Floats, gradients: Floats, strategy: Floats) -> None:
    """With non-negative payoffs A, an optimal z is proportional to the γ ≥ 0 of least sum with A·γ ≥ 1."""
    row_count, arm_count = gradients.shape
    max_cost = costs[argmax(costs)]
    payoffs = np.empty((1, row_count, arm_count))
    for row in range(row_count):
        for arm in range(arm_count):
            payoffs[0, row, arm] = gradients[row, arm] + (max_cost - costs[row])
    solution = Covering(
        np.zeros((1, arm_count)), np.zeros((1, row_count)), np.zeros((1, arm_count)), np.zeros((1, 2))
    )
    _solve_lp(payoffs, np.ones((1, row_count)), np.zeros(1, np.int64), np.zeros((0, arm_count)), solution)
    copy_into(strategy, solution.weights[0])


_solve_general_game = link_lazily(_solve_as_covering)
