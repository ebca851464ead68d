"""T* and w* for the ε-best arm from pair costs alone, where the divergence need not be convex or smooth.

Scale the pulls so that every pair costs at least 1, and give the leader n of them. If a pair's point has the
divergences A for the leader and B for the challenger, the challenger needs (1 − nA)/B pulls. The total time
is a maximum of such lines, so it is convex in n, with the slope 1 − Σ A/B at the pairs' closest points. A
secant search brackets its minimum. The tangents at both ends of the bracket intersect at a lower bound, and
their points are its certificate. That also holds at a kink, where a pair has two closest points.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..families.transportation_cost import compute_max_shifts
from ..jit import part
from ..jit.array_ops import copy_into, fill, sum_array
from ..jit.decorators import register_function, register_subroutine
from ..queries.kernel import PieceInputs, QueryKernel, list_all_candidates
from ..solvers.arm_pairs import ULP, compute_gap, move_pair
from ..solvers.best_arm_newton import MIN_RATE
from ..solvers.workspace import Capacity, SparsePoints, Workspace

_MIN_RATIO = 1e-14  # of a challenger's pulls to the leader's; it changes the time by no more
_MAX_RATIO_FACTOR = 1e3  # of one step
_MAX_LOG_STEP = 5.0
_OVERSHOOT = 1.1  # of a secant step, until the minimum is bracketed
_VERTICAL_BALANCE = 1e20  # gives the constraint on n the form of a tangent
_MAX_ITERATIONS = 100


class _Points(NamedTuple):
    """The points behind one tangent, with an entry for each challenger."""

    shifts: Floats  # of the arm whose mean decreases
    masses: Floats  # 1/B, or 0 if the challenger needs no pulls


class _Problem(NamedTuple):
    family: OneParameterKernel
    means: Floats
    leader: int
    sign: int
    gaps: Floats
    ratios: Floats  # each arm's pulls relative to the leader's, and a warm start
    trial: _Points
    left: _Points  # of the minimum
    right: _Points
    warm_start: Floats  # the previous leader plus 1, and its relative excess


@part
class TangentOracleKernel(NamedTuple):
    """A best-arm kernel whose oracle needs only the methods of a profile kernel."""

    query: QueryKernel
    epsilon: float
    sign: int
    tolerance: float  # of the time, relatively; it replaces the caller's

    list_candidates = list_all_candidates

    def get_capacity(self, arm_count: int) -> Capacity:
        return Capacity(
            answer_size=1,
            answer_count=arm_count,
            point_count=2 * arm_count,
            move_count=4 * arm_count,
            scratch_size=8 * arm_count + 2,
        )

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        return self.query.is_correct(means, answer)

    def list_correct(self, means: Floats, answers: Integers) -> int:
        return self.query.list_correct(means, answers)

    def prepare_pieces(self, inputs: PieceInputs) -> int:
        return self.query.prepare_pieces(inputs)

    def compute_piece_cost(self, inputs: PieceInputs, piece: int) -> float:
        return self.query.compute_piece_cost(inputs, piece)

    def move_to_piece(self, inputs: PieceInputs, piece: int, points: SparsePoints) -> None:
        self.query.move_to_piece(inputs, piece, points)

    def get_monotonicity_sign(self, answer: Integers, arm: int, arm_count: int) -> int:
        return self.query.get_monotonicity_sign(answer, arm, arm_count)

    def solve(
        self,
        family: OneParameterKernel,
        means: Floats,
        answer: Integers,
        workspace: Workspace,
        tolerance: float,
    ) -> float:
        size = len(means)
        scratch = workspace.scratch
        problem = _Problem(
            family=family,
            means=means,
            leader=answer[0],
            sign=self.sign,
            gaps=scratch[:size],
            ratios=scratch[size : 2 * size],
            trial=_Points(scratch[2 * size : 3 * size], scratch[3 * size : 4 * size]),
            left=_Points(scratch[4 * size : 5 * size], scratch[5 * size : 6 * size]),
            right=_Points(scratch[6 * size : 7 * size], scratch[7 * size : 8 * size]),
            warm_start=scratch[8 * size :],
        )
        return _solve(problem, self.epsilon, workspace, self.tolerance)


@register_function
def _order_pair(problem: _Problem, challenger: int) -> tuple[int, int]:
    """Return the arm whose mean decreases, and the arm whose mean increases."""
    return (problem.leader, challenger) if problem.sign > 0 else (challenger, problem.leader)


@register_subroutine
def _compute_divergence(problem: _Problem, challenger: int, shift: float, arm: int) -> float:
    """Return the divergence of one arm of a pair, at the point that `move_pair` writes."""
    family, means = problem.family, problem.means
    upper, lower = _order_pair(problem, challenger)
    increase = min(
        problem.gaps[challenger] - shift, compute_max_shifts(family, means[upper], means[lower])[1]
    )
    return family.compute_shifted_divergence(arm, means[arm], -shift if arm == upper else increase)


@register_subroutine
def _solve_ratio(problem: _Problem, challenger: int, target: float, tolerance: float) -> tuple[float, float]:
    """Find the ratio at which a pair costs `target`, and write its trial point. Return the cost and A/B."""
    upper, lower = _order_pair(problem, challenger)
    low, high = 0.0, np.inf
    cost = shift = divergence = 0.0
    for iteration in range(1, _MAX_ITERATIONS + 1):
        ratio = problem.ratios[challenger]
        cost, shift = problem.family.compute_transportation_cost(
            upper, lower, problem.means, problem.ratios, problem.gaps[challenger]
        )
        divergence = _compute_divergence(problem, challenger, shift, challenger)
        if cost < target:
            low = ratio
        else:
            high = ratio
        if (
            abs(cost - target) <= tolerance * target
            or high <= max(_MIN_RATIO, low * (1 + tolerance))
            or iteration == _MAX_ITERATIONS
        ):
            break
        # Newton's method for 1/cost in 1/ratio, which is exact for a quadratic divergence
        factor = 1 / max(1 + (cost / target - 1) * cost / (ratio * divergence), 1 / _MAX_RATIO_FACTOR)
        ratio *= max(factor, 1 / _MAX_RATIO_FACTOR)
        if not low < ratio < high:
            ratio = np.sqrt(low) * np.sqrt(high) if low > 0 and high < np.inf else 2 * low + _MIN_RATIO
        problem.ratios[challenger] = max(ratio, _MIN_RATIO)
    leader_divergence = _compute_divergence(problem, challenger, shift, problem.leader)
    mass = 1 / divergence if leader_divergence < target and divergence > 0 else 0.0
    problem.trial.shifts[challenger] = shift
    problem.trial.masses[challenger] = mass
    return cost, leader_divergence * mass


@register_subroutine
def _add_points(problem: _Problem, points: _Points, share: float, mixture: SparsePoints) -> None:
    for challenger in range(len(problem.means)):
        if share * points.masses[challenger] > 0:
            upper, lower = _order_pair(problem, challenger)
            mixture.add_point(share * points.masses[challenger])
            gap = problem.gaps[challenger]
            move_pair(problem.family, problem.means, upper, lower, gap, points.shifts[challenger], mixture)


@register_subroutine
def _solve(problem: _Problem, epsilon: float, workspace: Workspace, tolerance: float) -> float:
    means, leader, gaps = problem.means, problem.leader, problem.gaps
    arm_count = len(means)
    nearest = -1
    for arm in range(arm_count):
        if arm != leader:
            upper, lower = _order_pair(problem, arm)
            gaps[arm] = compute_gap(means[upper], means[lower], epsilon)
            if nearest < 0 or gaps[arm] < gaps[nearest]:
                nearest = arm
    if nearest < 0:
        return 0.0
    max_cost = problem.family.compute_shifted_divergence(leader, means[leader], -problem.sign * gaps[nearest])
    if gaps[nearest] <= 0 or max_cost < MIN_RATE * _VERTICAL_BALANCE:
        return np.inf
    if problem.warm_start[0] != leader + 1:
        problem.warm_start[0] = leader + 1
        problem.warm_start[1] = 1.0
        fill(problem.ratios, 1.0)

    # The leader's pulls are `min_count` + excess, since it could close the least gap alone.
    min_count = 1 / max_cost
    scale = min_count if min_count > 0 else 1.0
    fill(problem.trial.masses, 0.0)
    fill(problem.right.masses, 0.0)
    fill(problem.left.masses, 0.0)
    problem.left.masses[nearest] = _VERTICAL_BALANCE * min_count
    problem.left.shifts[nearest] = gaps[nearest] if problem.sign > 0 else 0.0
    left_excess, left_balance = 0.0, _VERTICAL_BALANCE
    right_excess, right_balance = np.inf, 0.0
    left_share = right_share = 0.0
    excess = scale * problem.warm_start[1]
    previous_excess = previous_error = np.nan
    min_time = np.inf
    for _ in range(_MAX_ITERATIONS):
        min_cost = np.inf
        balance = 0.0
        for arm in range(arm_count):
            if arm != leader:
                cost, term = _solve_ratio(problem, arm, 1 / (min_count + excess), 0.1 * tolerance)
                min_cost = min(min_cost, cost)
                balance += term
        total_ratio = sum_array(problem.ratios)
        if total_ratio / min_cost < min_time:
            min_time = total_ratio / min_cost
            problem.warm_start[1] = excess / scale
            for arm in range(arm_count):
                workspace.weights[arm] = problem.ratios[arm] / total_ratio
        points = problem.right if balance < 1 else problem.left
        copy_into(points.shifts, problem.trial.shifts)
        copy_into(points.masses, problem.trial.masses)
        if balance < 1:
            right_excess, right_balance = excess, balance
        else:
            left_excess, left_balance = excess, balance
        left_mass = sum_array(problem.left.masses)
        right_mass = sum_array(problem.right.masses)
        left_share = (1 - right_balance) / (left_balance - right_balance)
        right_share = (left_balance - 1) / (left_balance - right_balance)
        is_closed = right_excess - left_excess <= 4 * ULP * (min_count + left_excess)
        if is_closed or left_share * left_mass + right_share * right_mass >= min_time * (1 - tolerance):
            break

        error = np.log(balance)
        slope = (error - previous_error) / np.log(excess / previous_excess)
        step = -error / (slope if -np.inf < slope < 0 else -2.0)  # −2 for two quadratic divergences
        is_bracketed = left_excess > 0 and right_excess < np.inf
        is_slow = not abs(error) < 0.5 * abs(previous_error)
        previous_excess, previous_error = excess, error
        if not is_bracketed:
            step = np.sign(step) * min(abs(step) * _OVERSHOOT + tolerance, _MAX_LOG_STEP)
        excess *= np.exp(step)
        if is_bracketed and (is_slow or not left_excess < excess < right_excess):
            excess = (left_mass - right_mass) / (left_balance - right_balance) - min_count
            if not left_excess < excess < right_excess:
                excess = np.sqrt(left_excess) * np.sqrt(right_excess)

    _add_points(problem, problem.left, left_share, workspace.mixture)
    _add_points(problem, problem.right, right_share, workspace.mixture)
    return min_time
