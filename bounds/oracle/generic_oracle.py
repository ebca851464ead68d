"""Oracle weights from a query's pieces alone, in compiled code, for sampling rules.

It is the method of cutting planes with a warm start. The alternative to an answer does not depend on the
means, so each closest point stays a valid cut while the sample means move. A call often needs no LP,
because the previous weights and dual variables still enclose the time to within the tolerance.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..jit import part
from ..jit.array_ops import argmax, argmin, copy_into, fill, is_equal
from ..jit.decorators import register_function, register_subroutine
from ..jit.lazy_linking import link_lazily
from ..queries.kernel import PieceInputs, QueryKernel, list_all_candidates
from ..solvers.covering_lp import Covering, solve_with_simplex
from ..solvers.workspace import Capacity, SparsePoints, Workspace

# The relative gap at which weights are accepted. The rate is concave in the weights, so tracking loses at
# most this fraction of it. Each further digit would take several more LPs at every step.
GAP_TOLERANCE = 1e-3
_MAX_COLD_ITERATIONS = 200
_MAX_WARM_ITERATIONS = 10  # The next call continues from the same cuts.
_MIN_WEIGHT = 1e-9  # An arm of weight 0 could move without limit.
# Fractions of the way from the best weights to the LP's, which jump between extremes while cuts are missing.
_LONG_STEP = 0.9
_SHORT_STEP = 0.4
_MAX_CACHED_ANSWERS = 64
_MAX_CACHED_ENTRIES = 2**23  # in the points of all cached answers
_solve_with_simplex = link_lazily(solve_with_simplex)


class CutCache(NamedTuple):
    """The cuts of recently solved answers. The first axis of each array but `clock` is the answer's slot."""

    clock: Integers  # counts calls and LPs since the last reset
    answers: Integers
    answer_last_use: Integers  # 0 for an empty slot
    means: Floats  # at which `gradients` were computed
    weights: Floats
    points: Floats  # [slot, cut, arm]
    gradients: Floats  # [slot, cut, arm]
    is_present: Floats  # [slot, cut], 1 or 0: the right-hand sides of the LP
    cut_last_use: Integers  # [slot, cut]
    dual_variables: Floats  # [slot, cut]


@part
class GenericOracleKernel(NamedTuple):
    """A `QueryKernel` extended to an `OracleKernel`, whose `solve` is approximate and writes no mixture.

    The last entry of the workspace's scratch memory marks `cache` as valid, so zeroing it is a reset.
    """

    query: QueryKernel
    cache: CutCache
    trial_weights: Floats
    closest_pieces: Integers
    closest_costs: Floats
    solution: Covering  # of the latest LP
    lp_slot: Integers
    no_side_constraints: Floats

    list_candidates = list_all_candidates

    def get_capacity(self, arm_count: int) -> Capacity:
        capacity = self.query.get_capacity(arm_count)
        return Capacity(
            answer_size=capacity.answer_size,
            answer_count=capacity.answer_count,
            point_count=capacity.point_count,
            move_count=capacity.move_count,
            scratch_size=capacity.scratch_size + 1,
        )

    def is_correct(self, means: Floats, answer: Integers) -> bool:
        return self.query.is_correct(means, answer)

    def list_correct(self, means: Floats, answers: Integers) -> int:
        return self.query.list_correct(means, answers)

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
        if workspace.scratch[-1] == 0:
            workspace.scratch[-1] = 1.0
            self.cache.clock[0] = 0
            fill(self.cache.answer_last_use, 0)
        inputs = PieceInputs(family, means, self.trial_weights, answer, workspace.scratch[:-1])
        return _solve(self, inputs, workspace, max(tolerance, GAP_TOLERANCE))


