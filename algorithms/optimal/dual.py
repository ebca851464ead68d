"""The Lagrangian dual on one grid: policy iteration for the table, and ascent for the multipliers."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from .ascent import MultiplierAscent
from .fixed_point import solve_fixed_point
from .grid import Grid
from .problem import Problem
from .table import SparseRows, create_value_table, fill_transitions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CHUNK_WORK = 2_000_000  # interpolations in one compiled call, which does not handle Ctrl-C
_CHUNKS_PER_BLOCK = 8  # A product with a transposed block allocates a whole table.
_ROUNDING_MARGIN = 1e-9  # relative; a hundred times what `verify` allows for rounding
_ASCENT_WORK = 15_000_000  # interpolations for the multiplier ascent on each grid
_MIN_ASCENT_COUNT = 3
_MAX_ASCENT_COUNT = 30
_MULTIPLICATIVE_STEP_COUNT = 12
_STEP_SIZE = 0.5  # An error is about inversely proportional to its multiplier, but they interact.
_MAX_POLICY_ITERATIONS = 12
_COARSE_RESIDUAL = 0.01  # relative to the cost of a pull, while the multipliers or the arms still change


class DualSolution(NamedTuple):
    """A table, its multipliers, and the lower bound that they prove."""

    lower_bound: float
    multipliers: Floats
    grid: Grid
    values: Floats
    visits: Floats  # the expected number at each node
    entry_count: int  # of the transition matrix


class DualSolver:
    """Solves W = min(cost of stopping, cost of a pull + the least expected W) at the nodes of `grid`."""

    def __init__(self, problem: Problem, grid: Grid, outcomes: Sequence[Floats], executor: Executor) -> None:
        self._problem = problem
        self._grid = grid
        self._outcomes = outcomes
        self._executor = executor
        self._points = grid.list_points()
        self._pull_costs = self._points @ problem.prior
        # The proof needs W = 0 where only states with a prior of 0 remain.
        self._has_cost = self._pull_costs > np.finfo(float).tiny
        self._inverse_costs = self._has_cost / np.where(self._has_cost, self._pull_costs, 1)
        self._visits = np.zeros(len(self._points))
        # The transitions are in single precision, and apply only to the change since the latest sweep.
        self._blocks: list[csr_array] = []
        self._swept_values = self._swept_expectations = np.zeros(0)

    def solve(self, start: DualSolution, max_residual: float, deadline: float) -> DualSolution:
        """Improve on `start`, which may be on another grid, until `deadline` on the monotonic clock."""
        values = self._sweep_nodes(start.grid, start.values, [np.ones((1, self._grid.state_count))])
        multipliers, values = self._optimize_multipliers(start.multipliers, values, deadline)
        stop_costs = self._compute_stop_costs(multipliers)[0]
        best = None
        for _ in range(_MAX_POLICY_ITERATIONS):
            values = np.clip(values, 0, stop_costs)
            expectations = self._sweep_nodes(self._grid, values, self._outcomes)
            decreases = (values - expectations * (1 - _ROUNDING_MARGIN)) * self._inverse_costs
            root_value = values[0] / max(decreases.max(), 1) * (1 - _ROUNDING_MARGIN)
            bound = float(root_value - self._problem.delta * multipliers.sum())
            if best is None or bound > best.lower_bound:
                entry_count = sum(block.nnz for block in self._blocks)
                best = DualSolution(bound, multipliers, self._grid, values, self._visits, entry_count)
            backups = np.minimum(stop_costs, self._pull_costs + expectations)
            residual = (abs(values - backups) * self._inverse_costs).max()
            if residual <= max_residual or time.monotonic() > deadline:
                break
            tolerance = max(min(residual / 20, _COARSE_RESIDUAL), max_residual / 3)
            values = self._solve_stopping_problem(backups, stop_costs, tolerance)
        assert best is not None
        return best

    def _optimize_multipliers(
        self, multipliers: Floats, values: Floats, deadline: float
    ) -> tuple[Floats, Floats]:
        """Return better multipliers, and their table with the latest arms."""
        ascent = MultiplierAscent(multipliers, self._problem.delta, _MULTIPLICATIVE_STEP_COUNT, _STEP_SIZE)
        visits = np.zeros(len(values))
        sweep_count = _ASCENT_WORK // (len(values) * sum(map(len, self._outcomes)))
        step_count = min(sweep_count + _MIN_ASCENT_COUNT, _MAX_ASCENT_COUNT)
        # Cutting planes compare the dual values of different steps, so they need accurate ones.
        tolerance = _COARSE_RESIDUAL / 10 if step_count > _MULTIPLICATIVE_STEP_COUNT else _COARSE_RESIDUAL
        for step in range(step_count):
            if time.monotonic() > deadline:
                return multipliers, values
            stop_costs, answers = self._compute_stop_costs(multipliers)
            if step <= sweep_count:  # On a large grid, the later steps keep the arms fixed.
                self._sweep_nodes(self._grid, values, self._outcomes)
            values = self._solve_stopping_problem(values, stop_costs, tolerance)
            continues = self._pull_costs + self._compute_expectations(values) < stop_costs
            propagate = partial(self._propagate_visits, continues)
            visits = solve_fixed_point(propagate, visits, 1.0, tolerance, 1)
            self._visits += visits / step_count  # At a kink, each step has only one of the optimal policies.
            stop_masses = visits * (~continues & self._has_cost)
            errors = stop_masses @ (self._points * self._problem.is_wrong[answers])
            multipliers = ascent.take_step(values[0], errors)
        multipliers = ascent.select_multipliers()
        stop_costs = self._compute_stop_costs(multipliers)[0]
        return multipliers, self._solve_stopping_problem(values, stop_costs, tolerance)

    def _compute_stop_costs(self, multipliers: Floats) -> tuple[Floats, np.ndarray]:
        """Return the cost of stopping at each node, and the answer that attains it."""
        min_costs = np.full(len(self._points), np.inf)
        answers = np.zeros(len(self._points), np.int64)
        for answer, is_wrong in enumerate(self._problem.is_wrong):
            costs = self._points @ (multipliers * is_wrong)
            answers[costs < min_costs] = answer
            min_costs = np.minimum(min_costs, costs)
        return min_costs * self._has_cost, answers

    def _solve_stopping_problem(self, values: Floats, stop_costs: Floats, tolerance: float) -> Floats:
        """Solve for W with each node's arm fixed."""

        def apply_backup(values: Floats) -> Floats:
            return np.clip(self._pull_costs + self._compute_expectations(values), 0, stop_costs)

        return solve_fixed_point(apply_backup, values, self._inverse_costs, tolerance, np.inf)

    def _compute_expectations(self, values: Floats) -> Floats:
        changes = (values - self._swept_values).astype(np.float32)
        apply = map if len(self._blocks) == 1 else self._executor.map
        products = apply(lambda block: block @ changes, self._blocks)
        return self._swept_expectations + np.concatenate(list(products))

    def _propagate_visits(self, continues: np.ndarray, visits: Floats) -> Floats:
        """Return the expected visits to each node: the start at node 0, and the arrivals after `visits`."""
        arrivals = np.zeros(len(visits))
        arrivals[0] = 1
        ends = np.cumsum([len(block.indptr) - 1 for block in self._blocks])
        departures = np.split((visits * continues).astype(np.float32), ends[:-1])
        for block, block_departures in zip(self._blocks, departures, strict=True):
            arrivals += block.T @ block_departures
        return arrivals

    def _sweep_nodes(self, grid: Grid, values: Floats, outcomes: Sequence[Floats]) -> Floats:
        """Return each node's expectation of `values` on `grid` under its best arm, and store its weights."""
        from scipy.sparse import csr_array, vstack

        expectations = np.zeros(len(self._points))
        chunk_size = max(1, _CHUNK_WORK // sum(map(len, outcomes)))

        def build_rows(start: int) -> csr_array:
            chunk = slice(start, start + chunk_size)
            points = self._points[chunk]
            capacity = points.size * max(map(len, outcomes))
            rows = SparseRows(
                row_starts=np.zeros(len(points) + 1, np.int32),
                columns=np.empty(capacity, np.int32),
                weights=np.empty(capacity, np.float32),
                positions=np.zeros(len(values), np.int32),
            )
            table = create_value_table(grid, values, outcomes)
            fill_transitions(table, points, expectations[chunk], rows)
            size = rows.row_starts[-1]
            entries = rows.weights[:size].copy(), rows.columns[:size].copy(), rows.row_starts
            return csr_array(entries, shape=(len(points), len(values)))

        self._blocks = []
        chunks = self._executor.map(build_rows, range(0, len(self._points), chunk_size))
        for group in batched(chunks, _CHUNKS_PER_BLOCK, strict=False):
            self._blocks.append(csr_array(vstack(group, format="csr")))
        self._swept_values = values
        self._swept_expectations = expectations
        return expectations
