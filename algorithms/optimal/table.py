"""A table of the value function over likelihood vectors, with its interpolation and its Bellman backup.

The inner loops run over the outcomes of all arms and have no branches, so the compiler vectorizes them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.decorators import compile_entry_point, register_subroutine
from .grid import BITS_OF_ONE, Grid

_MIN_SCALE = 1e-300  # The reciprocal of a smaller one could overflow.


@part
class ValueTable(NamedTuple):
    """Outcome 0 has the probability 1 in every state, so it gives the value of the point itself."""

    values: Floats
    offsets: Integers  # each arm's first outcome
    probabilities: Floats  # [state, outcome]
    depth_shift: int
    cells: NDArray[np.uint32]  # [axis, leader, depth]
    # By cell:
    upper_levels: Floats
    inverse_widths: Floats
    node_offsets: NDArray[np.uint32]
    strides: NDArray[np.uint32]
    # Scratch, by outcome:
    leaders: NDArray[np.int32]
    scales: Floats  # the largest likelihood
    inverse_scales: Floats
    nodes: NDArray[np.uint32]  # the first vertex of the Kuhn simplex
    fractions: Floats  # [rank, outcome]: the position in the cell along each axis, in descending order
    sorted_strides: NDArray[np.uint32]  # [rank, outcome]
    results: Floats

    def find_leaders(self, point: Floats, outcome_count: int) -> None:
        for outcome in range(outcome_count):
            self.leaders[outcome] = 0
            self.scales[outcome] = 0.0
            self.nodes[outcome] = 0
        for state in range(len(point)):
            likelihood = point[state]
            for outcome in range(outcome_count):
                product = likelihood * self.probabilities[state, outcome]
                is_larger = product > self.scales[outcome]
                self.leaders[outcome] = max(self.leaders[outcome], np.int32(state * is_larger))
                self.scales[outcome] = max(self.scales[outcome], product)
        for outcome in range(outcome_count):
            self.scales[outcome] *= self.scales[outcome] > _MIN_SCALE
            self.inverse_scales[outcome] = 1 / max(self.scales[outcome], _MIN_SCALE)

    def locate_cells(self, point: Floats, outcome_count: int) -> None:
        max_depth = np.uint64(self.cells.shape[2] - 1)
        shift = self.depth_shift & 63
        for axis in range(len(point) - 1):
            cells = self.cells[axis]
            fractions = self.fractions[axis]
            strides = self.sorted_strides[axis]
            likelihood = point[axis]
            next_likelihood = point[axis + 1]
            for outcome in range(outcome_count):
                # From the leader on, an axis belongs to the next state. A branch would not vectorize.
                weight = np.float64(axis < self.leaders[outcome])
                product = weight * likelihood * self.probabilities[axis, outcome]
                product += (1 - weight) * next_likelihood * self.probabilities[axis + 1, outcome]
                fractions[outcome] = min(product * self.inverse_scales[outcome], 1.0)
            for outcome in range(outcome_count):
                ratio = fractions[outcome]
                depth = np.uint64((BITS_OF_ONE - np.float64(ratio).view(np.int64)) >> shift)
                cell = cells[np.uint32(self.leaders[outcome]), min(depth, max_depth)]
                fractions[outcome] = (self.upper_levels[cell] - ratio) * self.inverse_widths[cell]
                strides[outcome] = self.strides[cell]
                self.nodes[outcome] += self.node_offsets[cell]

    def sort_fractions(self, axis_count: int, outcome_count: int) -> None:
        for end in range(1, axis_count):
            for rank in range(end, 0, -1):
                upper_fractions = self.fractions[rank - 1]
                lower_fractions = self.fractions[rank]
                upper_strides = self.sorted_strides[rank - 1]
                lower_strides = self.sorted_strides[rank]
                for outcome in range(outcome_count):
                    upper_fraction = upper_fractions[outcome]
                    lower_fraction = lower_fractions[outcome]
                    upper_stride = upper_strides[outcome]
                    lower_stride = lower_strides[outcome]
                    swaps = upper_fraction < lower_fraction
                    upper_fractions[outcome] = lower_fraction if swaps else upper_fraction
                    lower_fractions[outcome] = upper_fraction if swaps else lower_fraction
                    upper_strides[outcome] = lower_stride if swaps else upper_stride
                    lower_strides[outcome] = upper_stride if swaps else lower_stride

    def combine_vertices(self, axis_count: int, outcome_count: int) -> None:
        for outcome in range(outcome_count):
            node = self.nodes[outcome]
            value = 0.0
            previous_fraction = 1.0
            for rank in range(axis_count):
                value += (previous_fraction - self.fractions[rank, outcome]) * self.values[node]
                previous_fraction = self.fractions[rank, outcome]
                node += self.sorted_strides[rank, outcome]
            value += previous_fraction * self.values[node]
            self.results[outcome] = self.scales[outcome] * value


def create_value_table(grid: Grid, values: Floats, outcomes: Sequence[Floats]) -> ValueTable:
    """Return a table with its own scratch memory. `outcomes` has an array [outcome, state] for each arm."""
    state_count = grid.state_count
    probabilities = np.array(np.concatenate([np.ones((1, state_count)), *outcomes]).T, order="C")
    outcome_count = probabilities.shape[1]
    depth_count = max((axis[-1] + 1 for axes in grid.depths for axis in axes), default=1)
    cells = np.zeros((state_count - 1, state_count, depth_count), np.uint32)
    upper_levels, widths, node_offsets, strides = [], [], [], []
    first_node = 0
    for leader, (axes, shape) in enumerate(zip(grid.levels, grid.shapes, strict=True)):
        for axis, levels in enumerate(axes):
            stride = math.prod(shape[axis + 1 :])
            indices = np.searchsorted(grid.depths[leader][axis], np.arange(depth_count), side="right") - 1
            cells[axis, leader] = len(widths) + indices
            upper_levels.extend(levels[:-1])
            widths.extend(-np.diff(levels))
            node_offsets.extend(stride * np.arange(len(levels) - 1) + first_node * (axis == 0))
            strides.extend([stride] * (len(levels) - 1))
        first_node += math.prod(shape)
    return ValueTable(
        values=values,
        offsets=np.cumsum([1, *map(len, outcomes)]),
        probabilities=probabilities,
        depth_shift=grid.shift,
        cells=cells,
        upper_levels=np.array(upper_levels, float),
        inverse_widths=1 / np.array(widths, float),
        node_offsets=np.array(node_offsets, np.uint32),
        strides=np.array(strides, np.uint32),
        leaders=np.zeros(outcome_count, np.int32),
        scales=np.zeros(outcome_count),
        inverse_scales=np.zeros(outcome_count),
        nodes=np.zeros(outcome_count, np.uint32),
        fractions=np.zeros((state_count, outcome_count)),  # The last row stays 0.
        sorted_strides=np.zeros((state_count, outcome_count), np.uint32),
        results=np.zeros(outcome_count),
    )


@register_subroutine
def interpolate_outcomes(table: ValueTable, point: Floats, outcome_count: int) -> None:
    """Set `table.results` to the value after each of the first `outcome_count` outcomes."""
    table.find_leaders(point, outcome_count)
    table.locate_cells(point, outcome_count)
    table.sort_fractions(len(point) - 1, outcome_count)
    table.combine_vertices(len(point) - 1, outcome_count)


@register_subroutine
def find_best_arm(table: ValueTable, point: Floats) -> tuple[int, float]:
    """Return the arm with the least expected value after one pull, and that value."""
    interpolate_outcomes(table, point, len(table.results))
    best_arm = 0
    min_value = np.inf
    for arm in range(len(table.offsets) - 1):
        value = 0.0
        for outcome in range(table.offsets[arm], table.offsets[arm + 1]):
            value += table.results[outcome]
        if value < min_value:
            best_arm = arm
            min_value = value
    return best_arm, min_value


class SparseRows(NamedTuple):
    """A matrix in compressed sparse row format, with preallocated capacity."""

    row_starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    weights: NDArray[np.float32]
    positions: NDArray[np.int32]  # scratch: the latest entry of each column


@compile_entry_point
def fill_transitions(table: ValueTable, points: Floats, expectations: Floats, rows: SparseRows) -> None:
    """Write, for each point, the expected value and the weights on the nodes after a pull of its best arm."""
    entry_count = 0
    for row in range(len(points)):
        arm, expectations[row] = find_best_arm(table, points[row])
        row_start = entry_count
        for outcome in range(table.offsets[arm], table.offsets[arm + 1]):
            node = table.nodes[outcome]
            previous_fraction = 1.0
            for rank in range(points.shape[1]):
                weight = table.scales[outcome] * (previous_fraction - table.fractions[rank, outcome])
                if weight > 0:
                    position = rows.positions[node]
                    if row_start <= position < entry_count and rows.columns[position] == node:
                        rows.weights[position] += weight
                    else:
                        rows.positions[node] = entry_count
                        rows.columns[entry_count] = node
                        rows.weights[entry_count] = weight
                        entry_count += 1
                previous_fraction = table.fractions[rank, outcome]
                node += table.sorted_strides[rank, outcome]
        rows.row_starts[row + 1] = entry_count