def create_generic_oracle(query: QueryKernel, arm_count: int) -> GenericOracleKernel:
    """Return an oracle over the pieces of `query`, with new memory."""
    capacity = query.get_capacity(arm_count)
    # An LP has at most `arm_count` binding cuts, and an iteration adds as many.
    cut_count = 4 * arm_count + 10
    # Even where one answer is correct at a time, the sample means alternate between a few.
    slot_count = min(capacity.answer_count + 3, _MAX_CACHED_ANSWERS)
    slot_count = max(min(slot_count, _MAX_CACHED_ENTRIES // (cut_count * arm_count)), 1)
    cache = CutCache(
        clock=np.zeros(1, np.int64),
        answers=np.zeros((slot_count, capacity.answer_size), np.int64),
        answer_last_use=np.zeros(slot_count, np.int64),
        means=np.zeros((slot_count, arm_count)),
        weights=np.zeros((slot_count, arm_count)),
        points=np.zeros((slot_count, cut_count, arm_count)),
        gradients=np.zeros((slot_count, cut_count, arm_count)),
        is_present=np.zeros((slot_count, cut_count)),
        cut_last_use=np.zeros((slot_count, cut_count), np.int64),
        dual_variables=np.zeros((slot_count, cut_count)),
    )
    return GenericOracleKernel(
        query=query,
        cache=cache,
        trial_weights=np.zeros(arm_count),
        closest_pieces=np.zeros(arm_count, np.int64),
        closest_costs=np.zeros(arm_count),
        solution=Covering(*(np.zeros((1, size)) for size in (arm_count, cut_count, arm_count, 2))),
        lp_slot=np.zeros(1, np.int64),
        no_side_constraints=np.zeros((0, arm_count)),
    )


@register_subroutine
def _solve(oracle: GenericOracleKernel, inputs: PieceInputs, workspace: Workspace, tolerance: float) -> float:
    """Write the best weights found to `workspace`, and return the time that they attain."""
    cache = oracle.cache
    slot, is_warm = _find_slot(cache, inputs.answer)
    best_weights = cache.weights[slot]
    max_rate = _update_cuts(cache, slot, inputs.family, inputs.means)
    best_rate = 0.0
    copy_into(inputs.weights, best_weights)
    fill(workspace.weights, 0.0)
    for _ in range(_MAX_WARM_ITERATIONS if is_warm else _MAX_COLD_ITERATIONS):
        rate = _find_closest_pieces(oracle, inputs)
        if rate == np.inf:
            return 0.0
        step_size = _LONG_STEP if is_warm and rate > best_rate else _SHORT_STEP
        if rate > best_rate:
            best_rate = rate
            copy_into(best_weights, inputs.weights)
        if best_rate == 0:  # All weights are positive, so the means lie on the alternative's boundary.
            return np.inf
        if best_rate >= max_rate * (1 - tolerance):
            break
        for i in range(len(oracle.closest_pieces)):
            if oracle.closest_costs[i] < max_rate:
                _add_cut(oracle, slot, inputs, oracle.closest_pieces[i], workspace.mixture)
        max_rate = _solve_lp(oracle, slot)
        if best_rate >= max_rate * (1 - tolerance):
            break
        for arm in range(len(best_weights)):
            change = oracle.solution.weights[0, arm] - best_weights[arm]
            inputs.weights[arm] = max(best_weights[arm] + step_size * change, _MIN_WEIGHT)
    workspace.mixture.clear()
    copy_into(workspace.weights, best_weights)
    return 1 / best_rate


@register_function
def _find_slot(cache: CutCache, answer: Integers) -> tuple[int, bool]:
    """Return the slot of `answer` and whether it was cached. If not, the least recently used is emptied."""
    cache.clock[0] += 1
    for slot in range(len(cache.answers)):
        if cache.answer_last_use[slot] > 0 and is_equal(cache.answers[slot], answer):
            cache.answer_last_use[slot] = cache.clock[0]
            return slot, True
    slot = argmin(cache.answer_last_use)  # pyright: ignore[reportArgumentType]
    cache.answer_last_use[slot] = cache.clock[0]
    copy_into(cache.answers[slot], answer)
    fill(cache.weights[slot], 1 / cache.weights.shape[1])
    for cut in range(cache.points.shape[1]):
        cache.is_present[slot, cut] = 0.0
        cache.cut_last_use[slot, cut] = 0
        cache.dual_variables[slot, cut] = 0.0
    return slot, False


@register_function
def _update_cuts(cache: CutCache, slot: int, family: OneParameterKernel, means: Floats) -> float:
    """Recompute the gradients at `means`, and return the previous dual variables' bound on the rate."""
    max_load = 0.0
    total_mass = 0.0
    for arm in range(len(means)):
        has_changed = means[arm] != cache.means[slot, arm]
        cache.means[slot, arm] = means[arm]
        load = 0.0
        total_mass = 0.0
        for cut in range(cache.points.shape[1]):
            if has_changed and cache.is_present[slot, cut]:
                point = cache.points[slot, cut, arm]
                cache.gradients[slot, cut, arm] = family.divergence(arm, means[arm], point)
            if cache.dual_variables[slot, cut] > 0:
                load += cache.dual_variables[slot, cut] * cache.gradients[slot, cut, arm]
                total_mass += cache.dual_variables[slot, cut]
        max_load = max(max_load, load)
    return max_load / total_mass if total_mass > 0 else np.inf


@register_function
def _find_closest_pieces(oracle: GenericOracleKernel, inputs: PieceInputs) -> float:
    """Fill `closest_pieces` and `closest_costs`, in no order, and return the least cost."""
    costs = oracle.closest_costs
    fill(costs, np.inf)
    min_cost = np.inf
    farthest = 0
    for piece in range(oracle.query.prepare_pieces(inputs)):
        cost = oracle.query.compute_piece_cost(inputs, piece)
        if cost < costs[farthest]:
            min_cost = min(min_cost, cost)
            costs[farthest] = cost
            oracle.closest_pieces[farthest] = piece
            farthest = argmax(costs)
    return min_cost


@register_function
def _add_cut(
    oracle: GenericOracleKernel, slot: int, inputs: PieceInputs, piece: int, points: SparsePoints
) -> None:
    """Replace the cut that has been slack for longest by the closest point of `piece`."""
    cache = oracle.cache
    points.clear()
    points.add_point(1.0)
    oracle.query.move_to_piece(inputs, piece, points)
    cut = argmin(cache.cut_last_use[slot])
    gradient = cache.gradients[slot, cut]
    copy_into(cache.points[slot, cut], inputs.means)
    fill(gradient, 0.0)
    for move in range(points.move_count[0]):
        arm = points.arms[move]
        cache.points[slot, cut, arm] = points.anchors[move] + points.shifts[move]
        gradient[arm] = points.compute_divergence(inputs.family, inputs.means, move)
    # A query that has only a lower bound on the cost leaves the point at the means, which is no cut.
    cache.is_present[slot, cut] = gradient[argmax(gradient)] > 0
    cache.cut_last_use[slot, cut] = cache.clock[0]


@register_function
def _solve_lp(oracle: GenericOracleKernel, slot: int) -> float:
    """Maximize the least cost of the slot's cuts over the weights, and return this bound on the rate."""
    cache = oracle.cache
    solution = oracle.solution
    oracle.lp_slot[0] = slot
    fill(solution.pulls[0], 0.0)
    fill(solution.dual_variables[0], 0.0)
    right_hand_sides = cache.is_present[slot : slot + 1]
    # A tuple that is built here has the type of one from Python, so they share the LP's machine code.
    solution = Covering(solution.pulls, solution.dual_variables, solution.weights, solution.interval)
    _solve_with_simplex(
        cache.gradients, right_hand_sides, oracle.lp_slot, oracle.no_side_constraints, solution
    )
    cache.clock[0] += 1
    for cut in range(cache.points.shape[1]):
        cache.dual_variables[slot, cut] = solution.dual_variables[0, cut]
        if solution.dual_variables[0, cut] > 0:
            cache.cut_last_use[slot, cut] = cache.clock[0]
    return 1 / solution.interval[0, 0]
