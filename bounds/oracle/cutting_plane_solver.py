"""T* from the pieces alone: an LP over the closest points found so far, which each iteration extends."""

from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats
from ..certificate import Mixture
from ..families import OneParameterFamily
from ..models.base import Instance
from ..queries import Query
from ..queries.base import AlternativeSet
from ..solvers.covering_lp import solve_covering
from .solution import AnswerSolution
from .solver import Solver
from .weight_constraints import WeightConstraints

MAX_ITERATIONS = 2000
_MIN_WEIGHT = 1e-13  # An arm of weight 0 could move without limit.
_ROUNDING_MARGIN = 1e-13  # covers the error of a cost
_FEASIBILITY_TOLERANCE = 1e-11  # of the constraints on the weights
_MIN_LP_GAP = 1e-7  # An LP with a smaller gap is not worth a slower solver.
_CLOSEST_TOLERANCE = 1e-6  # An earlier point may cost this fraction less than the query's closest one.
_FEASIBILITY_STEP = 0.999  # toward the LP's weights, until some weights have satisfied the constraints


class CuttingPlaneSolver(Solver[Instance, Query]):
    def __init__(
        self, instance: Instance, query: Query, constraints: WeightConstraints, max_iterations: int
    ) -> None:
        super().__init__(instance, query, constraints)
        self._max_iterations = max_iterations

    def _solve_all_answers(self, instance: Instance) -> dict[int, AnswerSolution]:
        return {
            answer: solve_by_cutting_planes(
                self.family, instance.means, self.query, answer, self.constraints, self._max_iterations
            )
            for answer in self.query.list_correct(instance.means)
        }


class _Pool(NamedTuple):
    """The points found so far, a row each."""

    anchors: Floats
    shifts: Floats
    gradients: Floats

    def extend(self, family: OneParameterFamily, means: Floats, alternatives: AlternativeSet) -> _Pool:
        rows = alternatives.anchors, alternatives.shifts, alternatives.compute_gradients(family, means)
        return _Pool(*(np.vstack(arrays) for arrays in zip(self, rows, strict=True)))

    def prune(self, is_binding: Booleans) -> _Pool:
        """Once the pool is large, keep only the binding points and the recent ones."""
        point_count, arm_count = self.anchors.shape
        if point_count <= 100 + 30 * arm_count:
            return self
        is_recent = np.arange(point_count)[::-1] < 50 + 10 * arm_count
        return _Pool(*(array[is_binding[:point_count] | is_recent] for array in self))


def solve_by_cutting_planes(
    family: OneParameterFamily,
    means: Floats,
    query: Query,
    answer: int,
    constraints: WeightConstraints,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float | None = None,
) -> AnswerSolution:
    """Return the time of one correct answer, whose interval may not converge within `max_iterations`."""
    arm_count = len(means)
    tolerance = 0.1 * query.tolerance if tolerance is None else tolerance
    unit_costs = constraints.get_unit_costs(arm_count)
    side_constraints = constraints.build_side_constraints(arm_count, answer)
    is_usable, weights = constraints.find_interior_point(arm_count, answer)
    best_weights = weights
    pool = _Pool(*np.empty((3, 0, arm_count)))
    mixture = Mixture.from_rows(np.empty(0), means, pool.anchors, pool.shifts)
    if not is_usable.any():
        return AnswerSolution(np.inf, np.inf, np.inf, weights, mixture)
    low, high = 0.0, np.inf
    widths: list[float] = []
    stall_window = 50 + 10 * arm_count
    for _ in range(max_iterations):
        weights = np.where(is_usable, np.maximum(weights, _MIN_WEIGHT), 0)
        weights /= weights.sum()
        alternatives = query.find_alternatives(family, means, weights, answer)
        if alternatives.cost == np.inf:
            return AnswerSolution(0.0, 0.0, 0.0, weights, mixture)
        spending = weights * unit_costs
        slack = side_constraints @ spending + _FEASIBILITY_TOLERANCE * (abs(side_constraints) @ spending)
        if (slack >= 0).all() and alternatives.cost > 0:
            time = float((1 + _ROUNDING_MARGIN) * spending.sum() / alternatives.cost)
            if time < high:
                high = time
                best_weights = weights
        pool = pool.extend(family, means, alternatives)
        gradients = np.where(is_usable, pool.gradients, 0)
        if not len(gradients):  # The query bounded the cost from below, but found no point.
            break
        if (min_cost := (gradients @ weights).min()) < alternatives.cost * (1 - _CLOSEST_TOLERANCE):
            raise ValueError(
                f"the query's closest alternative to {query.answers(arm_count)[answer]!r} costs "
                f"{alternatives.cost:.6g}, but one that it returned earlier costs {min_cost:.6g} at the same "
                "weights, so it is not the closest"
            )

        covering = solve_covering(
            (gradients / unit_costs)[np.newaxis],
            np.ones((1, len(gradients))),
            side_constraints=side_constraints,
            gap=max(tolerance, _MIN_LP_GAP),
        )
        if covering.interval[0, 0] >= low:
            low = float(covering.interval[0, 0])
            mixture = Mixture.from_rows(covering.dual_variables[0], means, pool.anchors, pool.shifts)
        if low >= high * (1 - tolerance):
            break
        widths.append(1 - low / high)
        if len(widths) > stall_window and widths[-1] >= widths[-stall_window]:
            break

        # The LP's weights jump between extremes. Half a step from the best so far converges much sooner.
        lp_weights = constraints.to_pull_fractions(covering.weights[0])
        if high < np.inf or not len(side_constraints):
            weights = 0.5 * (lp_weights + best_weights)
        else:
            weights = _FEASIBILITY_STEP * lp_weights + (1 - _FEASIBILITY_STEP) * weights
        pool = pool.prune(covering.dual_variables[0] > 0)
    query.check_alternatives(family, means, mixture, answer)
    return AnswerSolution(max(low, high), min(low, high), max(low, high), best_weights, mixture)
