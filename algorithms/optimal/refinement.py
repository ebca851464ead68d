"""Solve one problem on successively finer grids, until the bracket is narrow or a limit is reached."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from .calibration import BATCH_COUNT, CalibratedPolicy, Calibrator, create_policy
from .dual import DualSolution, DualSolver
from .estimation import Estimator
from .grid import MAX_LEVEL_COUNT, create_uniform_grid, refine_grid
from .outcomes import RewardPartition, discretize_rewards
from .problem import Problem

MAX_NODE_COUNT = 2_000_000
LARGE_NODE_COUNT = 800_000  # Up to this size, a table is solved in less than 2 GB.
SIGNIFICANCE_LEVEL = 0.01  # for all of a strategy's error limits together
_MAX_ENTRIES_PER_NODE = 160  # of the transition matrix, at 8 bytes each
_MAX_OUTCOMES_PER_NODE = 600  # over the arms, which limits the time of a sweep
_FIRST_NODE_COUNT = 1500
_MIN_FIRST_LEVEL_COUNT = 4
_MAX_FIRST_LEVEL_COUNT = 60
_NODE_GROWTH = 4
_MIN_NODE_GROWTH = 1.3  # A smaller refinement improves the bound too little for its running time.
_CALIBRATION_WORK_PER_NODE = 250  # interpolations in one batch of runs, for each node that is allowed
_MIN_RUN_COUNT = 4000
_MAX_RUN_COUNT = 600_000
_CALIBRATION_TIME_FRACTION = 0.4
# A grid's estimated error, as a fraction of the tolerance, that suffices for the strategy and for the bound.
_STRATEGY_ERROR_FRACTION = 0.5
_NEGLIGIBLE_ERROR_FRACTION = 0.03


class Effort(NamedTuple):
    seed: int = 0
    deadline: float = math.inf  # on the monotonic clock
    significance_level: float = SIGNIFICANCE_LEVEL


class Solution(NamedTuple):
    dual: DualSolution
    partitions: dict[int, RewardPartition]  # by arm
    calibrated: CalibratedPolicy


class Refinement:
    """The plan for one problem. The constructor raises a ValueError if the smallest table is too large."""

    def __init__(self, problem: Problem, tolerance: float, max_nodes: int) -> None:
        self._problem = problem
        self._tolerance = tolerance
        self._calibration_work = _CALIBRATION_WORK_PER_NODE * max_nodes
        self._max_entry_count = _MAX_ENTRIES_PER_NODE * max(max_nodes, LARGE_NODE_COUNT)
        state_count = len(problem.states)
        # The outcomes add about 1.8/resolution² of a pull's information, which is a quarter of `tolerance`.
        # With many states the grid's error dominates, and nodes are the better use of time.
        max_resolution = 12 if max_nodes <= LARGE_NODE_COUNT else 16
        resolution = min(max(math.sqrt(7.2 / tolerance), 6), 32 if state_count <= 3 else max_resolution)
        self._outcomes: list[Floats] = []
        self._partitions: dict[int, RewardPartition] = {}
        for arm in problem.arms.tolist():
            outcomes, partition = discretize_rewards(
                problem.tables.family, arm, problem.parameters[:, arm], math.ceil(resolution), problem.delta
            )
            self._outcomes.append(outcomes)
            if partition is not None:
                self._partitions[arm] = partition
        level_count = int((_FIRST_NODE_COUNT / state_count) ** (1 / max(state_count - 1, 1)))
        self._first_level_count = min(max(level_count, _MIN_FIRST_LEVEL_COUNT), _MAX_FIRST_LEVEL_COUNT)
        self.node_counts = _plan_node_counts(state_count, self._first_level_count, self._outcomes, max_nodes)

    def solve(
        self, effort: Effort, executor: Executor, on_step: Callable[[], None] = lambda: None
    ) -> Solution:
        """Return the best bound and a calibrated policy. `on_step` is called after each grid."""
        state_count = len(self._problem.states)
        calibration_seconds = _CALIBRATION_TIME_FRACTION * (effort.deadline - time.monotonic())
        dual = best = self._create_start()
        calibrated = None
        max_node_count = math.inf
        seconds_per_node = 0.0
        for index, node_count in enumerate(self.node_counts):
            previous = dual
            grid = previous.grid
            deadline = math.inf
            start_time = time.monotonic()
            if index:
                has_reserve = calibrated is None and effort.deadline < math.inf
                deadline = effort.deadline - (calibration_seconds if has_reserve else 0)
                node_count = min(node_count, max_node_count, (deadline - start_time) / seconds_per_node)
                if node_count < _MIN_NODE_GROWTH * grid.node_count:
                    break
                grid = refine_grid(grid, previous.values, previous.visits, int(node_count))
            dual = DualSolver(self._problem, grid, self._outcomes, executor).solve(
                previous, self._tolerance / 15, deadline
            )
            # The first grid's time includes the compilation.
            seconds_per_node = (
                (time.monotonic() - start_time) / grid.node_count / (1 if index else _NODE_GROWTH)
            )
            # A row's entries grow in proportion to the levels on an axis.
            max_growth = (self._max_entry_count / max(dual.entry_count, 1)) ** (1 - 1 / state_count)
            max_node_count = max_growth * grid.node_count
            best = max(best, dual, key=lambda solution: solution.lower_bound)
            on_step()
            if not index:
                continue
            # The error is proportional to the squared spacing of the levels.
            error_ratio = (grid.node_count / previous.grid.node_count) ** (2 / (state_count - 1))
            error = abs(dual.lower_bound - previous.lower_bound) / max(error_ratio - 1, np.finfo(float).eps)
            allowed_error = self._tolerance * best.lower_bound
            if calibrated is None and error <= _STRATEGY_ERROR_FRACTION * allowed_error:
                calibrated = self._calibrate(best, effort, calibration_seconds, executor)
            if calibrated and (
                calibrated.estimate.mean <= best.lower_bound + allowed_error
                or error <= _NEGLIGIBLE_ERROR_FRACTION * allowed_error
            ):
                break
        calibrated = calibrated or self._calibrate(best, effort, calibration_seconds, executor)
        return Solution(best, self._partitions, calibrated)

    def _create_start(self) -> DualSolution:
        problem = self._problem
        state_count = len(problem.states)
        # An unlikely state's competitors must fall further before the policy stops.
        prior_depth = -math.log(max(state_count * problem.prior.min(), math.exp(-4)))
        uniform_depth = max(problem.log_inverse_delta + prior_depth / 2 - 0.75, 0.5)
        grid = create_uniform_grid(state_count, self._first_level_count, uniform_depth)
        multiplier = (problem.prior @ problem.characteristic_times + 1) / (state_count * problem.delta)
        zeros = np.zeros(grid.node_count)
        return DualSolution(-np.inf, np.full(state_count, multiplier), grid, zeros, zeros, 0)

    def _calibrate(
        self, dual: DualSolution, effort: Effort, seconds: float, executor: Executor
    ) -> CalibratedPolicy:
        problem = self._problem
        policy = create_policy(problem, dual)
        estimator = Estimator(problem, effort.seed, executor)
        # A confidence margin of 6/√runs in ln(error) should cost a quarter of the tolerance.
        sensitivity = problem.delta * dual.multipliers.sum() / max(dual.lower_bound, 1)
        run_count = (24 * sensitivity / self._tolerance) ** 2
        run_count = min(
            run_count, self._calibration_work / estimator.estimate_run_work(policy), _MAX_RUN_COUNT
        )
        if seconds < math.inf:
            estimator.estimate_performance(policy, 0)  # This compiles, so that the next call can be timed.
            start_time = time.monotonic()
            estimator.estimate_performance(policy, _MIN_RUN_COUNT // 2)
            now = time.monotonic()
            seconds_per_run = (now - start_time) / (_MIN_RUN_COUNT // 2)
            run_count = min(run_count, min(seconds, effort.deadline - now) / (BATCH_COUNT * seconds_per_run))
        run_count = int(max(run_count, _MIN_RUN_COUNT))
        return Calibrator(problem, estimator, run_count, effort.significance_level).calibrate(policy)


def _plan_node_counts(
    state_count: int, first_level_count: int, outcomes: Sequence[Floats], max_nodes: int
) -> list[int]:
    """Return the size of each grid, in ascending order."""
    first_count = state_count * first_level_count ** (state_count - 1)
    sweep_limit = _MAX_OUTCOMES_PER_NODE * max(max_nodes, LARGE_NODE_COUNT) // sum(map(len, outcomes))
    memory_limit = _MAX_ENTRIES_PER_NODE * LARGE_NODE_COUNT // (state_count * max(map(len, outcomes)))
    if first_count > (limit := min(memory_limit, sweep_limit)):
        raise ValueError(
            f"the model is too large for the optimal strategy's table: {state_count} states need "
            f"{first_count:,} nodes, and with {sum(map(len, outcomes)):,} outcomes over the arms the "
            f"limit is {limit:,}"
        )
    count = min(max_nodes, sweep_limit, state_count * MAX_LEVEL_COUNT ** (state_count - 1))
    counts = []
    while count >= _MIN_NODE_GROWTH * first_count:
        counts.append(count)
        count //= _NODE_GROWTH
    return [first_count, *counts[::-1]]
